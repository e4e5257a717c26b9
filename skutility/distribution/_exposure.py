"""How the spread at a given centre depends on a row's exposure."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize_scalar

from skutility._input import Floats
from skutility.distribution._errors import Sample
from skutility.distribution._link import Calibration
from skutility.distribution._windows import usual_width


class ExposureEffect(NamedTuple):
    """A factor on the spread: a power of the exposure.

    It is 0 for Poisson counts, whose centre tells all, and ½ for a sum of independent
    errors that do not grow with the rate.
    """

    typical: float
    power: float

    @classmethod
    def fit(cls, sample: Sample, exposure: Floats) -> Self:
        """Find the likeliest power, with a free scale for each run of like centres."""
        if len(np.unique(exposure)) < 2:
            return cls(1.0, 0.0)
        order = np.argsort(sample.center, kind="stable")
        center, spread, y, weights, _ = sample.take(order)
        typical = float(np.median(exposure))
        log = np.log(exposure[order] / typical)
        line = Calibration.fit(center, y, weights).continued(center, y, weights)
        size = weights * np.abs(y - line(center)) / spread
        run = np.arange(len(y)) // usual_width(len(y))

        def loss(power: float) -> float:
            scale = np.bincount(run, size * np.exp(-power * log)) + np.finfo(float).tiny
            return float(
                np.bincount(run, weights) @ np.log(scale) + power * (weights @ log)
            )

        return cls(typical, minimize_scalar(loss, bounds=(-1, 1)).x)

    def __call__(self, exposure: Floats) -> Floats:
        return (exposure / self.typical) ** self.power
