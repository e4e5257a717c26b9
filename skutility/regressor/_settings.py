"""Check the regressor's parameters, and settle what ``"auto"`` and None stand for."""

import copy
from typing import TYPE_CHECKING

from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skutility._input import Floats, check_choice, check_number
from skutility._wrapping import check_wrapper, layers, takes_weights
from skutility.distribution import METHODS, check_method
from skutility.relevance import ConstantTargetError, ControlPointRelevance, warn_if_flat
from skutility.utility import (
    BaseUtility,
    Surface,
    Utility,
    UtilityLike,
    check_utility,
    payoff_of,
)

if TYPE_CHECKING:
    from skutility.regressor._regressor import UtilityWeightedRegressor

# The λ of weighting="auto" without a decision step: halfway to weights of φ alone.
_LONE_WEIGHTING = 0.5


def check_params(regressor: "UtilityWeightedRegressor") -> None:
    """Refuse a parameter that is out of range, or that does not suit the model."""
    check_wrapper(regressor)
    if isinstance(regressor.weighting, str):
        check_choice(regressor.weighting, "weighting, unless a number,", ("auto",))
    else:
        check_number(regressor.weighting, "weighting", 0, 1)
    check_choice(regressor.decision, "decision", (*METHODS, None))
    check_method(regressor.decision, regressor.estimator, "decision")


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


def choose_weighting(regressor: "UtilityWeightedRegressor") -> float:
    """Return λ. On real data, weights add nothing to a decision step."""
    core = layers(regressor.estimator)[-1]
    if regressor.weighting == "auto":
        slow = isinstance(core, HistGradientBoostingRegressor)
        useful = (
            regressor.decision is None
            and not slow
            and takes_weights(regressor.estimator)
        )
        return _LONE_WEIGHTING if useful else 0.0
    if regressor.weighting and isinstance(core, FrozenEstimator):
        raise ValueError(
            "weighting cannot act on a FrozenEstimator, which is never refitted. "
            "Use weighting=0."
        )
    return float(regressor.weighting)
