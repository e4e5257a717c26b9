"""Utilities: what predicting ŷ is worth when the truth is y."""

from skutility.utility._base import (
    BaseUtility,
    RelevanceSource as RelevanceSource,
    UtilityLike as UtilityLike,
    check_utility as check_utility,
    payoff_of as payoff_of,
    relevance_curve as relevance_curve,
    surface_of as surface_of,
)
from skutility.utility._custom import CustomUtility
from skutility.utility._fitting import (
    fit_utility as fit_utility,
    names_per_row as names_per_row,
)
from skutility.utility._interpolated import InterpolatedUtility
from skutility.utility._limits import (
    Limit as Limit,
    refuse_rows as refuse_rows,
    row_limits as row_limits,
)
from skutility.utility._payoff import Payoff as Payoff, Surface as Surface
from skutility.utility._ready_made import AlarmUtility, AsymmetricCost
from skutility.utility._rows import (
    RowValues as RowValues,
    cases_for as cases_for,
    check_per_row as check_per_row,
    row_value as row_value,
    row_values as row_values,
    take_values as take_values,
)
from skutility.utility._scaled import (
    refuse_scaled as refuse_scaled,
    training_values as training_values,
)
from skutility.utility._utility import Utility

# Only these are public; the other names are for the other rooms.
__all__ = [
    "AlarmUtility",
    "AsymmetricCost",
    "BaseUtility",
    "CustomUtility",
    "InterpolatedUtility",
    "Utility",
]
