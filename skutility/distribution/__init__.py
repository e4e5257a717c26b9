"""What may happen: a distribution of y for each row. It knows nothing of utility."""

from skutility.distribution._censoring_weights import (
    check_censored_is_given as check_censored_is_given,
    scored_rows as scored_rows,
)
from skutility.distribution._dependence import Dependence as Dependence
from skutility.distribution._distribution import (
    Distribution,
    as_distribution as as_distribution,
    mean_deviation as mean_deviation,
    quantiles_at as quantiles_at,
    row_blocks as row_blocks,
    unchecked as unchecked,
)
from skutility.distribution._estimate import Estimate as Estimate
from skutility.distribution._evidence import size_of as size_of
from skutility.distribution._forecaster import (
    Forecaster as Forecaster,
    has_distribution as has_distribution,
)
from skutility.distribution._grid import Grid as Grid
from skutility.distribution._levels import bracket as bracket, quantiles as quantiles
from skutility.distribution._native import NativeSource as NativeSource
from skutility.distribution._regressor import (
    METHODS as METHODS,
    DistributionRegressor,
    check_method as check_method,
)
from skutility.distribution._source import (
    Chart as Chart,
    ConstantSource as ConstantSource,
    Family as Family,
    Located as Located,
    Source as Source,
)
from skutility.distribution._support import Support as Support
from skutility.distribution._tracker import Tracker as Tracker

# Only these are public; the other names are for the other rooms.
__all__ = ["Distribution", "DistributionRegressor"]
