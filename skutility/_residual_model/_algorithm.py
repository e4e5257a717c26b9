"""The algorithm that fits the residual model, in five steps."""

from typing import Any, NamedTuple

import numpy as np

from skutility._cross_fitting import (
    CrossFitter,
    FoldSchemes,
    OutOfFoldData,
    out_of_fold,
)
from skutility._input import Floats, names_of
from skutility._residual_model._blend import BlendWeight, prior_odds
from skutility._residual_model._errors import ErrorOptions, fit_errors
from skutility._residual_model._extrapolation import Extrapolation
from skutility._residual_model._mean import MeanModel
from skutility._residual_model._model import ResidualModel
from skutility._residual_model._scale import ScaleModel
from skutility._residual_model._support import TargetSupport
from skutility._statistics import SerialDependence, root_mean_square
from skutility._wrapping import early_steps, fitted_layers
from skutility.distribution import Parameters

# A model has a high variance if holding out a row's fold moves its forecast by this
# share of its error. Then it is averaged with its fold models.
_HIGH_VARIANCE = 0.2


class ResidualFit(NamedTuple):
    """The fitted model, and what its out-of-fold predictions showed.

    ``parameters`` are the out-of-fold ones of all fold schemes. They begin with those
    of ``data``, the first scheme. ``correction`` is the share of the wrapped model's
    squared error that was removed.
    """

    model: ResidualModel
    data: OutOfFoldData
    parameters: Parameters
    correction: float
    dependence: SerialDependence


def fit_residual_model(
    fitter: CrossFitter,
    bounds: tuple[float, float],
    *,
    method: str,
    blocked: bool = True,
    corrections: bool = True,
    relocate: bool = True,
) -> ResidualFit:
    """Fit the wrapped model, and learn the distribution of y around its forecast.

    ``method``, ``blocked`` and ``corrections`` are as in ``out_of_fold``, and
    ``relocate`` is as in ``ErrorOptions``.
    """
    # 1. Forecast each training row out of fold. Ordered rows get two fold schemes.
    schemes = out_of_fold(
        fitter, method=method, blocked=blocked, corrections=corrections
    )
    fitter.report(f"learning the errors by the {method!r} method")
    # 2. Find the values that y can take, and the transform that evens out its errors.
    support = TargetSupport.fit(fitter.training, schemes.data, bounds)
    # 3. Correct the forecast into the conditional mean, for each fold scheme.
    means = [MeanModel.fit(data, support) for data in schemes.data]
    # 4. Score how large each row's error is likely to be.
    scales = [ScaleModel.fit(mean) for mean in means]
    # 5. Fit one error distribution to all schemes, by maximum likelihood.
    odds, monotone = prior_odds(fitter.training.counted_y), method == "forecast"
    errors = fit_errors(means, scales, support, ErrorOptions(odds, monotone, relocate))

    # New rows may be unlike the training rows, so the model learns to tell how far.
    first, last = schemes.data[0], schemes.data[-1]
    model = ResidualModel(
        family=errors.family,
        schemes=errors.schemes,
        blend=BlendWeight.fit(last, odds) if len(means) > 1 else None,
        extrapolation=Extrapolation.fit(means[-1], errors.rates[-1], errors.family),
        features=schemes.features,
        columns=_columns_read_by_position(fitter, schemes),
        fold_models=() if monotone else _models_to_average(schemes),
        median_exposure=schemes.median_exposure,
    )
    dependence = SerialDependence()
    if schemes.is_ordered:
        dependence = SerialDependence.of(last.y - errors.rates[-1] * last.exposure)
    correction = _share_of_error_removed(first, errors.rates[0])
    return ResidualFit(model, first, errors.parameters, correction, dependence)


def _columns_read_by_position(fitter: CrossFitter, schemes: FoldSchemes) -> list[str]:
    """Name the columns of X, if the features are read with no transformer between."""
    has_steps = any(map(early_steps, fitted_layers(fitter.model)))
    is_direct = schemes.features.reader and not has_steps
    return names_of(fitter.training.rows.X) if is_direct else []


def _models_to_average(schemes: FoldSchemes) -> tuple[Any, ...]:
    data = schemes.data[0]
    change = np.abs(data.in_sample_forecast - data.forecast).mean()
    error = np.abs(data.rates()[0] - data.forecast).mean()
    return schemes.fold_models if change > _HIGH_VARIANCE * error else ()


def _share_of_error_removed(data: OutOfFoldData, corrected: Floats) -> float:
    before, after = (
        root_mean_square(data.y - rate * data.exposure, data.weights)
        for rate in (data.forecast, corrected)
    )
    return 1 - (after / before) ** 2 if after < before else 0.0
