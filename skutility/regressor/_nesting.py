"""Find the final regressor inside pipelines, target transformers and searches."""

from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from skutility._input import unfreeze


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


def early_steps(estimator: Any) -> list[Any]:
    """List a pipeline's working steps before the last; anything else has none."""
    steps = estimator.steps[:-1] if isinstance(estimator, Pipeline) else []
    return [step for _, step in steps if step is not None and step != "passthrough"]


def resamples(step: Any) -> bool:
    return hasattr(step, "fit_resample")


def path_to_core(fitted: Any) -> tuple[list[Any], Any]:
    """Return the transformers that X passes in a fitted model, and what it reaches."""
    fitted = unfreeze(fitted)
    if isinstance(fitted, Pipeline):
        later, core = path_to_core(fitted.steps[-1][1])
        return [s for s in early_steps(fitted) if not resamples(s)] + later, core
    if isinstance(fitted, TransformedTargetRegressor):
        return path_to_core(fitted.regressor_)
    if hasattr(fitted, "best_estimator_"):
        return path_to_core(fitted.best_estimator_)
    return [], fitted


def core_input(fitted: Any, X: Any) -> Any:
    """Return X as the final regressor sees it."""
    for step in path_to_core(fitted)[0]:
        X = step.transform(X)
    return X


def nested(estimator: Any) -> list[Any]:
    """List every estimator that is a parameter of this one, at any depth."""
    params = estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}
    return [value for value in params.values() if hasattr(value, "__sklearn_tags__")]


def learns_from_target(step: Any) -> bool:
    """Tell whether a transformer's output for training rows may give away their y."""
    parts = [step, *nested(step)]
    tagged = (part for part in parts if hasattr(part, "__sklearn_tags__"))
    return any(get_tags(part).target_tags.required for part in tagged)


def grid_estimators(estimator: Any) -> list[Any]:
    """List the estimators that the searches in a model may swap in."""
    found = []
    for search in filter(is_search, layers(estimator)):
        grids = getattr(
            search, "param_grid", getattr(search, "param_distributions", [])
        )
        for grid in grids if isinstance(grids, list | tuple) else [grids]:
            for values in grid.values():
                if isinstance(values, list | tuple):
                    found += [v for v in values if hasattr(v, "__sklearn_tags__")]
    return found
