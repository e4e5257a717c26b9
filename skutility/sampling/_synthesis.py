"""Make new rows from those of one rare bin, by interpolation or by noise."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState

from skutility._input import Cells, Floats, Indices, Table
from skutility.sampling._columns import Column
from skutility.sampling._features import Categories, Numbers, as_one
from skutility.sampling._limits import MAX_NEIGHBORS
from skutility.sampling._neighbors import Space


class NewRows(NamedTuple):
    """New rows: their parents, and their cells in the columns that are not copied.

    Rows are positions in the user's data. The target is the last column.
    """

    sources: Indices
    neighbors: Indices
    cells: dict[int, Cells]

    @classmethod
    def copies(cls, sources: Indices) -> "NewRows":
        return cls(sources, sources, {})


def concatenate(parts: Sequence[NewRows], columns: Sequence[Column]) -> NewRows:
    """Join new rows, and give their numbers the form that each column stores."""
    cells = {}
    for position in {position for part in parts for position in part.cells}:
        pieces = [p.cells.get(position) or Cells.copies(p.sources) for p in parts]
        donors, computed, numbers = zip(*pieces, strict=True)
        # An empty piece may have another dtype, which must not spread.
        values = np.concatenate([n for n in numbers if len(n)] or numbers)
        if (to_object := columns[position].to_object) is not None:
            values = np.array([to_object(value) for value in values], dtype=object)
        cells[position] = Cells(
            np.concatenate(donors), np.concatenate(computed), values
        )
    none = np.empty(0, dtype=np.intp)
    return NewRows(
        np.concatenate([none, *(part.sources for part in parts)]),
        np.concatenate([none, *(part.neighbors for part in parts)]),
        cells,
    )


def assemble(X: Table, target: Table, kept: Indices, new: NewRows) -> tuple[Any, Any]:
    """Return the kept rows and then the new ones, in each table's own container."""
    rows, cells = np.r_[kept, new.sources], dict(new.cells)
    last = cells.pop(X.n_columns, None)
    return X.build(rows, cells), target.build(rows, {} if last is None else {0: last})


class RareBin:
    """A bin of two or more rows. Its methods take rows as counted within the bin."""

    def __init__(self, columns: Sequence[Column], rows: Indices) -> None:
        self._rows = rows
        *features, target = (column.read(rows) for column in columns)
        self._features = {j: f for j, f in enumerate(features) if f is not None}
        # A target of categorical dtype has no values in between; it is copied.
        self._target = {len(features): target} if isinstance(target, Numbers) else {}
        groups: dict[int, list[int]] = {}
        for position in self._features:
            groups.setdefault(columns[position].group, []).append(position)
        self._groups = [
            (group, as_one([self._features[j] for j in group]))
            for group in groups.values()
        ]

    def _cells(self, make: Callable[[Numbers | Categories], Cells]) -> dict[int, Cells]:
        """Make the features' new cells, once for each group of columns."""
        cells: dict[int, Cells] = {}
        for positions, feature in self._groups:
            cells |= dict.fromkeys(positions, make(feature))
        return cells

    @cached_property
    def _space(self) -> Space:
        return Space(self._features.values(), len(self._rows))

    def draw_neighbors(self, sources: Indices, k: int, rng: RandomState) -> Indices:
        """Draw one of its k nearest rows for each source."""
        n_others = len(self._rows) - 1
        if k >= n_others > MAX_NEIGHBORS:
            drawn = rng.randint(n_others, size=len(sources))
            return drawn + (drawn >= sources)
        return self._space.draw_near(sources, min(k, n_others), rng)

    def median_distance(self, sources: Indices, rng: RandomState) -> Floats:
        """Return each source's median distance to the other rows."""
        distinct, inverse = np.unique(sources, return_inverse=True)
        return self._space.median_distance(distinct, rng)[inverse]

    def distance(self, first: Indices, second: Indices) -> Floats:
        """Return the distance within each pair of rows."""
        return self._distance_to(
            first, dict.fromkeys(self._features, Cells.copies(second))
        )

    def _distance_to(self, rows: Indices, cells: dict[int, Cells]) -> Floats:
        squared = np.zeros(len(rows))
        for position, feature in self._features.items():
            located = feature.locate(cells[position])
            squared += feature.squared_gap(feature.coordinates[rows], located)
        return np.sqrt(squared)

    def interpolate(
        self, sources: Indices, neighbors: Indices, rng: RandomState
    ) -> NewRows:
        """Make a row at a random point between each source and its neighbour."""
        share = rng.random_sample(len(sources))
        cells = self._cells(lambda f: f.blend(sources, neighbors, share, rng))
        to_source = self._distance_to(sources, cells)
        total = to_source + self._distance_to(neighbors, cells)
        # The weights 1/d, normalised; parents with equal features count equally.
        weight = np.divide(to_source, total, np.full(len(total), 0.5), where=total > 0)
        for position, target in self._target.items():
            cells[position] = target.blend(sources, neighbors, weight, rng)
        return self._new_rows(sources, neighbors, cells)

    def perturb(self, sources: Indices, size: Floats, rng: RandomState) -> NewRows:
        """Make a copy of each source with noise of ``size`` standard deviations."""
        cells = self._cells(lambda f: f.perturb(sources, size, rng))
        for position, target in self._target.items():
            cells[position] = target.perturb(sources, size, rng)
        return self._new_rows(sources, sources, cells)

    def _new_rows(
        self, sources: Indices, neighbors: Indices, cells: dict[int, Cells]
    ) -> NewRows:
        rows = self._rows
        cells = {j: c._replace(donors=rows[c.donors]) for j, c in cells.items()}
        return NewRows(rows[sources], rows[neighbors], cells)
