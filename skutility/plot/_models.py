"""Find the utility and the forecast in a fitted model, however it is wrapped."""

from collections.abc import Hashable
from typing import Any

from sklearn.utils.validation import check_is_fitted

from skutility._wrapping import fitted_layers


def final_model(estimator: Any) -> Any:
    """Look through frozen estimators, searches and pipelines."""
    return fitted_layers(estimator, same_units=True)[-1]


def name_of(estimator: Any, name: Hashable) -> Hashable:
    """Return the given name, or else that of the final model's class."""
    return type(final_model(estimator)).__name__ if name is None else name


def utility_model(estimator: Any, advice: str) -> Any:
    """Return the fitted UtilityWeightedRegressor that makes a model's predictions."""
    model = final_model(estimator)
    if hasattr(model, "utility_"):
        return model
    if hasattr(model, "fit"):
        check_is_fitted(model)
    raise ValueError(
        f"A {type(model).__name__} is not a UtilityWeightedRegressor, nor a pipeline "
        f"or refitted search that ends in one, so it has no utility of its own. "
        f"{advice}"
    )


def given_or_own(given: Any, estimator: Any, argument: str = "utility") -> Any:
    """Return the given utility or relevance, or else the model's own utility."""
    if given is not None:
        return given
    return utility_model(estimator, f"Pass {argument}=.").utility_
