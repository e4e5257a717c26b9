"""The unit of exposure that the wrapped model sees, and validation rows in that unit.

The model learns y / exposure. Its penalties, leaf sizes and starting values depend on
the size of that rate, so the exposure is first divided by its mean. Results are then
the same for years as for days, whatever the model.
"""

import inspect
from typing import Any

import numpy as np

from skutility._input import Floats, as_target
from skutility._wrapping._nesting import holds_frozen, layers
from skutility._wrapping._query import check_exposure
from skutility._wrapping._routing import (
    OFFSETS,
    STARTING_MODELS,
    consumes,
    plain_name,
    routing_enabled,
)

# What XGBoost, LightGBM, CatBoost, scikit-learn and NGBoost call the targets of the
# validation rows, and their weights.
_TARGETS = ("eval_set", "eval_y", "y_val", "Y_val")
_WEIGHTS_OF_SETS = ("sample_weight_eval_set", "eval_sample_weight")
_WEIGHTS = (*_WEIGHTS_OF_SETS, "sample_weight_val", "val_sample_weight")
# The options by which CatBoost is told what its columns hold.
_COLUMN_KINDS = ("cat_features", "text_features", "embedding_features")


def exposure_unit(
    estimator: Any, params: dict[str, Any], exposure: Floats, weights: Floats | None
) -> float:
    """Return the mean exposure, or 1 if the model is tied to the user's own unit.

    It is tied by anything that already holds rates and cannot be rescaled: a frozen or
    continued model, an offset, or validation rows in an object of its own library.
    """
    given = {plain_name(k): v for k, v in params.items() if v is not None}
    tied = (
        holds_frozen(estimator)
        or not given.keys().isdisjoint((*STARTING_MODELS, *OFFSETS))
        or ("eval_set" in given and _as_pairs(given["eval_set"]) is None)
    )
    return 1.0 if tied else float(np.average(exposure, weights=weights))


def in_unit(exposure: Floats, unit: float) -> Floats:
    """Divide by the unit, and round the result to 32 significant bits.

    The last bits depend on the user's unit, and would break ties between forecasts.
    """
    fraction, exponent = np.frexp(exposure / unit)
    return np.ldexp(np.rint(np.ldexp(fraction, 32)), exponent - 32)


def validation_as_rates(
    estimator: Any, params: dict[str, Any], unit: float | None
) -> dict[str, Any]:
    """Divide the validation rows' y by ``eval_exposure``, and weight them by it.

    ``unit`` is the unit of exposure, or None if the training rows have no exposure.
    """
    params = dict(params)
    given = params.pop("eval_exposure", None)
    keys = [k for k, v in params.items() if plain_name(k) in _TARGETS and v is not None]
    if unit is None or not keys:
        if given is None:
            return params
        raise ValueError(
            "eval_exposure needs exposure, and validation rows in one of "
            f"{', '.join(_TARGETS)}."
        )
    key, value = keys[0], params[keys[0]]
    if given is None:
        raise ValueError(
            f"With exposure the model learns rates, so {key} must be turned into rates "
            "too. Pass its rows' exposure as eval_exposure=, or eval_exposure=1 if it "
            "holds rates already."
        )
    name, final = plain_name(key), layers(estimator)[-1]
    if name != "eval_set":
        several = isinstance(value, tuple)
        rates, exposures = _divided(name, value if several else [value], given, unit)
        params[key] = tuple(rates) if several else rates[0]
    elif (pairs := _as_pairs(value)) is not None:
        rates, exposures = _divided(name, [y for _, y in pairs], given, unit)
        params[key] = [(X, y) for (X, _), y in zip(pairs, rates, strict=True)]
        if hasattr(final, "get_cat_feature_indices"):
            options = final.get_params() | {plain_name(k): v for k, v in params.items()}
            kinds = {kind: options.get(kind) for kind in _COLUMN_KINDS}
            sets = zip(params[key], exposures, strict=True)
            params[key] = [_catboost_pool(X, y, own, kinds) for (X, y), own in sets]
    elif np.isscalar(given) and given == 1:
        return params
    else:
        raise ValueError(
            "eval_exposure can only be applied to pairs (X, y). Put y / exposure in "
            "eval_set yourself, and pass eval_exposure=1."
        )
    return params | _weights(estimator, params, key.removesuffix(name), exposures)


def _as_pairs(eval_set: Any) -> list[Any] | None:
    """Return one pair (X, y) or several as a list; None for anything else."""

    def is_pair(value: Any) -> bool:
        is_two = isinstance(value, list | tuple) and len(value) == 2
        return is_two and hasattr(value[1], "__len__")

    if isinstance(eval_set, list | tuple) and all(map(is_pair, eval_set)):
        return list(eval_set)
    return [eval_set] if is_pair(eval_set) else None


def _divided(
    name: str, targets: Any, given: Any, unit: float
) -> tuple[list[Floats], list[Floats]]:
    """Return the rates and the exposures of each validation set, in the given unit."""
    if np.isscalar(given):
        given = [given] * len(targets)
    elif not (isinstance(given, list | tuple) and any(map(np.ndim, given[:1]))):
        given = [given]
    if len(given) != len(targets):
        raise ValueError(
            f"eval_exposure must be a list with an array for each of the "
            f"{len(targets)} sets in {name}; got {len(given)}."
        )
    rates, exposures = [], []
    for target, own in zip(targets, given, strict=True):
        y = as_target(target, f"The target in {name}")
        exposures.append(check_exposure(own, y, "eval_exposure") / unit)
        rates.append(y / exposures[-1])
    return rates, exposures


def _weights(
    estimator: Any, params: dict[str, Any], prefix: str, exposures: list[Floats]
) -> dict[str, Any]:
    """Return the fit parameters that weight the validation sets by their exposure."""
    chain, result = layers(estimator), {}
    for name in set(_WEIGHTS).intersection(inspect.signature(chain[-1].fit).parameters):
        path, listed, weights = prefix + name, name in _WEIGHTS_OF_SETS, exposures
        # Under routing, a pipeline refuses what none of its steps has asked for.
        routed = routing_enabled() and len(chain) > 1
        if (own := params.get(path)) is not None:
            pairs = zip(exposures, own if listed else [own], strict=True)
            weights = [e if w is None else e * np.asarray(w) for e, w in pairs]
        elif routed and not consumes(estimator, "fit", path):
            continue
        result[path] = weights if listed else weights[0]
    return result


def _catboost_pool(X: Any, y: Floats, weights: Floats, kinds: dict[str, Any]) -> Any:
    """Return weighted rows for CatBoost, which has no parameter for their weights."""
    from catboost import Pool

    class PicklablePool(Pool):
        # CatBoost's own cannot be sent to the workers of a parallel fit.
        def __reduce__(self) -> tuple[Any, ...]:
            return _catboost_pool, (X, y, weights, kinds)

    return PicklablePool(X, y, weight=weights, **kinds)
