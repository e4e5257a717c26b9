"""Check the regressor's parameters, and settle what ``"auto"`` and None stand for."""

import copy
import numbers
from typing import TYPE_CHECKING, Any

from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator

from skutility._input import Floats, check_choice, check_integer, check_number
from skutility.regressor._deciders import is_forest
from skutility.regressor._nesting import (
    early_steps,
    grid_estimators,
    layers,
    learns_from_target,
)
from skutility.regressor._weighting import takes_weights
from skutility.relevance import ConstantTargetError, ControlPointRelevance, warn_if_flat
from skutility.utility import Surface, Utility, check_utility, payoff_of

if TYPE_CHECKING:
    from skutility.regressor._regressor import UtilityWeightedRegressor


def check_params(regressor: "UtilityWeightedRegressor") -> None:
    """Refuse a parameter that is out of range, or that does not suit the model."""
    estimator, n_jobs = regressor.estimator, regressor.n_jobs
    # An ensemble or a search may hide its predict method until it is fitted.
    predicts = hasattr(estimator, "predict") or hasattr(type(estimator), "predict")
    usable = predicts and hasattr(estimator, "fit") and hasattr(estimator, "get_params")
    if not usable or isinstance(estimator, type) or is_classifier(estimator):
        raise ValueError(
            f"estimator must be a regressor such as Ridge(); got {estimator!r}."
        )
    if isinstance(regressor.weighting, str):
        check_choice(regressor.weighting, "weighting, unless a number,", ("auto",))
    else:
        check_number(regressor.weighting, "weighting", 0, 1)
    choices = ("auto", "residuals", "forecast", "forest", None)
    check_choice(regressor.decision, "decision", choices)
    if regressor.decision == "forest" and not is_forest(estimator):
        raise ValueError(
            "decision='forest' needs a RandomForestRegressor or ExtraTreesRegressor, "
            "alone or at the end of a Pipeline without samplers; got "
            f"{estimator!r}. Use decision='residuals'."
        )
    if isinstance(regressor.cv, numbers.Number | str | None):
        check_integer(regressor.cv, "cv, unless a splitter,", 2)
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise ValueError(
            f"n_jobs must be None or an integer other than 0; got {n_jobs!r}."
        )
    if not isinstance(regressor.verbose, bool):
        check_integer(regressor.verbose, "verbose", 0)


def fit_utility(given: Any, y: Floats, weights: Floats | None) -> Any:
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


def choose_decision(regressor: "UtilityWeightedRegressor", groups: Any) -> str | None:
    """Prefer a forest's leaves, if it has out-of-bag rows that are really unseen."""
    if regressor.decision != "auto":
        return regressor.decision
    estimator = regressor.estimator
    independent = groups is None and isinstance(regressor.cv, numbers.Integral)
    if not (independent and is_forest(estimator) and layers(estimator)[-1].bootstrap):
        return "residuals"
    steps = (step for layer in layers(estimator) for step in early_steps(layer))
    return "residuals" if any(map(learns_from_target, steps)) else "forest"


def choose_weighting(
    regressor: "UtilityWeightedRegressor", decision: str | None
) -> float:
    """Return λ. On real data, weights add nothing to a decision step."""
    core = layers(regressor.estimator)[-1]
    if regressor.weighting == "auto":
        slow = isinstance(core, HistGradientBoostingRegressor)
        useful = decision is None and takes_weights(regressor.estimator) and not slow
        return 0.5 if useful else 0.0
    if regressor.weighting and isinstance(core, FrozenEstimator):
        raise ValueError(
            "weighting cannot act on a FrozenEstimator, which is never refitted. "
            "Use weighting=0."
        )
    return float(regressor.weighting)


def seeded(estimator: Any, seed: int) -> Any:
    """Return a clone in which every ``random_state`` that was None is the seed."""
    estimator = clone(estimator)
    for part in (estimator, *grid_estimators(estimator)):
        unset = {
            name: seed
            for name, value in part.get_params(deep=True).items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        if unset:
            part.set_params(**unset)
    return estimator
