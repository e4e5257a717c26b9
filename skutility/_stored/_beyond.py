"""Rows past the end of a column such as time, which have a family of their own."""

from dataclasses import dataclass

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility._persistence import storable
from skutility._stored._columns import OldFamily
from skutility.distribution import Distribution, unchecked


@storable
@dataclass(frozen=True)
class Ends:
    """The low and high ``limits`` of some ``columns``, and the forecasts ``seen``.

    A row past a limit is beyond if its forecast is new as well, or if the limit is
    ``decisive``: the light models' last word there weighs half their corrections.
    """

    columns: Indices
    limits: Floats
    decisive: Mask
    seen: tuple[float, float]

    def passed(self, features: Floats, forecast: Floats) -> Mask:
        values, (low, high) = features[:, self.columns], self.limits
        new = (forecast < self.seen[0]) | (forecast > self.seen[1])
        sides = zip((values < low, values > high), self.decisive, strict=True)
        return np.any([past & (new[:, None] | own) for past, own in sides], axis=(0, 2))


@storable
@dataclass(frozen=True)
class NearOrFar:
    """A row beyond the ends has a negative spread, which keeps it out of any table."""

    near: OldFamily
    far: OldFamily

    def __call__(self, places: Floats) -> Distribution:
        beyond = places[:, 1] < 0
        if not beyond.any():
            return self.near(places)
        far = self.far(np.c_[places[:, 0], np.abs(places[:, 1])])
        if beyond.all():
            return far
        near = self.near(places[~beyond])
        outcomes, weights = far.outcomes.copy(), far.weights.copy()
        outcomes[~beyond], weights[~beyond] = near.outcomes, near.weights
        return unchecked(outcomes, weights)
