"""What the training target tells about the values that y can take."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats, Indices, Mask

# A value has a probability of its own if this share of the rows sit exactly on it. At
# zero or at an end of the range, where such values are expected, less is convincing.
_ATOM_SHARE, _EXPECTED_ATOM_SHARE = 0.05, 0.005
_MIN_ATOM_ROWS = 3
# On a grid, it must also be this many times as common as its neighbours suggest.
_SPIKE = 3
# Fewer rows than this off the atoms tell no shape, so their values count as atoms too.
_MIN_OTHER_ROWS = 6
# How far from the grid a value may lie, in steps; enough for float32 data.
_OFF_GRID = 1e-3
_MAX_LISTED_CELLS = 10_000


@dataclass(frozen=True)
class Grid:
    """Evenly spaced values. ``listed`` holds the first ones as the user wrote them."""

    origin: float
    step: float
    listed: Floats

    @classmethod
    def of(cls, values: Floats) -> Self | None:
        """Find the widest grid through sorted, distinct values, if there is one."""
        span, gaps = values[-1] - values[0], np.diff(values)
        if not span:
            return None
        least = gaps[gaps > 1e-9 * span].min()
        for guess in (*(least / np.arange(1, 13)), 1.0):
            n_steps = np.round(span / guess)
            if not 1 <= n_steps < 1e12:
                continue
            cells = (values - values[0]) * (n_steps / span)
            if np.abs(cells - cells.round()).max() < _OFF_GRID:
                grid = cls(float(values[0]), float(span / n_steps), np.empty(0))
                if n_steps < _MAX_LISTED_CELLS:
                    listed = grid._value(np.arange(n_steps + 1))
                    listed[cells.round().astype(np.intp)] = values
                    return cls(grid.origin, grid.step, listed)
                return grid
        return None

    def _value(self, cells: Floats) -> Floats:
        # Rounding makes 3 × 0.1 the 0.3 that a user would compare it with.
        decimals = int(np.clip(9 - np.log10(self.step), 0, 200))
        return np.round(self.origin + cells * self.step, decimals)

    def snap(self, values: Floats, rounding: np.ufunc = np.rint) -> Floats:
        """Move values onto the grid."""
        cells = rounding((values - self.origin) / self.step)
        unlisted = (cells < 0) | (cells >= len(self.listed))
        if unlisted.all():
            return self._value(cells)
        result = self.listed.take(np.where(unlisted, 0, cells).astype(np.intp))
        result[unlisted] = self._value(cells[unlisted])
        return result

    def inside(self, low: float, high: float) -> tuple[float, float]:
        """Return the outermost values of the grid between two limits."""
        slack = _OFF_GRID * self.step
        (first,) = self.snap(np.array([low - slack]), np.ceil)
        (last,) = self.snap(np.array([high + slack]), np.floor)
        return max(first, low), min(last, high)


class Shape(NamedTuple):
    """A target's atoms, its grid, and the limits that its other values never pass.

    An atom is a value with a probability of its own, such as 0 on dry days.
    """

    atoms: Floats
    grid: Grid | None
    low: float
    high: float

    @classmethod
    def of(cls, y: Floats, bounds: tuple[float, float]) -> Self:
        """Read the shape from the target of rows that are no copies of one another."""
        values, counts = np.unique(y, return_counts=True)
        grid = Grid.of(values)
        expected = (values == 0) | (values == values[0]) | (values == values[-1])
        share = np.where(expected, _EXPECTED_ATOM_SHARE, _ATOM_SHARE)
        is_atom = counts >= np.maximum(share * len(y), _MIN_ATOM_ROWS)
        if grid:
            is_atom[is_atom] = _stand_out(values[is_atom], values, counts, grid.step)
        if len(values) == 1 or (
            is_atom.any() and counts[~is_atom].sum() < _MIN_OTHER_ROWS
        ):
            return cls(values, grid, values[0], values[-1])
        others, (low, high) = values[~is_atom], bounds
        # An atom at an end is a wall, and has all the probability of its value.
        if is_atom[0]:
            low = others[0] - (others[0] - values[0]) / 2
        if is_atom[-1]:
            high = others[-1] + (values[-1] - others[-1]) / 2
        return cls(values[is_atom], grid, low, high)

    def on_atom(self, y: Floats) -> Mask:
        return np.isin(y, self.atoms)


def _stand_out(tried: Floats, values: Floats, counts: Indices, step: float) -> Mask:
    """Tell which values are far more common than the grid around them suggests."""

    def count(steps: int) -> Floats:
        at = values.searchsorted(tried + (steps - 0.5) * step).clip(0, len(values) - 1)
        return counts[at] * (np.abs(values[at] - tried - steps * step) < step / 2) + 1

    # Counts that fall off steeply, as a rare event's do, are continued geometrically.
    suggested = [count(s) * np.maximum(1, count(s) / count(2 * s)) for s in (-1, 1)]
    return count(0) > _SPIKE * np.maximum(*suggested)
