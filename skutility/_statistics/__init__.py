"""Small statistical functions on clean arrays, which several packages share."""

from skutility._statistics._autocorrelation import (
    SerialDependence,
    is_autocorrelated,
    is_nearly_sorted,
)
from skutility._statistics._summaries import (
    bracket,
    root_mean_square,
    weighted_quantiles,
    winsorise,
)
