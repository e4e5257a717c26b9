"""The ``utility`` parameter of a regressor."""

import copy

from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skutility._input import Floats
from skutility.relevance import ConstantTargetError, ControlPointRelevance, warn_if_flat
from skutility.utility._base import BaseUtility, UtilityLike, check_utility, payoff_of
from skutility.utility._payoff import Surface
from skutility.utility._utility import Utility


def names_per_row(utility: UtilityLike | None) -> list[str]:
    """Name the values that a utility, fitted or not, needs for each row."""
    try:
        return [] if utility is None else [*payoff_of(utility).per_row]
    except NotFittedError:
        return []


def fit_utility(
    given: UtilityLike | None, y: Floats, weights: Floats | None
) -> BaseUtility:
    """Return a fitted copy of the utility; a frozen one is copied as it is."""
    utility = check_utility(Utility() if given is None else given)
    if isinstance(given, FrozenEstimator):
        if isinstance(payoff := payoff_of(utility), Surface):
            warn_if_flat(payoff.curve, y, payoff.knots)
        return copy.deepcopy(utility)
    try:
        return clone(utility).fit(y, sample_weight=weights)
    except ConstantTargetError:
        # No value is rare, so every prediction is worth 0.
        return Utility(ControlPointRelevance([(0, 0), (1, 0)]))
