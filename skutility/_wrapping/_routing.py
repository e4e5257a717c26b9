"""The ways by which weights and other parameters reach the final regressor."""

import inspect
import re
import warnings
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from skutility._input import Floats, Indices, count_rows
from skutility._wrapping._nesting import (
    grid_estimators,
    has_sampler,
    is_search,
    layers,
    nested,
)

# Under routing the weights travel by a name of their own. As "sample_weight" they
# would make every step that can take weights, but was not told to, raise an error.
_ALIAS = "utility_weight"
# Parameters about validation rows or columns may have the length of X by chance.
_NOT_ABOUT_ROWS = re.compile(r"(^|_)(eval|val|valid|validation|features?|coef)(_|$)")
# What XGBoost, LightGBM, CatBoost and the packages for linear models call an offset.
_OFFSETS = ("base_margin", "init_score", "baseline", "offset")


def routing_enabled() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def consumes(estimator: Any, method: str, name: str) -> bool:
    """Tell whether an object has asked for a piece of metadata."""
    return bool(get_routing_for_object(estimator).consumes(method, [name]))


def resolve_aliases(router: Any, method: str, params: dict[str, Any]) -> dict[str, Any]:
    """Route what the wrapped model has requested, and pass the rest on as it is."""
    if not (params and routing_enabled()):
        return params
    asked = {k: v for k, v in params.items() if consumes(router.estimator, method, k)}
    routed = process_routing(router, method, **asked).estimator[method] if asked else {}
    return {k: v for k, v in params.items() if k not in asked} | dict(routed)


def _is_regressor(estimator: Any) -> bool:
    if hasattr(estimator, "__sklearn_tags__"):
        return bool(is_regressor(estimator))
    return hasattr(estimator, "predict")


def _final_regressors(estimator: Any) -> list[Any]:
    """List the final regressor, and those that a search may put in its place."""
    return [layers(estimator)[-1], *filter(_is_regressor, grid_estimators(estimator))]


def _accepts_weights(core: Any) -> bool:
    if isinstance(core, TransformedTargetRegressor) and core.regressor is None:
        return True
    if not hasattr(core, "get_params") or not has_fit_parameter(core, "sample_weight"):
        return False
    return all(map(_accepts_weights, filter(_is_regressor, nested(core))))


def takes_weights(estimator: Any) -> bool:
    """Tell whether weights can be handed to the final regressor."""
    return not has_sampler(estimator) and all(
        map(_accepts_weights, _final_regressors(estimator))
    )


def warn_if_weights_are_ignored(estimator: Any) -> None:
    """LightGBM leaves weights to a custom objective, and is silent if it takes none."""
    for core in _final_regressors(estimator):
        objective = getattr(core, "objective", None)
        silent = callable(objective) and hasattr(type(core), "booster_")
        if silent and objective and len(inspect.signature(objective).parameters) < 3:
            warnings.warn(
                f"The weights have no effect on {type(core).__name__}: it leaves them "
                "to its custom objective, which takes none. Give the objective a third "
                "argument, weight, and multiply its gradient and Hessian by it.",
                UserWarning,
                stacklevel=2,
            )


def _ask_for_weights(model: Any) -> bool:
    """Let the final regressors request weights; tell whether routing would bring them.

    One that is a router itself, such as an ensemble or ``RidgeCV``, would drop or
    refuse them for parts that did not ask.
    """
    cores = _final_regressors(model)
    with config_context(enable_metadata_routing=True):
        for core in cores:
            routes = isinstance(get_routing_for_object(core), MetadataRouter)
            if routes or not hasattr(core, "set_fit_request"):
                return False
        for core in cores:
            core.set_fit_request(sample_weight=_ALIAS)
        return model is cores[0] or consumes(model, "fit", _ALIAS)


def _prefix(wrappers: list[Any]) -> str:
    names = (layer.steps[-1][0] for layer in wrappers if isinstance(layer, Pipeline))
    return "".join(f"{name}__" for name in names)


def _by_prefix(model: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Address what was requested under routing in the way that works without it."""
    chain, result = layers(model), {}
    steps = {
        f"{_prefix(chain[:depth])}{name}__": step
        for depth, layer in enumerate(chain)
        if isinstance(layer, Pipeline)
        for name, step in layer.steps[:-1]
    }
    for name, value in params.items():
        takers = [key for key, step in steps.items() if consumes(step, "fit", name)]
        if name != "sample_weight" and (not takers or consumes(chain[-1], "fit", name)):
            takers.append("" if "__" in name else _prefix(chain[:-1]))
        result |= {key + name: value for key in takers}
    return result


def address(
    estimator: Any,
    weights: Floats | None,
    user_weights: Floats | None,
    groups: Any,
    params: dict[str, Any],
) -> tuple[Any, dict[str, Any], bool]:
    """Return a clone, the parameters for its ``fit``, and whether that needs routing.

    Weights go by routing where the whole model supports it, and by prefix otherwise.
    """
    model, routing = clone(estimator), routing_enabled()
    wrappers, own = layers(model)[:-1], {}
    if weights is not None:
        # Without routing, a search also hands weights to its scorer, where those of a
        # utility would count the relevance a second time.
        spare_scorer = weights is not user_weights and any(map(is_search, wrappers))
        given = {} if user_weights is None else {"sample_weight": user_weights}
        if (routing or (spare_scorer and not params)) and _ask_for_weights(model):
            routing, own = True, {_ALIAS if wrappers else "sample_weight": weights}
            if wrappers and consumes(model, "fit", "sample_weight"):
                own |= given
        else:
            params = _by_prefix(model, params | given) if routing else params
            routing, own = False, {f"{_prefix(wrappers)}sample_weight": weights}
    if groups is not None and routing:
        own |= {"groups": groups} if consumes(model, "fit", "groups") else {}
    elif groups is not None:
        for depth, layer in enumerate(wrappers):
            if is_search(layer) and consumes(layer.cv, "split", "groups"):
                own[f"{_prefix(wrappers[:depth])}groups"] = groups
    if clash := set(own) & set(params):
        raise ValueError(
            f"The fit parameter {clash.pop()!r} clashes with the wrapper's own. "
            "Pass it as plain sample_weight or groups, and it will be handed on."
        )
    return model, own | params, routing


def plain_name(name: str) -> str:
    """Return a parameter's name without the steps that lead to its taker."""
    return name.rpartition("__")[2]


def is_per_row(name: str, value: Any, n_rows: int) -> bool:
    """Tell whether a fit parameter has one entry for each training row."""
    return count_rows(value) == n_rows and not _NOT_ABOUT_ROWS.search(plain_name(name))


def shared_with_predict(
    estimator: Any, params: dict[str, Any], n_rows: int
) -> dict[str, Any]:
    """Pick the per-row fit parameters that the final regressor's ``predict`` takes."""
    core = layers(estimator)[-1]
    per_row = {plain_name(k): v for k, v in params.items() if is_per_row(k, v, n_rows)}
    if not per_row or not hasattr(core, "predict"):
        return {}
    taken = inspect.signature(core.predict).parameters
    for name in sorted(set(per_row).intersection(_OFFSETS).difference(taken)):
        warnings.warn(
            f"{name} is an offset that the predict method of {type(core).__name__} "
            "cannot take, so its forecasts leave it out. If it is the logarithm of an "
            "exposure, pass exposure= to fit and predict instead.",
            UserWarning,
            stacklevel=2,
        )
    return {name: value for name, value in per_row.items() if name in taken}


def weighted_resample(weights: Floats, seed: int) -> Indices:
    """Draw as many rows as there are, each within one of its expected count."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(np.flatnonzero(weights))
    cumulative = np.cumsum(weights[order])
    marks = (rng.random() + np.arange(len(weights))) * (cumulative[-1] / len(weights))
    return np.sort(order.take(np.searchsorted(cumulative, marks), mode="clip"))
