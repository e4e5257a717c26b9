"""The penalty that keeps a decision near the mean unless leaving it pays."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility._persistence import storable


@storable
class Penalty(NamedTuple):
    """``max_regret`` · d² / (1 + d²), for an action d times ``scale`` from the mean.

    It lies between 0 and ``max_regret``, so the action that is best after the penalty
    gives up at most that much expected utility. An unbounded penalty would also
    suppress alarms, which are far from the mean and worth it.
    """

    max_regret: float
    scale: float

    def __call__(self, distance: Floats) -> Floats:
        squared = np.minimum(np.abs(distance) / self.scale, 1e100) ** 2
        return self.max_regret * squared / (1 + squared)
