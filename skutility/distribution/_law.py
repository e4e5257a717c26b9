"""How y scatters around its mean: a transformation model, y = h⁻¹(m + σ·ε)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility.distribution._distribution import Distribution, unchecked
from skutility.distribution._levels import EDGES, MASSES
from skutility.distribution._shape import Shape
from skutility.distribution._source import Family

# The location m is sought on a lattice with this step, as a share of σ. A row's answer
# lies between two neighbours on it, so it never falls when the mean rises.
_STEP = 1 / 8
# The search for m starts with every eighth quantile, in steps of at most this stride.
_ROUGH, _ROUGH_TRIES, _STRIDE, _MAX_TRIES = 8, 2, 64.0, 120


class _Trial(NamedTuple):
    """Some rows' distributions at a point of the lattice."""

    point: Floats
    mean: Floats
    outcomes: Floats
    weights: Floats


@dataclass(frozen=True)
class Law(Family):
    """A row's place is its mean, its σ and, with point masses, their chance.

    h is the shape's scale, then the linear spline from ``knots`` to ``heights``.
    ``errors`` and ``edges`` are the quantiles of ε at ``LEVELS`` and at ``EDGES``. What
    h⁻¹ gives is rounded to the grid and cut off at the limits. The point masses get
    their chance, and the rest is placed so that the mean is right.
    """

    shape: Shape
    knots: Floats
    heights: Floats
    errors: Floats
    edges: Floats

    def h(self, y: Floats) -> Floats:
        return np.interp(self.shape.scale(y), self.knots, self.heights)

    def inverse(self, latent: Floats) -> Floats:
        return self.shape.scale.inverse(np.interp(latent, self.heights, self.knots))

    @property
    def variance(self) -> float:
        """The mean square of ε."""
        return float(self.errors**2 @ MASSES)

    def mean_at(self, location: Floats, sigma: Floats) -> Floats:
        """Return the means, apart from the point masses, where m / σ is given."""
        return self._at(location / _STEP, sigma).mean

    def places(self, mean: Floats, sigma: Floats, chance: Floats) -> Floats:
        shape = self.shape
        mean = mean.clip(shape.low, shape.high)
        others = [shape.possible(chance, mean)] if len(shape.point_masses) else []
        return np.array([mean, sigma, *others]).T

    def mean(self, places: Floats) -> Floats:
        return places[:, 0]

    def location(self, places: Floats) -> Floats:
        """Return each row's m."""
        mean, sigma = self.mean_apart_from_masses(places), places[:, 1]
        low, high = self._bracket(mean, sigma)
        return (
            (low.point + _share(mean - low.mean, high.mean - low.mean)) * _STEP * sigma
        )

    def mean_apart_from_masses(self, places: Floats) -> Floats:
        chance = places[:, 2] if len(self.shape.point_masses) else 0.0
        return (places[:, 0] - chance * self.shape.middle) / (1 - chance)

    def bearable(self, mean: Floats, variance: Floats) -> Floats:
        """Cap a variance that is added to h(y) by half the way to each limit.

        With more, the mean could be kept only by piling outcomes on the limit.
        """
        for limit in filter(np.isfinite, self.shape.open_range):
            half = (self.h(mean) - self.h((mean + limit) / 2)) ** 2
            variance = variance * half / (variance + half + 1e-300)
        return variance

    def __call__(self, places: Floats) -> Distribution:
        mean, sigma = places[:, 0], places[:, 1]
        if not len(self.shape.point_masses):
            return unchecked(*self._with_mean(mean, sigma))
        chance, values = places[:, 2:], self.shape.point_masses
        outcomes, weights = self._with_mean(self.mean_apart_from_masses(places), sigma)
        return unchecked(
            np.c_[outcomes, np.tile(values, (len(mean), 1))],
            np.c_[(1 - chance) * weights, chance * self.shape.shares],
        )

    def _with_mean(self, mean: Floats, sigma: Floats) -> tuple[Floats, Floats]:
        """Return outcomes and weights, from the two nearest points of the lattice."""
        low, high = self._bracket(mean, sigma)
        weights = low.weights
        if self.shape.limited:
            along = _share(mean - low.mean, high.mean - low.mean)
            weights = weights + along[:, None] * (high.weights - weights)
        rise = high.outcomes - low.outcomes
        missing = mean - np.einsum("rm,rm->r", weights, low.outcomes)
        if self.shape.grid:
            outcomes, weights = _raised(low.outcomes, rise, weights, missing)
            return self.shape.grid.snap(outcomes), weights
        along = _share(missing, np.einsum("rm,rm->r", weights, rise))
        outcomes = low.outcomes + along[:, None] * rise
        return outcomes, weights if self.shape.limited else MASSES

    def _bracket(self, mean: Floats, sigma: Floats) -> tuple[_Trial, _Trial]:
        """Return the neighbours on the lattice between whose means each row's lies."""
        # Roughly first, which is several times cheaper; most rows then need one pair.
        goal, point = self._straightened(mean, sigma), self.h(mean) / sigma / _STEP
        for _ in range(_ROUGH_TRIES):
            found = self._at(point, sigma, _ROUGH).mean
            point += (goal - self._straightened(found, sigma)).clip(-_STRIDE, _STRIDE)
        point = np.floor(point)
        pair = low, high = self._at(point, sigma), self._at(point + 1, sigma)
        rows, least, most = np.arange(len(mean)), point - np.inf, point + np.inf
        for count in range(_MAX_TRIES):
            rows = rows[(mean[rows] < low.mean[rows]) | (mean[rows] > high.mean[rows])]
            last, under = low.point[rows], high.mean[rows] < mean[rows]
            least[rows[under]], most[rows[~under]] = last[under] + 1, last[~under] - 1
            left, right, own = least[rows], most[rows], sigma[rows]
            ends = [self._straightened(side.mean[rows], own) for side in pair]
            stride, open_ended = _STRIDE * 2.0**count, np.isinf(right - left)
            with np.errstate(all="ignore"):
                step = (goal[rows] - ends[0]) / (ends[1] - ends[0])
                step = np.where(
                    ends[1] > ends[0], step, np.where(under, 1, -1) * 2.0**count
                )
                guess = last + step.clip(-stride, stride)
                secant = open_ended | ((left <= guess) & (guess <= right) & (count < 4))
                guess = np.floor(np.where(secant, guess, (left + right) / 2))
            # A mean that ever longer steps do not reach lies on a limit.
            going = (left <= right) & (~open_ended | (count < _MAX_TRIES / 3))
            rows, guess = rows[going], guess.clip(left, right)[going]
            if not len(rows):
                break
            for offset, side in enumerate(pair):
                trial = self._at(guess + offset, sigma[rows])
                for kept, new in zip(side, trial, strict=True):
                    # Weights that all rows share are a read-only view.
                    if kept.flags.writeable:
                        kept[rows] = new
        return pair

    def _straightened(self, mean: Floats, sigma: Floats) -> Floats:
        """Map means to a number that rises by about 1 with each step of m."""
        result = self.h(mean) / sigma
        for limit, sign in (self.shape.low, 1), (self.shape.high, -1):
            if np.isfinite(limit):
                # Near a limit, the mean's distance from it falls exponentially.
                room = sign * (result - self.h(np.array([limit])) / sigma)
                result = result + sign * np.log(-np.expm1(-np.maximum(room, 1e-30)))
        return result / _STEP

    def _at(self, point: Floats, sigma: Floats, every: int = 1) -> _Trial:
        """Return the distributions whose m is ``point`` steps."""
        shape, errors, edges, levels = self.shape, self.errors, self.edges, EDGES
        if every > 1:
            starts = np.arange(0, len(errors), every)
            sums = (np.add.reduceat(v, starts) for v in (errors * MASSES, MASSES))
            errors, kept = np.divide(*sums), np.r_[starts, len(errors)]
            edges, levels = edges[kept], levels[kept]
        location, grid, inwards = _STEP * point[:, None], shape.grid, np.array([1, -1])
        limits = np.array([shape.low, shape.high])
        weights = np.broadcast_to(np.diff(levels), (len(point), len(errors)))
        if shape.limited:
            # The limits take exactly their share, also of the quantile that they split.
            ends = grid.moved(limits, inwards / 2) if grid else limits.copy()
            finite = np.isfinite(limits)
            ends[finite] = self.h(ends[finite])
            cuts = ends / sigma[:, None] - location
            below = np.interp(cuts, self.edges, EDGES)
            totals = np.empty((len(point), len(levels) + 2))
            totals[:, 0], totals[:, 1:-1], totals[:, -1] = 0, levels, 1
            if finite[0]:
                errors = np.maximum(errors, cuts[:, :1] / 2 + edges[1:] / 2)
                np.maximum(totals[:, 1:], below[:, :1], out=totals[:, 1:])
            if finite[1]:
                errors = np.minimum(errors, cuts[:, 1:] / 2 + edges[:-1] / 2)
                np.minimum(totals[:, :-1], below[:, 1:], out=totals[:, :-1])
            weights = np.diff(totals)
        latent = errors + location
        latent *= sigma[:, None]
        values = self.inverse(latent)
        if shape.limited:
            inner = np.sort(grid.moved(limits, inwards)) if grid else limits
            values.clip(*inner, out=values)
            outer = np.where(finite, limits, values[:, [0, -1]])
            values = np.hstack([outer[:, :1], values, outer[:, 1:]])
        if grid:
            grid.round_in_place(values)
        return _Trial(point, np.einsum("rm,rm->r", values, weights), values, weights)


def _raised(
    outcomes: Floats, rise: Floats, weights: Floats, missing: Floats
) -> tuple[Floats, Floats]:
    """Add what is missing to the means, without leaving the grid.

    Outcomes rise from the top down, and the last of them is split in two.
    """
    room = weights * rise
    above = np.cumsum(room[:, ::-1], axis=1)[:, ::-1] - room
    last = np.argmax(above <= np.maximum(missing, 0)[:, None], axis=1)
    rows, at = np.arange(len(last)), np.arange(room.shape[1] + 1)
    upper = at > last[:, None]
    source = rows[:, None] * room.shape[1] + at - upper
    share = _share(missing - above[rows, last], room[rows, last])
    weights = weights.take(source)
    weights[rows, last] *= 1 - share
    weights[rows, last + 1] *= share
    return outcomes.take(source) + upper * rise.take(source), weights


def _share(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(whole.shape), where=whole > 0).clip(0, 1)
