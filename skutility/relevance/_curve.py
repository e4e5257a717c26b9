"""The curve y → φ(y) that losses, plots and samplers work with."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skutility._input import Floats, Indices

# On a curve without control points, a rise or fall under WIGGLE is no bump, and an
# outer level counts as reached once φ is within REACHED of it. Both are shares of the
# curve's height, which is 1 for every learned relevance.
WIGGLE = 0.05
REACHED = 0.01


class Extrema(NamedTuple):
    """The valleys and peaks of a curve, which alternate, from left to right."""

    positions: Floats
    is_peak: NDArray[np.bool_]


def locate(edges: Floats, y: Floats) -> Indices:
    """Count the sorted ``edges`` that are at or below each value."""
    if len(edges) > 32:
        return np.searchsorted(edges, y, side="right")
    # A binary search mispredicts its branches; a few comparisons are much faster.
    count = np.zeros(y.shape, dtype=np.uint8)
    for edge in edges:
        count += (y >= edge).view(np.uint8)
    return count.astype(np.intp)


def level_runs(values: Floats) -> tuple[Indices, Indices]:
    """Return the first and last index of each run that is a local extreme.

    A run is a stretch of equal values. The runs at both ends are included.
    """
    first = np.flatnonzero(np.r_[True, np.diff(values) != 0])
    last = np.r_[first[1:] - 1, len(values) - 1]
    extreme = np.ones(len(first), dtype=bool)
    extreme[1:-1] = np.diff(np.sign(np.diff(values[first]))) != 0
    return first[extreme], last[extreme]


def alternating(positions: Floats, levels: Floats) -> Extrema:
    """Label alternating extremes; a single level has neither valley nor peak."""
    if len(levels) < 2:
        return Extrema(np.empty(0), np.empty(0, dtype=bool))
    return Extrema(positions, np.r_[levels[0] > levels[1], np.diff(levels) > 0])


def _without_wiggles(levels: Floats, wiggle: float) -> list[int]:
    """Pick the alternating extremes whose neighbours differ by at least ``wiggle``."""
    kept: list[int] = []
    lowest = highest = 0
    direction = 0
    for index, level in enumerate(levels):
        if level < levels[lowest]:
            lowest = index
        if level > levels[highest]:
            highest = index
        if direction <= 0 and level - levels[lowest] >= wiggle:
            kept.append(lowest)
            direction, highest = 1, index
        elif direction >= 0 and levels[highest] - level >= wiggle:
            kept.append(highest)
            direction, lowest = -1, index
    return [*kept, highest if direction > 0 else lowest]


@dataclass(frozen=True, eq=False)
class Curve(ABC):
    """An immutable relevance function of one variable.

    A subclass evaluates itself and lists its ``outline``; the rest follows.
    """

    @abstractmethod
    def __call__(self, y: Floats) -> Floats:
        """Return φ for clean values of any shape."""

    @property
    @abstractmethod
    def outline(self) -> Floats:
        """Sorted positions: φ is monotone between them and level beyond them."""

    @property
    def calls_user_code(self) -> bool:
        """Whether φ may be undefined for values that the target cannot take."""
        return False

    @property
    def resolution(self) -> float:
        """The distance under which two of the curve's extrema make a jump."""
        return 0.0

    @property
    def wiggle(self) -> float:
        """The smallest rise or fall that makes a bump."""
        return WIGGLE

    @property
    def knots(self) -> Floats:
        """The few positions at which the curve's shape changes."""
        return self.extrema.positions

    @property
    def turning_points(self) -> Floats:
        """The position of every inner maximum and minimum, however small."""
        return self._turns[0]

    def breaks(self, low: float, high: float) -> Floats:
        """Return positions that cut the stretch from low to high where φ may turn."""
        return self.outline[slice(*self.outline.searchsorted([low, high]))]

    @cached_property
    def _turns(self) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Position, level and kind of every inner turning point, however small."""
        values = self(self.outline)
        first, _ = level_runs(values)
        inner = first[1:-1]
        return self.outline[inner], values[inner], values[inner] > values[first[:-2]]

    @cached_property
    def _turn_tables(self) -> tuple[Floats, Floats]:
        """Row j holds the lowest and highest level of 2**j turns from each turn on."""
        _, levels, _ = self._turns
        lowest, highest = [np.r_[levels, 1.0]], [np.r_[levels, 0.0]]
        for j in range(len(levels).bit_length() - 1):
            lowest.append(np.minimum(lowest[-1], np.roll(lowest[-1], -(2**j))))
            highest.append(np.maximum(highest[-1], np.roll(highest[-1], -(2**j))))
        return np.array(lowest), np.array(highest)

    def extent(
        self, a: Floats, b: Floats, phi_a: Floats, phi_b: Floats
    ) -> tuple[Floats, Floats]:
        """Return the lowest and highest φ on the whole interval between a and b.

        ``phi_a`` and ``phi_b`` are φ at the ends. The arguments broadcast.
        """
        positions, levels, is_peak = self._turns
        low, high = np.minimum(phi_a, phi_b), np.maximum(phi_a, phi_b)
        if len(positions) <= 16:
            for position, level, peak in zip(positions, levels, is_peak, strict=True):
                outside = (a < position) == (b < position)
                if peak:
                    np.maximum(high, level - outside, out=high)
                elif level == 0:
                    low *= outside
                else:
                    np.minimum(low, level + outside, out=low)
            return low, high
        # Two overlapping rows of the tables cover any number of turns.
        index_a, index_b = locate(positions, a), locate(positions, b)
        start, count = np.minimum(index_a, index_b), np.abs(index_a - index_b)
        row = np.frexp(np.maximum(count, 1))[1] - 1
        lowest, highest = self._turn_tables
        for column in (start, start + count - (1 << row)):
            np.minimum(low, lowest[row, column], out=low, where=count > 0)
            np.maximum(high, highest[row, column], out=high, where=count > 0)
        return low, high

    @cached_property
    def extrema(self) -> Extrema:
        """The valleys and peaks that make the bumps of the bounded loss."""
        outline, values = self.outline, self(self.outline)
        height = float(np.ptp(values))
        if height == 0:
            return alternating(outline[:1], values[:1])
        first, last = level_runs(values)
        kept = _without_wiggles(values[first], self.wiggle * height)
        levels, bounds = values[first], [0, *kept, len(first)]
        same = 1e-10 * height
        # Runs of one level that only wiggles separate count as one run.
        equals = [
            start + np.flatnonzero(np.abs(levels[start:stop] - levels[index]) <= same)
            for start, index, stop in zip(bounds, kept, bounds[2:], strict=False)
        ]
        first, last = first[[e[0] for e in equals]], last[[e[-1] for e in equals]]
        positions = outline[first] / 2 + outline[last] / 2
        tolerance = REACHED * height
        leftward, rightward = outline[first[1] :: -1], outline[last[-2] :]
        positions[0] = self._reach(leftward, values[first[0]], tolerance)
        positions[-1] = self._reach(rightward, values[first[-1]], tolerance)
        return alternating(positions, values[first])

    def _reach(self, path: Floats, level: float, tolerance: float) -> float:
        """Find where, along ``path``, φ first comes within ``tolerance`` of a level."""
        step = int(np.argmax(np.abs(self(path) - level) <= tolerance))
        before, after = path[step - 1], path[step]
        for _ in range(12):
            grid = np.linspace(before, after, 33)
            step = max(1, int(np.argmax(np.abs(self(grid) - level) <= tolerance)))
            before, after = grid[step - 1], grid[step]
        return float(after)
