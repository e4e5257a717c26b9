"""A row's outcomes from the tabulated errors of cases with a similar centre."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility._persistence import storable
from skutility._stored._levels import between_rows
from skutility._stored._link import Calibration
from skutility.distribution import Lattice

# A soft limit retreats faster than the forecast moves, so a trend leaves it behind.
_RETREAT = 3


@storable
class Walls(NamedTuple):
    """Limits on outcomes. The soft ones give way to a centre beyond those ``seen``."""

    hard: tuple[float, float]
    soft: tuple[float, float]
    seen: tuple[float, float]

    def around(self, center: Floats) -> tuple[Floats, Floats]:
        low = self.soft[0] - _RETREAT * (self.seen[0] - center).clip(0)
        high = self.soft[1] + _RETREAT * (center - self.seen[1]).clip(0)
        return low.clip(*self.hard)[:, None], high.clip(*self.hard)[:, None]


@storable
@dataclass(frozen=True)
class LocalErrors:
    """y = the typical y at a centre + spread × an error, on the link's scale.

    ``errors`` holds, for each of the ``nodes``, its quantiles at ``LEVELS``.
    """

    typical: Calibration
    nodes: Floats
    errors: Floats
    uses_spread: bool
    walls: Walls
    grid: Lattice | None
    extremes: tuple[float, float]

    def quantiles(self, center: Floats, spread: Floats, which: slice) -> Floats:
        """Return each row's quantiles at ``LEVELS[which]``."""
        values = between_rows(self.errors[:, which], self.nodes, center)
        if self.uses_spread:
            values *= spread[:, None]
        if self.typical.link.power == 0:
            values.clip(*self.extremes, out=values)
        values += self.typical.linked(center)[:, None]
        values = self.typical.link.inverse(values)
        low, high = self.walls.around(center)
        values = np.minimum(np.maximum(values, low, out=values), high, out=values)
        return self.grid.snap(values) if self.grid else values
