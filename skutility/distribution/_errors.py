"""A row's outcomes from the errors of held-out cases with a similar centre."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.stats import norm

from skutility._input import Floats, Indices
from skutility.distribution._link import Calibration, Link, choose_link
from skutility.distribution._shape import Grid, Shape
from skutility.distribution._windows import (
    LEVELS,
    MASSES,
    WIDER,
    between_rows,
    nodes_for,
    quantiles,
    usual_width,
    windows,
)

_SCORES = norm.ppf(LEVELS)
# The widths tried for a window, as multiples of the usual one, which comes first.
_WIDTHS = (1, 1 / 4, 4)
# The levels, and the most cases, on which the variants are compared.
_JUDGED_LEVELS = np.searchsorted(LEVELS, np.arange(0.045, 1, 0.1))
_MAX_JUDGED = 3000
# The smoothing, in normal scores; it is twice as wide where their square is the second.
_BANDWIDTH, _WIDENING = 0.6, 8
# While forecasts are like those seen, an end with this share of the rows is a wall.
_POPULAR = 0.05
# Beyond them it retreats faster than the forecast moves, so a trend leaves it behind.
_RETREAT = 3
# A tail that goes on in logarithms would soon rule the mean, so it ends at twice the
# largest ratio that was seen.
_MAX_LOG_BEYOND = np.log(2)


class Sample(NamedTuple):
    """Held-out cases, sorted by their centre."""

    center: Floats
    spread: Floats
    y: Floats
    weights: Floats
    units: Indices

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample._make(column[rows] for column in self)


class Walls(NamedTuple):
    """Limits on outcomes. The soft ones give way to a centre beyond those ``seen``."""

    hard: tuple[float, float]
    soft: tuple[float, float]
    seen: tuple[float, float]

    @classmethod
    def of(cls, sample: Sample, shape: Shape, link: Link) -> Self:
        y, center = sample.y, sample.center
        hard, soft = [shape.low, shape.high], [-np.inf, np.inf]
        for side, sign, tighter in (0, 1, max), (1, -1, min):
            end = sign * (sign * y).min()
            if sign * end >= 0:
                soft[side] = end / 2
                # The model goes past zero and the target never does, or it stops there.
                if link.power == 1 and (end == 0 or (sign * center).min() < 0):
                    hard[side] = tighter(hard[side], end / 2)
            if np.count_nonzero(y == end) >= max(3, _POPULAR * len(y)):
                soft[side] = end
        if shape.grid:
            hard, soft = (list(shape.grid.inside(*pair)) for pair in (hard, soft))
        return cls((hard[0], hard[1]), (soft[0], soft[1]), (center[0], center[-1]))

    def around(self, center: Floats) -> tuple[Floats, Floats]:
        low = self.soft[0] - _RETREAT * (self.seen[0] - center).clip(0)
        high = self.soft[1] + _RETREAT * (center - self.seen[1]).clip(0)
        return low.clip(*self.hard)[:, None], high.clip(*self.hard)[:, None]


@dataclass(frozen=True)
class LocalErrors:
    """y = the typical y at a centre + spread × an error, on the link's scale.

    ``errors`` holds, for each of the ``nodes``, its quantiles at ``LEVELS``.
    """

    typical: Calibration
    nodes: Floats
    errors: Floats
    uses_spread: bool
    walls: Walls
    grid: Grid | None
    extremes: tuple[float, float] = (-np.inf, np.inf)

    @classmethod
    def fit(cls, sample: Sample, shape: Shape, shrink: float) -> Self:
        """Fit to held-out cases; new rows' errors are ``shrink`` times theirs."""
        center, spread, y, weights, _ = sample
        line = Calibration.fit(center, y, weights)
        link = choose_link(line.continued(center, y, weights)(center), y, weights)
        typical, walls = (
            line.continued(center, y, weights, link),
            Walls.of(sample, shape, link),
        )
        empty = cls(typical, center[:0], y[:0], bool(np.ptp(spread)), walls, shape.grid)
        # Rounding to a coarse grid can turn a change of spread into a change of centre.
        coarse = shape.grid and shape.grid.step > np.abs(y - typical(center)).mean() / 2
        variants = [empty]
        if coarse and empty.uses_spread:
            variants.append(replace(empty, uses_spread=False))
        options = [(variant, width) for variant in variants for width in _WIDTHS]
        best, width = options[_least_loss(options, sample)]
        best = best._filled(sample, width, smooth=not coarse)
        if coarse:
            return best
        middle = best.errors[:, [len(LEVELS) // 2]]
        return replace(best, errors=middle + shrink * (best.errors - middle))

    def broad(self, sample: Sample) -> Self:
        """Fit again, telling only the lower half of the cases from the upper."""
        center, spread, y, weights, _ = sample
        link = self.typical.link
        line = Calibration.fit(center, y, weights, count=2)
        model = replace(
            self,
            typical=line.continued(center, y, weights, link),
            walls=self.walls._replace(seen=(center[0], center[-1])),
            uses_spread=bool(np.ptp(spread)),
        )._filled(sample, len(y) / 2 / usual_width(len(y)), smooth=True)
        if not self.grid or link.power < 1:
            return model
        # These errors hold the scatter of rounding, which the grid will add again.
        steps = model.errors / self.grid.step
        middle = steps @ MASSES[:, None]
        variance = (steps - middle) ** 2 @ MASSES[:, None]
        steps = middle + (steps - middle) * np.sqrt(
            1 - 1 / np.maximum(12 * variance, 1)
        )
        return replace(model, errors=steps * self.grid.step)

    def _filled(self, sample: Sample, multiple: float, smooth: bool) -> Self:
        center, spread, y, weights, _ = sample
        errors = self.typical.link(y) - self.typical.linked(center)
        low, high = min(errors.min(), 0), max(errors.max(), 0)
        if self.uses_spread:
            # A case that was wrongly thought sure must not lend others a giant error.
            errors = (errors / spread).clip(low, high)
        width = max(1, round(multiple * usual_width(len(y))))
        nodes = nodes_for(center, width)
        table, counts = np.empty((len(nodes), len(LEVELS))), []
        near = windows(center, weights, nodes, (width, WIDER * width))
        for row, (cases, kernel) in zip(table, near, strict=True):
            row[:] = quantiles(errors[cases], kernel, LEVELS)
            counts.append(1 / (kernel @ kernel))
        if smooth:
            table = _smoothed(table, float(np.median(counts)))
        extremes = low - _MAX_LOG_BEYOND, high + _MAX_LOG_BEYOND
        return replace(self, nodes=nodes, errors=table, extremes=extremes)

    def quantiles(
        self, center: Floats, spread: Floats, which: slice | Indices
    ) -> Floats:
        """Return each row's quantiles at ``LEVELS[which]``."""
        values = between_rows(self.errors[:, which], self.nodes, center)
        if self.uses_spread:
            values *= spread[:, None]
        if self.typical.link.power == 0:
            values.clip(*self.extremes, out=values)
        values += self.typical.linked(center)[:, None]
        values = self.typical.link.inverse(values)
        low, high = self.walls.around(center)
        values = np.minimum(np.maximum(values, low, out=values), high, out=values)
        return self.grid.snap(values) if self.grid else values


def _least_loss(options: Sequence[tuple[LocalErrors, float]], sample: Sample) -> int:
    """Find the variant of least CRPS, with each half of the cases judging the other.

    The first wins unless another is better by more than a standard error.
    """
    half = np.unique(sample.units, return_inverse=True)[1] % 2 == 0
    if half.all():
        return 0
    losses, weights = [], []
    for seen in half, ~half:
        judge = sample.take(
            np.flatnonzero(~seen)[:: 1 + len(half) // (2 * _MAX_JUDGED)]
        )
        pinball = []
        for variant, width in options:
            model = variant._filled(sample.take(seen), width, smooth=False)
            miss = judge.y[:, None] - model.quantiles(*judge[:2], _JUDGED_LEVELS)
            pinball.append((miss * (LEVELS[_JUDGED_LEVELS] - (miss < 0))).mean(axis=1))
        losses.append(pinball)
        weights.append(judge.weights)
    loss = np.hstack(losses) * np.concatenate(weights)
    excess = (loss - loss[0]) / (loss.max() or 1.0)
    return int(np.argmin(excess.mean(1) + excess.std(1) / np.sqrt(loss.shape[1])))


def _smoothed(table: Floats, n_cases: float) -> Floats:
    """Smooth quantiles against normal scores, and continue them past the last case.

    Local lines leave a normal distribution as it is. They are fitted on a scale that
    squeezes the tails, so that a wild error does not drag its neighbours along.
    """
    quartiles = table[:, LEVELS.searchsorted([0.245, 0.495, 0.745])]
    middle, unit = quartiles[:, 1:2], np.ptp(quartiles, axis=1, keepdims=True)
    unit = np.where(unit > 0, unit, np.ptp(table) or 1.0) * 2
    reach = norm.isf(min(0.25, 1 / n_cases))
    at = _SCORES.clip(-reach, reach)[:, None]
    bandwidth = _BANDWIDTH * n_cases**-0.2 * (1 + at**2 / _WIDENING)
    offset = _SCORES - at
    kernel = np.exp(-0.5 * (offset / bandwidth) ** 2) * MASSES
    kernel /= kernel.sum(axis=1, keepdims=True)
    mean = (kernel * offset).sum(axis=1, keepdims=True)
    slope = kernel * (offset - mean)
    slope /= (slope * offset).sum(axis=1, keepdims=True)
    squeezed = np.arcsinh((table - middle) / unit)
    level = squeezed @ (kernel - mean * slope).T
    beyond = np.cosh(level) * (squeezed @ slope.T) * (_SCORES - at[:, 0])
    return np.sort(middle + unit * (np.sinh(level) + beyond), axis=1)
