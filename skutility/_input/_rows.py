"""Count and select the rows of X, whatever its container."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from skutility._input._arrays import Indices


def count_rows(data: Any) -> int | None:
    """Return the number of rows, or None for something that has none."""
    if hasattr(data, "shape"):
        return data.shape[0] if len(data.shape) else None
    if isinstance(data, list | tuple):
        return len(data)
    return count_rows(np.asarray(data)) if hasattr(data, "__array__") else None


def take_rows(data: Any, rows: Indices | slice) -> Any:
    """Select rows by position, keeping the container and its dtypes."""
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    if issparse(data):
        return data.tocsr()[rows]
    if isinstance(data, list | tuple) and not isinstance(rows, slice):
        return [data[row] for row in rows]
    if hasattr(data, "column_names") and not isinstance(rows, slice):  # an Arrow table
        return data.take(rows)
    return data[rows] if hasattr(data, "__getitem__") else np.asarray(data)[rows]


def take_params(params: dict[str, Any], rows: Indices, n_rows: int) -> dict[str, Any]:
    """Select rows from the fit parameters that have one entry per row."""
    return {
        name: take_rows(value, rows) if count_rows(value) == n_rows else value
        for name, value in params.items()
    }
