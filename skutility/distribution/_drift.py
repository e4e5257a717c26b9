"""How far the level and the spread have moved since the fit."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import Floats, Mask
from skutility.distribution._changes import Changes, swings_of
from skutility.distribution._distribution import Distribution
from skutility.distribution._ranks import cell_of, mean_over, own_cells
from skutility.distribution._source import Family, Located, Source

# No value counts for more than this normal score, so a wild one has a bounded effect.
_WILD = 2.5
# Rows are scored in blocks of this size, and anew once the distributions have moved by
# this many standard deviations.
_BLOCK, _MOVED = 32, 0.2
# A row whose distribution is this near to certain tells nothing.
_CERTAIN = 1e-9


@dataclass
class Drift:
    """The ``level`` and the log ``spread``, as ``Source.shifted`` takes them.

    Each new y gets a normal score z in its row's distribution. Its sign speaks of the
    level, and its size of the spread. The distributions are those of ``scored_at``.
    """

    level: Changes
    spread: Changes
    scored_at: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def start(cls, source: Source) -> Self:
        return cls(Changes(source.swings[0]), Changes(source.swings[1]))

    def apply(
        self, source: Source, located: Located, exposure: Floats | None
    ) -> Located:
        """Move a block's distributions, and its forecasts with them."""
        shift, mean = (self.level.value, self.spread.value), source.family.mean
        places, _ = source.shifted(located.places, _own(exposure, located), *shift)
        forecast = located.forecast + (mean(places) - mean(located.places))
        return Located(located.rows, forecast, places)

    def after(
        self,
        source: Source,
        located: Located,
        exposure: Floats | None,
        y: Floats,
        censored: Mask,
    ) -> Self:
        """Return the drift after a block of the rows whose values are given."""
        y, censored = y[located.rows], censored[located.rows]
        drift, exposure, done = copy.deepcopy(self), _own(exposure, located), 0
        while done < len(y):
            rows = slice(done, done + _BLOCK)
            places, reach = source.shifted(
                located.places[rows], exposure[rows], *drift.scored_at
            )
            stated = source.family(places)
            done += drift._take(_evidence(stated, y[rows], censored[rows], reach))
        return drift

    def _take(self, evidence: Floats) -> int:
        """Observe rows until their scores are out of date; return how many."""
        parts = self.level, self.spread
        for count, row in enumerate(evidence.tolist(), 1):
            moved = 0.0
            for part, start, (score, worth, unit) in zip(
                parts, self.scored_at, row, strict=True
            ):
                if worth > _CERTAIN and 0 < unit < np.inf:
                    part.observe(start, score, worth, unit)
                    moved += abs(part.value - start) / unit
            if moved > _MOVED:
                for part, start in zip(parts, self.scored_at, strict=True):
                    part.doubt(part.value - start)
                self.scored_at = self.level.value, self.spread.value
                return count
        return len(evidence)


def _own(exposure: Floats | None, located: Located) -> Floats:
    return np.ones(len(located.places)) if exposure is None else exposure[located.rows]


def usual_swings(family: Family, places: Floats, y: Floats) -> Floats:
    """Tell how far the level and the spread swing in held-out rows, in their order."""
    if not len(y):
        return Source.swings
    cells = [cell_of(part, y[rows]) for rows, part in family.in_blocks(places)]
    scores = (mean_over(np.hstack(cells), func) for func in (_sign, _size))
    return np.array(
        [swings_of(np.ones(len(y)), (s - s.mean()) / (s.std() or 1)) for s in scores]
    )


def _sign(z: Floats) -> Floats:
    return z.clip(-_WILD, _WILD)


def _size(z: Floats) -> Floats:
    return np.abs(_sign(z))


def _evidence(stated: Distribution, y: Floats, censored: Mask, reach: Floats) -> Floats:
    """Return each row's score, worth and unit, for the level and for the spread."""
    seen = cell_of(stated, y, censored)
    # The value that was seen goes with the outcomes, and has no weight among them.
    cells = np.concatenate([own_cells(stated), seen[:, :, None]], axis=2)
    weights = np.pad(stated.weights, ((0, 0), (0, 1)))

    def mean(values: Floats) -> Floats:
        return np.einsum("rm,rm->r", weights, values)[:, None]

    sign, size = mean_over(cells, _sign), mean_over(cells, _size)
    sign, size = sign - mean(sign), size - mean(size)
    # Where most outcomes are 0, any other is both high and far out. That counts once.
    size -= sign * mean(size * sign) / (mean(sign**2) + _CERTAIN)
    z, squares = mean_over(cells, lambda z: z), mean_over(cells, np.square)
    rise = mean(np.c_[stated.outcomes - stated.mean()[:, None], y * 0] * z)[:, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        units = rise / reach, np.ones(len(y))
    found = []
    for value, truth, unit in zip((sign, size), (z, squares), units, strict=True):
        slope = mean(value * truth)[:, 0]
        factor = slope / (mean(value**2)[:, 0] + _CERTAIN)
        found.append([factor * value[:, -1], factor * slope, unit])
    return np.transpose(found, (2, 0, 1))
