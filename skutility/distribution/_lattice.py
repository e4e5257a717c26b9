"""The discrete values that a rounded or ordinal target can take."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skutility._input import Floats, Indices
from skutility._persistence import storable

# How far from the lattice a value may lie, in steps; enough for float32 data.
_TOLERANCE = 1e-3
_MAX_LISTED = 10_000
# A target is ordinal if it has at most this many values, and those that occur in only
# one fold are at most these shares of the rows and of the values.
_MAX_CLASSES, _NEW_ROWS, _NEW_VALUES = 100, 0.01, 0.2
# Its gaps lie between values of at least this many rows each, and those values hold at
# least this share of the rows.
_COMMON, _SHARE_BESIDE_GAPS = 5, 0.05


@storable
@dataclass(frozen=True)
class Lattice:
    """Evenly spaced values; ``listed`` holds the first ones as the user wrote them."""

    origin: float
    step: float
    listed: Floats

    @classmethod
    def of(cls, values: Floats) -> Self | None:
        """Find the widest lattice through sorted, distinct values, if there is one."""
        span, gaps = values[-1] - values[0], np.diff(values)
        if not span:
            return None
        rounding = np.minimum(1e-9 * span, 1e-7 * np.abs(values[1:]) + 1e-15 * span)
        least = gaps[gaps > rounding].min()
        for guess in (*(least / np.arange(1, 13)), 1.0):
            n_steps = np.round(gaps / guess).sum()
            if not 1 <= n_steps < 1e12:
                continue
            steps = (values - values[0]) * (n_steps / span)
            if np.abs(steps - steps.round()).max() < _TOLERANCE:
                lattice = cls(float(values[0]), float(span / n_steps), np.empty(0))
                if n_steps < _MAX_LISTED:
                    listed = lattice._as_written(values, steps.round().astype(np.intp))
                    return cls(lattice.origin, lattice.step, listed)
                return lattice
        return None

    def _as_written(self, values: Floats, steps: Indices) -> Floats:
        """Return the first lattice points, to the last digit as the user has them.

        They come from a formula, since a list of the observed ones would reveal y.
        """
        listed = self._value(np.arange(steps[-1] + 1.0))
        parts = max(round(min(1 / self.step, 1e15)), 1)
        counts = np.round(listed * parts)
        for tried in listed, counts / parts, counts * (1 / parts):
            with np.errstate(over="ignore"):
                single = tried.astype(np.float32).astype(np.float64)
            for found in tried, single:
                if (found[steps] == values).all() and (np.diff(found) > 0).all():
                    return found
        if len(values) >= 0.9 * len(listed):
            listed[steps] = values
        return listed

    def _value(self, steps: Floats) -> Floats:
        # Rounding makes 3 × 0.1 the 0.3 that a user would compare it with.
        decimals = int(np.clip(9 - np.log10(self.step), 0, 200))
        return np.round(self.origin + steps * self.step, decimals)

    def snap(self, values: Floats, rounding: np.ufunc = np.rint) -> Floats:
        """Move values onto the lattice."""
        steps = rounding(self.position(values))
        unlisted = (steps < 0) | (steps >= len(self.listed))
        if unlisted.all():
            return self._value(steps)
        result = self.listed.take(np.where(unlisted, 0, steps).astype(np.intp))
        result[unlisted] = self._value(steps[unlisted])
        return result

    def position(self, values: Floats) -> Floats:
        """Return how many steps each value lies from the origin."""
        return (values - self.origin) / self.step

    def moved(self, values: Floats, steps: Floats | float) -> Floats:
        """Return the values that lie so many steps higher."""
        return values + steps * self.step

    def round_in_place(self, values: Floats) -> None:
        """Do what ``snap`` does, faster and up to rounding errors."""
        values -= self.origin
        values /= self.step
        np.rint(values, out=values)
        values *= self.step
        values += self.origin

    def round_preserving_mean(
        self, values: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        """Split each outcome's probability between the two nearest lattice points.

        Ordinary rounding would turn a rare event into one that never happens.
        """
        below, above = self.snap(values, np.floor), self.snap(values, np.ceil)
        gap = np.where(above > below, above - below, np.inf)
        upper = weights * ((values - below) / gap).clip(0, 1)
        return np.c_[below, above], np.c_[weights - upper, upper]

    def at_least(self, values: Floats) -> Floats:
        """Move values up to the lattice, unless they are on it."""
        return self.snap(self.moved(values, -_TOLERANCE), np.ceil)

    def inside(self, low: float, high: float) -> tuple[float, float]:
        """Return the outermost values of the lattice between two limits."""
        (first,) = self.at_least(np.array([low]))
        (last,) = self.snap(self.moved(np.array([high]), _TOLERANCE), np.floor)
        return max(first, low), min(last, high)


@storable
@dataclass(frozen=True)
class OrdinalLattice(Lattice):
    """The unevenly spaced values of an ordinal target, such as standard cable sizes.

    A step leads from one ``listed`` value to the next; the outer steps are repeated.
    """

    @classmethod
    def found_in(
        cls, y: Floats, held_out: Floats, folds: Indices, lattice: Lattice | None
    ) -> Self | None:
        """Return the values of y, if new rows will repeat them and they have gaps.

        How often a new row has a new value is estimated from the ``held_out`` values
        that occur in no other fold, as by Good and Turing.
        """
        values, counts = np.unique(y, return_counts=True)
        if not 2 < len(values) <= _MAX_CLASSES:
            return None
        seen, index = np.unique(held_out, return_inverse=True)
        pairs = np.unique(index + len(seen) * folds)
        in_one_fold = np.bincount(pairs % len(seen)) == 1
        if in_one_fold[index].mean() > _NEW_ROWS or in_one_fold.mean() > _NEW_VALUES:
            return None
        # A gap between two common values is no accident.
        is_gap = np.minimum(counts[1:], counts[:-1]) >= _COMMON
        if lattice:
            is_gap &= np.diff(lattice.position(values)) > 1.5
        beside_gap = np.r_[is_gap, False] | np.r_[False, is_gap]
        if counts[beside_gap].sum() < _SHARE_BESIDE_GAPS * len(y):
            return None
        return cls(float(values[0]), float(np.diff(values).min()), values)

    def _value(self, steps: Floats) -> Floats:
        return _extrapolated(steps, np.arange(len(self.listed)), self.listed)

    def position(self, values: Floats) -> Floats:
        return _extrapolated(values, self.listed, np.arange(len(self.listed)))

    def moved(self, values: Floats, steps: Floats | float) -> Floats:
        return self._value(self.position(values) + steps)

    def round_in_place(self, values: Floats) -> None:
        values[...] = self._value(np.rint(self.position(values)))


def _extrapolated(x: Floats, knots: Any, values: Any) -> Floats:
    """Interpolate linearly, and continue the outermost lines."""
    slopes, beyond = np.diff(values) / np.diff(knots), x - x.clip(knots[0], knots[-1])
    return np.interp(x, knots, values) + beyond * np.where(beyond < 0, *slopes[[0, -1]])
