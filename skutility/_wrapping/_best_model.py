"""Replace the searches in a model by their best models, so that folds refit those."""

import copy
from typing import Any

from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping

from skutility._wrapping._nesting import is_search
from skutility._wrapping._routing import consumes, routing_enabled


def with_best_models(estimator: Any, fitted: Any) -> Any:
    """Return the unfitted model, with each search replaced by what ``fitted`` chose.

    Steps before a search stay unfitted, so each fold still fits its own.
    """
    if is_search(estimator) and hasattr(fitted, "best_estimator_"):
        return with_best_models(clone(fitted.best_estimator_), fitted.best_estimator_)
    result = copy.copy(estimator)
    if isinstance(estimator, Pipeline):
        *steps, (name, last) = estimator.steps
        result.steps = [*steps, (name, with_best_models(last, fitted.steps[-1][1]))]
    elif isinstance(estimator, TransformedTargetRegressor):
        result.regressor = with_best_models(estimator.regressor, fitted.regressor_)
    else:
        return estimator
    return result


def params_for_best_model(
    estimator: Any, best: Any, params: dict[str, Any]
) -> dict[str, Any]:
    """Drop what only a search's scorer or splitter requested, and resolve aliases."""
    if not (params and routing_enabled()):
        return params
    unrouted = {k: v for k, v in params.items() if not consumes(estimator, "fit", k)}
    wanted = {k: v for k, v in params.items() if consumes(best, "fit", k)}
    if not wanted:
        return unrouted
    mapping = MethodMapping().add(caller="fit", callee="fit")
    router = MetadataRouter(owner="search").add(best=best, method_mapping=mapping)
    return unrouted | dict(router.route_params(caller="fit", params=wanted).best.fit)
