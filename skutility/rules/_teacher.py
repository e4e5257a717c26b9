"""What each action can be expected to earn in each row, with the luck averaged out.

A tree that is split for the training rows' own utility follows their noise. So a forest
first averages that utility over similar rows.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_matrix
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from skutility._input import Floats, Indices, Mask
from skutility.rules._tree import N_BINS, Bins, Lesson

Leaves: TypeAlias = NDArray[np.int32]


class _Style(NamedTuple):
    trees: int
    leaf_rows: int
    feature_share: float
    max_features: int


# The forest that averages; on the public data sets, other sizes earn about the same. A
# few sharp trees only tell whether it blurs an outcome that is all but certain.
_SMOOTH, _SHARP = _Style(60, 6, 0.4, 40), _Style(8, 1, 1.0, 500)
# For speed: the rows that a tree draws, and the actions whose utility it is split for.
_MAX_DRAWS, _TARGETS = 5000, 12
# Few rows leave most of the space between them empty, so that a split is placed by
# chance. They are filled up to this many with blends of a row and a neighbour.
_ENOUGH_ROWS, _MAX_BLENDS_PER_ROW, _NEIGHBOURS = 2500, 15, 10
# The rules' cost grows with the features; of more, they get those the forest used most.
_MAX_FEATURES = 100
# Averaging blurs real edges too. So a row's own outcome keeps R² to this power of its
# weight: most of it where there is little luck, and next to none elsewhere.
_TRUST_POWER = 3
# In a rule's prediction, the forest's average counts as this many of its own rows.
_PRIOR_ROWS = 300


@dataclass(frozen=True)
class UtilityForest:
    """Trees of the rows' utility, each with its order of the categories.

    The ``targets`` are those of some actions, less their mean. ``explained`` is their
    R² out of bag.
    """

    trees: list[tuple[DecisionTreeRegressor, Indices]]
    unordered: Mask
    center: Floats
    explained: float

    @classmethod
    def fit(
        cls,
        bins: Bins,
        unordered: Mask,
        own: Floats,
        weights: Floats,
        style: _Style,
        rng: np.random.Generator,
    ) -> Self:
        n_rows, n_features = bins.shape
        center = np.average(some_targets(own), axis=0, weights=weights)
        targets, trees = some_targets(own) - center, []
        unseen, times = np.zeros(targets.shape), np.zeros(n_rows)
        tried = min(int(np.ceil(style.feature_share * n_features)), style.max_features)
        checked = rng.permutation(n_rows)[:_MAX_DRAWS]
        # The trees of a handful of rows are all alike.
        for _ in range(min(style.trees, 1 + n_rows // 3)):
            # Each tree meets the categories in another order, to group any of them.
            order = rng.permutation(N_BINS)
            draws = rng.integers(n_rows, size=min(n_rows, _MAX_DRAWS))
            drawn, counts = np.unique(draws, return_counts=True)
            tree = DecisionTreeRegressor(
                min_samples_leaf=style.leaf_rows,
                max_features=tried,
                random_state=rng.integers(2**31),
            )
            table = _for_tree(bins[drawn], unordered, order)
            with config_context(skip_parameter_validation=True):
                tree.fit(table, targets[drawn], counts * weights[drawn], False)
            trees.append((tree, order))
            out = np.setdiff1d(checked, drawn, assume_unique=True)
            unseen[out] += _predict(tree, _for_tree(bins[out], unordered, order))
            times[out] += 1
        rows = np.flatnonzero(times)
        errors = squared_errors(targets[rows], unseen[rows] / times[rows, None])
        return cls(trees, unordered, center, share_explained(weights[rows] @ errors))

    def leaves(self, bins: Bins) -> list[Leaves]:
        """Return each tree's leaf for each row."""
        return [
            tree.apply(_for_tree(bins, self.unordered, order), False).astype(np.int32)
            for tree, order in self.trees
        ]

    def errors(self, bins: Bins, own: Floats) -> Floats:
        """Return ``squared_errors`` for rows that it has not seen."""
        pairs = zip(self.trees, self.leaves(bins), strict=True)
        total: Any = sum(tree.tree_.value[leaf, :, 0] for (tree, _), leaf in pairs)
        return squared_errors(some_targets(own) - self.center, total / len(self.trees))

    def most_used(self) -> Indices:
        """Return the features on which rules may split."""
        if len(self.unordered) <= _MAX_FEATURES:
            return np.arange(len(self.unordered))
        used = sum(tree.feature_importances_ for tree, _ in self.trees)
        return np.sort(np.argsort(-used, kind="stable")[:_MAX_FEATURES])


def some_targets(own: Floats) -> Floats:
    """Return the utility of the few actions for which a forest is split."""
    return own[:, :: -(-own.shape[1] // _TARGETS)]


def _for_tree(bins: Bins, unordered: Mask, order: Indices) -> NDArray[np.float32]:
    table = bins.astype(np.float32, order="C")
    table[:, unordered] = order[bins[:, unordered]]
    return table


def _predict(tree: DecisionTreeRegressor, table: NDArray[np.float32]) -> Floats:
    return tree.tree_.value[tree.apply(table, False), :, 0]


def squared_errors(targets: Floats, predicted: Floats) -> Floats:
    """Return each row's squared error with the forest, and without."""
    return np.c_[((targets - predicted) ** 2).sum(axis=1), (targets**2).sum(axis=1)]


def share_explained(errors: Floats) -> float:
    """Return R², or 0 if it is negative, from the sums of ``squared_errors``."""
    return float(1 - errors[0] / errors[1]) if errors[0] < errors[1] else 0.0


@dataclass(frozen=True)
class Teacher:
    """A forest's ``lesson``, whose real rows are followed by blended ones."""

    forest: UtilityForest
    lesson: Lesson
    leaves: list[Leaves]
    weights: Floats
    trust: float

    @classmethod
    def fit(
        cls, bins: Bins, unordered: Mask, own: Floats, weights: Floats, seed: int
    ) -> Self:
        """Average each row's ``own`` utility of each action."""
        rng, n_rows = np.random.default_rng(seed), len(bins)
        forest = UtilityForest.fit(bins, unordered, own, weights, _SMOOTH, rng)
        sharp = UtilityForest.fit(bins, unordered, own, weights, _SHARP, rng)
        trust = max(forest.explained, sharp.explained) ** _TRUST_POWER
        blends, bases = _blends(bins, unordered, rng)
        bins, shares = np.r_[bins, blends], np.r_[weights, weights[bases]]
        leaves = forest.leaves(bins)
        shares *= (1 - trust) * weights.sum() / shares.sum()
        earned = np.zeros((len(bins), own.shape[1]))
        for leaf in leaves:
            earned += _averaged(own, leaf, weights)
        earned *= shares[:, None] / len(leaves)
        earned[:n_rows] += trust * weights[:, None] * own
        shares[:n_rows] += trust * weights
        real = np.arange(len(bins)) < n_rows
        lesson = Lesson(bins, unordered, forest.most_used(), earned, shares, real)
        return cls(forest, lesson, leaves, weights, trust)

    def sources(self, rows: Indices) -> Floats:
        """Return how much each real row's outcome counts for these of the lesson's."""
        shares, real = np.zeros(len(self.weights)), rows[rows < len(self.weights)]
        for leaf in self.leaves:
            asked = np.bincount(leaf[rows], self.lesson.weights[rows], leaf.max() + 1)
            shares += _shares(leaf, self.weights) * asked[leaf[: len(shares)]]
        averaged = (1 - self.trust) * _PRIOR_ROWS / (_PRIOR_ROWS + len(real))
        shares *= averaged / shares.sum()
        shares[real] += (1 - averaged) * self.weights[real] / self.weights[real].sum()
        return shares


def _shares(leaf: Leaves, weights: Floats) -> Floats:
    """Return each real row's share of its leaf."""
    own = leaf[: len(weights)]
    return weights / np.bincount(own, weights)[own]


def _averaged(values: Floats, leaf: Leaves, weights: Floats) -> Floats:
    """Return, for every row, the mean of the real rows' values in its leaf."""
    n_rows = len(weights)
    cells = _shares(leaf, weights), leaf[:n_rows], np.arange(n_rows + 1)
    return (csc_matrix(cells, (leaf.max() + 1, n_rows)) @ values)[leaf]


def _blends(
    bins: Bins, unordered: Mask, rng: np.random.Generator
) -> tuple[Bins, Indices]:
    """Return rows with each cell from a real row or its neighbour, and that row."""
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
    # A stable order of ties gives the same rules on every processor.
    neighbours = np.argsort(distance, axis=1, kind="stable")[:, :near]
    bases = np.resize(rng.permutation(n_rows), count)
    partners = neighbours[bases, rng.integers(near, size=count)]
    swapped = rng.random((count, bins.shape[1])) < 0.5
    return np.where(swapped, bins[partners], bins[bases]), bases
