"""The scale on which errors keep their size, and the curve from forecasts to y."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility._persistence import storable

# Keeps the logarithm of a forecast finite, as a share of the lowest one that was seen.
_NEAR_ZERO = 1e-6


@storable
class Link(NamedTuple):
    """y itself, its root (as for counts) or its logarithm (for relative errors)."""

    power: float
    sign: float

    def __call__(self, y: Floats) -> Floats:
        if self.power == 1:
            return y
        size = self.sign * y
        return self.sign * (np.sqrt(size) if self.power else np.log(size))

    def inverse(self, z: Floats) -> Floats:
        if self.power == 1:
            return z
        z = self.sign * z
        return self.sign * (z.clip(0) ** 2 if self.power else np.exp(z.clip(max=700)))


@storable
@dataclass(frozen=True)
class Calibration:
    """The typical y at each forecast: a rising broken line through groups of cases.

    Beyond its ends it goes on, on the link's scale, with one of ``slopes``.
    """

    forecasts: Floats
    values: Floats
    link: Link
    slopes: tuple[float, float]

    def linked(self, forecast: Floats) -> Floats:
        """Return the typical y on the link's scale."""
        link = self.link
        result = link(np.interp(forecast, self.forecasts, self.values))
        ends = self.forecasts[[0, -1]]
        for end, slope, beyond in zip(
            ends, self.slopes, (forecast < ends[0], forecast > ends[1]), strict=True
        ):
            if slope and beyond.any():
                far = forecast[beyond]
                if link.power < 1:
                    far = end * np.maximum(far / end, _NEAR_ZERO)
                result[beyond] += slope * (link(far) - link(end))
        return result

    def __call__(self, forecast: Floats) -> Floats:
        return self.link.inverse(self.linked(forecast))
