"""Utilities: what predicting ŷ is worth when the truth is y."""

from skutility.utility._base import (
    BaseUtility,
    RelevanceSource,
    UtilityLike,
    check_utility,
    payoff_of,
    relevance_curve,
    surface_of,
)
from skutility.utility._custom import CustomUtility
from skutility.utility._fitting import (
    fit_utility,
    names_per_row,
)
from skutility.utility._interpolated import InterpolatedUtility
from skutility.utility._limits import (
    Limit,
    refuse_rows,
    row_limits,
)
from skutility.utility._payoff import Payoff, Surface
from skutility.utility._ready_made import AlarmUtility, AsymmetricCost
from skutility.utility._rows import (
    RowValues,
    cases_for,
    check_per_row,
    row_value,
    row_values,
    take_values,
)
from skutility.utility._scaled import (
    refuse_scaled,
    training_values,
)
from skutility.utility._utility import Utility

# Only these are public; the other names are for the other packages.
__all__ = [
    "AlarmUtility",
    "AsymmetricCost",
    "BaseUtility",
    "CustomUtility",
    "InterpolatedUtility",
    "Utility",
]
