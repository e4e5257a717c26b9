"""Check the regressor's parameters, and settle what ``"auto"`` and None stand for."""

from typing import TYPE_CHECKING

import numpy as np
from sklearn.frozen import FrozenEstimator

from skutility._input import Floats, check_choice, check_number
from skutility._wrapping import check_wrapper, layers, takes_weights
from skutility.decision import Penalty
from skutility.distribution import METHODS, check_method, size_of
from skutility.utility import Payoff, Surface

if TYPE_CHECKING:
    from skutility.regressor._regressor import UtilityWeightedRegressor

# The λ that weighting="auto" tries without a decision step: halfway to weights of φ.
_LONE_WEIGHTING = 0.5
# max_regret="auto" as a share of the range of a Utility. On real data this gives up
# next to no utility, and removes most of the rise in RMSE.
_REGRET_SHARE = 0.005


def check_params(regressor: "UtilityWeightedRegressor") -> None:
    """Refuse a parameter that is out of range, or that does not suit the model."""
    check_wrapper(regressor)
    if isinstance(regressor.weighting, str):
        check_choice(regressor.weighting, "weighting, unless a number,", ("auto",))
    else:
        check_number(regressor.weighting, "weighting", 0, 1)
    if isinstance(regressor.max_regret, str):
        check_choice(regressor.max_regret, "max_regret, unless a number,", ("auto",))
    else:
        check_number(regressor.max_regret, "max_regret", 0)
    check_choice(regressor.decision, "decision", (*METHODS, None))
    check_method(regressor.decision, regressor.estimator, "decision")


def choose_weighting(regressor: "UtilityWeightedRegressor") -> float:
    """Return the λ to use or to try. Weights add nothing to a decision step."""
    if regressor.weighting == "auto":
        useful = regressor.decision is None and takes_weights(regressor.estimator)
        return _LONE_WEIGHTING if useful else 0.0
    if regressor.weighting and isinstance(
        layers(regressor.estimator)[-1], FrozenEstimator
    ):
        raise ValueError(
            "weighting cannot act on a FrozenEstimator, which is never refitted. "
            "Use weighting=0."
        )
    return float(regressor.weighting)


def choose_max_regret(given: str | float, payoff: Payoff) -> float:
    """Return the number for ``max_regret``; only a ``Utility`` has a known scale."""
    if given != "auto":
        return float(given)
    if not isinstance(payoff, Surface):
        return 0.0
    return _REGRET_SHARE * (payoff.max_benefit + payoff.max_cost)


def penalty_for(max_regret: float, y: Floats, weights: Floats) -> Penalty | None:
    """Return the penalty on distances from the mean, in standard deviations of y."""
    scale = size_of(y - np.average(y, weights=weights), weights)
    return Penalty(max_regret, scale) if max_regret and scale else None
