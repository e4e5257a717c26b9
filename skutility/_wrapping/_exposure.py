"""What the wrapped model gets for rows with an exposure: rates, and their weights."""

import inspect
from typing import Any

import numpy as np

from skutility._input import Floats, as_target
from skutility._wrapping._nesting import layers
from skutility._wrapping._query import check_exposure
from skutility._wrapping._routing import consumes, plain_name, routing_enabled

# What XGBoost, LightGBM, CatBoost, scikit-learn and NGBoost call the targets of the
# validation rows, and their weights.
_TARGETS = ("eval_set", "eval_y", "y_val", "Y_val")
_WEIGHTS_OF_SETS = ("sample_weight_eval_set", "eval_sample_weight")
_WEIGHTS = (*_WEIGHTS_OF_SETS, "sample_weight_val", "val_sample_weight")
# The Tweedie power of XGBoost and LightGBM, unless they are told another.
_TWEEDIE_POWER = 1.5


def exposure_weights(estimator: Any, exposure: Floats, given: Floats | None) -> Floats:
    """Return weights in proportion to the exposure, whose effect is free of its unit.

    Penalties and leaf sizes are set against the sum of the loss's curvature. That is
    the sum of the weights, times rate ** (2 − power) for a booster with a log link.
    """
    mean = np.average(exposure, weights=given)
    return exposure * mean ** (1 - _power(layers(estimator)[-1]))


def _power(core: Any) -> float:
    params = core.get_params() if hasattr(core, "get_params") else {}
    loss = params.get("objective", params.get("loss"))
    if loss in ("tweedie", "reg:tweedie"):
        return params.get("tweedie_variance_power") or _TWEEDIE_POWER
    return 1.0 if loss in ("poisson", "count:poisson") else 2.0


def validation_as_rates(
    estimator: Any, params: dict[str, Any], exposed: bool
) -> dict[str, Any]:
    """Divide the validation rows' y by ``eval_exposure``, and weight them by it."""
    params = dict(params)
    given = params.pop("eval_exposure", None)
    keys = [k for k, v in params.items() if plain_name(k) in _TARGETS and v is not None]
    if given is None and not (exposed and keys):
        return params
    if not (exposed and keys):
        raise ValueError(
            "eval_exposure needs exposure, and validation rows in one of "
            f"{', '.join(_TARGETS)}."
        )
    key = keys[0]
    if given is None:
        raise ValueError(
            f"With exposure the model learns rates, so {key} must be turned into rates "
            "too. Pass its rows' exposure as eval_exposure=, or eval_exposure=1 if it "
            "holds rates already."
        )
    if np.isscalar(given) and given == 1:
        return params
    params[key], exposures = _divided(plain_name(key), params[key], given)
    taken = inspect.signature(layers(estimator)[-1].fit).parameters
    for name in set(_WEIGHTS).intersection(taken):
        path, listed = (
            key.removesuffix(plain_name(key)) + name,
            name in _WEIGHTS_OF_SETS,
        )
        # Under routing, a pipeline refuses what none of its steps has asked for.
        routed = routing_enabled() and len(layers(estimator)) > 1
        if (own := params.get(path)) is not None:
            pairs = zip(exposures, own if listed else [own], strict=True)
            exposures = [e if w is None else e * np.asarray(w) for e, w in pairs]
        elif routed and not consumes(estimator, "fit", path):
            continue
        params[path] = exposures if listed else exposures[0]
    return params


def _divided(name: str, value: Any, given: Any) -> tuple[Any, list[Floats]]:
    """Return one validation set or several as rates, and the exposure of each."""
    paired = name == "eval_set"
    several = isinstance(value, list if paired else tuple)
    sets = value if several else [value]
    if paired and not all(isinstance(s, list | tuple) and len(s) == 2 for s in sets):
        raise ValueError(
            "eval_exposure can only be applied to pairs (X, y). Put y / exposure in "
            "eval_set yourself, and pass eval_exposure=1."
        )
    one_each = isinstance(given, list | tuple) and any(map(np.ndim, given[:1]))
    given = given if one_each else [given]
    if len(given) != len(sets):
        raise ValueError(
            f"eval_exposure must be a list with an array for each of the {len(sets)} "
            f"sets in {name}; got {len(given)}."
        )
    results, exposures = [], []
    for part, own in zip(sets, given, strict=True):
        y = as_target(part[1] if paired else part, f"The target in {name}")
        exposures.append(exposure := check_exposure(own, y, "eval_exposure"))
        results.append((part[0], y / exposure) if paired else y / exposure)
    return type(value)(results) if several else results[0], exposures
