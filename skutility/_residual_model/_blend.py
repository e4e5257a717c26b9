"""Tell whether a new row lies among the training rows, or at a later time or new site.

Ordered rows have two fold schemes. The distance to the training rows is short in
shuffled folds and long in blocked ones, so a new row's distance tells which scheme it
is like. This is the nearest-neighbour distance of Meyer and Pebesma (2021), calibrated
by isotonic regression.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.isotonic import isotonic_regression

from skutility._cross_fitting import (
    OutOfFoldData,
    cut_into_blocks,
    fill_missing,
    step_sizes,
)
from skutility._input import Floats, Indices, blocks
from skutility._persistence import storable
from skutility._statistics import is_nearly_sorted

# Neighbouring rows are averaged in clusters of about this many, and in at most so many
# clusters, to keep predict fast.
_CLUSTER_ROWS, _MAX_CLUSTERS = 6, 2000
# In panel data, a centroid could reveal one subject's features. So they are rounded to
# cells of this share of a typical jump, about a quarter of a standard deviation.
_CELL_WIDTH = 0.15
# The two schemes' distances overlap much, and an even blend suits neither kind of row.
# So the odds are raised to this power.
_SHARPNESS = 3
# Distances are measured for about this many rows.
_MEASURED_ROWS = 3000


def prior_odds(y: Floats) -> float:
    """Return the prior odds that a new row lies among the training rows.

    In a table that is sorted by y, a held-out block is harder than any new row will be.
    """
    return 20.0 if is_nearly_sorted(y) else 1.0


@storable
@dataclass(frozen=True)
class BlendWeight:
    """The weight of the shuffled scheme, from the distance to the nearest centroid.

    Each column is measured from its ``origin`` in multiples of its ``step_size``, and
    rounded to its ``cell_width``. The ``weights`` hold at the squared ``distances``.
    """

    origin: Floats
    step_size: Floats
    cell_width: Floats
    centroids: Floats
    distances: Floats
    weights: Floats

    @classmethod
    def fit(cls, blocked: OutOfFoldData, odds: float) -> Self:
        table, rng = fill_missing(blocked.features), np.random.RandomState(0)
        origin, step_size, n_rows = table.mean(axis=0), step_sizes(table), len(table)
        n_clusters = min(max(n_rows // _CLUSTER_ROWS, 1), _MAX_CLUSTERS)
        clusters = cut_into_blocks(table, n_clusters)
        table = (table - origin) / step_size
        width, measured = (
            _cell_widths(table),
            rng.rand(n_rows) < _MEASURED_ROWS / n_rows,
        )

        def out_of_fold_distances(folds: Indices) -> Floats:
            result = np.zeros(n_rows)
            for out in (folds == fold for fold in np.unique(folds)):
                centroids = _centroids(table[~out], clusters[~out], width)
                rows = out & measured
                result[rows] = _distances(_rounded(table[rows], width), centroids)
            return result[measured]

        schemes = blocked.folds, rng.permutation(n_rows) % 10
        distances = [out_of_fold_distances(folds) for folds in schemes]
        edges = np.quantile(distances, np.linspace(0, 1, 13))
        edges = np.unique(np.r_[edges[:-1], edges[-1] + 1e-9])
        n_blocked, n_shuffled = (np.histogram(d, edges)[0] + 0.5 for d in distances)
        share = isotonic_regression(
            n_shuffled / (n_shuffled + n_blocked), increasing=False
        )
        posterior = odds * (share / (1 - share)) ** _SHARPNESS
        centroids, middles = (
            _centroids(table, clusters, width),
            (edges[1:] + edges[:-1]) / 2,
        )
        return cls(
            origin, step_size, width, centroids, middles, posterior / (1 + posterior)
        )

    def predict(self, features: Floats) -> Floats:
        table = ((fill_missing(features) - self.origin) / self.step_size).clip(
            -1e9, 1e9
        )
        distances = _distances(_rounded(table, self.cell_width), self.centroids)
        return np.interp(distances, self.distances, self.weights)


def _cell_widths(table: Floats) -> Floats:
    """Make cells coarse where a column jumps, and fine where it creeps like time."""
    steps = np.abs(np.diff(table, axis=0))
    jumps = (steps**2).sum(axis=0) / steps.sum(axis=0).clip(1e-300)
    return _CELL_WIDTH * jumps


def _rounded(table: Floats, width: Floats) -> Floats:
    """Round each column to its cells; a width of 0 leaves it as it is."""
    steps = np.round(table / np.where(width, width, 1))
    return np.where(width, steps * width, table)


def _centroids(table: Floats, clusters: Indices, width: Floats) -> Floats:
    """Return the cells that hold a cluster's mean, sorted so that no order is kept."""
    counts = np.bincount(clusters)
    kept = counts >= min(3, counts.max())
    sums = np.array([np.bincount(clusters, column) for column in table.T]).T
    return np.unique(_rounded(sums[kept] / counts[kept, None], width), axis=0)


def _distances(table: Floats, centroids: Floats) -> Floats:
    """Return each row's squared distance to the nearest centroid."""
    squares, result = (centroids**2).sum(axis=1), (table**2).sum(axis=1)
    for rows in blocks(len(table), 100):
        result[rows] += (squares - (2 * table[rows]) @ centroids.T).min(axis=1)
    return result
