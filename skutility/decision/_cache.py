"""The search's answers, worked out in advance for a grid of places."""

import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility.decision._allowed import Allowed
from skutility.decision._peaks import Choice
from skutility.decision._search import STEADY, Search
from skutility.distribution import Chart, Family, bracket
from skutility.utility import Payoff

# Along one peak, neighbours differ by noise and by the step in their spread: by less
# than these shares of the interquartile range, and of their distance from the centre.
_NOISE, _STEP = 1 / 8, 1 / 3


@dataclass(frozen=True)
class Table:
    """The search's choice at each combination of nodes on the ``axes``.

    Actions further apart than ``blur``, or with one of the ``walls`` between them, lie
    on different peaks of the expected utility, and the values between may be poor.
    """

    axes: list[Floats]
    choice: Choice
    blur: Floats
    walls: Floats

    @classmethod
    def build(
        cls, chart: Chart, family: Family, search: Search, payoff: Payoff
    ) -> Self:
        mesh = np.meshgrid(*chart.axes, indexing="ij")
        places = np.column_stack([axis.ravel() for axis in mesh])
        distribution, center = family(places), places[:, 0]
        choice = search(distribution, payoff, center, {}, STEADY)
        iqr = np.ptp(distribution.interval(0.5), axis=1)
        blur = _NOISE * iqr + _STEP * np.abs(choice.best - center)
        walls = search.allowed.few
        if walls is None:
            own = [np.ravel(knot) for knot in payoff.own_knots()]
            stakes = search.cut(family(chart.sample), payoff, {})
            walls = np.unique(np.concatenate([search.walls(stakes, STEADY), *own]))
        return cls(chart.axes, choice, blur, walls)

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

    def rivals(self, places: Floats, action: Floats) -> Floats:
        """Return the actions that come into question at each place.

        They are ``action``, the one nearest to it, and the least and greatest around.
        """
        around = self.choice.best.take(self.corners(places)[0])
        known = Allowed.of(self.choice.best)
        return np.c_[
            action, known.nearest(action), around.min(axis=0), around.max(axis=0)
        ]

    def look_up(self, places: Floats) -> tuple[Choice, Mask]:
        """Interpolate between the nodes that lie on the nearest node's peak.

        Also tell where the nodes around a place lie on several peaks.
        """
        nodes, shares, nearest, width = self.corners(places)
        best, tied_from, tied_to = (column.take(nodes) for column in self.choice)
        start = self.choice.best.take(nearest)
        step = best - start
        alike = np.abs(step) <= self.blur.take(nearest) + 2 * width
        torn = np.ptp(best, axis=0) > self.blur.take(nodes).min(axis=0) + 2 * width
        if len(self.walls):
            side = self.walls.searchsorted(self.choice.best)
            alike &= side.take(nodes) == side.take(nearest)
            torn |= np.ptp(side.take(nodes), axis=0) > 0
        shares *= alike
        action = start + (shares * step).sum(axis=0) / shares.sum(axis=0)
        return Choice(action, tied_from.max(axis=0), tied_to.min(axis=0)), torn
