"""Rows that are related through their order: a series, or sites that stand together."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.stats import chi2, rankdata
from sklearn.isotonic import isotonic_regression

from skutility._input import FeatureReader, Floats, Indices, blocks
from skutility.distribution._evidence import Cases

# The runs into which the rows are cut: long, so that few rows lie beside a cut, and yet
# enough for a standard error.
RUNS = 15
# The lags that are tested, which cover the width of most panels, and the share of
# independent tables that are taken for related ones, at the price of more fits.
_LAGS, _FALSE_ALARMS = 50, 1e-4
# Neighbours are averaged in clusters of about this many rows, and in at most so many
# clusters, to spare predict.
_CLUSTER, _MAX_CLUSTERS = 6, 2000
# The average of one person's rows is that person. So averages are rounded to cells of
# this share of a typical jump, which is about a quarter of the spread between persons.
_CELL_WIDTH = 0.15
# Distances overlap much, so their odds are raised to this power: a blend of both kinds
# of answer suits neither kind of row.
_SHARPNESS = 3
# The rows whose distances are measured.
_TRIED = 3000


def in_order(values: Floats) -> bool:
    """Tell whether neighbours are alike, by the Box–Pierce test on ranks."""
    ranks = rankdata(values) - (len(values) + 1) / 2
    lags = range(1, 1 + min(_LAGS, len(values) // 5))
    if len(values) < 2 * RUNS or not ranks.any():
        return False
    found = np.array([ranks[lag:] @ ranks[:-lag] for lag in lags]) / (ranks @ ranks)
    statistics = len(values) * np.cumsum(found.clip(0) ** 2)
    return bool((statistics > chi2.isf(_FALSE_ALARMS, lags)).any())


def odds_of_familiar(y: Floats) -> float:
    """Return the prior odds that a new row is like those among the training rows.

    In a table that is sorted by y, a held-out run is harder than any new row will be.
    """
    against, along = np.sort([(np.diff(y) < 0).sum(), (np.diff(y) > 0).sum()])
    return 20.0 if against < along / 20 else 1.0


def sorted_by_target(cases: Cases) -> bool:
    """Tell a table that was sorted by y from a series in which y rises or falls.

    In a series the forecasts follow the order among rows with equal y too.
    """
    if odds_of_familiar(cases.y) == 1:
        return False
    tie = np.unique(cases.y, return_inverse=True)[1]
    usual = np.bincount(tie, cases.forecast) / np.bincount(tie)
    return not in_order(cases.forecast - usual[tie])


def _pace(table: Floats) -> Floats:
    """Return each column's usual change from row to row; a steady one's is small."""
    steps = np.abs(np.diff(table, axis=0)).mean(axis=0)
    pace = steps + 0.01 * np.abs(table - table.mean(axis=0)).mean(axis=0)
    return np.where(steps > 0, pace, np.inf)


def _cut(table: Floats, count: int) -> Indices:
    """Label about equal runs of rows, cut at large jumps, as between two sites."""
    n_rows = len(table)
    jumps = (np.abs(np.diff(table, axis=0, prepend=table[:1])) / _pace(table)).sum(
        axis=1
    )
    reach = int(0.35 * n_rows / count + 0.5)
    offsets = np.array(sorted(range(-reach, reach + 1), key=abs))
    near = (np.arange(1, count) * n_rows // count)[:, None] + offsets
    cuts = near[np.arange(count - 1), jumps[near].round(6).argmax(axis=1)]
    return cuts.searchsorted(np.arange(n_rows), side="right")


def cut_runs(X: Any, n_rows: int) -> Indices:
    reader = FeatureReader.fit(X)
    return _cut(_filled(reader.read(X)) if reader else np.empty((n_rows, 0)), RUNS)


def _filled(table: Floats) -> Floats:
    return np.where(np.isfinite(table), table, 0.0)


@dataclass(frozen=True)
class Familiarity:
    """Tells how far a row is like one from among the training rows, from 0 to 1.

    It measures the distance to the nearest of the ``centroids`` of a few neighbouring
    rows, with each column in units of its ``pace``, and rounded to its ``cell``. At
    the ``distances``, ``chances`` of held-out cases were from shuffled folds, and the
    others from held-out runs.
    """

    origin: Floats
    pace: Floats
    centroids: Floats
    distances: Floats
    chances: Floats
    cell: Floats | float = 0.0

    @classmethod
    def fit(cls, runs: Cases, odds: float) -> Self:
        table, rng = _filled(runs.features), np.random.RandomState(0)
        origin, pace, n_rows = table.mean(axis=0), _pace(table), len(table)
        labels = _cut(table, min(max(n_rows // _CLUSTER, 1), _MAX_CLUSTERS))
        table, tried = (table - origin) / pace, rng.rand(n_rows) < _TRIED / n_rows

        cell = _cell_widths(table)

        def distances(folds: Indices) -> Floats:
            found = np.zeros(n_rows)
            for out in (folds == fold for fold in np.unique(folds)):
                centroids = _centroids(table[~out], labels[~out], cell)
                found[out & tried] = _nearest(
                    _rounded(table[out & tried], cell), centroids
                )
            return found[tried]

        found = [distances(runs.folds), distances(rng.permutation(n_rows) % 10)]
        edges = np.quantile(found, np.linspace(0, 1, 13))
        edges = np.unique(np.r_[edges[:-1], edges[-1] + 1e-9])
        far, near = (np.histogram(kind, edges)[0] + 0.5 for kind in found)
        chances = isotonic_regression(near / (near + far), increasing=False)
        found_odds = odds * (chances / (1 - chances)) ** _SHARPNESS
        middles, centroids = (
            (edges[1:] + edges[:-1]) / 2,
            _centroids(table, labels, cell),
        )
        return cls(
            origin, pace, centroids, middles, found_odds / (1 + found_odds), cell
        )

    def __call__(self, features: Floats) -> Floats:
        table = ((_filled(features) - self.origin) / self.pace).clip(-1e9, 1e9)
        distances = _nearest(_rounded(table, self.cell), self.centroids)
        return np.interp(distances, self.distances, self.chances)


def _cell_widths(table: Floats) -> Floats:
    """Make cells coarse where a column jumps, and fine where it creeps like time."""
    steps = np.abs(np.diff(table, axis=0))
    jumps = (steps**2).sum(axis=0) / steps.sum(axis=0).clip(1e-300)
    return _CELL_WIDTH * jumps


def _rounded(table: Floats, cell: Floats | float) -> Floats:
    """Round each column to its cells; a width of 0 leaves it as it is."""
    steps = np.round(table / np.where(cell, cell, 1))
    return np.where(cell, steps * cell, table)


def _centroids(table: Floats, labels: Indices, cell: Floats) -> Floats:
    """Return the cells that hold a cluster's mean, sorted so that no order is kept."""
    counts = np.bincount(labels)
    kept = counts >= min(3, counts.max())
    sums = np.array([np.bincount(labels, column) for column in table.T]).T
    return np.unique(_rounded(sums[kept] / counts[kept, None], cell), axis=0)


def _nearest(table: Floats, centroids: Floats) -> Floats:
    squares, result = (centroids**2).sum(axis=1), (table**2).sum(axis=1)
    for rows in blocks(len(table), 100):
        result[rows] += (squares - (2 * table[rows]) @ centroids.T).min(axis=1)
    return result
