"""Row weights from a utility, and the way by which they reach the final regressor."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from skutility._input import Cases, Floats
from skutility.decision._distribution import quantiles
from skutility.regressor._nesting import (
    early_steps,
    grid_estimators,
    is_search,
    layers,
    nested,
    resamples,
)
from skutility.utility import Payoff, Surface

# Under routing the weights travel by a name of their own. As "sample_weight" they
# would make every step that can take weights, but was not told to, raise an error.
_ALIAS = "utility_weight"


def row_weights(
    y: Floats, payoff: Payoff, strength: float, user_weights: Floats | None
) -> Floats | None:
    """Return (1 − λ) + λ·φ(y) times the user's weights, with the user's total."""
    if strength == 0:
        return user_weights
    given = np.ones(len(y)) if user_weights is None else user_weights
    weights = given * ((1 - strength) + strength * _stakes(y, payoff, given))
    if not weights.any():
        raise ValueError(
            "weighting=1 leaves every row a weight of zero, because no value of y has "
            "any relevance. Check the relevance, or lower weighting."
        )
    return weights * (given.sum() / weights.sum())


def _stakes(y: Floats, payoff: Payoff, weights: Floats) -> Floats:
    """Return φ or, without one, what an exact prediction gains over the median."""
    if isinstance(payoff, Surface):
        return payoff.curve(y)
    typical = np.full(len(y), quantiles(y, weights, np.array([0.5]))[0])
    gain = Cases(y, typical).each(lambda a, b: payoff(a, a) - payoff(a, b)).clip(0)
    return gain / (gain[weights > 0].max() or 1.0)


def routing_enabled() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def _final_regressors(estimator: Any) -> list[Any]:
    """List the final regressor, and those that a search may put in its place."""
    return [layers(estimator)[-1], *filter(is_regressor, grid_estimators(estimator))]


def _accepts_weights(core: Any) -> bool:
    if not hasattr(core, "get_params") or not has_fit_parameter(core, "sample_weight"):
        return False
    members = [member for member in nested(core) if is_regressor(member)]
    is_ensemble = {"estimator", "estimators"} & set(core.get_params(deep=False))
    # Under routing, an ensemble drops weights for the members that did not ask.
    return not (is_ensemble and routing_enabled()) and all(
        map(_accepts_weights, members)
    )


def takes_weights(estimator: Any) -> bool:
    """Tell whether weights can be handed to the final regressor."""
    *wrappers, core = layers(estimator)
    if any(resamples(step) for layer in wrappers for step in early_steps(layer)):
        return False
    if isinstance(core, TransformedTargetRegressor):  # with its default regressor
        return not routing_enabled()
    return all(map(_accepts_weights, _final_regressors(estimator)))


def _prefix(wrappers: list[Any]) -> str:
    names = (layer.steps[-1][0] for layer in wrappers if isinstance(layer, Pipeline))
    return "".join(f"{name}__" for name in names)


def consumes(estimator: Any, method: str, name: str) -> bool:
    """Tell whether an object has asked for a piece of metadata."""
    return bool(get_routing_for_object(estimator).consumes(method, [name]))


def weight_params(
    model: Any, weights: Floats, user_weights: Floats | None
) -> dict[str, Any]:
    """Return fit parameters that carry weights to a clone, which may change."""
    wrappers = layers(model)[:-1]
    if not (wrappers and routing_enabled()):
        return {f"{_prefix(wrappers)}sample_weight": weights}
    for core in _final_regressors(model):
        core.set_fit_request(sample_weight=_ALIAS)
    params = {_ALIAS: weights}
    if user_weights is not None and consumes(model, "fit", "sample_weight"):
        params["sample_weight"] = user_weights
    return params


def group_params(model: Any, groups: Any) -> dict[str, Any]:
    """Return fit parameters that carry groups to a search that splits by them."""
    if groups is None:
        return {}
    if routing_enabled():
        return {"groups": groups} if consumes(model, "fit", "groups") else {}
    chain = layers(model)
    return {
        f"{_prefix(chain[:depth])}groups": groups
        for depth, layer in enumerate(chain)
        if is_search(layer) and consumes(layer.cv, "split", "groups")
    }


def weighted_resample(weights: Floats, seed: int) -> np.ndarray:
    """Draw as many rows as there are, each within one of its expected count."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(np.flatnonzero(weights))
    cumulative = np.cumsum(weights[order])
    marks = (rng.random() + np.arange(len(weights))) * (cumulative[-1] / len(weights))
    return np.sort(order.take(np.searchsorted(cumulative, marks), mode="clip"))
