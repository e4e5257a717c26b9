"""The values that a target can take, whichever model gives its distribution."""

from dataclasses import dataclass

import numpy as np

from skutility._input import Floats
from skutility._persistence import storable
from skutility.distribution._lattice import Lattice


@storable
@dataclass(frozen=True)
class Support:
    """A target's limits, its lattice if it is discrete, and its point masses.

    A point mass is a value that many rows share exactly, such as 0 for rainfall.
    """

    low: float
    high: float
    lattice: Lattice | None
    point_masses: Floats

    @property
    def has_one_sign(self) -> bool:
        return bool(self.low >= 0 or self.high <= 0)

    def with_sign_of(self, y: Floats, bounds: tuple[float, float]) -> "Support":
        """Add a limit at 0 if y keeps its sign, and a point mass if it reaches 0."""
        low, high, lattice = self.low, self.high, self.lattice
        if keeps_sign(y, *bounds):
            low, high = (max(low, 0), high) if y.min() >= 0 else (low, min(high, 0))
        low, high = lattice.inside(low, high) if lattice else (low, high)
        on_limit = y[(y == 0) & (0 in (low, high))]
        return Support(low, high, lattice, np.union1d(self.point_masses, on_limit))


def keeps_sign(y: Floats, low: float, high: float) -> bool:
    """Tell whether y has one sign, and no stated bound says that it may pass 0."""
    never_negative = y.min() >= 0 and not -np.inf < low < 0
    return bool(never_negative or (y.max() <= 0 and not 0 < high < np.inf))
