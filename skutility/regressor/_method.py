"""Choose the ``method`` that gives each row its distribution, and fit it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from sklearn.isotonic import IsotonicRegression

from skutility._cross_fitting import CrossFitter, is_forest
from skutility._native import (
    NativeModel,
    check_native,
    has_own_distribution,
    is_readable,
    serial_dependence,
)
from skutility._persistence import storable
from skutility._residual_model import fit_residual_model
from skutility._statistics import SerialDependence
from skutility._wrapping import (
    Query,
    final_regressor,
    fitted_layers,
    layers,
    plain_name,
)
from skutility.distribution import CERTAIN, Parameters, RowBlock, Support
from skutility.regressor._correlation import (
    in_sample_correlation,
    out_of_fold_correlation,
)
from skutility.regressor._duplicates import duplicate_rows, shrink_corrections

METHODS = ("auto", "residuals", "forecast", "forest", "native")
# What scikit-learn, XGBoost, LightGBM, CatBoost and glum call monotone constraints, and
# their directions. In a string such as "(0,-1)", each character is looked at.
_CONSTRAINTS = (
    "monotonic_cst",
    "monotonic_constraints",
    "monotone_constraints",
    "monotone_constraint",
    "mc",
)
_DIRECTIONS = (1, -1, "1", "-1", "increasing", "decreasing")


class ParameterModel(Protocol):
    """A ``ResidualModel``, a ``NativeModel`` or a ``ConstantModel``."""

    def predict(self, model: Any, query: Query) -> Iterator[RowBlock]:
        """Yield the wrapped model's forecasts and each row's parameters, in blocks."""


@storable
class ConstantModel(NamedTuple):
    """The training target had one ``value``, so nothing is known about errors."""

    value: float

    def predict(self, model: Any, query: Query) -> Iterator[RowBlock]:
        forecast = query.forecast(model)
        parameters = Parameters(mean=np.full(len(forecast), self.value))
        yield RowBlock(slice(0, len(forecast)), forecast, CERTAIN, parameters)


class MethodFit(NamedTuple):
    """A parameter model, and what else its fit has learned about the target.

    ``out_of_fold`` holds the training rows, if the method has held any out.
    """

    model: ParameterModel
    correlation: float | None
    support: Support | None = None
    dependence: SerialDependence = SerialDependence()
    correction: float = 0.0
    out_of_fold: RowBlock | None = None


def check_method(method: str | None, estimator: Any, name: str) -> None:
    """Refuse a method that does not suit the model."""
    if method == "native":
        check_native(estimator, name)
    if method == "forest" and not is_forest(estimator):
        raise ValueError(
            f"{name}='forest' needs a RandomForestRegressor or ExtraTreesRegressor, "
            "alone or at the end of a Pipeline without samplers; got "
            f"{estimator!r}. Use {name}='residuals'."
        )


def choose_method(method: str, fitter: CrossFitter) -> str:
    """Return what "auto" stands for. The model is fitted first only if that decides."""
    if method != "auto":
        return method
    training = fitter.training
    estimator = training.estimator
    # Another package's predict_distribution may mean something else.
    if has_own_distribution(estimator) and is_readable(fitter.model, training):
        return "native"
    if _is_monotone(final_regressor(estimator)):
        return "forecast"
    if training.has_search and _is_monotone(fitted_layers(fitter.model)[-1]):
        return "forecast"
    is_bagged = is_forest(estimator) and layers(estimator)[-1].bootstrap
    if is_bagged and training.may_shuffle and fitter.out_of_bag:
        return "forest"
    return "residuals"


def fit_method(
    method: str, fitter: CrossFitter, bounds: tuple[float, float]
) -> MethodFit:
    """Fit the wrapped model, and the model of each row's distribution."""
    training = fitter.training
    if not np.ptp(training.counted_y):
        constant = ConstantModel(float(training.counted_y[0]))
        return MethodFit(constant, in_sample_correlation(constant.predict, fitter))
    if method == "native":
        native = NativeModel.fit(fitter.model, training, bounds)
        correlation = in_sample_correlation(native.predict, fitter)
        dependence = serial_dependence(native, fitter.model, training)
        return MethodFit(native, correlation, native.support, dependence)

    duplicates = duplicate_rows(training)
    fit = fit_residual_model(fitter, bounds, method=method, blocked=not len(duplicates))
    fit = shrink_corrections(fit, fitter, duplicates)
    family, parameters = fit.model.family, fit.parameters
    return MethodFit(
        model=fit.model,
        correlation=out_of_fold_correlation(fit, training),
        support=family.support,
        dependence=fit.dependence,
        correction=fit.correction,
        out_of_fold=RowBlock(slice(None), parameters.mean, family, parameters),
    )


def _is_monotone(final: Any) -> bool:
    params = final.get_params(deep=True) if hasattr(final, "get_params") else {}
    return isinstance(final, IsotonicRegression) or any(
        _has_direction(v) for k, v in params.items() if plain_name(k) in _CONSTRAINTS
    )


def _has_direction(given: Any) -> bool:
    if isinstance(given, Mapping):
        given = given.values()
    items = given if isinstance(given, Iterable) else [given]
    return any(np.isscalar(item) and item in _DIRECTIONS for item in items)
