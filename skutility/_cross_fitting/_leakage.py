"""Refuse held-out rows that a frozen or continued model has been trained on.

The test reads only forecasts, so it suits any model. It compares them with those of
small reference models that are cross-fitted on the same rows. An in-sample forecast
tends to lie between the reference and y. So its distance from the reference and its
error are positively correlated, or else it makes no error at all.
"""

from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

from skutility._cross_fitting._blocks import fill_missing
from skutility._input import FeatureReader, Floats, Indices, as_table
from skutility._wrapping import Training, final_input, pretrained_part, starting_model

# Fewer rows can show nothing, and more would add only time.
_MIN_ROWS, _MAX_ROWS = 20, 2000
# The correlation must be this many standard errors above 0.
_MAX_Z = 4.0
# Errors under this share of the best reference's count as 0, unless the reference's
# own are under this share of the spread of y.
_NEGLIGIBLE = 0.005
# With fewer distinct forecasts, all errors may cancel by chance.
_MIN_FORECASTS = 5


def check_no_leakage(
    model: Any, training: Training, rows: Indices, forecast: Floats
) -> None:
    """Raise if the held-out ``forecast`` of these rows shows that it knew their y."""
    if not (part := pretrained_part(training)):
        return
    query, frozen = training.rows.take(rows), part == "FrozenEstimator"
    if not frozen:
        forecast = query.forecast(starting_model(training, model))
    exposure = query.exposure_of(slice(None), len(rows))
    counted = training.case_weights[rows] > 0
    y, forecast = training.y[rows] / exposure, forecast / exposure
    # Copies of a row would let the reference models see y too.
    distinct = np.unique(training.first_copy[rows], return_index=True)[1]
    distinct = distinct[counted[distinct]]
    sample = np.random.RandomState(0).permutation(distinct)[:_MAX_ROWS]
    if len(sample) < _MIN_ROWS or not (span := np.ptp(y[sample])):
        return
    y, forecast = ((values - y[sample].mean()) / span for values in (y, forecast))
    inputs = final_input(model, query.take(sample).X)
    reference, usual_error = _reference(inputs, y[sample])
    is_noisy = usual_error > _NEGLIGIBLE * np.abs(y[sample]).mean()
    tolerance = _NEGLIGIBLE * usual_error
    is_exact = is_noisy and _errors_vanish(y[counted], forecast[counted], tolerance)
    if is_exact or _departs_towards_y(y[sample], forecast[sample], reference):
        raise ValueError(
            f"{'The frozen model' if frozen else part} seems to have been trained on "
            "rows that fit got: its errors on them are too small, so intervals would "
            "be too narrow. Fit on rows that it has not seen, or wrap the model "
            f"without {part}."
        )


def _reference(X: Any, y: Floats) -> tuple[Floats, float]:
    """Return out-of-fold predictions, and the least mean error of any small model."""
    reader = FeatureReader.fit(X := as_table(X))
    table = fill_missing(reader.read(X)) if reader else np.zeros((len(y), 1))
    models = (
        ExtraTreesRegressor(30, min_samples_leaf=2, max_features=0.5, random_state=0),
        HistGradientBoostingRegressor(
            learning_rate=0.25,
            max_iter=40,
            max_leaf_nodes=12,
            min_samples_leaf=5,
            random_state=0,
        ),
        LinearRegression(),
    )
    found = np.array(
        [cross_val_predict(model, table, y, cv=KFold(3)) for model in models]
    )
    return found[:2].mean(axis=0), float(np.abs(found - y).mean(axis=1).min())


def _departs_towards_y(y: Floats, forecast: Floats, reference: Floats) -> bool:
    # Holding the forecast fixed clears a model that is merely shrunk towards the mean.
    correlation = _partial_rank_correlation(
        forecast - reference, y - forecast, given=forecast
    )
    return bool(correlation * np.sqrt(len(y)) > _MAX_Z)


def _errors_vanish(y: Floats, forecast: Floats, tolerance: float) -> bool:
    """Tell whether each forecast is the mean y of its rows, as a tree's leaves are."""
    _, label, sizes = np.unique(forecast, return_inverse=True, return_counts=True)
    errors = np.bincount(label, y - forecast) / np.sqrt(sizes)
    return bool(len(sizes) >= _MIN_FORECASTS and np.abs(errors).mean() < tolerance)


def _partial_rank_correlation(first: Floats, second: Floats, given: Floats) -> float:
    ranks, control = rankdata([first, second], axis=1).T, rankdata(given)[:, None]
    residuals = ranks - LinearRegression().fit(control, ranks).predict(control)
    # Under half a rank, a residual is rounding.
    sizes = np.linalg.norm(residuals, axis=0).clip(0.5)
    return float(residuals[:, 0] @ residuals[:, 1] / sizes.prod())
