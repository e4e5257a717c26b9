"""Count, select, copy and compare the rows of X, whatever its container."""

import copy
import pickle
from collections.abc import Hashable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from skutility._input._arrays import Indices
from skutility._input._arrow import take_arrow, take_pandas_array
from skutility._input._convert import is_instance, model_input, to_numpy
from skutility._input._frames import PandasTable


def count_rows(data: Any) -> int | None:
    """Return the number of rows, or None for something that has none."""
    if hasattr(data, "shape"):
        return data.shape[0] if len(data.shape) else None
    if isinstance(data, list | tuple) or _is_arrow(data):
        return len(data)
    return count_rows(np.asarray(data)) if hasattr(data, "__array__") else None


def _is_arrow(data: Any) -> bool:
    names = ("Table", "RecordBatch", "Array", "ChunkedArray")
    return any(is_instance(data, "pyarrow", name) for name in names)


def take_rows(data: Any, rows: Indices | slice) -> Any:
    """Select rows by position, keeping the container and its dtypes."""
    if hasattr(data, "iloc"):
        return _take_pandas(data, rows)
    if issparse(data):
        return data.tocsr()[rows]
    if isinstance(data, list | tuple) and not isinstance(rows, slice):
        return [data[row] for row in rows]
    if _is_arrow(data) and not isinstance(rows, slice):
        return take_arrow(data, rows)
    return data[rows] if hasattr(data, "__getitem__") else np.asarray(data)[rows]


def _take_pandas(data: Any, rows: Any) -> Any:
    try:
        return data.iloc[rows]
    except NotImplementedError:
        index = data.index[rows]
        if data.ndim == 1:
            return type(data)(
                take_pandas_array(data.array, rows), index, name=data.name
            )
        return PandasTable(data).build(rows, {}).set_axis(index)


def take_columns(data: Any, columns: Indices) -> Any:
    """Select columns of a matrix by position."""
    if _is_arrow(data):
        return data.select(columns.tolist())
    return data.iloc[:, columns] if hasattr(data, "iloc") else data[:, columns]


def own_copy(data: Any) -> Any:
    """Return data that someone else's code may overwrite."""
    data = model_input(data)
    if isinstance(data, np.ndarray):
        return data.copy(order="K")
    if hasattr(data, "iloc") or issparse(data):
        return data.copy()
    return copy.copy(data) if isinstance(data, list) else data


def as_table(X: Any) -> Any:
    """Return X in a form whose rows can be sliced cheaply."""
    if issparse(X):
        return X.tocsr()
    if hasattr(X, "columns"):
        return X
    if isinstance(X, list | tuple) and isinstance(X[0], str | bytes):
        return np.array(X, dtype=object)
    try:
        array = to_numpy(X)
    except ValueError:
        return np.fromiter(X, dtype=object)
    # In a list of mixed rows, NumPy would turn the numbers into text.
    return np.asarray(X, dtype=object) if array.dtype.kind in "US" else array


def column_at(table: Any, position: int) -> NDArray[Any]:
    """Return one column of what ``as_table`` gives."""
    if hasattr(table, "iloc"):
        return np.asarray(table.iloc[:, position])
    if issparse(table):
        return table[:, [position]].toarray()[:, 0]
    return to_numpy(table.column(position) if _is_arrow(table) else table[:, position])


def column_names(X: Any) -> list[Any]:
    """Return the names of the columns; an array has none."""
    return list(X.column_names if _is_arrow(X) else getattr(X, "columns", []))


def find_column(X: Any, key: str | int) -> NDArray[Any] | None:
    """Return the column of this name or position, or None if X has none such."""
    table = as_table(X)
    if len(table.shape) != 2:
        return None
    if isinstance(key, str):
        names = column_names(table)
        return column_at(table, names.index(key)) if names.count(key) == 1 else None
    n_columns = table.shape[1]
    return column_at(table, key % n_columns) if -n_columns <= key < n_columns else None


def row_labels(X: Any) -> Indices:
    """Number the rows so that equal ones, and only those, share a number."""
    table = as_table(X)
    if issparse(table):
        return _sparse_labels(table.copy())
    if len(table.shape) != 2:
        return _labels(table)
    labels = np.zeros(table.shape[0], dtype=np.intp)
    for position in range(table.shape[1]):
        labels = _labels(labels * len(labels) + _labels(column_at(table, position)))
        if labels.max() == len(labels) - 1:
            break
    return labels


def _sparse_labels(table: Any) -> Indices:
    table.sum_duplicates()
    table.eliminate_zeros()
    cells = np.c_[table.indices, _labels(table.data)]
    return _numbered(
        cells[start:end].tobytes() for start, end in pairwise(table.indptr)
    )


def _labels(column: NDArray[Any]) -> Indices:
    if column.ndim == 1 and column.dtype.kind != "O":
        return np.unique(column, return_inverse=True)[1]
    return _numbered(i if isinstance(i, str) else pickle.dumps(i) for i in column)


def _numbered(keys: Iterable[Hashable]) -> Indices:
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys])
