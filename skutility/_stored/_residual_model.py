"""Converts the residual model of format 3 to today's classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skutility import _residual_model as today
from skutility._cross_fitting import Features
from skutility._input import Floats
from skutility._persistence import storable
from skutility._stored._records import was
from skutility.distribution import Lattice


@storable
@dataclass(frozen=True)
class PulledMeanRange(today.MeanRange):
    """Format 3 also drew the forecast of a rounded target towards its lattice."""

    lattice: Lattice
    pull: float

    def clip(self, forecast: Floats) -> Floats:
        mean = super().clip(forecast)
        gap = self.lattice.snap(mean) - mean
        return mean + self.pull * (gap * (1 - (2 * gap / self.lattice.step) ** 4))


def residual_model(estimate: Any) -> today.ResidualModel:
    law, shape, features = estimate.family, estimate.family.shape, estimate.features
    support = today.TargetSupport(
        low=shape.low,
        high=shape.high,
        lattice=shape.grid,
        point_masses=shape.point_masses,
        mass_shares=shape.shares,
        span=shape.span,
        box_cox=shape.scale,
    )
    return today.ResidualModel(
        family=today.TransformationModel(
            support, law.knots, law.heights, law.errors, law.edges
        ),
        schemes=[_scheme_model(view) for view in estimate.views],
        blend=_blend_weight(estimate.familiarity) if estimate.familiarity else None,
        extrapolation=_extrapolation(estimate.novelty),
        features=Features(
            features.reader, features.offsets, features.one_hot, features.known
        ),
        columns=estimate.columns,
        fold_models=estimate.fold_models,
        median_exposure=estimate.typical_exposure,
        correction_share=estimate.kept,
    )


def _scheme_model(view: Any) -> today.SchemeModel:
    scale: list[Any] = []
    if parts := view.center.from_features:
        scale.append(today.CategoryScales(parts.sizes_left.logs))
        if parts.trees is not None:
            scale.append(today.TreeScale(parts.spread_gain))
    point_mass = None
    if view.usual_chance:
        model = _mean_model(view.chance) if view.chance else None
        point_mass = today.PointMassModel(view.usual_chance, model, view.exposures)
    regression = today.ScaleRegression(view.knots, view.spread)
    return today.SchemeModel(
        _mean_model(view.center), today.ScaleModel(scale), regression, point_mass
    )


def _mean_model(center: Any) -> today.MeanModel:
    base, pilot = center.base, None
    mean_range = today.MeanRange(base.scale, base.limits, base.start)
    if base.pull:
        mean_range = PulledMeanRange(
            base.scale, base.limits, base.start, base.grid, base.pull
        )
    stages: list[today.Stage] = []
    if parts := center.from_features:
        by_category = today.CategoryScales(parts.sizes.logs)
        pilot = today.PilotScale(by_category, parts.columns, parts.smooth_sizes)
        stages += map(_stage, parts.steps)
        if parts.trees is not None:
            stages.append(_stage(parts.trees))
    if center.curve is not None:
        stages.append(today.CalibrationStage(*center.curve))
    return today.MeanModel(mean_range, pilot, stages)


def _stage(correction: Any) -> today.Stage:
    learner = correction.learner
    shrinkage = today.Shrinkage(correction.gains, correction.level)
    if was(learner, "_Rival"):
        seen = learner.low, learner.high
        forest = today.TargetForest(
            learner.forest, learner.mean, learner.deviation, seen
        )
        return today.StackingStage(forest, shrinkage)
    if isinstance(learner, today.SplineRidge):
        return today.RidgeStage(learner, shrinkage)
    return today.TreeStage(learner, shrinkage)


def _blend_weight(old: Any) -> today.BlendWeight:
    return today.BlendWeight(
        origin=old.origin,
        step_size=old.pace,
        cell_width=np.zeros(len(old.pace)),
        centroids=old.centroids,
        distances=old.distances,
        weights=old.chances,
    )


def _extrapolation(old: Any) -> today.Extrapolation:
    return today.Extrapolation(
        ends=old.ends,
        decay_lengths=old.reaches,
        decaying_shares=old.leans,
        correction_size=old.size,
        missed_trend=old.drift,
        category_deviation=old.effect,
        category_shares=old.category_leans,
    )
