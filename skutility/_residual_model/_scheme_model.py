"""The models that were learned from one fold scheme."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Indices
from skutility._persistence import storable
from skutility._residual_model._mean import MeanModel
from skutility._residual_model._point_mass import PointMassModel
from skutility._residual_model._relocation import Relocation
from skutility._residual_model._scale import ScaleModel, ScaleRegression
from skutility._residual_model._transformation import TransformationModel


class SchemePrediction(NamedTuple):
    """Each row's mean at the median exposure, log σ, and P(y is on a point mass)."""

    rate: Floats
    log_scale: Floats
    mass_probability: Floats

    def towards(self, other: "SchemePrediction", weight: Floats) -> "SchemePrediction":
        pairs = zip(self, other, strict=True)
        return SchemePrediction._make(a + weight * (b - a) for a, b in pairs)


@storable
class SchemeModel(NamedTuple):
    """The results of steps 3, 4 and 5. Only a censored target has a ``relocation``."""

    mean: MeanModel
    scale: ScaleModel
    regression: ScaleRegression
    point_mass: PointMassModel | None
    relocation: Relocation | None = None

    def predict(
        self,
        family: TransformationModel,
        features: Floats,
        categories: Indices,
        forecast: Floats,
        exposure: Floats,
    ) -> SchemePrediction:
        estimate = self.mean.predict(features, categories, forecast)
        rate, score = estimate.mean, self.scale.predict(estimate)
        probability = np.zeros(len(rate))
        if self.point_mass:
            probability = self.point_mass.predict(features, categories, rate, exposure)
            # An outcome off the point masses has at least one event, however short the
            # exposure is. So its scale stops shrinking at the shortest one in training.
            exposure = np.maximum(exposure, self.point_mass.exposure_range[0])
        log_scale = self.regression.predict(rate, score, exposure)
        if self.relocation:
            rate = self.relocation.predict(
                family, self.regression, rate, score, probability
            )
        return SchemePrediction(rate, log_scale, probability)
