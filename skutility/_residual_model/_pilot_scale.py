"""A first estimate of each row's error size, to weight the rows in step 3.

This is feasible generalised least squares: without it, the rows with the largest errors
would decide every correction of the mean.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skutility._cross_fitting import OutOfFoldData
from skutility._input import Floats
from skutility._persistence import storable
from skutility._residual_model._estimate import MeanEstimate, Predictors
from skutility._residual_model._learners import (
    MAX_TERMS,
    N_FOLDS,
    SplineRidge,
    Standardiser,
    folds_of,
)
from skutility._residual_model._residuals import Residuals
from skutility._residual_model._shrinkage import shrunk_slope

# A category with this many rows has the credibility ½ (Bühlmann 1967).
_HALF_CREDIBLE_ROWS = 10
# With fewer rows, a regression of the error size is too noisy to weight them by.
_MIN_SPLINE_ROWS = 5000


@storable
@dataclass(frozen=True)
class CategoryScales:
    """The log of the relative error size in each category of each variable."""

    log_scales: list[Floats]

    @classmethod
    def fit(cls, data: OutOfFoldData, residuals: Floats) -> tuple[Self, Floats]:
        """Return the model, and its out-of-fold predictions."""
        weights, folds = data.weights, folds_of(data.clusters)
        log_scales, total = [], np.zeros(len(residuals))
        for column in data.categories.T:
            sizes = np.abs(residuals) * np.exp(-total) + 1e-9
            sizes /= np.average(sizes, weights=weights)
            # Entry k of the first axis leaves out fold k, and the last leaves out none.
            # The last category stays empty, for the rows of a new one.
            counts, sums = np.zeros((2, N_FOLDS + 1, column.max() + 2))
            np.add.at(counts, (folds, column), weights)
            np.add.at(sums, (folds, column), weights * sizes)
            counts, sums = counts.sum(axis=0) - counts, sums.sum(axis=0) - sums
            logs = np.log((sums + 1e-9) / (counts + 1e-9))
            logs *= counts / (counts + _HALF_CREDIBLE_ROWS)
            predicted = logs[folds, column]
            slope = shrunk_slope(np.expm1(predicted), sizes - 1, weights, data.clusters)
            log_scales.append(slope * logs[-1])
            total += slope * predicted
        return cls(log_scales), total

    def predict(self, estimate: MeanEstimate) -> Floats:
        total = np.zeros(len(estimate.mean))
        for logs, column in zip(self.log_scales, estimate.categories.T, strict=True):
            total += logs[np.minimum(column, len(logs) - 1)]
        return total


@storable
@dataclass(frozen=True)
class PilotScale:
    """The error size by category, times a ``spline`` in each column if rows are many.

    It also builds the standardised predictors, which the later stages read too.
    """

    by_category: CategoryScales
    standardiser: Standardiser
    spline: SplineRidge | None

    @classmethod
    def fit(
        cls, data: OutOfFoldData, estimate: MeanEstimate
    ) -> tuple[Self, MeanEstimate]:
        by_category, log_scale = CategoryScales.fit(
            data, Residuals(data, estimate).of_y
        )
        table = _table(data.features, by_category, log_scale, estimate.mean)
        standardiser = Standardiser.fit(table)
        table = standardiser(table)
        predictors = Predictors(table, standardiser)
        estimate = estimate._replace(pilot_log_scale=log_scale, predictors=predictors)

        # On a limit, the size of an error only reflects the distance to the mean.
        residuals = Residuals(data, estimate)
        n_needed = max(_MIN_SPLINE_ROWS, 0.9 * len(table))
        if residuals.n_off_limits < n_needed or table.shape[1] > MAX_TERMS:
            return cls(by_category, standardiser, None), estimate
        target, weights, clusters = (
            log_size(residuals.of_y),
            data.weights,
            data.clusters,
        )
        spline, predicted = SplineRidge.fit(
            table, target, weights, clusters, pairs=False
        )
        slope = shrunk_slope(predicted, target, weights, clusters)
        spline = replace(spline, coefficients=slope * spline.coefficients)
        estimate = estimate._replace(pilot_log_scale=log_scale + slope * predicted)
        return cls(by_category, standardiser, spline if slope else None), estimate

    def predict(self, features: Floats, estimate: MeanEstimate) -> MeanEstimate:
        log_scale = self.by_category.predict(estimate)
        table = _table(features, self.by_category, log_scale, estimate.mean)
        table = self.standardiser(table)
        if self.spline:
            log_scale += self.spline.predict(table)
        predictors = Predictors(table, self.standardiser)
        return estimate._replace(pilot_log_scale=log_scale, predictors=predictors)


def log_size(residuals: Floats) -> Floats:
    """Return the centred log of the absolute residuals; the smallest count alike."""
    sizes = np.abs(residuals)
    logs = np.log(sizes + np.quantile(sizes, 0.2) + 1e-3)
    return logs - logs.mean()


def _table(
    features: Floats, scales: CategoryScales, log_scale: Floats, mean: Floats
) -> Floats:
    """Append the category's log scale, unless it is always 0, and then the mean."""
    varies = any(logs.any() for logs in scales.log_scales)
    return np.vstack([features.T, *([log_scale] if varies else []), mean]).T
