"""A forest's estimate of a row's distribution: the cases that share its leaves."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix, vstack
from sklearn.metrics import r2_score

from skutility._input import Floats, Indices, blocks
from skutility.decision._distribution import strata
from skutility.decision._support import Support
from skutility.utility import Payoff

# A larger leaf is stored as this many cases, evenly spaced through its outcomes.
_MAX_LEAF = 64
_LEVELS, _MASSES = strata(48)
_OUTER_DECILES = np.searchsorted(_LEVELS, [0.09, 0.89])
# Moving successive quantiles down, not at all and up smooths the distribution.
_JITTER = np.resize([-1.22, 0.0, 1.22, 1.22, 0.0, -1.22], len(_LEVELS))


@dataclass(frozen=True)
class LeafMates:
    """The training cases in every leaf of a forest.

    A case lends a row the outcome y + ``shift`` × (the row's forecast − the case's
    out-of-bag forecast), weighted by how many leaves they share, to the power
    ``sharpness``. An accurate forest shifts fully and trusts close mates; a noisy one
    shifts by half and listens more widely.

    A leaf's ``sizes[node]`` entries of ``members``, from ``starts[node]`` on, index
    ``bases`` and ``weights``, which are sorted by base. ``roots`` holds each tree's
    first node.
    """

    roots: Indices
    starts: Indices
    sizes: Indices
    members: Indices
    bases: Floats
    weights: Floats
    shift: float
    sharpness: float
    support: Support

    @classmethod
    def fit(
        cls,
        forest: Any,
        leaves: Indices,
        unseen: Floats | None,
        y: Floats,
        weights: Floats,
        support: Support,
    ) -> Self:
        """Index a fitted forest, given its cases' leaves and out-of-bag forecasts."""
        shift, sharpness, branch, bases = 0.0, 1.0, 6.0, y
        if unseen is not None:
            accuracy = _explained(y, unseen, weights)
            shift, sharpness = 0.5 + accuracy / 2, 0.5 + accuracy
            branch += 30 * (1 - accuracy)
            bases = y - shift * unseen
        # Leaves of one or two cases say little, so a small branch counts as one leaf.
        small = int(min(branch, np.sqrt(len(y)) / 2))
        order = np.argsort(bases, kind="stable")
        order = order[weights[order] > 0]
        sizes = [tree.tree_.node_count for tree in forest.estimators_]
        roots = np.cumsum([0, *sizes[:-1]])
        cells = [_cells(tree.tree_, small) for tree in forest.estimators_]
        index = vstack(
            [
                _members(cell[leaf[order]], len(cell))
                for cell, leaf in zip(cells, leaves.T, strict=True)
            ],
            format="csr",
        )
        cell_of = np.concatenate(
            [c + root for c, root in zip(cells, roots, strict=True)]
        )
        return cls(
            roots,
            index.indptr[cell_of],
            np.diff(index.indptr)[cell_of].astype(np.uint8),
            index.indices,
            bases[order],
            weights[order],
            shift,
            sharpness,
            support,
        )

    def decide(
        self, leaves: Indices, center: Floats, forecast: Floats, payoff: Payoff
    ) -> tuple[Floats, Floats]:
        """Return decisions and their expected utility; ties go towards ``forecast``."""
        best, value = np.empty(len(leaves)), np.empty(len(leaves))
        for rows in blocks(len(leaves), 40_000 // len(self.roots)):
            bases, doubt = self._quantiles(leaves[rows] + self.roots)
            # For a normal distribution, this is about the mean absolute deviation.
            spread = 0.31 * np.ptp(bases[:, _OUTER_DECILES], axis=1, keepdims=True)
            outcomes = bases + self.shift * center[rows, None]
            outcomes += _JITTER * spread * doubt[:, None] ** 0.2
            order = np.argsort(outcomes, axis=1, kind="stable")
            outcomes = np.take_along_axis(outcomes, order, axis=1)
            choice = self.support.choose(
                outcomes, _MASSES[order], payoff, forecast[rows]
            )
            best[rows], value[rows] = choice.best, choice.value
        return best, value

    def _quantiles(self, nodes: Indices) -> tuple[Floats, Floats]:
        """Return quantiles of each row's mates, and 1 over their effective number."""
        first = self.starts[nodes.ravel()]
        size = self.sizes[nodes.ravel()].astype(np.intp)
        ends = np.cumsum(size)
        members = self.members[
            np.repeat(first - ends + size, size) + np.arange(ends[-1])
        ]
        mates = csr_matrix(
            (
                np.repeat(1 / np.maximum(size, 1), size),
                members,
                np.r_[0, ends[len(self.roots) - 1 :: len(self.roots)]],
            ),
            shape=(len(nodes), len(self.bases)),
        )
        mates.sum_duplicates()
        share = mates.data**self.sharpness * self.weights[mates.indices]
        row_starts = mates.indptr[:-1]
        share /= np.repeat(np.add.reduceat(share, row_starts), np.diff(mates.indptr))
        # Each row's shares sum to 1, so one running sum serves all rows.
        at = np.searchsorted(np.cumsum(share), np.arange(len(nodes))[:, None] + _LEVELS)
        return self.bases[mates.indices[at]], np.add.reduceat(share**2, row_starts)


def out_of_bag(forest: Any, leaves: Indices) -> Floats:
    """Forecast each case from the trees that did not see it, or from all if none."""
    unseen_sum, unseen_count, total = np.zeros((3, len(leaves)))
    trees = zip(forest.estimators_, forest.estimators_samples_, leaves.T, strict=True)
    for tree, sample, leaf in trees:
        forecast = tree.tree_.value.ravel()[leaf]
        unseen = np.bincount(sample, minlength=len(leaves)) == 0
        unseen_sum += forecast * unseen
        unseen_count += unseen
        total += forecast
    fallback = total / leaves.shape[1]
    return np.divide(unseen_sum, unseen_count, out=fallback, where=unseen_count > 0)


def _explained(y: Floats, forecast: Floats, weights: Floats) -> float:
    """Return R², at least 0; in shares of y's range, so that squares stay finite."""
    low, span = y.min(), np.ptp(y)
    score = r2_score((y - low) / span, (forecast - low) / span, sample_weight=weights)
    return max(0.0, float(score))


def _cells(tree: Any, branch: int) -> Indices:
    """Map each node to the top of the small branch that holds it, or to itself."""
    cell = np.arange(tree.node_count)
    small = cell[(tree.n_node_samples <= branch) & (tree.children_left >= 0)]
    cell[tree.children_left[small]] = cell[tree.children_right[small]] = small
    for _ in range(branch.bit_length()):
        cell = cell[cell]
    return cell


def _members(leaf: Indices, n_nodes: int) -> csr_matrix:
    """List the cases in each node of one tree, thinning large leaves evenly."""
    cases = np.arange(len(leaf), dtype=np.int32)
    index = csr_matrix((np.ones(len(leaf), bool), (leaf, cases)), (n_nodes, len(leaf)))
    size = np.diff(index.indptr)
    if size.max() > _MAX_LEAF:
        rank = cases - np.repeat(index.indptr[:-1], size)
        rate = np.repeat(np.minimum(1, _MAX_LEAF / np.maximum(size, 1)), size)
        index.data = np.floor((rank + 1) * rate + 0.5) > np.floor(rank * rate + 0.5)
        index.eliminate_zeros()
    return index
