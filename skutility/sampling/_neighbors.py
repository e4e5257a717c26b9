"""Distances between the rows of a bin, without ever holding all of them."""

from collections.abc import Collection, Iterator

import numpy as np
from numpy.random import RandomState
from scipy.spatial import KDTree

from skutility._input import Floats, Indices, blocks
from skutility.sampling._features import Categories, Numbers

# Distances held at once: 8 MB.
_BLOCK_ENTRIES = 1_000_000
# With more columns than this, a tree is often slower than comparing all pairs.
_TREE_COLUMNS = 6
# In a larger bin, a median distance is taken to this many random rows.
MEDIAN_SAMPLE = 2_000


class Space:
    """The rows of a bin as points.

    The squared distance is the sum of the features' ``squared_gap``. For all pairs at
    once, it is rewritten so that the numbers need just one matrix product.
    """

    def __init__(self, features: Collection[Numbers | Categories], n_rows: int) -> None:
        numbers, self._labels = [], []
        for feature in features:
            column = feature.coordinates
            if isinstance(feature, Numbers):
                numbers.append(column)
            elif np.ptp(column) <= 1:
                # Between two labels, a mismatch is a squared difference.
                numbers.append(column - column.min())
            else:
                self._labels.append(
                    column.astype(np.min_scalar_type(-column.max() - 1))
                )
        self._points = np.array(numbers, dtype=np.float64).reshape(-1, n_rows).T
        missing = np.isnan(self._points)
        self._points[missing] = 0.0
        incomplete = missing.any(axis=0)
        self._missing = missing[:, incomplete]
        # Against a missing number, stored as 0, the gap comes out as x²; it must be 1.
        self._shortfall = 1 - self._points[:, incomplete] ** 2 - self._missing

    def _squared_distances(
        self, points: Floats, rows: Indices, others: Indices
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield the squared distances from each block of ``rows`` to ``others``."""
        norms, ones = np.einsum("ij,ij->i", points, points), np.ones(len(points))
        missing, shortfall = self._missing, self._shortfall
        left = np.column_stack([points, norms, ones, missing, shortfall])
        right = np.column_stack([-2 * points, ones, norms, shortfall, missing])[others]
        labels = [(column, column[others]) for column in self._labels]
        for block in blocks(len(rows), _BLOCK_ENTRIES // len(others)):
            squared = left[rows[block]] @ right.T
            if labels:
                mismatches = np.zeros(squared.shape, np.min_scalar_type(len(labels)))
                for own, theirs in labels:
                    mismatches += (own[rows[block], None] != theirs).view(np.uint8)
                squared += mismatches
            yield block, squared

    def nearest(self, rows: Indices, k: int, rng: RandomState) -> Indices:
        """Return the k nearest other rows of each row. Ties are broken at random."""
        # A tiny random coordinate breaks the ties. Broken by position, they would
        # make the same few rows the neighbours of all their equals.
        lengths = np.linalg.norm(self._points, axis=1)
        typical = np.median(lengths[lengths > 0]) if lengths.any() else 1.0
        jitter = 1e-6 * typical * rng.random_sample(len(lengths))
        points = np.column_stack([self._points, jitter])
        euclidean = not (self._labels or self._missing.size)
        if euclidean and self._points.shape[1] <= _TREE_COLUMNS:
            found = KDTree(points).query(points[rows], k + 1)[1]
            self_last = np.argsort(found == rows[:, None], axis=1, kind="stable")
            return np.take_along_axis(found, self_last[:, :k], axis=1)
        found = np.empty((len(rows), k), dtype=np.intp)
        everyone = np.arange(len(points))
        for block, squared in self._squared_distances(points, rows, everyone):
            each = np.arange(len(squared))
            squared[each, rows[block]] = np.inf
            # For the usual k, several scans are much faster than one partition.
            for rank in range(k):
                found[block, rank] = squared.argmin(axis=1)
                squared[each, found[block, rank]] = np.inf
        return found

    def median_distance(self, rows: Indices, rng: RandomState) -> Floats:
        """Return each row's median distance to the other rows."""
        n_rows = len(self._points)
        others = np.arange(n_rows)
        if n_rows > MEDIAN_SAMPLE:
            others = rng.choice(n_rows, MEDIAN_SAMPLE, replace=False)
        # Each row leaves out itself or, if it is not in the sample, the first row.
        left_out = np.zeros(n_rows, dtype=np.intp)
        left_out[others] = np.arange(len(others))
        middle = [(len(others) - 2) // 2, (len(others) - 1) // 2]
        medians = np.empty(len(rows))
        for block, squared in self._squared_distances(self._points, rows, others):
            squared[np.arange(len(squared)), left_out[rows[block]]] = np.inf
            squared.partition(np.unique(middle), axis=1)
            medians[block] = np.sqrt(squared[:, middle].clip(0)).mean(axis=1)
        return medians
