"""Find the final regressor inside pipelines, target transformers and searches."""

import copy
import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state

from skutility._input import FeatureReader, Floats, own_copy, take_rows, unfreeze

# Enough rows for a step that learns from y to show it.
_PROBE_ROWS = 1000
_SEEDS = 2**31 - 1


def is_search(estimator: Any) -> bool:
    # The searches' common base class is private, and third parties have their own.
    return not isinstance(estimator, FrozenEstimator) and all(
        hasattr(estimator, name) for name in ("estimator", "refit", "cv")
    )


def layers(estimator: Any) -> list[Any]:
    """List an unfitted estimator's wrappers from the outside in, then its core."""
    inner = None
    if isinstance(estimator, Pipeline):
        inner = estimator.steps[-1][1]
    elif isinstance(estimator, TransformedTargetRegressor):
        inner = estimator.regressor
    elif is_search(estimator):
        inner = estimator.estimator
    return [estimator] if inner is None else [estimator, *layers(inner)]


def fitted_layers(fitted: Any, *, same_units: bool = False) -> list[Any]:
    """List a fitted model's wrappers from the outside in, then its core.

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


def final_core(estimator: Any) -> Any:
    """Return the final regressor of an unfitted model, also if that is frozen."""
    core = layers(estimator)[-1]
    return fitted_layers(core)[-1] if isinstance(core, FrozenEstimator) else core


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


def core_input(fitted: Any, X: Any, *, same_units: bool = False) -> Any:
    """Return X as the last of the ``fitted_layers`` sees it."""
    steps = _transformers(fitted, same_units)
    X = own_copy(X) if steps else X
    for step in steps:
        X = step.transform(X)
    return X


def nested(estimator: Any) -> list[Any]:
    """List every estimator that is a parameter of this one, at any depth."""
    params = estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}
    return [value for value in params.values() if _is_estimator(value)]


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def steps_ignore_target(fitted: Any, X: Any, y: Floats) -> bool:
    """Tell whether the transformers give the same output for a shuffled target.

    Tags do not tell this. If they cannot be tried, they count as learning from y.
    """
    if not (steps := _transformers(fitted)):
        return True
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(len(y))[:_PROBE_ROWS])

    def output(target: Floats) -> Any:
        values = take_rows(X, rows)
        for step in steps:
            values = seeded(step, 0).fit(own_copy(values), target).transform(values)
        return values

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            true, shuffled = output(y[rows]), output(rng.permutation(y[rows]))
            if true.shape != shuffled.shape:
                return False
            reader = FeatureReader.fit(true)
            return reader is not None and np.allclose(
                reader.read(true), reader.read(shuffled), atol=0, equal_nan=True
            )
    except Exception:
        return False


def grid_estimators(estimator: Any) -> list[Any]:
    """List the estimators that the searches in a model may swap in."""
    found = []
    for search in filter(is_search, layers(estimator)):
        grids = getattr(
            search, "param_grid", getattr(search, "param_distributions", [])
        )
        for grid in grids if isinstance(grids, list | tuple) else [grids]:
            for values in grid.values():
                values = getattr(values, "choices", values)
                if isinstance(values, list | tuple | np.ndarray):
                    found += filter(_is_estimator, values)
    return found


def seeded(estimator: Any, seed: int) -> Any:
    """Return a clone in which each ``random_state`` that was None has its own seed."""
    estimator = clone(estimator)
    rng = np.random.RandomState(seed)
    for part in (estimator, *grid_estimators(estimator)):
        for name, value in part.get_params(deep=True).items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                part.set_params(**{name: seed})
                seed = rng.randint(_SEEDS)
    return estimator


def draw_seed(random_state: Any) -> int:
    return check_random_state(random_state).randint(_SEEDS)
