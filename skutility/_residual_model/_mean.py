"""Step 3: correct the wrapped model's forecast into the conditional mean."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from skutility._cross_fitting import MANY_ROWS, OutOfFoldData
from skutility._input import Floats, Indices
from skutility._persistence import storable
from skutility._residual_model._estimate import MeanEstimate
from skutility._residual_model._learners import MAX_TERMS, n_pairs_for
from skutility._residual_model._mean_range import MeanRange
from skutility._residual_model._pilot_scale import PilotScale
from skutility._residual_model._stages import (
    BalanceStage,
    CalibrationStage,
    Candidate,
    RidgeStage,
    StackingStage,
    Stage,
    TargetForest,
    TreeStage,
)
from skutility._residual_model._support import TargetSupport


@storable
@dataclass(frozen=True)
class MeanModel:
    """The forecast, clipped to its ``range``, and then passed through the ``stages``.

    This is forward stagewise fitting of the residuals, as in boosting. Like the
    forecast, the mean is a rate: it holds for the median exposure.
    """

    range: MeanRange
    pilot: PilotScale | None
    stages: list[Stage]

    @classmethod
    def fit(cls, data: OutOfFoldData, support: TargetSupport) -> "MeanFit":
        mean_range = MeanRange.fit(data, support)
        estimate = _start(mean_range, data.categories, data.forecast)
        pilot = trees = curve = None
        first: list[Stage] = []
        if data.can_show_patterns and data.features.shape[1]:
            pilot, estimate = PilotScale.fit(data, estimate)
            # The stacked forest and the residual trees share one budget of trees.
            stacks = len(data.y) <= MANY_ROWS
            n_pairs = n_pairs_for(len(data.y)) // (2 if stacks else 1)
            first, estimate = _ridge_and_stacking(data, estimate, stacks * n_pairs)
            trees, estimate = TreeStage.fit(data, estimate, n_pairs)
        if data.can_show_patterns:
            curve, estimate = CalibrationStage.fit(data, estimate)
        balance, estimate = BalanceStage.fit(data, estimate)
        stages = [stage for stage in (*first, trees, curve, balance) if stage]
        return MeanFit(cls(mean_range, pilot, stages), data, estimate)

    def predict(
        self, features: Floats, categories: Indices, forecast: Floats
    ) -> MeanEstimate:
        estimate = _start(self.range, categories, forecast)
        if self.pilot:
            estimate = self.pilot.predict(features, estimate)
        for stage in self.stages:
            estimate = stage.predict(estimate)
        return estimate

    def without_idle_trees(self) -> Self:
        """Drop trees that do not correct the mean, if their scale is not needed."""
        stages = [s for s in self.stages if not isinstance(s, TreeStage) or s.shrinkage]
        return replace(self, stages=stages)


class MeanFit(NamedTuple):
    """A model of the mean, its training data, and its out-of-fold estimate."""

    model: MeanModel
    data: OutOfFoldData
    estimate: MeanEstimate


def _start(
    mean_range: MeanRange, categories: Indices, forecast: Floats
) -> MeanEstimate:
    mean = mean_range.clip(forecast)
    return MeanEstimate(mean, mean_range, categories, np.zeros(len(mean)))


def _ridge_and_stacking(
    data: OutOfFoldData, estimate: MeanEstimate, n_pairs: int
) -> tuple[list[Stage], MeanEstimate]:
    """Add these two stages by forward selection: the more useful one comes first."""
    remaining: list[Callable[[OutOfFoldData, MeanEstimate], Candidate]] = []
    if estimate.table().shape[1] <= MAX_TERMS:
        remaining.append(RidgeStage.fit)
    if n_pairs:
        forest, out_of_bag = TargetForest.fit(data, estimate, n_pairs)
        remaining.append(partial(StackingStage.fit, forest, out_of_bag))
    stages = []
    while remaining:
        candidates = [fit(data, estimate) for fit in remaining]
        best = np.argmax([candidate.error_reduction for candidate in candidates])
        if not (stage := candidates[best].stage):
            break
        stages.append(stage)
        estimate = candidates[best].estimate
        del remaining[best]
    return stages, estimate
