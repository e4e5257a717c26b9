"""Check the regressor's parameters, and settle what ``"auto"`` and None stand for."""

from typing import TYPE_CHECKING

from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator

from skutility._input import check_choice, check_number
from skutility._wrapping import check_wrapper, layers, takes_weights
from skutility.distribution import METHODS, check_method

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
