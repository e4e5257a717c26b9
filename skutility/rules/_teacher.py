"""What each action can be expected to earn in each row, with the luck averaged out.

A tree that is split for the training rows' own utility follows their noise. So a forest
first averages that utility over similar rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from skutility._input import Floats, Indices, Mask
from skutility.rules._tree import N_BINS, Bins, Lesson

# The forest. On the public data sets, half or twice these values earn about the same.
_TREES, _LEAF_ROWS, _FEATURE_SHARE = 60, 6, 0.4
# For speed: the rows that a tree draws, and the actions whose utility it is split for.
_MAX_DRAWS, _TARGETS = 5000, 12
# Few rows leave most of the space between them empty, so that a split is placed by
# chance. They are filled up to this many with blends of a row and one of its neighbours.
_ENOUGH_ROWS, _MAX_BLENDS_PER_ROW, _NEIGHBOURS = 2500, 15, 10
# A tree's cost grows with its features; of more, it gets those that the forest used most.
_MAX_FEATURES = 100
_OWN = "r2"


@dataclass(frozen=True)
class Teacher:
    """A forest's leaves for the real rows, and then for the blended ones.

    A row's own outcome keeps the share ``trust`` of its weight.
    """

    leaves: list[NDArray[np.int32]]
    weights: Floats
    taught: Floats
    trust: float

    @classmethod
    def teach(
        cls, bins: Bins, unordered: Mask, own: Floats, weights: Floats, seed: int
    ) -> tuple[Self, Lesson]:
        """Turn each row's ``own`` utility of each action into a lesson for a tree."""
        rng, n_rows = np.random.default_rng(seed), len(bins)
        blends, bases = _blends(bins, unordered, rng)
        bins, taught = np.r_[bins, blends], np.r_[weights, weights[bases]]
        leaves, used, trust = _forest(bins, unordered, own, weights, rng)
        if _OWN != "r2":
            trust = _OWN(trust, n_rows)
        taught *= (1 - trust) * weights.sum() / taught.sum()
        earned, total = np.zeros((len(bins), own.shape[1])), taught.copy()
        for leaf in leaves:
            earned += (_mates(leaf, weights) @ own)[leaf]
        earned *= taught[:, None] / len(leaves)
        earned[:n_rows] += trust * weights[:, None] * own
        total[:n_rows] += trust * weights
        features = np.sort(np.argsort(-used, kind="stable")[:_MAX_FEATURES])
        real = np.arange(len(bins)) < n_rows
        lesson = Lesson(bins, unordered, features, earned, total, real)
        return cls(leaves, weights, taught, trust), lesson

    def sources(self, rows: Indices) -> Floats:
        """Return how much each real row's outcome counts for these rows of the lesson."""
        shares = np.zeros(len(self.weights))
        for leaf in self.leaves:
            asked = np.bincount(leaf[rows], self.taught[rows], leaf.max() + 1)
            shares += _mates(leaf, self.weights).T @ asked
        shares /= len(self.leaves)
        real = rows[rows < len(shares)]
        shares[real] += self.trust * self.weights[real]
        return shares


def _mates(leaf: NDArray[np.int32], weights: Floats) -> csr_matrix:
    """Return each real row's share of each of a tree's leaves."""
    own, n_rows = leaf[: len(weights)], len(weights)
    shares = weights / np.bincount(own, weights)[own]
    return csr_matrix((shares, own, np.arange(n_rows + 1)), (n_rows, own.max() + 1)).T


def _blends(
    bins: Bins, unordered: Mask, rng: np.random.Generator
) -> tuple[Bins, Indices]:
    """Return rows that take each cell from a real row or its neighbour, and that row."""
    n_rows = len(bins)
    count = min(_ENOUGH_ROWS - n_rows, _MAX_BLENDS_PER_ROW * n_rows)
    if count <= 0 or n_rows < 2:
        return bins[:0], np.arange(0)
    ranks = bins[:, ~unordered] / np.maximum(bins[:, ~unordered].max(axis=0), 1)
    distance = cdist(ranks, ranks, "cityblock")
    for codes in bins.T[unordered]:
        distance += codes[:, None] != codes
    np.fill_diagonal(distance, np.inf)
    near = min(_NEIGHBOURS, n_rows - 1)
    neighbours = np.argpartition(distance, near - 1, axis=1)[:, :near]
    bases = np.resize(rng.permutation(n_rows), count)
    partners = neighbours[bases, rng.integers(near, size=count)]
    swapped = rng.random((count, bins.shape[1])) < 0.5
    return np.where(swapped, bins[partners], bins[bases]), bases


def _forest(
    bins: Bins, unordered: Mask, own: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[list[NDArray[np.int32]], Floats, float]:
    """Return each tree's leaves, each feature's use, and the out-of-bag R² of utility."""
    n_rows = len(own)
    targets = own[:, :: -(-own.shape[1] // _TARGETS)]
    targets = targets - np.average(targets, axis=0, weights=weights)
    targets /= np.abs(targets).max() or 1.0
    table, leaves = bins.astype(np.float32, order="C"), []
    used, unseen, times = (
        np.zeros(bins.shape[1]),
        np.zeros(targets.shape),
        np.zeros(n_rows),
    )
    # The trees of a handful of rows are all alike.
    for _ in range(min(_TREES, 1 + n_rows // 2)):
        # Each tree meets the categories in another order, and so can group any of them.
        table[:, unordered] = rng.permutation(N_BINS)[bins[:, unordered]]
        draws = np.bincount(
            rng.integers(n_rows, size=min(n_rows, _MAX_DRAWS)), None, n_rows
        )
        drawn, out = np.flatnonzero(draws), np.flatnonzero(draws == 0)
        tree = DecisionTreeRegressor(
            min_samples_leaf=_LEAF_ROWS,
            max_features=int(
                np.ceil(_FEATURE_SHARE * min(bins.shape[1], _MAX_FEATURES))
            ),
            random_state=rng.integers(2**31),
        )
        with config_context(skip_parameter_validation=True):
            tree.fit(
                table[drawn],
                targets[drawn],
                (draws * weights)[drawn],
                check_input=False,
            )
        leaves.append(tree.apply(table, check_input=False).astype(np.int32))
        used += tree.tree_.compute_feature_importances(normalize=False)
        unseen[out] += tree.tree_.value[leaves[-1][out], :, 0]
        times[out] += 1
    unseen /= np.maximum(times, 1)[:, None]
    left, spread = (weights @ (e**2).sum(axis=1) for e in (targets - unseen, targets))
    return leaves, used, float(1 - left / spread) if left < spread else 0.0
