"""Keep the observed part of a censored target right, whatever its unseen tail is like.

A row's location is normally solved from its mean. With censoring, that mean is ruled by
a tail that nobody saw, and a wrong tail would spoil the part that was observed. So the
location is taken from the censored likelihood instead, and the mean follows from it.
"""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility.distribution._law import Law

# From this share of censored cases on, the likelihood alone sets the location.
_MUCH_CENSORED = 0.15


def relocation_weight(censored: np.ndarray, weights: Floats) -> float:
    """Return how far means are moved, so that a few censored cases change little."""
    return min(float(np.average(censored, weights=weights)) / _MUCH_CENSORED, 1.0)


class Relocation(NamedTuple):
    """The likelihood's δ is ``coefficients`` times a row's terms.

    A mean goes the share ``weight`` of the way to the mean that this δ gives.
    """

    coefficients: Floats
    weight: float

    def __call__(self, law: Law, places: Floats, terms: Floats) -> Floats:
        """Return the rows' new means."""
        rest, sigma = law.mean_apart_from_masses(places), places[:, 1]
        moved = law.mean_at(law.h(rest) / sigma + self.coefficients @ terms, sigma)
        probability = 1 - places[:, 2:].sum(axis=1)
        return places[:, 0] + self.weight * probability * (moved - rest)
