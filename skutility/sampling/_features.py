"""One column within one bin: how far apart its cells are, and how new ones are made.

Rows are counted within the bin.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

from skutility._input import Cells, Floats, Indices, Mask
from skutility.sampling._arithmetic import between, half_difference, moved

MISSING = -1


def _either(first: Indices, second: Indices, rng: RandomState) -> Indices:
    return np.where(rng.random_sample(len(first)) < 0.5, first, second)


class Categories:
    """Labels, as codes from 0 or ``MISSING``."""

    def __init__(self, codes: Indices) -> None:
        self.coordinates = codes

    @staticmethod
    def squared_gap(a: NDArray[Any], b: NDArray[Any]) -> Mask:
        """Return the column's part of the squared distance between coordinates."""
        return a != b

    def locate(self, cells: Cells) -> Indices:
        """Return the coordinates of new cells."""
        return self.coordinates[cells.donors]

    def blend(
        self, first: Indices, second: Indices, share: Floats, rng: RandomState
    ) -> Cells:
        """Take each label from either parent."""
        return Cells.copies(_either(first, second, rng))

    def perturb(self, rows: Indices, size: Floats, rng: RandomState) -> Cells:
        """Draw labels by their frequency. What is missing stays so."""
        known = self.coordinates != MISSING
        if not known.any():
            return Cells.copies(rows)
        drawn = rng.choice(np.flatnonzero(known), len(rows))
        return Cells.copies(np.where(known[rows], drawn, rows))


class Numbers:
    """Numbers in their own dtype. Infinite ones are treated like missing ones.

    ``numbers`` holds the cells that are ``present``, and ``limits`` the ends of the
    whole column. A coordinate is a number as a share of the bin's range, or NaN.
    """

    def __init__(
        self, numbers: NDArray[Any], present: Mask, limits: tuple[Any, Any]
    ) -> None:
        self._limits = np.array(limits, numbers.dtype)
        finite = np.isfinite(numbers)
        numbers = numbers[finite]
        self._known = present.copy()
        self._known[present] = finite
        ordered = np.sort(numbers) if len(numbers) else np.zeros(1, numbers.dtype)
        # Measuring from the median keeps most coordinates small, and so precise,
        # however far out a few values lie.
        self._median = ordered[[len(ordered) // 2]]
        self._half_range = half_difference(ordered[-1:], ordered[:1])[0] or 1.0
        self._values = np.repeat(self._median, len(present))
        self._values[self._known] = numbers
        self.coordinates = np.where(self._known, self._scaled(self._values), np.nan)

    def _scaled(self, values: NDArray[Any]) -> Floats:
        return half_difference(values, self._median) / self._half_range

    @staticmethod
    def squared_gap(a: NDArray[Any], b: NDArray[Any]) -> Floats:
        """Return the column's part of the squared distance between coordinates."""
        gap = (a - b) ** 2
        return np.where(np.isnan(gap), np.isnan(a) != np.isnan(b), gap)

    def locate(self, cells: Cells) -> Floats:
        """Return the coordinates of new cells."""
        coordinates = self.coordinates[cells.donors]
        coordinates[cells.computed] = self._scaled(cells.values)
        return coordinates

    def blend(
        self, first: Indices, second: Indices, share: Floats, rng: RandomState
    ) -> Cells:
        """Interpolate; where a parent has no number, take either parent's cell."""
        both = self._known[first] & self._known[second]
        donors = first if both.all() else _either(first, second, rng)
        values = between(self._values[first], self._values[second], share)
        return self._cells(donors, values, both)

    def perturb(self, rows: Indices, size: Floats, rng: RandomState) -> Cells:
        """Add noise of ``size`` standard deviations, as far as the limits allow.

        What is missing stays so.
        """
        known = self.coordinates[self._known]
        spread = known.std(ddof=1) if len(known) > 1 else 0.0
        with np.errstate(over="ignore"):
            noise = size * spread * rng.standard_normal(len(rows))
            steps = 2 * noise * self._half_range
        values = moved(self._values[rows], steps).clip(*self._limits)
        return self._cells(rows, values, self._known[rows])

    def _cells(self, donors: Indices, values: NDArray[Any], valid: Mask) -> Cells:
        computed = valid & (values != self._values[donors])
        return Cells(donors, computed, values[computed])


def as_one(group: Sequence[Numbers | Categories]) -> Numbers | Categories:
    """Return what makes the new cells of a column, or picks donors for linked ones."""
    if len(group) == 1:
        return group[0]
    lacking = np.any([member.coordinates == MISSING for member in group], axis=0)
    return Categories(np.where(lacking, MISSING, 0))
