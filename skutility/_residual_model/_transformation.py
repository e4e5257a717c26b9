"""The family of each row's distribution: a transformation model, y = h⁻¹(m + σ·ε).

A row is given by its mean and its scale σ. Its location m is solved from the two, so
the distribution has exactly the mean that step 3 predicted.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility._persistence import storable
from skutility._residual_model._support import TargetSupport
from skutility.distribution import (
    EDGES,
    MASSES,
    Distribution,
    Family,
    Parameters,
    unchecked,
)

# The location is sought among nodes that lie this share of σ apart. Each distribution
# is interpolated between two of them, so no quantile falls when the mean rises.
_NODE_SPACING = 1 / 8
# The first iterations use only every eighth quantile, which is several times cheaper.
_COARSE_EVERY, _COARSE_ITERATIONS = 8, 2
# The longest first step, in nodes, and the most iterations.
_MAX_STEP, _MAX_ITERATIONS = 64.0, 120


class _AtNode(NamedTuple):
    """Some rows' distributions when their location is on a node."""

    node: Floats
    mean: Floats
    outcomes: Floats
    weights: Floats


@storable
@dataclass(frozen=True)
class TransformationModel(Family):
    """The parameters are ``mean``, ``scale`` and, with point masses, their probability.

    h is the support's Box–Cox transform, followed by the linear spline from ``knots``
    to ``heights``. ``error_quantiles`` and ``error_edges`` are the quantiles of ε at
    ``LEVELS`` and at ``EDGES``. Outcomes are rounded to the lattice and cut off at the
    limits. All that is not on a point mass is called the continuous part.
    """

    support: TargetSupport
    knots: Floats
    heights: Floats
    error_quantiles: Floats
    error_edges: Floats

    def transform(self, y: Floats) -> Floats:
        """Return h(y)."""
        return np.interp(self.support.box_cox(y), self.knots, self.heights)

    def inverse(self, latent: Floats) -> Floats:
        return self.support.box_cox.inverse(np.interp(latent, self.heights, self.knots))

    @property
    def error_variance(self) -> float:
        """The mean square of ε."""
        return float(self.error_quantiles**2 @ MASSES)

    def parameters(
        self, mean: Floats, scale: Floats, mass_probability: Floats
    ) -> Parameters:
        """Return the nearest parameters that the support allows."""
        support = self.support
        mean = mean.clip(support.low, support.high)
        if not len(support.point_masses):
            return Parameters(mean=mean, scale=scale)
        probability = support.cap_mass_probability(mass_probability, mean)
        return Parameters(mean=mean, scale=scale, mass_probability=probability)

    def __call__(self, parameters: Parameters) -> Distribution:
        mean, share = self.continuous_part(parameters)
        outcomes, weights = self._with_mean(mean, parameters.scale)
        if not len(masses := self.support.point_masses):
            return unchecked(outcomes, weights)
        on_masses = parameters.mass_probability[:, None] * self.support.mass_shares
        return unchecked(
            np.c_[outcomes, np.tile(masses, (len(mean), 1))],
            np.c_[share[:, None] * weights, on_masses],
        )

    def mean(self, parameters: Parameters) -> Floats:
        return parameters.mean

    def continuous_part(self, parameters: Parameters) -> tuple[Floats, Floats]:
        """Return the mean and the probability of all outcomes but the point masses."""
        on_masses = getattr(parameters, "mass_probability", np.zeros(len(parameters)))
        return self.support.mean_off_masses(parameters.mean, on_masses), 1 - on_masses

    def mean_at(self, location: Floats, scale: Floats) -> Floats:
        """Return the mean of the continuous part; ``location`` is m / σ."""
        return self._at_node(location / _NODE_SPACING, scale).mean

    def cap_variance(self, mean: Floats, variance: Floats) -> Floats:
        """Cap a variance that is added to h(y), by half the distance to each limit.

        With more, the mean could be kept only by piling outcomes on the limit.
        """
        for limit in filter(np.isfinite, self.support.mean_limits):
            cap = (self.transform(mean) - self.transform((mean + limit) / 2)) ** 2
            variance = variance * cap / (variance + cap + 1e-300)
        return variance

    def _with_mean(self, mean: Floats, scale: Floats) -> tuple[Floats, Floats]:
        """Return the continuous part, interpolated so that it has exactly this mean."""
        low, high = self._nodes_around(mean, scale)
        weights = low.weights
        if self.support.has_limit:
            share = _share(mean - low.mean, high.mean - low.mean)
            weights = weights + share[:, None] * (high.weights - weights)
        rise = high.outcomes - low.outcomes
        missing = mean - np.einsum("rm,rm->r", weights, low.outcomes)
        if lattice := self.support.lattice:
            outcomes, weights = _raise_on_lattice(low.outcomes, rise, weights, missing)
            return lattice.snap(outcomes), weights
        share = _share(missing, np.einsum("rm,rm->r", weights, rise))
        outcomes = low.outcomes + share[:, None] * rise
        return outcomes, weights if self.support.has_limit else MASSES

    def _nodes_around(self, mean: Floats, scale: Floats) -> tuple[_AtNode, _AtNode]:
        """Return the two neighbouring nodes between whose means each row's mean lies.

        It is a secant search that falls back on bisection, for all rows at once.
        """
        goal = self._linearised(mean, scale)
        node = self.transform(mean) / scale / _NODE_SPACING
        for _ in range(_COARSE_ITERATIONS):
            reached = self._linearised(
                self._at_node(node, scale, _COARSE_EVERY).mean, scale
            )
            node += (goal - reached).clip(-_MAX_STEP, _MAX_STEP)
        node = np.floor(node)
        pair = low, high = self._at_node(node, scale), self._at_node(node + 1, scale)
        # Most rows are now done. For the others, the node is known to lie in a bracket.
        rows, lowest, highest = np.arange(len(mean)), node - np.inf, node + np.inf
        for count in range(_MAX_ITERATIONS):
            rows = rows[(mean[rows] < low.mean[rows]) | (mean[rows] > high.mean[rows])]
            last, too_low = low.node[rows], high.mean[rows] < mean[rows]
            lowest[rows[too_low]] = last[too_low] + 1
            highest[rows[~too_low]] = last[~too_low] - 1
            left, right = lowest[rows], highest[rows]
            start, end = (
                self._linearised(side.mean[rows], scale[rows]) for side in pair
            )
            longest, is_open = _MAX_STEP * 2.0**count, np.isinf(right - left)
            with np.errstate(all="ignore"):
                secant = (goal[rows] - start) / (end - start)
                doubling = np.where(too_low, 1, -1) * 2.0**count
                guess = last + np.where(end > start, secant, doubling).clip(
                    -longest, longest
                )
                trusted = is_open | ((left <= guess) & (guess <= right) & (count < 4))
                guess = np.floor(np.where(trusted, guess, (left + right) / 2))
            # A mean that ever longer steps do not reach lies on a limit.
            going = (left <= right) & (~is_open | (count < _MAX_ITERATIONS / 3))
            rows, guess = rows[going], guess.clip(left, right)[going]
            if not len(rows):
                break
            for offset, side in enumerate(pair):
                trial = self._at_node(guess + offset, scale[rows])
                for kept, new in zip(side, trial, strict=True):
                    # Weights that all rows share are a read-only view.
                    if kept.flags.writeable:
                        kept[rows] = new
        return pair

    def _linearised(self, mean: Floats, scale: Floats) -> Floats:
        """Map means to a number that rises by about 1 from one node to the next."""
        result = self.transform(mean) / scale
        for limit, sign in (self.support.low, 1), (self.support.high, -1):
            if np.isfinite(limit):
                # Near a limit, the mean's distance from it falls exponentially.
                gap = sign * (result - self.transform(np.array([limit])) / scale)
                result = result + sign * np.log(-np.expm1(-np.maximum(gap, 1e-30)))
        return result / _NODE_SPACING

    def _at_node(self, node: Floats, scale: Floats, every: int = 1) -> _AtNode:
        """Return the distributions at these nodes; ``every`` thins the levels."""
        errors, edges, levels = self.error_quantiles, self.error_edges, EDGES
        if every > 1:
            starts = np.arange(0, len(errors), every)
            sums = (np.add.reduceat(v, starts) for v in (errors * MASSES, MASSES))
            errors, kept = np.divide(*sums), np.r_[starts, len(errors)]
            edges, levels = edges[kept], levels[kept]
        support, location = self.support, _NODE_SPACING * node[:, None]
        lattice, limits = support.lattice, np.array([support.low, support.high])
        finite, inwards = np.isfinite(limits), np.array([1, -1])
        weights = np.broadcast_to(np.diff(levels), (len(node), len(errors)))
        if support.has_limit:
            # Each limit is one more outcome. It takes exactly the probability that lies
            # beyond it, also from the quantile that it splits.
            ends = lattice.moved(limits, inwards / 2) if lattice else limits.copy()
            ends[finite] = self.transform(ends[finite])
            cuts = ends / scale[:, None] - location
            below = np.interp(cuts, self.error_edges, EDGES)
            totals = np.empty((len(node), len(levels) + 2))
            totals[:, 0], totals[:, 1:-1], totals[:, -1] = 0, levels, 1
            if finite[0]:
                errors = np.maximum(errors, cuts[:, :1] / 2 + edges[1:] / 2)
                np.maximum(totals[:, 1:], below[:, :1], out=totals[:, 1:])
            if finite[1]:
                errors = np.minimum(errors, cuts[:, 1:] / 2 + edges[:-1] / 2)
                np.minimum(totals[:, :-1], below[:, 1:], out=totals[:, :-1])
            weights = np.diff(totals)
        latent = errors + location
        latent *= scale[:, None]
        outcomes = self.inverse(latent)
        if support.has_limit:
            inner = np.sort(lattice.moved(limits, inwards)) if lattice else limits
            outcomes.clip(*inner, out=outcomes)
            outer = np.where(finite, limits, outcomes[:, [0, -1]])
            outcomes = np.hstack([outer[:, :1], outcomes, outer[:, 1:]])
        if lattice:
            lattice.round_in_place(outcomes)
        return _AtNode(
            node, np.einsum("rm,rm->r", outcomes, weights), outcomes, weights
        )


def _raise_on_lattice(
    outcomes: Floats, rise: Floats, weights: Floats, missing: Floats
) -> tuple[Floats, Floats]:
    """Add what is ``missing`` to the means, without leaving the lattice.

    Outcomes take their ``rise`` from the top down. The last to do so is split in two.
    """
    gain = weights * rise
    above = np.cumsum(gain[:, ::-1], axis=1)[:, ::-1] - gain
    last = np.argmax(above <= np.maximum(missing, 0)[:, None], axis=1)
    rows, columns = np.arange(len(last)), np.arange(gain.shape[1] + 1)
    is_raised = columns > last[:, None]
    source = rows[:, None] * gain.shape[1] + columns - is_raised
    share = _share(missing - above[rows, last], gain[rows, last])
    weights = weights.take(source)
    weights[rows, last] *= 1 - share
    weights[rows, last + 1] *= share
    return outcomes.take(source) + is_raised * rise.take(source), weights


def _share(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(whole.shape), where=whole > 0).clip(0, 1)
