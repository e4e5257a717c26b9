"""Move a tree's cuts from the edges of bins to where the rows show a sharper one."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Indices
from skutility.rules._columns import Column, NumericColumn
from skutility.rules._digits import shortest
from skutility.rules._tree import MISSING, Bins, Node

# For a shorter threshold, a move may give up this share of its gain.
_ROUNDING_LOSS = 0.05


class Sharpener(NamedTuple):
    """Moves a cut by giving the rows that it passes the bin on its other side.

    ``earned`` is what really happened, for each row and action. A move must gain
    ``evidence`` standard errors, and leave ``leaf_rows`` rows in each leaf.
    """

    columns: list[Column]
    bins: Bins
    earned: Floats
    evidence: float
    leaf_rows: int

    def sharpen(self, node: Node, rows: Indices) -> None:
        """Move all cuts at and below a node, in ``bins``."""
        if node.children and isinstance(
            column := self.columns[node.feature], NumericColumn
        ):
            self._move(node, column, rows)
        for part in node.parts(self.bins, rows):
            self.sharpen(*part)

    def _under(self, node: Node, own: Indices, rows: Indices) -> Floats:
        """Return what rows would earn under a node whose leaves act for their own."""
        earned = np.zeros(len(self.bins))
        leaves = node.leaves(self.bins, own), node.leaves(self.bins, rows)
        for members, visitors in zip(*leaves, strict=True):
            action = self.earned[members].sum(axis=0).argmax()
            earned[visitors] = self.earned[visitors, action]
        return earned[rows]

    def _move(self, node: Node, column: NumericColumn, rows: Indices) -> None:
        bins, parts = self.bins[:, node.feature], node.parts(self.bins, rows)
        left, right = (bins[part][bins[part] != MISSING] for _, part in parts)
        if not len(left) or not len(right):
            return
        sides = left.max(), right.min()
        near = rows[np.isin(bins[rows], sides)]
        near = near[np.argsort(column.values[near], kind="stable")]
        values, before = column.values[near], bins[near]
        gains = np.subtract(*(self._under(*part, near) for part in parts))
        # Position i stands for a cut after the row i.
        total, now = gains.cumsum(), np.count_nonzero(before == sides[0]) - 1
        places = np.flatnonzero(values[:-1] < values[1:])
        best = places[total[places].argmax()]
        gain, passed = (
            total[best] - total[now],
            gains[min(best, now) + 1 : max(best, now) + 1],
        )
        if gain <= self.evidence * np.linalg.norm(passed):
            return
        good = places[total[places] >= total[best] - _ROUNDING_LOSS * gain]
        cut = shortest(values[good[0]], values[good[-1] + 1], float(values[best]))
        bins[near] = np.where(values <= values.dtype.type(cut), *sides)
        if min(map(len, node.leaves(self.bins, rows))) < self.leaf_rows:
            bins[near] = before
