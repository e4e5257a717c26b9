"""From a forecast and the features to a row's place in a family of format 2."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility._persistence import storable
from skutility._stored._corrections import ResidualTrees, ResidualTrend
from skutility._stored._link import Calibration


@storable
@dataclass(frozen=True)
class LightModels:
    """The models of where a forecast errs that held up on unseen cases.

    ``least`` is the forecast nearest to zero that they saw, if all had one sign.
    """

    trend: ResidualTrend | None
    trees: ResidualTrees | None
    least: float = 0.0

    def __bool__(self) -> bool:
        return bool(self.trend or self.trees)

    def predict(self, features: Floats, forecast: Floats) -> tuple[Floats, Floats]:
        """Return each row's centre, and the factor on its spread."""
        center = self.trend.predict(features, forecast) if self.trend else forecast
        spread = np.ones(len(center))
        if self.trees:
            center, spread = self.trees.predict(features, center)
        if self and self.least:
            # On the way to zero a correction fades, or it would outgrow the forecast.
            fade = (forecast / self.least).clip(0, 1)
            center = np.where(fade < 1, forecast + fade * (center - forecast), center)
        return center, spread


@storable
@dataclass(frozen=True)
class AtomModels:
    """Where the features tell more than the centre does about being on an atom.

    ``chance`` starts from the ``overall`` share, and ``calibration`` makes its result a
    probability. ``others`` learned from the rows off the atoms alone, and starts from
    ``off_atoms`` of the forecast.
    """

    overall: float
    chance: LightModels
    calibration: Calibration
    off_atoms: Calibration
    others: LightModels

    def predict(self, features: Floats, forecast: Floats, light: LightModels) -> Floats:
        flat = np.full(len(forecast), self.overall)
        score, _ = self.chance.predict(np.c_[features, forecast], flat)
        if self.others:
            light, forecast = self.others, self.off_atoms(forecast)
        return np.c_[*light.predict(features, forecast), self.calibration(score)]


@storable
@dataclass(frozen=True)
class Locator:
    """Gives each row its centre, its spread and, with atoms, its chance of one."""

    light: LightModels
    atoms: AtomModels | None

    def predict(self, features: Floats, forecast: Floats) -> Floats:
        if self.atoms:
            return self.atoms.predict(features, forecast, self.light)
        return np.column_stack(self.light.predict(features, forecast))


@storable
class ExposureEffect(NamedTuple):
    """A factor on the spread: a power of the exposure.

    It is 0 for Poisson counts, whose centre tells all, and ½ for a sum of independent
    errors that do not grow with the rate.
    """

    typical: float
    power: float

    def __call__(self, exposure: Floats) -> Floats:
        return (exposure / self.typical) ** self.power
