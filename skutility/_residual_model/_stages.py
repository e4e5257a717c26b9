"""The stages that correct the mean. Each learns what those before it have left.

A stage's ``fit`` returns the stage and the out-of-fold estimate after it. Its
predictions count by a shrunk slope, so one that finds only noise changes nothing.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.optimize import brentq

from skutility._cross_fitting import OutOfFoldData
from skutility._input import Floats
from skutility._persistence import storable
from skutility._residual_model._estimate import MeanEstimate
from skutility._residual_model._learners import PairedTrees, SplineRidge
from skutility._residual_model._pilot_scale import CategoryScales, log_size
from skutility._residual_model._residuals import Residuals, Shrinkage
from skutility._statistics import root_mean_square, winsorise

# The calibration curve has knots at these evenly spaced quantiles of the mean. It is
# fitted on sinh-transformed ranks, which makes it more flexible in the tails.
_CURVE_LEVELS, _CURVE_SCORES = (
    np.linspace(0, 1, 33),
    np.sinh(np.linspace(-1.4, 1.4, 33)),
)


class Stage(Protocol):
    def predict(self, estimate: MeanEstimate) -> MeanEstimate:
        """Return the estimate after this stage."""


class Candidate(NamedTuple):
    """A stage that competes for the next place, or None if it was shrunk to nothing."""

    stage: Stage | None
    estimate: MeanEstimate
    error_reduction: float


@storable
@dataclass(frozen=True)
class RidgeStage:
    """A ridge regression of the residuals on splines, for smooth patterns."""

    ridge: SplineRidge
    shrinkage: Shrinkage

    @classmethod
    def fit(cls, data: OutOfFoldData, estimate: MeanEstimate) -> Candidate:
        residuals = Residuals(data, estimate)
        ridge, predicted = SplineRidge.fit(
            estimate.table(), residuals.robust, residuals.weights, data.clusters
        )
        shrinkage = residuals.shrinkage(predicted)
        correction = shrinkage(predicted * residuals.scale, residuals.scale)
        stage = cls(ridge, shrinkage) if shrinkage else None
        reduction = residuals.error_reduction(correction)
        return Candidate(stage, estimate.corrected(correction), reduction)

    def predict(self, estimate: MeanEstimate) -> MeanEstimate:
        scale = np.exp(estimate.pilot_log_scale)
        predicted = self.ridge.predict(estimate.table())
        return estimate.corrected(self.shrinkage(predicted * scale, scale))


@storable
@dataclass(frozen=True)
class TargetForest:
    """A small forest that predicts y itself, standardised, from the features alone."""

    trees: PairedTrees
    y_mean: float
    y_deviation: float
    mean_range: tuple[float, float]

    @classmethod
    def fit(
        cls, data: OutOfFoldData, estimate: MeanEstimate, n_pairs: int
    ) -> tuple[Self, Floats]:
        """Return the forest, and its out-of-bag predictions."""
        rate, weights = data.rates()
        mean = float(np.average(rate, weights=weights))
        deviation = root_mean_square(rate - mean) or 1.0
        target = winsorise(rate - mean)[:, None] / deviation
        features = estimate.table()[:, :-1]
        trees, predicted = PairedTrees.fit(
            features, target, weights, data.clusters, n_pairs
        )
        seen = estimate.mean.min(), estimate.mean.max()
        return cls(trees, mean, deviation, seen), predicted

    def residuals_towards(self, predicted: Floats, estimate: MeanEstimate) -> Floats:
        """Return the Pearson residuals that lead from the mean to these predictions."""
        # Trees follow no trend, so a mean beyond the training range keeps its excess.
        mean = estimate.mean.clip(*self.mean_range)
        own = self.y_mean + self.y_deviation * predicted[:, 0]
        return (own - mean) / estimate.range.box_cox.error_size(mean)


@storable
@dataclass(frozen=True)
class StackingStage:
    """A weighted average with a forest: stacked regression (Breiman 1996)."""

    forest: TargetForest
    shrinkage: Shrinkage

    @classmethod
    def fit(
        cls,
        forest: TargetForest,
        out_of_bag: Floats,
        data: OutOfFoldData,
        estimate: MeanEstimate,
    ) -> Candidate:
        residuals = Residuals(data, estimate)
        difference = forest.residuals_towards(out_of_bag, estimate)
        slopes = residuals.slopes(difference / residuals.scale / residuals.unit)
        shrinkage = Shrinkage(np.minimum(slopes, 1))
        correction = shrinkage(difference, residuals.scale)
        stage = cls(forest, shrinkage) if shrinkage else None
        reduction = residuals.error_reduction(correction)
        return Candidate(stage, estimate.corrected(correction), reduction)

    def predict(self, estimate: MeanEstimate) -> MeanEstimate:
        predicted = self.forest.trees.predict(estimate.table()[:, :-1])
        difference = self.forest.residuals_towards(predicted, estimate)
        scale = np.exp(estimate.pilot_log_scale)
        return estimate.corrected(self.shrinkage(difference, scale))


@storable
@dataclass(frozen=True)
class TreeStage:
    """Trees on the residuals, for jumps and interactions.

    They have a second output, the log of the residual's size, which step 4 may use.
    """

    trees: PairedTrees
    shrinkage: Shrinkage

    @classmethod
    def fit(
        cls, data: OutOfFoldData, estimate: MeanEstimate, n_pairs: int
    ) -> tuple[Self, MeanEstimate]:
        residuals = Residuals(data, estimate)
        targets = np.c_[residuals.robust, tree_scale_target(data, residuals)]
        trees, predicted = PairedTrees.fit(
            estimate.table(), targets, residuals.weights, data.clusters, n_pairs
        )
        stage = cls(trees, residuals.shrinkage(predicted[:, 0]))
        return stage, stage._apply(estimate, predicted)

    def predict(self, estimate: MeanEstimate) -> MeanEstimate:
        return self._apply(estimate, self.trees.predict(estimate.table()))

    def _apply(self, estimate: MeanEstimate, predicted: Floats) -> MeanEstimate:
        (residuals, log_scale), scale = predicted.T, np.exp(estimate.pilot_log_scale)
        corrected = estimate.corrected(self.shrinkage(residuals * scale, scale))
        return corrected._replace(tree_log_scale=log_scale)


def tree_scale_target(data: OutOfFoldData, residuals: Residuals) -> Floats:
    """Return the log size of the residuals, less what their categories explain."""
    _, by_category = CategoryScales.fit(data, residuals.of_y)
    return log_size(residuals.of_y * np.exp(-by_category))


@storable
@dataclass(frozen=True)
class CalibrationStage:
    """A monotone calibration curve, which maps the means ``knots`` to ``values``."""

    knots: Floats
    values: Floats

    @classmethod
    def fit(
        cls, data: OutOfFoldData, estimate: MeanEstimate
    ) -> tuple[Self | None, MeanEstimate]:
        """Regress the residuals on the rank of the mean, with no pilot weights."""
        unweighted = estimate._replace(pilot_log_scale=np.zeros(len(data.y)))
        residuals, mean_range = Residuals(data, unweighted), estimate.range
        quantiles = np.quantile(estimate.mean, _CURVE_LEVELS, method="nearest")
        knots = np.unique(quantiles)
        scores = _CURVE_SCORES[quantiles.searchsorted(knots)]
        column = np.interp(estimate.mean, knots, scores)[:, None]
        # The curve sets the level, to which the largest residuals matter most. Without
        # features it must also find the bends, which robust residuals show sooner.
        target, weights = residuals.of_rate, residuals.weights
        if not estimate.predictors:
            target = residuals.robust + np.average(target, weights=weights)
        ridge, predicted = SplineRidge.fit(column, target, weights, data.clusters)
        if not (slope := residuals.unit * residuals.slope(predicted, target)):
            return None, estimate

        values = mean_range.add_residuals(knots, slope * ridge.predict(scores[:, None]))
        values, limits = np.maximum.accumulate(values), mean_range.limits
        # Past the outer knots, the curve returns to the identity at the limits.
        low, high = min(knots[0], values[0]), max(knots[-1], values[-1])
        ends = limits[(limits < low) | (limits > high)]
        knots, values = np.r_[knots, ends], np.r_[values, ends]
        order = knots.argsort()
        return cls(knots[order], values[order]), estimate.corrected(slope * predicted)

    def predict(self, estimate: MeanEstimate) -> MeanEstimate:
        inside = estimate.mean.clip(self.knots[0], self.knots[-1])
        mean = np.interp(inside, self.knots, self.values) + (estimate.mean - inside)
        return estimate._replace(mean=mean)


@storable
@dataclass(frozen=True)
class BalanceStage:
    """One Pearson ``residual`` for all rows, which restores the total of the means.

    Keeping means away from a limit moves them all in one direction. That is taken back,
    as far as their total now overshoots the total of y.
    """

    residual: float

    @classmethod
    def fit(
        cls, data: OutOfFoldData, estimate: MeanEstimate
    ) -> tuple[Self | None, MeanEstimate]:
        (rate, weights), mean, mean_range = data.rates(), estimate.mean, estimate.range
        added_by_clipping = weights @ (mean_range.clip(data.forecast) - data.forecast)
        observed, reached = weights @ rate, weights @ mean
        # Each median moves the goal towards the observed total, and never past it.
        goal = np.median([weights @ data.forecast, observed, reached])
        goal = np.median([goal - added_by_clipping, observed, goal])
        # A lower limit can only have raised the total, and an upper one lowered it.
        if not (np.sign(mean.mean() - mean_range.limits) * (reached - goal) > 0).any():
            return None, estimate

        def excess(residual: float) -> float:
            return float(weights @ cls(residual).predict(estimate).mean - goal)

        # Near a limit corrections are damped, so the search looks four times as far.
        residual = float(
            4 * (goal - reached) / (weights @ mean_range.box_cox.error_size(mean))
        )
        if np.sign(excess(0)) != np.sign(excess(residual)):
            residual = brentq(excess, 0, residual, xtol=abs(residual) / 1e12)
        return cls(residual), cls(residual).predict(estimate)

    def predict(self, estimate: MeanEstimate) -> MeanEstimate:
        return estimate.corrected(np.full(len(estimate.mean), self.residual))
