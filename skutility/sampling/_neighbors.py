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
# Up to this many neighbours, a scan for each is faster than one partition.
_SCANS = 32
# In a larger bin, a median distance is taken to this many random rows.
MEDIAN_SAMPLE = 2_000


def _smallest(squared: Floats, k: int) -> Indices:
    """Return where each row's k smallest entries are, in order. They may be spoilt."""
    if k > _SCANS:
        found = squared.argpartition(k - 1, axis=1)[:, :k]
        order = np.take_along_axis(squared, found, axis=1).argsort(axis=1)
        return np.take_along_axis(found, order, axis=1)
    found = np.empty((len(squared), k), dtype=np.intp)
    for rank in range(k):
        found[:, rank] = squared.argmin(axis=1)
        squared[np.arange(len(squared)), found[:, rank]] = np.inf
    return found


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

    def _nearest(
        self, points: Floats, rows: Indices, k: int
    ) -> Iterator[tuple[slice, Indices]]:
        """Yield the k nearest other rows for each block of ``rows``."""
        euclidean = not (self._labels or self._missing.size)
        if euclidean and self._points.shape[1] <= _TREE_COLUMNS:
            tree = KDTree(points)
            for block in blocks(len(rows), _BLOCK_ENTRIES // k):
                found = tree.query(points[rows[block]], k + 1)[1]
                self_last = np.argsort(found == rows[block, None], 1, kind="stable")
                yield block, np.take_along_axis(found, self_last[:, :k], axis=1)
            return
        everyone = np.arange(len(points))
        for block, squared in self._squared_distances(points, rows, everyone):
            squared[np.arange(len(squared)), rows[block]] = np.inf
            yield block, _smallest(squared, k)

    def draw_near(self, sources: Indices, k: int, rng: RandomState) -> Indices:
        """Draw one of each source's k nearest other rows. Ties are broken at random."""
        # A tiny random coordinate breaks the ties. Broken by position, they would
        # make the same few rows the neighbours of all their equals.
        lengths = np.linalg.norm(self._points, axis=1)
        typical = np.median(lengths[lengths > 0]) if lengths.any() else 1.0
        jitter = 1e-6 * typical * rng.random_sample(len(lengths))
        points = np.column_stack([self._points, jitter])
        ranks = rng.randint(k, size=len(sources))
        distinct, inverse = np.unique(sources, return_inverse=True)
        order = np.argsort(inverse)
        ordered = inverse[order]
        drawn = np.empty(len(sources), dtype=np.intp)
        for block, found in self._nearest(points, distinct, k):
            served = order[slice(*np.searchsorted(ordered, [block.start, block.stop]))]
            drawn[served] = found[inverse[served] - block.start, ranks[served]]
        return drawn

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
