"""Ask a fitted model for its distributions, however it is wrapped."""

from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.utils.validation import check_is_fitted

from skutility._wrapping import final_input, fitted_layers
from skutility.distribution import Distribution, as_distribution


def predicted_distribution(
    estimator: Any, X: Any, params: dict[str, Any]
) -> Distribution:
    """Call ``predict_distribution`` through frozen models, searches and pipelines."""
    model = fitted_layers(estimator, same_units=True)[-1]
    name = type(model).__name__
    if not hasattr(model, "predict_distribution"):
        advice = _advice(model)
        raise ValueError(f"A {name} has no predict_distribution. {advice}")
    inputs = final_input(estimator, X, same_units=True)
    found = model.predict_distribution(inputs, **params)
    if not isinstance(found, Distribution | list) and getattr(found, "ndim", 0) != 2:
        raise ValueError(
            f"predict_distribution of {name} must give a Distribution, or a table with "
            f"each row's outcomes; got a {type(found).__name__}. Wrap the model in "
            "DistributionRegressor, which reads other kinds."
        )
    return as_distribution(found)


def _advice(model: Any) -> str:
    if hasattr(type(model), "predict_distribution") and not getattr(
        model, "decision", True
    ):
        return "It needs the decision step, but has decision=None."
    if isinstance(model, TransformedTargetRegressor):
        return "Put it inside DistributionRegressor, not around it."
    if getattr(model, "refit", True) is False:
        return "With refit=False it keeps no model to ask."
    if hasattr(model, "refit"):
        check_is_fitted(model)
    return "Wrap it in DistributionRegressor."
