"""Tables of pandas, polars and pyarrow.

None of them is imported: whoever passes in one of their objects has done that.
"""

import copy
import sys
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skutility._input._arrays import Indices, Mask
from skutility._input._arrow import take_arrow, take_pandas_array
from skutility._input._table import Cells, Role, Table, role_of_kind


class FrameTable(Table):
    """A container whose columns each have their own dtype."""

    @abstractmethod
    def _column(self, column: int) -> Any:
        """Return a column in the library's own type."""

    @abstractmethod
    def _append(self, column: Any, values: NDArray[Any]) -> Any:
        """Return a longer column of the same dtype."""

    @abstractmethod
    def _join(self, columns: list[Any]) -> Any:
        """Return a container like the user's that holds these columns."""

    @abstractmethod
    def _take(self, column: Any, rows: Indices) -> Any:
        """Return some rows of a column."""

    def build(self, rows: Indices, new: Mapping[int, Cells]) -> Any:
        # Appending and taking work for every dtype; assigning to cells does not.
        columns = []
        for position in range(self.n_columns):
            column, index = self._column(position), rows
            if position in new:
                donors, computed, values = new[position]
                last = donors.copy()
                last[computed] = self.n_rows + np.arange(len(values))
                index = np.r_[rows[: len(rows) - len(last)], last]
                if len(values):
                    column = self._append(column, values)
            columns.append(self._take(column, index))
        return self._join(columns)


def _series(array: Any) -> Any:
    """Return a pandas array as a Series numbered from 0."""
    # Unless told otherwise, pandas turns objects into dates or strings where it can.
    dtype = object if str(array.dtype) == "object" else None
    return sys.modules["pandas"].Series(array, dtype=dtype, copy=False)


class PandasTable(FrameTable):
    """A pandas DataFrame."""

    @property
    def names(self) -> list[Any]:
        return list(self.data.columns)

    def _column(self, column: int) -> Any:
        return _series(self.data.iloc[:, column].array)

    def role(self, column: int) -> Role:
        dtype = self._column(column).dtype
        name = str(dtype)
        if name == "str" or name.startswith(("string", "category", "dictionary")):
            return Role.CATEGORY
        return role_of_kind(dtype.kind)

    def numbers(self, column: int, rows: Indices) -> tuple[NDArray[Any], Mask]:
        cells = self._column(column).take(rows)
        present = cells.notna().to_numpy(dtype=bool)
        # Nullable and Arrow dtypes have a numpy_dtype, and sparse ones a subtype.
        dtype = getattr(cells.dtype, "subtype", cells.dtype)
        return cells[present].to_numpy(getattr(dtype, "numpy_dtype", dtype)), present

    def objects(self, column: int, rows: Indices) -> list[Any]:
        return self._take(self._column(column), rows).tolist()

    def _take(self, column: Any, rows: Indices) -> Any:
        return _series(take_pandas_array(column.array, rows))

    def _append(self, column: Any, values: NDArray[Any]) -> Any:
        pd = sys.modules["pandas"]
        return pd.concat([column, pd.Series(values, dtype=column.dtype)])

    def _join(self, columns: list[Any]) -> Any:
        pd = sys.modules["pandas"]
        # Keyed by position, because names may repeat.
        frame = pd.DataFrame(dict(enumerate(columns)))
        frame.columns = self.data.columns.copy()
        frame.attrs = copy.deepcopy(self.data.attrs)
        return frame


class PolarsTable(FrameTable):
    """A polars DataFrame."""

    @property
    def names(self) -> list[Any]:
        return self.data.columns

    def _column(self, column: int) -> Any:
        return self.data.to_series(column)

    def role(self, column: int) -> Role:
        name = self._column(column).dtype.base_type().__name__
        if name.startswith(("Int", "UInt", "Float")):
            # NumPy has no integers of 128 bits.
            return Role.UNKNOWN if name.endswith("128") else Role.NUMBER
        if name in ("String", "Categorical", "Enum", "Boolean", "Binary"):
            return Role.CATEGORY
        return Role.UNKNOWN if name == "Decimal" else Role.CARRIED

    def numbers(self, column: int, rows: Indices) -> tuple[NDArray[Any], Mask]:
        cells = self._column(column).gather(rows)
        return cells.drop_nulls().to_numpy(), cells.is_not_null().to_numpy()

    def objects(self, column: int, rows: Indices) -> list[Any]:
        return self._column(column).gather(rows).to_list()

    def _take(self, column: Any, rows: Indices) -> Any:
        return column.gather(rows)

    def _append(self, column: Any, values: NDArray[Any]) -> Any:
        pl = sys.modules["polars"]
        given = values.tolist() if values.dtype == object else values
        return pl.concat([column, pl.Series(column.name, given, dtype=column.dtype)])

    def _join(self, columns: list[Any]) -> Any:
        pl = sys.modules["polars"]
        # A dict keeps an empty name, which a list of Series would replace.
        return pl.DataFrame(dict(zip(self.names, columns, strict=True)))


class ArrowTable(FrameTable):
    """A pyarrow Table."""

    @property
    def names(self) -> list[Any]:
        return self.data.column_names

    def _column(self, column: int) -> Any:
        return self.data.column(column)

    def role(self, column: int) -> Role:
        types, dtype = sys.modules["pyarrow"].types, self._column(column).type
        if types.is_integer(dtype) or types.is_floating(dtype):
            return Role.NUMBER
        if types.is_dictionary(dtype) or types.is_boolean(dtype):
            return Role.CATEGORY
        carried = types.is_temporal(dtype) or types.is_nested(dtype)
        return Role.CARRIED if carried else Role.UNKNOWN

    def numbers(self, column: int, rows: Indices) -> tuple[NDArray[Any], Mask]:
        cells = self._column(column).take(rows)
        return cells.drop_null().to_numpy(), cells.is_valid().to_numpy()

    def objects(self, column: int, rows: Indices) -> list[Any]:
        return self._take(self._column(column), rows).to_pylist()

    def _take(self, column: Any, rows: Indices) -> Any:
        return take_arrow(column, rows)

    def _append(self, column: Any, values: NDArray[Any]) -> Any:
        pa = sys.modules["pyarrow"]
        return pa.chunked_array([*column.chunks, pa.array(values, type=column.type)])

    def _join(self, columns: list[Any]) -> Any:
        pa = sys.modules["pyarrow"]
        return pa.Table.from_arrays(columns, schema=self.data.schema)
