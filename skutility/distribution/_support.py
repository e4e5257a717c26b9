"""The values that a target can take, whichever model gives its distribution."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility.distribution._grid import Grid


class Support(NamedTuple):
    """The limits, the grid, and the values that have a probability of their own."""

    low: float
    high: float
    grid: Grid | None
    point_masses: Floats

    @property
    def has_one_sign(self) -> bool:
        return bool(self.low >= 0 or self.high <= 0)

    def narrowed_by(self, y: Floats, bounds: tuple[float, float]) -> "Support":
        """Stop at 0 if ``y`` keeps its sign. If it is ever 0, that is a point mass."""
        low, high = self.low, self.high
        if keeps_sign(y, *bounds):
            low, high = (max(low, 0), high) if y.min() >= 0 else (low, min(high, 0))
        low, high = self.grid.inside(low, high) if self.grid else (low, high)
        on_limit = y[(y == 0) & (0 in (low, high))]
        return Support(low, high, self.grid, np.union1d(self.point_masses, on_limit))


def keeps_sign(y: Floats, low: float, high: float) -> bool:
    """Tell whether y has one sign, and no stated bound says that it may pass 0."""
    never_negative = y.min() >= 0 and not -np.inf < low < 0
    return bool(never_negative or (y.max() <= 0 and not 0 < high < np.inf))
