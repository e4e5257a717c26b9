"""Check the regressor's parameters, and settle what ``"auto"`` stands for."""

from typing import Any

from sklearn.frozen import FrozenEstimator

from skutility._input import check_number
from skutility._wrapping import layers, takes_weights
from skutility.utility import Payoff, Surface

# The λ that weighting="auto" tries without a decision step: halfway to weights of φ.
_AUTO_WEIGHTING = 0.5
# max_regret="auto" as a share of the range of a Utility. On real data this gives up
# next to no utility, and removes most of the rise in RMSE.
_AUTO_REGRET_SHARE = 0.005


def check_auto_or_number(value: Any, name: str, *limits: float) -> None:
    if not isinstance(value, str):
        check_number(value, name, *limits)
    elif value != "auto":
        raise ValueError(f"{name} must be 'auto' or a number; got {value!r}.")


def choose_weighting(weighting: str | float, estimator: Any, decides: bool) -> float:
    """Return the λ to use or to try. Weights add nothing to a decision step."""
    if weighting == "auto":
        return _AUTO_WEIGHTING if not decides and takes_weights(estimator) else 0.0
    if weighting and isinstance(layers(estimator)[-1], FrozenEstimator):
        raise ValueError(
            "weighting cannot act on a FrozenEstimator, which is never refitted. "
            "Use weighting=0."
        )
    return float(weighting)


def choose_max_regret(max_regret: str | float, payoff: Payoff) -> float:
    """Return the number for ``max_regret``; only a ``Utility`` has a known scale."""
    if max_regret != "auto":
        return float(max_regret)
    if not isinstance(payoff, Surface):
        return 0.0
    return _AUTO_REGRET_SHARE * (payoff.max_benefit + payoff.max_cost)
