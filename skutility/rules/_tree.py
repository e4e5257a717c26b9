"""A small tree whose leaves earn the most, given what each action earns in each row.

Features come as bins, numbered from 0; ``MISSING`` is the bin of a missing number.
"""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_matrix

from skutility._input import Floats, Indices, Mask

Bins: TypeAlias = NDArray[np.uint8]
Path: TypeAlias = tuple[int, ...]

N_BINS = 128
MISSING = N_BINS - 1
# A split that earns nothing yet may prepare one that does. So the tree is grown to this
# many times its size, and rewarded for parting rows that want different actions.
_OVERGROWTH, _CURIOSITY = 3, 0.15
# Gains under this share of all that is at stake are rounding errors.
_ROUNDING = 1e-10
# The best first split for two leaves is seldom the best for twelve. So others are tried
# in some rounds, each without the present feature and a random share of the rest.
_MAX_ROUNDS, _ROUNDS_PER_SPLIT, _BARRED = 120, 12, 0.3
# What more rounds than one in so many rows find does not hold up on new rows.
_ROWS_PER_ROUND = 10


@dataclass(frozen=True)
class Node:
    """A leaf, or a split: the bins of ``feature`` that are ``to_left`` go left."""

    feature: int = -1
    to_left: Mask | None = None
    children: tuple["Node", ...] = ()

    def parts(self, bins: Bins, rows: Indices) -> list[tuple["Node", Indices]]:
        """Return each child with the rows that reach it."""
        if self.to_left is None:
            return []
        left = self.to_left[bins[rows, self.feature]]
        return [*zip(self.children, (rows[left], rows[~left]), strict=True)]

    def leaves(self, bins: Bins, rows: Indices) -> list[Indices]:
        """Return the rows in each leaf, from left to right."""
        below = (node.leaves(bins, part) for node, part in self.parts(bins, rows))
        return [*itertools.chain(*below)] or [rows]

    def branches(self, bins: Bins, rows: Indices) -> Iterator[tuple[Path, Indices]]:
        """Yield the way to each split, and the rows that reach it."""
        if self.children:
            yield (), rows
        for side, (node, part) in enumerate(self.parts(bins, rows)):
            yield from (((side, *path), at) for path, at in node.branches(bins, part))

    def at(self, path: Path) -> "Node":
        return self.children[path[0]].at(path[1:]) if path else self

    def grafted(self, path: Path, branch: "Node") -> "Node":
        """Return this tree with another branch at the end of a path."""
        if not path:
            return branch
        children = [*self.children]
        children[path[0]] = children[path[0]].grafted(path[1:], branch)
        return replace(self, children=tuple(children))


class Lesson(NamedTuple):
    """The rows that a tree learns from; only those that are ``real`` were observed.

    ``earned`` is each row's weight times its utility, with one column for each action.
    Splits may use the ``features``.
    """

    bins: Bins
    unordered: Mask
    features: Indices
    earned: Floats
    weights: Floats
    real: Mask


class Limits(NamedTuple):
    leaves: int
    depth: int
    leaf_rows: int


class Grower:
    """Grows too large a tree, keeps its best part, and moves the splits of that."""

    def __init__(self, lesson: Lesson, limits: Limits) -> None:
        self.lesson, self.limits = lesson, limits
        self.bins, self.earned = lesson.bins, lesson.earned
        self.rows = np.arange(len(self.bins))
        self._rounding = _ROUNDING * float(np.ptp(self.earned, axis=1).sum())
        offsets = N_BINS * np.arange(len(lesson.features), dtype=np.int32)
        self._cells = self.bins[:, lesson.features] + offsets
        self._sizes = np.c_[lesson.weights, lesson.real]
        # Most of a tree stays the same from one round to the next.
        self._splits: dict[int, tuple[float, Node]] = {}
        self._totals: dict[int, Floats] = {}

    def trees(self) -> list[tuple[float, Node]]:
        """Return a good tree with at most 1, 2, ... leaves, and what it earns."""
        found = self._regrown(Node())
        return found + found[-1:] * (self.limits.leaves - len(found))

    def best_tree(self, seed: int) -> Node:
        """Search harder for the largest: cut a branch off, and try another split."""
        rng, features = np.random.default_rng(seed), self.lesson.features
        top, tree = self._regrown(Node())[-1]
        worthwhile = int(self.lesson.real.sum()) // _ROWS_PER_ROUND
        needed = _ROUNDS_PER_SPLIT * (self.limits.leaves - 2)
        for _ in range(min(_MAX_ROUNDS, worthwhile, needed)):
            if not (branches := [*tree.branches(self.bins, self.rows)]):
                break
            path, rows = branches[rng.integers(len(branches))]
            barred = rng.random(len(features)) < _BARRED
            barred |= features == tree.at(path).feature
            _, split = self._best_split(rows, self.earned[rows], barred=barred)
            earned, other = self._regrown(tree.grafted(path, split))[-1]
            if earned > top + self._rounding:
                top, tree = earned, other
        return tree

    def actions(self, tree: Node, rows: Indices | None = None) -> list[int]:
        """Return the best action in each leaf."""
        leaves = tree.leaves(self.bins, self.rows if rows is None else rows)
        return [int(self._total(leaf).argmax()) for leaf in leaves]

    def _regrown(self, tree: Node) -> list[tuple[float, Node]]:
        grown = self._grow(tree, _OVERGROWTH * self.limits.leaves)
        _, pruned = self._prunings(grown, self.rows)[-1]
        return self._prunings(self._polish(pruned, self.rows), self.rows)

    def _total(self, rows: Indices) -> Floats:
        if (key := hash(rows.tobytes())) not in self._totals:
            self._totals[key] = self.earned[rows].sum(axis=0)
        return self._totals[key]

    def _known_split(
        self, rows: Indices, sides: Floats | None = None
    ) -> tuple[float, Node]:
        """Remember the best split; with what both ``sides`` earn, a moving one."""
        key = hash((rows.tobytes(), b"" if sides is None else sides.tobytes()))
        if key not in self._splits:
            earned = self.earned[rows] if sides is None else sides
            self._splits[key] = self._best_split(rows, earned, sides is not None)
        return self._splits[key]

    def _sums(self, rows: Indices, earned: Floats) -> Floats:
        """Return, for each feature and bin, what it earns, its weight and real rows."""
        cells = self._cells[rows]
        starts = np.arange(len(rows) + 1, dtype=np.int32) * cells.shape[1]
        shape = cells.shape[1] * N_BINS, len(rows)
        member = csc_matrix((np.ones(cells.size), cells.ravel(), starts), shape)
        sums = member @ np.hstack([earned, self._sizes[rows]])
        return sums.reshape(cells.shape[1], N_BINS, -1)

    def _best_split(
        self,
        rows: Indices,
        earned: Floats,
        moving: bool = False,
        barred: Mask | None = None,
    ) -> tuple[float, Node]:
        """Find the split of most gain.

        Each side takes its best action; or, if a split is ``moving``, the left side
        earns the first column and the right side the second.
        """
        sums = self._sums(rows, earned)
        total, unordered = sums[0].sum(axis=0), self.lesson.unordered
        unordered = unordered[self.lesson.features]
        order = np.tile(np.arange(MISSING), (len(sums), 1))
        # Categories line up by the action that they prefer; the actions are in order.
        own = sums[unordered, :MISSING]
        liking = (
            own[:, :, 1] - own[:, :, 0] if moving else own[:, :, :-2].argmax(axis=2)
        )
        order[unordered] = np.argsort(liking, axis=1, kind="stable")
        sums[unordered, :MISSING] = np.take_along_axis(
            own, order[unordered, :, None], 1
        )
        feature, cut = np.nonzero(sums[:, :MISSING, -2])
        if barred is not None:
            feature, cut = feature[~barred[feature]], cut[~barred[feature]]
        # Each cut is tried with the gaps on the right and, if there are any, the left.
        gaps = np.flatnonzero(sums[feature, MISSING, -2])
        left = _running(sums[feature, cut], feature)
        left = np.vstack([left, left[gaps] + sums[feature[gaps], MISSING]])
        smaller = np.minimum(left[:, -1], total[-1] - left[:, -1])
        usable = np.flatnonzero(smaller >= self.limits.leaf_rows)
        if not len(usable):
            return -np.inf, Node()
        gain = _gains(left[usable], total, moving)
        best = usable[gain.argmax()]
        at = best if best < len(cut) else gaps[best - len(cut)]
        chosen, seen = feature[at], np.zeros(N_BINS, dtype=bool)
        to_left = np.zeros(N_BINS, dtype=bool)
        to_left[order[chosen, : cut[at] + 1]] = True
        to_left[MISSING] = best >= len(cut)
        # What was not seen here, be it a category or a gap, follows the majority.
        seen[np.append(order[chosen], MISSING)] = sums[chosen, :, -2] > 0
        seen[:MISSING] |= not unordered[chosen]
        to_left[~seen] = left[best, -2] > total[-2] / 2
        split = Node(int(self.lesson.features[chosen]), to_left, (Node(), Node()))
        return float(gain.max()), split

    def _grow(self, tree: Node, n_leaves: int) -> Node:
        """Split the most promising leaf again and again."""
        queue: list[tuple[float, Path, Node, Indices]] = []

        def consider(node: Node, path: Path, rows: Indices) -> int:
            """Queue the leaves below a node, and count them."""
            if parts := node.parts(self.bins, rows):
                return sum(consider(n, (*path, i), r) for i, (n, r) in enumerate(parts))
            large = self.lesson.real[rows].sum() >= 2 * self.limits.leaf_rows
            if large and len(path) < self.limits.depth:
                gain, split = self._known_split(rows)
                if gain > self._rounding:
                    heapq.heappush(queue, (-gain, path, split, rows))
            return 1

        for _ in range(n_leaves - consider(tree, (), self.rows)):
            if queue:
                _, path, split, rows = heapq.heappop(queue)
                tree = tree.grafted(path, split)
                consider(split, path, rows)
        return tree

    def _prunings(self, node: Node, rows: Indices) -> list[tuple[float, Node]]:
        """Return the best subtree with at most 1, 2, ... leaves, and what it earns."""
        best = [(float(self._total(rows).max()), Node())]
        parts = node.parts(self.bins, rows)
        sides = [self._prunings(*part) for part in parts]
        # Moving a split may have emptied a side of one below it, which then goes.
        for side, (_, part) in enumerate(parts):
            if self.lesson.real[part].sum() < self.limits.leaf_rows:
                return self._prunings(node.children[1 - side], rows)
        if sides:
            best *= min(self.limits.leaves, len(sides[0]) + len(sides[1]))
            pairs = itertools.product(*map(enumerate, sides))
            for (i, (a, left)), (j, (b, right)) in pairs:
                if i + j + 1 < len(best) and a + b > best[i + j + 1][0]:
                    best[i + j + 1] = a + b, replace(node, children=(left, right))
        for size in range(1, len(best)):
            if best[size][0] <= best[size - 1][0] + self._rounding:
                best[size] = best[size - 1]
        return best

    def _polish(self, node: Node, rows: Indices) -> Node:
        """Move each split to where it earns most, given all that lies below it."""
        if not len(rows) or not (parts := node.parts(self.bins, rows)):
            return node
        earned = np.empty((len(self.bins), 2))
        for side, (child, part) in enumerate(parts):
            leaves = child.leaves(self.bins, rows)
            for leaf, action in zip(leaves, self.actions(child, part), strict=True):
                earned[leaf, side] = self.earned[leaf, action]
        now = sum(earned[part, side].sum() for side, (_, part) in enumerate(parts))
        children = node.children
        for sides in slice(None), slice(None, None, -1):
            gain, split = self._known_split(rows, earned[rows, sides])
            if gain > now + self._rounding:
                now, node = gain, replace(split, children=children[sides])
        below = (self._polish(*part) for part in node.parts(self.bins, rows))
        return replace(node, children=tuple(below))


def _running(sums: Floats, feature: Indices) -> Floats:
    """Return cumulative sums that start again with each feature."""
    running = sums.cumsum(axis=0)
    first = feature.searchsorted(feature)
    return running - running[first] + sums[first]


def _gains(left: Floats, total: Floats, moving: bool) -> Floats:
    """Rate splits by the sums on their left: what is earned, weight and real rows."""
    earned, all_earned = left[:, :-2], total[:-2]
    if moving:
        return earned[:, 0] + all_earned[1] - earned[:, 1]
    gain = earned.max(axis=1) + (all_earned - earned).max(axis=1) - all_earned.max()
    apart = earned - left[:, -2:-1] * (all_earned / total[-2])
    return gain + _CURIOSITY * apart.std(axis=1)
