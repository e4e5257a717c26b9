"""Find the final regressor inside pipelines, target transformers and searches."""

import copy
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted

from skutility._input import FeatureReader, Floats, own_copy, take_rows, unfreeze

# Enough rows for a step that learns from y to show it.
_PROBE_ROWS = 1000
_SEEDS = 2**31 - 1
# What scikit-learn, Optuna and scikit-optimize call a search's candidates.
_GRIDS = ("param_grid", "param_distributions", "search_spaces")


def is_search(estimator: Any) -> bool:
    # The searches' common base class is private, and third parties have their own.
    return not isinstance(estimator, FrozenEstimator) and all(
        hasattr(estimator, name) for name in ("estimator", "refit", "cv")
    )


def layers(estimator: Any) -> list[Any]:
    """List an unfitted estimator's wrappers, and last its final regressor."""
    inner = None
    if isinstance(estimator, Pipeline):
        inner = estimator.steps[-1][1]
    elif isinstance(estimator, TransformedTargetRegressor):
        inner = estimator.regressor
    elif is_search(estimator):
        inner = estimator.estimator
    return [estimator] if inner is None else [estimator, *layers(inner)]


def fitted_layers(fitted: Any, *, same_units: bool = False) -> list[Any]:
    """List a fitted model's wrappers from the outside in, and last its final regressor.

    With ``same_units`` it stops at a target transformer, inside which the units are
    not those of y.
    """
    fitted = unfreeze(fitted)
    inner = getattr(fitted, "best_estimator_", None)
    if isinstance(fitted, Pipeline):
        inner = fitted.steps[-1][1]
    elif isinstance(fitted, TransformedTargetRegressor) and not same_units:
        inner = fitted.regressor_
    below = [] if inner is None else fitted_layers(inner, same_units=same_units)
    return [fitted, *below]


def final_regressor(estimator: Any) -> Any:
    """Return the final regressor of an unfitted model, also if that is frozen."""
    final = layers(estimator)[-1]
    return fitted_layers(final)[-1] if isinstance(final, FrozenEstimator) else final


def without_searches(fitted: Any) -> Any:
    """Return the model with each search replaced by its best estimator."""
    *wrappers, model = fitted_layers(fitted, same_units=True)
    for layer in reversed(wrappers):
        if isinstance(layer, Pipeline):
            outer = copy.copy(layer)
            outer.steps = [*layer.steps[:-1], (layer.steps[-1][0], model)]
            model = outer
    return model


def early_steps(estimator: Any) -> list[Any]:
    """List a pipeline's working steps before the last; anything else has none."""
    steps = estimator.steps[:-1] if isinstance(estimator, Pipeline) else []
    return [step for _, step in steps if step is not None and step != "passthrough"]


def resamples(step: Any) -> bool:
    return hasattr(step, "fit_resample")


def has_sampler(estimator: Any) -> bool:
    """Tell whether a sampler may stand before the final regressor."""
    models = [estimator, *grid_estimators(estimator)]
    steps = [s for m in models for layer in layers(m) for s in early_steps(layer)]
    return any(map(resamples, models + steps))


def _transformers(fitted: Any, same_units: bool = False) -> list[Any]:
    chain = fitted_layers(fitted, same_units=same_units)
    return [s for layer in chain for s in early_steps(layer) if not resamples(s)]


def final_input(fitted: Any, X: Any, *, same_units: bool = False) -> Any:
    """Return X as the last of the ``fitted_layers`` sees it."""
    steps = _transformers(fitted, same_units)
    X = own_copy(X) if steps else X
    for step in steps:
        X = step.transform(X)
    return X


def relabelled(model: Any, X: Any) -> Any:
    """Number the rows anew for skpro, which merges those whose labels repeat."""
    unique = getattr(getattr(X, "index", None), "is_unique", True)
    by_label = hasattr(model, "predict_quantiles") and hasattr(model, "predict_var")
    return X.reset_index(drop=True) if by_label and not unique else X


def nested(estimator: Any) -> list[Any]:
    """List every estimator that is a parameter of this one, at any depth."""
    params = estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}
    return [value for value in params.values() if _is_estimator(value)]


def holds_frozen(estimator: Any) -> bool:
    """Tell whether any part of a model is a frozen regressor."""
    parts = (*layers(estimator), *nested(estimator))
    return any(isinstance(p, FrozenEstimator) and hasattr(p, "predict") for p in parts)


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def steps_ignore_target(fitted: Any, X: Any, y: Floats) -> bool:
    """Tell whether the transformers give the same output without the target.

    Tags do not tell this. If they cannot be tried, they count as learning from y.
    """
    if not (steps := _transformers(fitted)):
        return True
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:_PROBE_ROWS])

    def output(target: Floats | None) -> Any:
        values = take_rows(X, rows)
        for step in steps:
            values = seeded(step, 0).fit(own_copy(values), target).transform(values)
        return values

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            blind, informed = output(None), output(y[rows])
            if blind.shape != informed.shape:
                return False
            reader = FeatureReader.fit(informed)
            return reader is not None and np.allclose(
                reader.read(blind), reader.read(informed), atol=0, equal_nan=True
            )
    except Exception:
        return False


def grid_values(estimator: Any) -> Iterator[tuple[str, Any]]:
    """Yield the parameters that the searches in a model may set, with each value."""
    for search in filter(is_search, layers(estimator)):
        for name in _GRIDS:
            yield from _flattened("", getattr(search, name, []))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    # Optuna and scikit-optimize list values in objects of their own.
    if not _is_estimator(value):
        value = getattr(value, "choices", getattr(value, "categories", value))
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flattened(str(key), item)
    elif isinstance(value, list | tuple) or getattr(value, "dtype", None) == "O":
        for item in value:
            yield from _flattened(name, item)
    else:
        yield name, value


def grid_estimators(estimator: Any) -> list[Any]:
    """List the estimators that the searches in a model may swap in."""
    return [value for _, value in grid_values(estimator) if _is_estimator(value)]


def final_candidates(estimator: Any) -> list[Any]:
    """List the final regressor, and those that a search may put in its place."""
    return [
        layers(estimator)[-1],
        *filter(predicts_numbers, grid_estimators(estimator)),
    ]


def tags_of(estimator: Any) -> Any:
    """Return scikit-learn's tags; other packages' estimators may have none."""
    try:
        return get_tags(estimator) if hasattr(estimator, "__sklearn_tags__") else None
    except AttributeError:
        return None


def predicts_numbers(estimator: Any) -> bool:
    """Tell whether this is a regressor. NGBoost, for one, does not say that it is."""
    kind = getattr(tags_of(estimator), "estimator_type", None)
    return kind == "regressor" or (kind is None and hasattr(estimator, "predict"))


def unfitted_copy(estimator: Any) -> Any:
    """Return a clone, or a plain copy of an unfitted model that cannot be cloned."""
    try:
        return clone(estimator)
    except RuntimeError:
        # CatBoost copies a list such as cat_features, which clone takes for a fault.
        try:
            check_is_fitted(estimator)
        except NotFittedError:
            return copy.deepcopy(estimator)
        raise


def seeded(estimator: Any, seed: int) -> Any:
    """Return a clone in which each ``random_state`` that was None has its own seed."""
    estimator = unfitted_copy(estimator)
    rng, splitters = np.random.RandomState(seed), []
    for part in (estimator, *grid_estimators(estimator)):
        for name, value in part.get_params(deep=True).items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                part.set_params(**{name: seed})
                seed = rng.randint(_SEEDS)
            elif hasattr(value, "get_n_splits") and getattr(value, "shuffle", True):
                splitters.append(value)
    # A splitter is no estimator, so its seed is not among the parameters.
    for splitter in splitters:
        if getattr(splitter, "random_state", 0) is None:
            splitter.random_state = rng.randint(_SEEDS)
    return estimator


def draw_seed(random_state: Any) -> int:
    return check_random_state(random_state).randint(_SEEDS)
