"""What the training target tells about the values that y can take."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.isotonic import isotonic_regression

from skutility._input import Floats, Indices, Mask
from skutility.distribution._evidence import Cases, size_of, support, tamed

# Stored objects of formats 2 and 3 look for Grid in this module.
from skutility.distribution._grid import Classes, Grid
from skutility.distribution._order import sorted_by_target
from skutility.distribution._support import keeps_sign

# A value has a probability of its own if this share of the rows sit exactly on it. At
# zero or at an end of the range, where such values are expected, less is convincing.
_SHARE, _EXPECTED_SHARE = 0.05, 0.005
# Fewer cases than this pile up by chance.
_PILE = 5
# On a grid, a point mass is this many times as common as its neighbours suggest.
_SPIKE = 3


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
        cls, y: Floats, kinds: list[Cases], bounds: tuple[float, float], exposed: bool
    ) -> Self:
        """Read the shape from the target of rows that are no copies of one another.

        ``kinds`` are the held-out cases of each fold scheme; blocked folds come last.
        """
        cases, (values, counts) = kinds[0], np.unique(y, return_counts=True)
        grid, limits = Grid.of(values), list(bounds)
        # In a table that was sorted by y, the order of the rows says nothing of time.
        by_target = sorted_by_target(cases)
        if not exposed:
            strictest = cases if by_target else kinds[-1]
            grid = Classes.found_in(y, strictest.y, strictest.folds, grid) or grid
        error = size_of(tamed(cases.y - cases.forecast * cases.exposure))
        one_sign = keeps_sign(y, *bounds)
        for end, inwards in (0, 1), (-1, -1):
            count, rows = counts[end], np.flatnonzero(y == values[end])
            # The share of the cases on an end that would have passed it by a step or
            # more, if it were no limit and errors were logistic.
            step = (
                abs(grid.moved(values[[end]], inwards)[0] - values[end]) if grid else 0
            )
            passing = np.exp(-1.8 * step / max(error, step / 99)) if grid else 1
            least = max(
                _PILE, _EXPECTED_SHARE * len(y), 2 * np.median(counts) * passing
            )
            # A trend ends on a common value too, but has it only in its last rows.
            lasting = len(values) == 2 or by_target or np.ptp(rows) > len(y) / 2
            enough = _EXPECTED_SHARE if isinstance(grid, Classes) else _SHARE
            large = lasting and count > max(_PILE, enough * len(y))
            piled = large or count * passing > least
            # A total has no limit but zero, since it grows with the exposure.
            if (piled or one_sign) if values[end] == 0 else (piled and not exposed):
                limits[end] = values[end]
            elif one_sign and 0 < inwards * values[end] < 1.5 * step:
                # Ratings and counts from 1 on do not go past 0 either.
                limits[end] = (max if end == 0 else min)(limits[end], 0.0)
        low, high = grid.inside(*limits) if grid else limits
        share = np.where(values == 0, _EXPECTED_SHARE, _SHARE)
        common = counts > np.maximum(share * len(y), _PILE)
        common[[0, -1]] = False
        if grid:
            steps = grid.position(values)
            common[common] = _stand_out(steps[common], steps, counts)
        if np.count_nonzero(~np.isin(cases.y, values[common])) < 2:
            common[:] = False
        shares = counts[common] / counts[common].sum()
        scale = _scale(y, cases) if one_sign else Scale(1.0, float(np.ptp(y)))
        return cls(grid, low, high, values[common], shares, np.ptp(y), scale)

    def with_hurdle(self, y: Floats) -> Self | None:
        """Return the same with a point mass on a limit at 0, if many rows are 0."""
        zeros, others = np.count_nonzero(y == 0), np.isin(y, self.point_masses).sum()
        many = max(_SHARE * len(y), _PILE) < zeros < len(y) - others - _PILE
        if not (many and 0 in (self.low, self.high)):
            return None
        if self.grid:
            values, counts = np.unique(y, return_counts=True)
            steps = self.grid.position(values)
            if not _stand_out(steps[values == 0], steps, counts):
                return None
        shares = np.r_[zeros, others * self.shares] / (zeros + others)
        return replace(self, point_masses=np.r_[0.0, self.point_masses], shares=shares)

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
        most = 0.999 * (1 - gap / np.minimum(room, self.span + gap).clip(1e-300))
        return np.minimum(chance, most).clip(0)


def _scale(y: Floats, cases: Cases) -> Scale:
    """Choose the power by Box–Cox likelihood; it is 1 unless the cases object."""
    unit = float(np.median(y[y != 0])) or 1.0
    least, plain = float((y / unit).min()), Scale(1.0, float(np.ptp(y)))
    if least == 0:
        return Scale(0.5, unit)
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

    others = [Scale(0.5, unit, least / 10)]
    # Where most cases are censored, a tail in logarithms is a guess that would rule the
    # mean. The root is like the logarithm near 0, and has a lighter tail.
    if np.isnan(cases.least).mean() >= 0.5:
        others.append(Scale(0.0, unit))
    best = max(others, key=lambda scale: log_likelihood(scale).sum())
    better = log_likelihood(best) - log_likelihood(plain)
    return best if support(better, cases.units[order]) else plain


def _stand_out(tried: Floats, positions: Floats, counts: Indices) -> Mask:
    """Tell which positions on a grid are far more common than those around suggest."""

    def count(steps: int) -> Floats:
        at = positions.searchsorted(tried + steps - 0.5).clip(0, len(positions) - 1)
        return counts[at] * (np.abs(positions[at] - tried - steps) < 0.5) + 1

    # Counts that fall off steeply, as a rare event's do, are continued geometrically.
    suggested = [count(s) * np.maximum(1, count(s) / count(2 * s)) for s in (-1, 1)]
    return count(0) > _SPIKE * np.maximum(*suggested)
