"""From a forecast and the features to a row's place in a family of distributions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import Floats, Mask
from skutility.distribution._corrections import HeldOut
from skutility.distribution._link import Calibration
from skutility.distribution._shape import Shape
from skutility.distribution._trees import ResidualTrees
from skutility.distribution._trend import ResidualTrend


@dataclass(frozen=True)
class LightModels:
    """The models of where a forecast errs that held up on unseen cases.

    ``least`` is the forecast nearest to zero that they saw, if all had one sign.
    """

    trend: ResidualTrend | None
    trees: ResidualTrees | None
    least: float = 0.0

    @classmethod
    def fit(
        cls, cases: HeldOut, rng: np.random.RandomState
    ) -> tuple[Self, Floats, Floats]:
        """Return the models, and each case's unseen centre and spread."""
        trend, trees, center, spread = None, None, cases.forecast, np.ones(len(cases.y))
        if found_trend := ResidualTrend.fit(cases, rng):
            trend, center = found_trend
        if found_trees := ResidualTrees.fit(cases._replace(forecast=center), rng):
            trees, center, spread = found_trees
        least = np.clip(0.0, cases.forecast.min(), cases.forecast.max())
        return cls(trend, trees, float(least)), center, spread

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


@dataclass(frozen=True)
class AtomModels:
    """Where the features tell more than the centre does about being on an atom.

    ``chance`` starts from the ``overall`` share, and ``calibration`` makes its result a
    probability. ``others`` learned from the rows off the atoms alone, and starts from
    ``off_atoms`` of the forecast. Neither builds on the corrected forecast: that
    depends on the neighbours' y, which would then vouch for a second correction.
    """

    overall: float
    chance: LightModels
    calibration: Calibration
    off_atoms: Calibration
    others: LightModels

    @classmethod
    def fit(
        cls, cases: HeldOut, places: Floats, on_atom: Mask, rng: np.random.RandomState
    ) -> tuple[Self, Floats] | None:
        """Return the models and each case's unseen place; None if they are useless."""
        features, forecast, _, weights, units = cases
        hit = on_atom.astype(np.float64)
        overall = float(np.average(hit, weights=weights))
        flat = np.full(len(hit), overall)
        chance, score, _ = LightModels.fit(
            HeldOut(np.c_[features, forecast], flat, hit, weights, units), rng
        )
        if not chance:
            return None
        order = np.argsort(score, kind="stable")
        calibration = Calibration.fit(
            score[order], hit[order], weights[order], binary=True
        )

        rows = np.flatnonzero(~on_atom)
        rows = rows[np.argsort(forecast[rows], kind="stable")]
        rest = cases.take(rows)
        line = rest.forecast, rest.y, rest.weights
        off_atoms = Calibration.fit(*line).continued(*line)
        others, *unseen = LightModels.fit(
            rest._replace(forecast=off_atoms(line[0])), rng
        )
        models = cls(overall, chance, calibration, off_atoms, others)
        if others:
            places = np.column_stack(others.predict(features, off_atoms(forecast)))
            places[rows] = np.column_stack(unseen)
        return models, np.c_[places, calibration(score)]

    def predict(self, features: Floats, forecast: Floats, light: LightModels) -> Floats:
        flat = np.full(len(forecast), self.overall)
        score, _ = self.chance.predict(np.c_[features, forecast], flat)
        if self.others:
            light, forecast = self.others, self.off_atoms(forecast)
        return np.c_[*light.predict(features, forecast), self.calibration(score)]


@dataclass(frozen=True)
class Locator:
    """Gives each row its centre, its spread and, with atoms, its chance of one."""

    light: LightModels
    atoms: AtomModels | None

    @classmethod
    def fit(
        cls, cases: HeldOut, shape: Shape, rng: np.random.RandomState
    ) -> tuple[Self, Floats, Floats]:
        """Return the model, and each case's unseen place and corrected forecast."""
        light, center, spread = LightModels.fit(cases, rng)
        atoms, places, on_atom = None, np.c_[center, spread], shape.on_atom(cases.y)
        mixed = on_atom.any() and not on_atom.all()
        if mixed and (found := AtomModels.fit(cases, places, on_atom, rng)):
            atoms, places = found
        return cls(light, atoms), places, center

    @property
    def reads_features(self) -> bool:
        return bool(self.light or self.atoms)

    def predict(self, features: Floats, forecast: Floats) -> Floats:
        if self.atoms:
            return self.atoms.predict(features, forecast, self.light)
        return np.column_stack(self.light.predict(features, forecast))
