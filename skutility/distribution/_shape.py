"""What the training target tells about the values that y can take."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.isotonic import isotonic_regression

from skutility._input import Floats, Indices, Mask
from skutility.distribution._evidence import Cases, size_of, support, tamed

# A value has a probability of its own if this share of the rows sit exactly on it. At
# zero or at an end of the range, where such values are expected, less is convincing.
_SHARE, _EXPECTED_SHARE = 0.05, 0.005
# Fewer cases than this pile up by chance.
_PILE = 5
# On a grid, a point mass is this many times as common as its neighbours suggest.
_SPIKE = 3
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
        rounding = np.minimum(1e-9 * span, 1e-7 * np.abs(values[1:]) + 1e-15 * span)
        least = gaps[gaps > rounding].min()
        for guess in (*(least / np.arange(1, 13)), 1.0):
            n_steps = np.round(gaps / guess).sum()
            if not 1 <= n_steps < 1e12:
                continue
            cells = (values - values[0]) * (n_steps / span)
            if np.abs(cells - cells.round()).max() < _OFF_GRID:
                grid = cls(float(values[0]), float(span / n_steps), np.empty(0))
                if n_steps < _MAX_LISTED_CELLS:
                    listed = grid._as_written(values, cells.round().astype(np.intp))
                    return cls(grid.origin, grid.step, listed)
                return grid
        return None

    def _as_written(self, values: Floats, cells: Indices) -> Floats:
        """Return the first values of the grid, to the last digit as the user has them.

        They are found by a rule, since a list of those that were seen would betray y.
        """
        listed = self._value(np.arange(cells[-1] + 1.0))
        parts = max(round(min(1 / self.step, 1e15)), 1)
        counts = np.round(listed * parts)
        for tried in listed, counts / parts, counts * (1 / parts):
            with np.errstate(over="ignore"):
                single = tried.astype(np.float32).astype(np.float64)
            for found in tried, single:
                if (found[cells] == values).all() and (np.diff(found) > 0).all():
                    return found
        if len(values) >= 0.9 * len(listed):
            listed[cells] = values
        return listed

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

    def at_least(self, values: Floats) -> Floats:
        """Move values up to the grid, unless they are on it."""
        return self.snap(values - _OFF_GRID * self.step, np.ceil)

    def inside(self, low: float, high: float) -> tuple[float, float]:
        """Return the outermost values of the grid between two limits."""
        (first,) = self.at_least(np.array([low]))
        (last,) = self.snap(np.array([high + _OFF_GRID * self.step]), np.floor)
        return max(first, low), min(last, high)


@dataclass(frozen=True)
class Scale:
    """y itself, its root or its logarithm: a Box–Cox ``power`` of y / ``unit``.

    The unit has the target's sign. A root has a ``barrier`` if y is never 0, which
    makes it fall without end on the way there.
    """

    power: float = 1.0
    unit: float = 1.0
    barrier: float = 0.0

    def __call__(self, y: Floats) -> Floats:
        if self.power == 1:
            return y / abs(self.unit)
        size, sign = np.maximum(y / self.unit, 1e-300), np.sign(self.unit)
        if self.power == 0:
            return sign * np.log(size)
        return sign * (size - self.barrier) / np.sqrt(size)

    def inverse(self, z: Floats) -> Floats:
        if self.power == 1:
            return z * abs(self.unit)
        z = z if self.unit > 0 else -z
        if self.power == 0:
            return self.unit * np.exp(z.clip(-200, 200))
        if not self.barrier:
            return self.unit * z.clip(0) ** 2
        return self.unit * self.barrier * np.exp(2 * np.arcsinh(z / self._width))

    @property
    def _width(self) -> float:
        return 2 * self.barrier**0.5


@dataclass(frozen=True)
class Shape:
    """A target's grid, its limits, its point masses between those, and its scale.

    ``low`` and ``high`` are the user's bounds, or ends on which the cases pile up. The
    point masses have their ``shares`` of one chance, and ``span`` is the range of y.
    """

    grid: Grid | None
    low: float
    high: float
    point_masses: Floats
    shares: Floats
    span: float
    scale: Scale

    @classmethod
    def of(
        cls, y: Floats, cases: Cases, bounds: tuple[float, float], exposed: bool
    ) -> Self:
        """Read the shape from the target of rows that are no copies of one another."""
        values, counts = np.unique(y, return_counts=True)
        grid, limits = Grid.of(values), list(bounds)
        error = size_of(tamed(cases.y - cases.forecast * cases.exposure))
        # The share of the cases on an end that would have passed it by a step or more,
        # if it were no limit and errors were logistic.
        passing = np.exp(-1.8 * grid.step / max(error, grid.step / 99)) if grid else 1
        for end in 0, -1:
            count, rows = counts[end], np.flatnonzero(y == values[end])
            least = max(
                _PILE, _EXPECTED_SHARE * len(y), 2 * np.median(counts) * passing
            )
            # A trend ends on a common value too, but has it only in its last rows.
            lasting = len(values) == 2 or np.ptp(rows) > len(y) / 2
            large = lasting and count > max(_PILE, _SHARE * len(y))
            piled = large or count * passing > least
            # A total has no limit but zero, since it grows with the exposure.
            if values[end] == 0 or (piled and not exposed):
                limits[end] = values[end]
        low, high = grid.inside(*limits) if grid else limits
        share = np.where(values == 0, _EXPECTED_SHARE, _SHARE)
        common = counts > np.maximum(share * len(y), _PILE)
        common[[0, -1]] = False
        if grid:
            common[common] = _stand_out(values[common], values, counts, grid.step)
        if np.count_nonzero(~np.isin(cases.y, values[common])) < 2:
            common[:] = False
        shares, scale = counts[common] / counts[common].sum(), _scale(y, cases)
        return cls(grid, low, high, values[common], shares, np.ptp(y), scale)

    def open_above(self, bound: float) -> Self:
        """Drop any upper limit but the user's."""
        return replace(
            self, high=self.grid.inside(self.low, bound)[1] if self.grid else bound
        )

    @property
    def limited(self) -> bool:
        return self.low > -np.inf or self.high < np.inf

    @property
    def open_range(self) -> tuple[float, float]:
        """The range in which a mean must lie."""
        if self.scale.power == 1:
            return self.low, self.high
        if self.scale.unit > 0:
            return max(self.low, 0), self.high
        return self.low, min(self.high, 0)

    @property
    def middle(self) -> float:
        """The mean of the point masses."""
        return float(self.point_masses @ self.shares)

    def possible(self, chance: Floats, mean: Floats) -> Floats:
        """Lower the point masses' chance until other values can make up the mean."""
        (low, high), gap = self.open_range, np.abs(mean - self.middle)
        room = np.where(mean > self.middle, high - self.middle, self.middle - low)
        most = 0.999 * (1 - gap / np.minimum(room, self.span + gap))
        return np.minimum(chance, most).clip(0)


def _scale(y: Floats, cases: Cases) -> Scale:
    """Choose the power by Box–Cox likelihood; it is 1 unless the cases object."""
    unit = float(np.median(y[y != 0])) or 1.0
    least, plain = float((y / unit).min()), Scale(1.0, float(np.ptp(y)))
    if least <= 0:
        return plain if least else Scale(0.5, unit)
    # Isotonic regression keeps a forecast's own bias, such as a wrong sign, out of it.
    order = np.argsort(cases.forecast * cases.exposure)
    seen, weights = cases.y[order], cases.weights[order]
    forecast = isotonic_regression(seen, sample_weight=weights)

    def log_likelihood(scale: Scale) -> Floats:
        errors = scale(seen) - scale(forecast)
        errors = np.abs(tamed(errors - np.median(errors))) + 1e-12
        slopes = np.abs(scale(1.001 * seen) - scale(seen)) + 1e-300
        size = np.average(errors, weights=weights)
        return weights * (np.log(slopes / size) - errors / size)

    others = Scale(0.5, unit, least / 10), Scale(0.0, unit)
    best = max(others, key=lambda scale: log_likelihood(scale).sum())
    better = log_likelihood(best) - log_likelihood(plain)
    return best if support(better, cases.units[order]) else plain


def _stand_out(tried: Floats, values: Floats, counts: Indices, step: float) -> Mask:
    """Tell which values are far more common than the grid around them suggests."""

    def count(steps: int) -> Floats:
        at = values.searchsorted(tried + (steps - 0.5) * step).clip(0, len(values) - 1)
        return counts[at] * (np.abs(values[at] - tried - steps * step) < step / 2) + 1

    # Counts that fall off steeply, as a rare event's do, are continued geometrically.
    suggested = [count(s) * np.maximum(1, count(s) / count(2 * s)) for s in (-1, 1)]
    return count(0) > _SPIKE * np.maximum(*suggested)
