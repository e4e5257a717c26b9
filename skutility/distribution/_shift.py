"""The law at another level and spread."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility.distribution._change import Change, Latent, cells_around, factor_of
from skutility.distribution._law import Law
from skutility.distribution._levels import EDGES


class Shift(NamedTuple):
    """Moves a row's location m, and multiplies its σ, in steps of a ``typical`` place.

    An exposure is a multiple of the typical one.
    """

    law: Law
    typical: Floats

    def places(self, places: Floats, exposure: Floats | None, change: Change) -> Floats:
        law, rows = self.law, places
        if exposure is not None:
            # The new mean must be in proportion too, so it is found for a usual row.
            rows = np.tile(self.typical, (len(places), 1))
            rows = law.places(places[:, 0] / exposure, rows[:, 1], rows[:, -1])
        sigma = change.wider * rows[:, 1]
        location = self._moved(law.location(rows), change.level, change.relative)
        mean = law.mean_at(location / sigma, sigma)
        if len(law.shape.point_masses):
            mean += rows[:, 2] * (law.shape.middle - mean)
        mean *= 1 if exposure is None else exposure
        return law.places(mean, change.wider * places[:, 1], places[:, -1])

    def latent(
        self, places: Floats, exposure: Floats | None, y: Floats, levels: Floats
    ) -> Latent:
        law, shape = self.law, self.law.shape
        location, moves = law.location(places)[:, None], []
        for relative in False, True:
            moves.append(self._moved(location, levels, relative) - location)
            if exposure is not None:
                # The usual row's step may be a longer or a shorter one for this row.
                changes = (Change(level, relative) for level in (0, 1))
                ends = [law.location(self.places(places, exposure, c)) for c in changes]
                own = self._moved(location, 1, relative) - location
                moves[-1] *= np.diff(ends, axis=0).T / np.where(own, own, np.inf)
        around = cells_around(y, shape.grid, shape.low, shape.high)
        cell, (low, high) = around.copy(), shape.open_range
        cell[np.isfinite(around)] = law.h(around[np.isfinite(around)])
        # A point mass keeps its chance, and says nothing of the other values.
        cell[np.isin(y, shape.point_masses)] = -np.inf, np.inf
        barred = (y < low) | (y > high) | (around[:, 1] <= low) | (around[:, 0] >= high)
        barred &= (y != shape.low) & (y != shape.high)
        deviation = law.variance**0.5
        size = deviation * places[:, 1:2]
        return Latent(
            (cell - location) / size,
            barred,
            np.tile(law.edges / deviation, (len(y), 1)),
            np.tile(EDGES, (len(y), 1)),
            np.stack(moves, 1) / size[:, None],
        )

    def _moved(self, location: Floats, level: Floats | float, relative: bool) -> Floats:
        law, power = self.law, self.law.shape.scale.power
        deviation = law.variance**0.5 * self.typical[1]
        if power == 0.5 and not relative:
            # This also lifts the rows that are nearly sure to be 0.
            return location + level * deviation
        around = law.h(self.typical[:1]) + np.array([-deviation, deviation]) / 2
        unit, y = np.ptp(law.inverse(around)), law.inverse(location)
        if relative:
            moved = y * factor_of(level, unit, self.typical[0])
        elif power == 0:
            # Towards 0 it goes ever more slowly, and never arrives.
            share = level * unit / y
            moved = y * np.exp(np.minimum(share, 0)) * (1 + np.maximum(share, 0))
        else:
            moved = y + level * unit
        return location + (law.h(moved) - law.h(y))
