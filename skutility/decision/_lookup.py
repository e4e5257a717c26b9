"""The search's answers, worked out in advance for a grid of places."""

import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility.decision._allowed import Allowed
from skutility.decision._open_ends import check_bounded
from skutility.decision._search import STEADY, Search
from skutility.distribution import Chart, Distribution, Family, bracket
from skutility.utility import Payoff

# Along one peak, neighbours differ by noise and by the step in their spread: by less
# than these shares of the interquartile range, and of their distance from the centre.
_NOISE, _STEP = 1 / 8, 1 / 3


@dataclass(frozen=True)
class LookupTable:
    """The best action at each combination of nodes on the ``axes``.

    Actions that differ by more than the ``tolerance``, or have one of the payoff's
    ``jumps`` between them, lie on different peaks of the expected utility. The values
    between them may be poor. A node that lies near no training row has the action NaN.
    """

    axes: list[Floats]
    actions: Floats
    tolerance: Floats
    jumps: Floats

    @classmethod
    def build(
        cls,
        chart: Chart,
        family: Family,
        search: Search,
        payoff: Payoff,
        sample: Distribution,
    ) -> Self:
        """Search at each needed node; ``sample`` holds some rows' distributions."""
        assert chart.needed is not None
        mesh, needed = np.meshgrid(*chart.axes, indexing="ij"), chart.needed.ravel()
        places = np.column_stack([axis.ravel()[needed] for axis in mesh])
        distribution, mean = family(places), places[:, 0]
        actions, tolerance = np.full((2, len(needed)), np.nan)
        actions[needed] = check_bounded(search(distribution, payoff, {}, STEADY))
        iqr = np.ptp(distribution.interval(0.5), axis=1)
        tolerance[needed] = _NOISE * iqr + _STEP * np.abs(actions[needed] - mean)
        jumps = search.allowed.few
        if jumps is None:
            own = [np.ravel(knot) for knot in payoff.own_knots()]
            stakes = search.cut(sample, payoff, {})
            jumps = np.unique(np.concatenate([search.walls(stakes, STEADY), *own]))
        return cls(chart.axes, actions, tolerance, jumps)

    def covers(self, places: Floats) -> Mask:
        """Tell which places lie between the nodes."""
        return np.logical_and.reduce(
            [
                (axis[0] <= column) & (column <= axis[-1])
                for axis, column in zip(self.axes, places.T, strict=True)
            ]
        )

    def corners(self, places: Floats) -> tuple[Indices, Floats, Indices, Floats]:
        """Return the nodes around each place, their shares, the nearest, and the width
        of its cell along the centre.
        """
        sides, nearest, widths = [], np.zeros(len(places), np.intp), []
        for index, (axis, column) in enumerate(zip(self.axes, places.T, strict=True)):
            stride = math.prod(map(len, self.axes[index + 1 :]))
            (below, above), along = bracket(axis, column)
            sides.append([(below * stride, 1 - along), (above * stride, along)])
            nearest += np.where(along > 0.5, above, below) * stride
            widths.append(axis[above] - axis[below])
        cells = [[*zip(*cell, strict=True)] for cell in itertools.product(*sides)]
        nodes = np.array([sum(offsets) for offsets, _ in cells])
        return nodes, np.array([math.prod(s) for _, s in cells]), nearest, widths[0]

    def alternatives(self, places: Floats, action: Floats) -> Floats:
        """Return the actions that come into question at each place.

        They are ``action``, the one nearest to it, and the least and greatest around.
        """
        around = self.actions.take(self.corners(places)[0])
        known = Allowed.of(self.actions[~np.isnan(self.actions)])
        return np.c_[
            action, known.nearest(action), around.min(axis=0), around.max(axis=0)
        ]

    def look_up(self, places: Floats) -> tuple[Floats, Mask]:
        """Interpolate between the nodes that lie on the nearest node's peak.

        The result is NaN where one of the nodes has no action. Also tell which cells
        are multimodal: their nodes lie on several peaks.
        """
        nodes, shares, nearest, width = self.corners(places)
        around, start = self.actions.take(nodes), self.actions.take(nearest)
        step = around - start
        alike = np.abs(step) <= self.tolerance.take(nearest) + 2 * width
        least = self.tolerance.take(nodes).min(axis=0)
        multimodal = np.ptp(around, axis=0) > least + 2 * width
        if len(self.jumps):
            side = self.jumps.searchsorted(self.actions)
            alike &= side.take(nodes) == side.take(nearest)
            multimodal |= np.ptp(side.take(nodes), axis=0) > 0
        shares *= alike
        with np.errstate(invalid="ignore"):
            return start + (shares * step).sum(axis=0) / shares.sum(axis=0), multimodal
