"""Recognise the user's containers, and see them as tables."""

import numbers
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from skutility._input._arrays import Mask
from skutility._input._convert import is_instance, to_numpy
from skutility._input._frames import ArrowTable, PandasTable, PolarsTable
from skutility._input._table import ArrayTable, SparseTable, Table


def _as_frame(data: Any) -> Table | None:
    if is_instance(data, "pandas", "DataFrame"):
        return PandasTable(data)
    if is_instance(data, "polars", "DataFrame"):
        return PolarsTable(data)
    if is_instance(data, "pyarrow", "Table"):
        return ArrowTable(data)
    return None


def _as_array(data: Any, name: str) -> NDArray[Any]:
    try:
        array = to_numpy(data)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from error
    if isinstance(data, list | tuple) and array.dtype.kind in "USf":
        # One dtype for a mixed list turns numbers into text, or rounds large integers.
        objects = np.asarray(data, dtype=object)
        if ((objects != array.astype(object)) & (array == array)).any():
            return objects
    return array


def feature_table(X: Any) -> Table:
    """Return X as a table with at least one row and one column."""
    if is_instance(X, "polars", "LazyFrame"):
        raise ValueError("X must hold its rows; got a LazyFrame. Use .collect().")
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        raise ValueError(
            "X must mark missing values with NaN or None; got a masked array. Use "
            ".filled(np.nan)."
        )
    table = _as_frame(X)
    if table is None:
        data = X if issparse(X) else _as_array(X, "X")
        if data.ndim != 2:
            raise ValueError(
                f"X must be a 2-D array or a data frame; got {type(X).__name__} of "
                f"shape {data.shape}. Reshape your data to one column per feature."
            )
        table = SparseTable(data) if issparse(X) else ArrayTable(data)
    if not (table.n_rows and table.n_columns):
        what = "feature(s)" if table.n_rows else "sample(s)"
        raise ValueError(
            f"X is empty: found 0 {what} (shape={(table.n_rows, table.n_columns)}) "
            "while a minimum of 1 is required."
        )
    return table


def target_table(y: Any) -> tuple[Table, Callable[[Any], Any]]:
    """Return a valid y as a table of one column, and the way back to its own form."""
    if is_instance(y, "pandas", "Series"):
        return PandasTable(y.to_frame(0)), lambda table: table[0].rename(y.name)
    if is_instance(y, "polars", "Series"):
        return PolarsTable(y.to_frame("y")), lambda table: table["y"].alias(y.name)
    if is_instance(y, "pyarrow", "ChunkedArray"):
        return _arrow_column(y), lambda table: table["y"]
    if is_instance(y, "pyarrow", "Array"):
        return _arrow_column(y), lambda table: table["y"].combine_chunks()
    if (frame := _as_frame(y)) is not None:
        return frame, lambda table: table
    array = _as_array(y, "y")
    if array.ndim == 2:
        return ArrayTable(array), lambda table: table
    return ArrayTable(array[:, None]), lambda table: table[:, 0]


def _arrow_column(y: Any) -> Table:
    return ArrowTable(sys.modules["pyarrow"].table({"y": y}))


def categorical_mask(given: Any, table: Table) -> Mask:
    """Return which columns ``categorical_features`` names."""
    mask = np.zeros(table.n_columns, dtype=bool)
    if given is None:
        return mask
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ValueError(
            "categorical_features must be a list of positions, a list of names or a "
            f"boolean mask; got {given!r}."
        )
    items = list(given)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != table.n_columns:
            raise ValueError(
                "categorical_features as a boolean mask must have one entry for each "
                f"of the {table.n_columns} columns of X; it has {len(items)}."
            )
        return np.array(items, dtype=bool)
    for item in items:
        mask[_positions(item, table)] = True
    return mask


def _positions(item: Any, table: Table) -> list[int]:
    if isinstance(item, str):
        if table.names is None:
            raise ValueError(
                f"categorical_features names {item!r}, but X has no column names. "
                "Give positions instead."
            )
        found = [position for position, name in enumerate(table.names) if name == item]
        if not found:
            raise ValueError(
                f"categorical_features names {item!r}, which is not a column of X."
            )
        return found
    whole = isinstance(item, numbers.Integral) and not isinstance(item, bool)
    if not whole or not -table.n_columns <= int(item) < table.n_columns:
        raise ValueError(
            "categorical_features must hold names, or positions among the "
            f"{table.n_columns} columns of X; got {item!r}."
        )
    return [int(item)]
