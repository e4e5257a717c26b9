"""The ways by which weights and other parameters reach the final regressor."""

import inspect
import re
from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from skutility._input import Floats, Indices, count_rows, warn
from skutility._wrapping._nesting import (
    final_candidates,
    grid_estimators,
    grid_values,
    has_sampler,
    is_search,
    layers,
    nested,
    predicts_numbers,
    unfitted_copy,
)

# Under routing the weights travel by a name of their own. As "sample_weight" they
# would make every step that can take weights, but was not told to, raise an error.
_ALIAS = "utility_weight"
# With an exposure, the earlier steps of a pipeline get the user's weights by this name.
_STEP_ALIAS = "step_weight"
# Without routing, a search keeps "groups" for its splitter. So they travel to a nested
# wrapper by this name.
OUTER_GROUPS = "outer_groups"
# Parameters about validation rows or columns may happen to have the length of X.
_NOT_ABOUT_ROWS = re.compile(
    r"(^|_)(eval|val|valid|validation|test|holdout|features?|coef)(_|$)"
)
# What XGBoost, LightGBM, CatBoost and the packages for linear models call an offset.
OFFSETS = ("base_margin", "init_score", "baseline", "offset")
# What LightGBM, CatBoost and XGBoost call a model whose training they continue.
STARTING_MODELS = ("init_model", "xgb_model")


class Weights(NamedTuple):
    """Row weights for each part of a wrapped model; None where there are none.

    The earlier ``steps`` of a pipeline get the user's weights. The ``scorer`` of a
    search gets them times the exposure, since it scores rates. The final ``regressor``
    gets that times the weights of a utility.
    """

    steps: Floats | None
    scorer: Floats | None
    regressor: Floats | None


def routing_enabled() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def consumes(estimator: Any, method: str, name: str) -> bool:
    """Tell whether an object has asked for a piece of metadata."""
    try:
        return bool(get_routing_for_object(estimator).consumes(method, [name]))
    except NotImplementedError:  # AdaBoost knows no routing.
        return False


def resolve_aliases(router: Any, method: str, params: dict[str, Any]) -> dict[str, Any]:
    """Route what the wrapped model has requested, and pass the rest on as it is."""
    if not (params and routing_enabled()):
        return params
    asked = {k: v for k, v in params.items() if consumes(router.estimator, method, k)}
    routed = process_routing(router, method, **asked).estimator[method] if asked else {}
    return {k: v for k, v in params.items() if k not in asked} | dict(routed)


def _accepts_weights(final: Any) -> bool:
    if isinstance(final, TransformedTargetRegressor) and final.regressor is None:
        return True
    # These two take weights among their **fit_params.
    if not isinstance(final, StackingRegressor | VotingRegressor) and not (
        hasattr(final, "get_params") and has_fit_parameter(final, "sample_weight")
    ):
        return False
    return all(map(_accepts_weights, filter(predicts_numbers, nested(final))))


def takes_weights(estimator: Any) -> bool:
    """Tell whether weights can be handed to the final regressor."""
    return not has_sampler(estimator) and all(
        map(_accepts_weights, final_candidates(estimator))
    )


def warn_if_weights_are_ignored(estimator: Any) -> None:
    """LightGBM leaves weights to a custom objective, and is silent if it takes none."""
    parts = [
        p for final in final_candidates(estimator) for p in (final, *nested(final))
    ]
    boosters = [part for part in parts if hasattr(type(part), "booster_")]
    objectives = [getattr(booster, "objective", None) for booster in boosters]
    objectives += [v for k, v in grid_values(estimator) if plain_name(k) == "objective"]
    if boosters and any(
        len(inspect.signature(objective).parameters) < 3
        for objective in filter(callable, objectives)
    ):
        warn(
            f"The weights have no effect on {type(boosters[0]).__name__}: it leaves "
            "them to its custom objective, which takes none. Give the objective a "
            "third argument, weight, and multiply its gradient and Hessian by it.",
        )


def _can_request_weights(final: Any) -> bool:
    """Tell whether a request would bring weights to a regressor, and do no harm.

    An ensemble would drop them for members that did not ask, and ``RidgeCV`` refuses
    them on behalf of its scorer.
    """
    if not hasattr(final, "set_fit_request"):
        return False
    try:
        routing = get_routing_for_object(final)
        if not isinstance(routing, MetadataRouter):
            return True
        asking = clone(final).set_fit_request(sample_weight=True)
        process_routing(asking, "fit", sample_weight=np.ones(1))
    except (NotImplementedError, TypeError, ValueError):
        return False
    return not any(map(predicts_numbers, nested(final)))


def _prefix(wrappers: list[Any]) -> str:
    names = (layer.steps[-1][0] for layer in wrappers if isinstance(layer, Pipeline))
    return "".join(f"{name}__" for name in names)


def _steps(model: Any) -> dict[str, Any]:
    """Return the steps before the final regressor, by their prefixes."""
    chain = layers(model)
    return {
        f"{_prefix(chain[:depth])}{name}__": step
        for depth, layer in enumerate(chain)
        if isinstance(layer, Pipeline)
        for name, step in layer.steps[:-1]
    }


def _by_prefix(model: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Address what was requested under routing in the way that works without it."""
    chain, steps = layers(model), _steps(model)
    result: dict[str, Any] = {}
    for name, value in params.items():
        receivers = [key for key, step in steps.items() if consumes(step, "fit", name)]
        if name != "sample_weight" and (
            not receivers or consumes(chain[-1], "fit", name)
        ):
            receivers.append("" if "__" in name else _prefix(chain[:-1]))
        result |= {key + name: value for key in receivers}
    return result


def _grouped_searches(model: Any) -> list[str]:
    """Return the prefixes of the searches whose folds need groups."""
    chain = layers(model)
    return [
        _prefix(chain[:depth])
        for depth, layer in enumerate(chain)
        if is_search(layer) and consumes(layer.cv, "split", "groups")
    ]


def _ends_in_wrapper(model: Any) -> bool:
    """Tell whether the final regressor is one of ours, whatever a search swaps in."""
    swapped = [
        layers(value)[-1]
        for name, value in grid_values(model)
        if predicts_numbers(value) and "estimator" not in name.split("__")
    ]
    return all(
        hasattr(type(final), "_query") for final in (layers(model)[-1], *swapped)
    )


def _redirect_steps(model: Any, weights: Floats | None) -> dict[str, Any]:
    """Let the steps that request ``sample_weight`` have these weights, or none.

    From scikit-learn 1.10 on, every scaler requests them unasked.
    """
    swapped = (part for part in grid_estimators(model) if not hasattr(part, "predict"))
    steps = (*_steps(model).values(), *swapped)
    for step in (step for step in steps if consumes(step, "fit", "sample_weight")):
        for part in (*nested(step), step):
            if consumes(part, "fit", "sample_weight") and _accepts_weights(part):
                part.set_fit_request(sample_weight=weights is not None and _STEP_ALIAS)
    return {_STEP_ALIAS: weights} if consumes(model, "fit", _STEP_ALIAS) else {}


def _routed(model: Any, weights: Weights, groups: Any) -> dict[str, Any] | None:
    """Request weights and name our parameters; None if routing would lose some."""
    own: dict[str, Any] = {}
    if weights.regressor is not None:
        finals = final_candidates(model)
        if not all(map(_can_request_weights, finals)):
            return None
        name = "sample_weight" if model is finals[0] else _ALIAS
        for final in finals:
            final.set_fit_request(sample_weight=model is final or name)
        if not consumes(model, "fit", name):
            return None
        own = {name: weights.regressor}
        if weights.scorer is not None and name == _ALIAS:
            # RidgeCV's scorer asks too, and would be given two kinds of weights.
            clashes = any(consumes(final, "fit", "sample_weight") for final in finals)
            if clashes or weights.scorer is not weights.steps:
                own |= _redirect_steps(model, weights.steps)
            if not clashes and consumes(model, "fit", "sample_weight"):
                own["sample_weight"] = weights.scorer
    if groups is None:
        return own
    if consumes(model, "fit", "groups"):
        return own | {"groups": groups}
    return None if _grouped_searches(model) else own


def address_params(
    estimator: Any, weights: Weights, groups: Any, params: dict[str, Any]
) -> tuple[Any, dict[str, Any], bool]:
    """Return a clone, the parameters for its ``fit``, and whether that needs routing.

    They go by routing if it is on and the whole model supports it, else by prefix.
    """
    model, own = unfitted_copy(estimator), None
    if routing_enabled() and (own := _routed(model, weights, groups)) is None:
        model = unfitted_copy(estimator)
        given = {} if weights.steps is None else {"sample_weight": weights.steps}
        params = _by_prefix(model, params | given)
    routing = own is not None
    if own is None:
        own = {f"{prefix}groups": groups for prefix in _grouped_searches(model)}
        to_core = _prefix(layers(model)[:-1])
        own[f"{to_core}sample_weight"] = weights.regressor
        if groups is not None and _ends_in_wrapper(model):
            own[to_core + OUTER_GROUPS] = groups
        own = {name: value for name, value in own.items() if value is not None}
    if clash := set(own) & set(params):
        raise ValueError(
            f"The fit parameter {clash.pop()!r} clashes with the wrapper's own. "
            "Pass it as plain sample_weight or groups, and it will be handed on."
        )
    return model, own | params, routing


def plain_name(name: str) -> str:
    """Return a parameter's name without the steps that lead to its receiver."""
    return name.rpartition("__")[2]


def is_per_row(name: str, value: Any, n_rows: int) -> bool:
    """Tell whether a fit parameter has one entry for each training row."""
    return count_rows(value) == n_rows and not _NOT_ABOUT_ROWS.search(plain_name(name))


def shared_with_predict(
    estimator: Any, params: dict[str, Any], n_rows: int
) -> dict[str, Any]:
    """Pick the per-row fit parameters that the final regressor's ``predict`` takes."""
    final = layers(estimator)[-1]
    per_row = {plain_name(k): v for k, v in params.items() if is_per_row(k, v, n_rows)}
    if not per_row or not hasattr(final, "predict"):
        return {}
    taken = inspect.signature(final.predict).parameters
    for name in sorted(set(per_row).intersection(OFFSETS).difference(taken)):
        warn(
            f"{name} is an offset that the predict method of {type(final).__name__} "
            "cannot take, so its forecasts leave it out. If it is the logarithm of an "
            "exposure, pass exposure= to fit and predict instead.",
        )
    return {name: value for name, value in per_row.items() if name in taken}


def weighted_resample(weights: Floats, seed: int) -> Indices:
    """Draw as many rows as there are, each within one of its expected count."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(np.flatnonzero(weights))
    cumulative = np.cumsum(weights[order])
    marks = (rng.random() + np.arange(len(weights))) * (cumulative[-1] / len(weights))
    return np.sort(order.take(np.searchsorted(cumulative, marks), mode="clip"))
