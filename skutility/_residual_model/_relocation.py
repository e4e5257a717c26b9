"""Keep the observed part of a censored target right, whatever its unseen tail is like.

A row's location is normally solved from its mean. With censoring, that mean depends on
a tail that nobody saw, and a wrong tail would spoil the part that was observed. So the
location is taken from the censored likelihood instead, and the mean follows from it.
"""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Mask
from skutility._persistence import storable
from skutility._residual_model._scale import ScaleRegression, scale_terms
from skutility._residual_model._transformation import TransformationModel

# From this share of censored rows on, the likelihood alone sets the location.
_MUCH_CENSORED = 0.15


def relocation_weight(censored: Mask, weights: Floats) -> float:
    """Return how far means are moved, so that a few censored rows change little."""
    return min(float(np.average(censored, weights=weights)) / _MUCH_CENSORED, 1.0)


@storable
class Relocation(NamedTuple):
    """The likelihood's shift δ, as ``coefficients`` of the first terms of log σ.

    A mean goes the share ``weight`` of the way to the mean that this δ gives.
    """

    coefficients: Floats
    weight: float

    def predict(
        self,
        family: TransformationModel,
        regression: ScaleRegression,
        rate: Floats,
        score: Floats,
        mass_probability: Floats,
    ) -> Floats:
        """Relocate at the median exposure, so that means stay in proportion to it."""
        terms = scale_terms(rate, score, np.ones(len(rate)), regression.knots)
        scale = np.exp(regression.coefficients @ terms)
        parameters = family.parameters(rate, scale, mass_probability)
        mean, share = family.continuous_part(parameters)
        shift = self.coefficients @ terms[: len(self.coefficients)]
        moved = family.mean_at(family.transform(mean) / scale + shift, scale)
        return parameters.mean + self.weight * share * (moved - mean)
