"""The search's answers, worked out in advance on a grid of distribution parameters."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility._persistence import storable
from skutility._statistics import bracket
from skutility.decision._allowed import Allowed
from skutility.decision._grid import grid_axes, nodes_near
from skutility.decision._open_ends import check_bounded
from skutility.decision._search import STANDARD, Search
from skutility.distribution import Distribution, Family, Parameters
from skutility.utility import Payoff

# On one peak of the expected utility, the actions of neighbouring nodes differ by less
# than this share of the interquartile range, plus this share of their distance from
# the mean.
_IQR_SHARE, _DISTANCE_SHARE = 1 / 8, 1 / 3


class Cell(NamedTuple):
    """The ``corners`` of the grid around each row, and their interpolation weights."""

    corners: Indices
    weights: Floats
    nearest_corner: Indices
    width_in_mean: Floats


@storable
@dataclass(frozen=True)
class LookupTable:
    """The best action at each combination of nodes on the ``axes``.

    Actions that differ by more than the ``tolerance``, or have one of the payoff's
    ``jumps`` between them, lie on different peaks of the expected utility. The values
    between them may be poor. A node that lies near no training row has the action NaN.
    """

    axes: dict[str, Floats]
    actions: Floats
    tolerance: Floats
    jumps: Floats

    @classmethod
    def build(
        cls,
        family: Family,
        training: Parameters,
        search: Search,
        payoff: Payoff,
        sample: Distribution,
    ) -> Self:
        """Search at the nodes near ``training``; ``sample`` is scanned for jumps."""
        axes = grid_axes(training)
        needed, mesh = (
            nodes_near(training, axes),
            np.meshgrid(*axes.values(), indexing="ij"),
        )
        nodes = Parameters(
            **{n: m.ravel()[needed] for n, m in zip(axes, mesh, strict=True)}
        )
        distribution = family(nodes)
        actions, tolerance = np.full((2, len(needed)), np.nan)
        actions[needed] = best = check_bounded(
            search(distribution, payoff, {}, STANDARD)
        )
        iqr = np.ptp(distribution.interval(0.5), axis=1)
        tolerance[needed] = _IQR_SHARE * iqr + _DISTANCE_SHARE * np.abs(
            best - nodes.mean
        )
        if (jumps := search.allowed.short_list) is None:
            own = [np.ravel(knot) for knot in payoff.own_knots()]
            fixed = search.fixed_jumps(search.problem(sample, payoff, {}), STANDARD)
            jumps = np.unique(np.concatenate([fixed, *own]))
        return cls(axes, actions, tolerance, jumps)

    def covers(self, parameters: Parameters) -> Mask:
        """Tell which rows lie inside the grid."""
        columns = (
            (axis, getattr(parameters, name)) for name, axis in self.axes.items()
        )
        return np.all([(axis[0] <= v) & (v <= axis[-1]) for axis, v in columns], axis=0)

    def cell(self, parameters: Parameters) -> Cell:
        sides, nearest, widths = [], np.zeros(len(parameters), np.intp), []
        stride = self.actions.size
        for name, axis in self.axes.items():
            stride //= len(axis)
            (below, above), along = bracket(axis, getattr(parameters, name))
            sides.append([(below * stride, 1 - along), (above * stride, along)])
            nearest += np.where(along > 0.5, above, below) * stride
            widths.append(axis[above] - axis[below])
        corners = [[*zip(*corner, strict=True)] for corner in itertools.product(*sides)]
        positions = np.array([sum(offsets) for offsets, _ in corners])
        weights = np.array([math.prod(factors) for _, factors in corners])
        return Cell(positions, weights, nearest, widths[0])

    def alternatives(self, parameters: Parameters, action: Floats) -> Floats:
        """Return ``action``, the nearest one in the table, and its cell's extremes."""
        around = self.actions.take(self.cell(parameters).corners)
        nearest = Allowed.of(self.actions[~np.isnan(self.actions)]).nearest(action)
        return np.c_[action, nearest, around.min(axis=0), around.max(axis=0)]

    def look_up(self, parameters: Parameters) -> tuple[Floats, Mask]:
        """Interpolate between the corners that lie on the nearest corner's peak.

        The result is NaN where a corner has no action. Also tell which cells are
        multimodal: their corners lie on several peaks.
        """
        corners, weights, nearest, width = self.cell(parameters)
        around, start = self.actions.take(corners), self.actions.take(nearest)
        step = around - start
        same_peak = np.abs(step) <= self.tolerance.take(nearest) + 2 * width
        least = self.tolerance.take(corners).min(axis=0)
        multimodal = np.ptp(around, axis=0) > least + 2 * width
        if len(self.jumps):
            side = self.jumps.searchsorted(self.actions)
            same_peak &= side.take(corners) == side.take(nearest)
            multimodal |= np.ptp(side.take(corners), axis=0) > 0
        weights *= same_peak
        with np.errstate(invalid="ignore"):
            return start + (weights * step).sum(axis=0) / weights.sum(
                axis=0
            ), multimodal
