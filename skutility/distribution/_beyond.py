"""Rows that lie past the end of a column such as time.

What the errors were like just before that end is often a season or a passing spell. It
says little about the future, so such rows get the model's own forecast, and the errors
of a long stretch.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility.distribution._corrections import QUANTILE_ROWS, HeldOut
from skutility.distribution._distribution import Distribution, unchecked
from skutility.distribution._places import LightModels
from skutility.distribution._source import Family

# An end is abrupt if its last twentieth of the cases fills under a tenth of the range.
# A tail that thins out is no such end: new rows pass it by chance alone.
_LAST, _ABRUPT = 0.05, 0.1
# Within this share of the range past an end, the last errors are still a guide.
_MARGIN = 0.05
# The cases on which it is tried how much the light models lean on an end.
_TRIED = 200


def abrupt_ends(table: Floats) -> Floats:
    """Return each column's low and high limit; infinite where the end is not abrupt."""
    limits = np.repeat([[-np.inf], [np.inf]], table.shape[1], axis=1)
    for limit, column in zip(limits.T, table.T, strict=True):
        known = column[np.isfinite(column)]
        if len(known) and (span := np.ptp(known)):
            ends = np.array([known.min(), known.max()])
            sample = known[:: 1 + len(known) // QUANTILE_ROWS]
            gaps = np.abs(ends - np.quantile(sample, [_LAST, 1 - _LAST]))
            passed = ends + np.array([-_MARGIN, _MARGIN]) * span
            # Time does not pass a flag, or a floor on which cases pile up.
            abrupt = (gaps > 0) & (gaps < _ABRUPT * span)
            limit[abrupt] = passed[abrupt]
    return limits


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

    @classmethod
    def fit(cls, cases: HeldOut, light: LightModels) -> Self | None:
        """Return None if no column has an abrupt end."""
        limits = abrupt_ends(cases.features)
        columns = np.flatnonzero(np.isfinite(limits).any(axis=0))
        if not len(columns):
            return None
        limits = limits[:, columns]
        decisive = np.zeros(limits.shape, dtype=bool)
        few = cases.take(np.arange(0, len(cases.y), 1 + len(cases.y) // _TRIED))
        center, _ = light.predict(few.features, few.forecast)
        usual = np.abs(center - few.forecast).mean()
        # Columns are tried in groups, so that a wide table takes few tries.
        groups = [(side, np.flatnonzero(np.isfinite(limits[side]))) for side in (0, 1)]
        while groups and light:
            side, group = groups.pop()
            moved = few.features.copy()
            moved[:, columns[group]] = limits[side, group]
            change = np.abs(light.predict(moved, few.forecast)[0] - center).mean()
            if change > usual / 2:
                decisive[side, group] = len(group) == 1
                if len(group) > 1:
                    groups += [(side, half) for half in np.array_split(group, 2)]
        seen = cases.forecast.min(), cases.forecast.max()
        return cls(columns, limits, decisive, seen)

    def passed(self, features: Floats, forecast: Floats) -> Mask:
        values, (low, high) = features[:, self.columns], self.limits
        new = (forecast < self.seen[0]) | (forecast > self.seen[1])
        sides = zip((values < low, values > high), self.decisive, strict=True)
        return np.any([past & (new[:, None] | own) for past, own in sides], axis=(0, 2))


@dataclass(frozen=True)
class NearOrFar(Family):
    """A row beyond the ends has a negative spread, which keeps it out of any table."""

    near: Family
    far: Family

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
