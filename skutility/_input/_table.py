"""A view of the user's data by position, and how it is put together again.

Every cell of the output is either copied inside the user's own container or newly
computed, so no value that came in ever passes through a conversion.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skutility._input._arrays import Indices, Mask


class Role(Enum):
    """What a column's dtype says about it."""

    NUMBER = auto()
    CATEGORY = auto()
    CARRIED = auto()
    # Python objects, whose role depends on what they are.
    UNKNOWN = auto()


class Cells(NamedTuple):
    """One column of some new rows.

    A cell is a copy of its donor row's, unless it is ``computed``. ``values`` holds
    the computed cells, in order.
    """

    donors: Indices
    computed: Mask
    values: NDArray[Any]

    @classmethod
    def copies(cls, donors: Indices) -> "Cells":
        return cls(donors, np.zeros(len(donors), dtype=bool), np.empty(0))


def role_of_kind(kind: str) -> Role:
    """Return the role of a NumPy dtype's ``kind``."""
    if kind in "iuf":
        return Role.NUMBER
    if kind in "bUST":
        return Role.CATEGORY
    return Role.UNKNOWN if kind == "O" else Role.CARRIED


class Table(ABC):
    """Rows and columns, in whichever container the user gave."""

    def __init__(self, data: Any) -> None:
        self.data = data
        self.n_rows: int = data.shape[0]
        self.n_columns: int = data.shape[1]

    @property
    def names(self) -> list[Any] | None:
        """The columns' names, if the container has any."""
        return None

    @abstractmethod
    def role(self, column: int) -> Role:
        """Return what the column's dtype says about it."""

    @abstractmethod
    def numbers(self, column: int, rows: Indices) -> tuple[NDArray[Any], Mask]:
        """Return the numbers that are not null, in their dtype, and where they are."""

    @abstractmethod
    def objects(self, column: int, rows: Indices) -> list[Any]:
        """Return some cells of a column as Python objects."""

    @abstractmethod
    def build(self, rows: Indices, new: Mapping[int, Cells]) -> Any:
        """Return these rows, with the last cells of some columns replaced."""


class ArrayTable(Table):
    """A NumPy array."""

    def role(self, column: int) -> Role:
        return role_of_kind(self.data.dtype.kind)

    def numbers(self, column: int, rows: Indices) -> tuple[NDArray[Any], Mask]:
        return self.data[rows, column], np.ones(len(rows), dtype=bool)

    def objects(self, column: int, rows: Indices) -> list[Any]:
        return self.data[rows, column].tolist()

    def build(self, rows: Indices, new: Mapping[int, Cells]) -> Any:
        result = self.data[rows]
        for column, cells in new.items():
            values = self.data[cells.donors, column]
            if len(cells.values):
                values[cells.computed] = cells.values
            result[len(rows) - len(values) :, column] = values
        return result


class SparseTable(ArrayTable):
    """A SciPy sparse matrix or array. Its rows can be selected, but not altered."""

    def build(self, rows: Indices, new: Mapping[int, Cells]) -> Any:
        return self.data.tocsr()[rows].asformat(self.data.format)
