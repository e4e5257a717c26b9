"""The two small learners that the stages use: a ridge regression and a forest.

Each ``fit`` also returns predictions for its own rows, made without the row's cluster.
The seeds are fixed, so that the same residuals always give the same model.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from skutility._input import Floats, Indices, blocks
from skutility._persistence import storable
from skutility._statistics import root_mean_square

# The time of a ridge regression grows with the cube of its terms.
MAX_TERMS = 400
_KNOTS, N_FOLDS, _PENALTIES = 5, 5, np.geomspace(1, 1e5, 11)
# More rows make steadier trees, so n_pairs is 1200 / √n_rows, within these limits.
_PAIRS_TIMES_ROOT, _MIN_PAIRS, _MAX_PAIRS = 1200, 6, 28
# Errors are mostly noise, so trees stay small; a split tries a third of the columns.
_MIN_LEAF, _MAX_LEAVES, _MAX_DEPTH, _MAX_TRIED, _MAX_ROWS = 4, 200, 12, 50, 10_000
# In a large table the trees split only between these quantiles of a column, which
# halves their time. The levels are closest in the tails.
_BIN_LEVELS = (1 - np.cos(np.linspace(0, np.pi, 96))) / 2


def folds_of(clusters: Indices) -> Indices:
    """Assign whole clusters to the learners' inner folds."""
    return np.random.RandomState(0).permutation(clusters.max() + 1)[clusters] % N_FOLDS


@storable
@dataclass(frozen=True)
class Standardiser:
    """Standardises columns; missing values stay NaN.

    Values are clipped to about the training range, so that nothing extrapolates.
    """

    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats

    @classmethod
    def fit(cls, table: Floats) -> Self:
        stats = np.zeros((4, table.shape[1]))
        for index, column in enumerate(table[:: 1 + len(table) // _MAX_ROWS].T):
            if len(known := column[np.isfinite(column)]):
                low, high = np.quantile(known, [0.002, 0.998])
                known = known.clip(low, high)
                stats[:, index] = (
                    low,
                    high,
                    known.mean(),
                    root_mean_square(known - known.mean()),
                )
        stats[3, stats[0] == stats[1]] = 1.0
        return cls(*stats)

    def __call__(self, values: Floats, at: int | slice = slice(None)) -> Floats:
        """Standardise a table, or the column ``at`` of one."""
        scores = values.clip(self.low[at], self.high[at])
        scores -= self.mean[at]
        scores /= self.deviation[at]
        return scores


@storable
@dataclass(frozen=True)
class SplineRidge:
    """Ridge regression on a linear spline in each column, and on products of pairs."""

    knots: Floats
    products: bool
    coefficients: Floats

    @classmethod
    def fit(
        cls,
        table: Floats,
        target: Floats,
        weights: Floats,
        clusters: Indices,
        pairs: bool = True,
    ) -> tuple[Self, Floats]:
        n_rows, n_columns = table.shape
        table = np.nan_to_num(table)
        n_knots = min(_KNOTS, MAX_TERMS // n_columns - 1)
        levels = (np.arange(n_knots) + 0.5) / max(n_knots, 1)
        knots = np.quantile(table[:: 1 + n_rows // _MAX_ROWS], levels, axis=0)
        n_terms = n_columns * (1 + n_knots) + n_columns * (n_columns + 1) // 2
        products = pairs and n_columns > 1 and n_terms <= min(MAX_TERMS, n_rows // 4)
        terms = np.vstack(list(_terms(table, knots, products)))
        means = terms[1:] @ weights / weights.sum()
        terms[1:] -= means[:, None]
        coefficients, held_out = _cross_fitted_ridge(terms, target, weights, clusters)
        coefficients[0] -= coefficients[1:] @ means
        return cls(knots, products, coefficients), held_out

    def predict(self, table: Floats) -> Floats:
        result = np.zeros(len(table))
        for rows in blocks(len(table), 2000):
            used, filled = 0, np.where(np.isnan(table[rows]), 0.0, table[rows])
            for group in _terms(filled, self.knots, self.products):
                result[rows] += self.coefficients[used : used + len(group)] @ group
                used += len(group)
        return result


def _terms(table: Floats, knots: Floats, products: bool) -> Iterator[Floats]:
    """Yield groups of terms, each of shape (n_terms, n_rows)."""
    columns = table.T
    yield np.ones((1, len(table)))
    yield columns
    for knot in knots:
        yield np.maximum(columns - knot[:, None], 0.0)
    for index in range(len(columns) if products else 0):
        yield columns[index:] * (columns[index] / 2)


def _cross_fitted_ridge(
    terms: Floats, target: Floats, weights: Floats, clusters: Indices
) -> tuple[Floats, Floats]:
    """Return coefficients and out-of-fold predictions.

    One eigendecomposition per fold serves every penalty; ``RidgeCV`` would refit for
    each, or leave out single rows and so ignore which rows are related.
    """
    folds = folds_of(clusters)
    members = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    grams, moments = [], []
    for rows in members:
        root = np.sqrt(weights[rows])
        scaled = terms[:, rows] * root
        grams.append(scaled @ scaled.T)
        moments.append(scaled @ (target[rows] * root))
    all_gram, all_moment = sum(grams), sum(moments)
    paths, held_out = [], np.empty((len(target), len(_PENALTIES)))
    for rows, gram, moment in zip(members, grams, moments, strict=True):
        values, vectors = np.linalg.eigh(all_gram - gram)
        rotated = vectors.T @ (all_moment - moment)
        paths.append(vectors @ (rotated[:, None] / (values[:, None] + _PENALTIES)))
        held_out[rows] = terms[:, rows].T @ paths[-1]
    best = np.argmin(weights @ (held_out - target[:, None]) ** 2)
    return np.mean([path[:, best] for path in paths], axis=0), held_out[:, best]


def _binned(table: NDArray[np.float32]) -> NDArray[np.float32]:
    """Round each column that has many values to the nearest of its quantiles."""
    result = table.copy()
    for column in result.T:
        known = ~np.isnan(column)
        if len(np.unique(values := column[known])) > len(_BIN_LEVELS):
            nodes = np.unique(np.quantile(values, _BIN_LEVELS, method="nearest"))
            column[known] = nodes[
                np.searchsorted(nodes[1:] / 2 + nodes[:-1] / 2, values)
            ]
    return result


def n_pairs_for(n_rows: int) -> int:
    """Return how many pairs of trees may be grown in all."""
    return int(np.clip(_PAIRS_TIMES_ROOT / n_rows**0.5, _MIN_PAIRS, _MAX_PAIRS))


@storable
@dataclass(frozen=True)
class PairedTrees:
    """A forest whose trees come in pairs, grown on opposite halves of the clusters.

    So every row is out of bag for exactly half of the trees.
    """

    trees: list[DecisionTreeRegressor]

    @classmethod
    def fit(
        cls,
        table: Floats,
        targets: Floats,
        weights: Floats,
        clusters: Indices,
        n_pairs: int,
    ) -> tuple[Self, Floats]:
        """``targets`` has a column for each output, of about the size 1."""
        # With rounded targets, floating-point errors cannot break a tie of splits.
        values, targets = table.astype(np.float32, "C"), np.round(targets * 1024) / 1024
        binned = _binned(values) if len(values) > _MAX_ROWS else values
        trees, held_out = [], np.zeros(targets.shape)
        # Only a tree's own check finds missing values, and it is slow for small trees.
        rng, check = np.random.RandomState(targets.shape[1]), np.isnan(values).any()
        for _ in range(n_pairs):
            half = rng.permutation(clusters.max() + 1)[clusters] % 2 == 0
            for in_bag in half, ~half:
                rows = rng.permutation(np.flatnonzero(in_bag))[:_MAX_ROWS]
                tree = DecisionTreeRegressor(
                    min_samples_leaf=max(_MIN_LEAF, len(rows) // _MAX_LEAVES),
                    max_depth=_MAX_DEPTH,
                    max_features=min(-(-table.shape[1] // 3), _MAX_TRIED),
                    random_state=rng,
                )
                with config_context(skip_parameter_validation=True):
                    tree.fit(binned[rows], targets[rows], weights[rows], check)
                trees.append(tree)
                # A generator would take more room in a pickle than a small tree.
                tree.random_state = None
                held_out[~in_bag] += cls([tree]).predict(values[~in_bag])
        return cls(trees), held_out / n_pairs

    def predict(self, table: Floats) -> Floats:
        # A tree's own predict checks far longer than it takes to answer for one row.
        values = table.astype(np.float32, order="C", copy=False)
        total = sum(tree.tree_.predict(values) for tree in self.trees)
        return np.reshape(total, (len(values), -1)) / len(self.trees)
