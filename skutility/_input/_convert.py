"""Other libraries' containers as NumPy arrays, also where their own way fails."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_instance(data: Any, library: str, name: str) -> bool:
    """Test for a library's class without importing it."""
    return isinstance(data, getattr(sys.modules.get(library), name, ()))


def to_numpy(data: Any) -> NDArray[Any]:
    """Return what ``np.asarray`` should: every value as it is, and nulls missing."""
    if is_instance(data, "pyarrow", "Table") and data.num_columns:
        return np.column_stack([to_numpy(column) for column in data.columns])
    if is_instance(data, "pyarrow", "ChunkedArray") and data.null_count:
        # Converted whole, a dictionary column gets one of its values for each null.
        return np.concatenate([np.asarray(chunk) for chunk in data.chunks])
    # NumPy has no integers of 128 bits, and floats would merge long labels.
    if is_instance(data, "polars", "Series") and "Int128" in str(data.dtype):
        return np.array(data.to_list(), dtype=object)
    if is_instance(data, "polars", "DataFrame") and "Int128" in str(data.dtypes):
        return np.array(data.rows(), dtype=object)
    return np.asarray(data)


def model_input(X: Any) -> Any:
    """Return X in a form that someone else's model reads rightly."""
    # scikit-learn takes a null in an Arrow dictionary for one of the other values.
    if is_instance(X, "pyarrow", "Table"):
        is_dictionary = sys.modules["pyarrow"].types.is_dictionary
        if any(c.null_count and is_dictionary(c.type) for c in X.columns):
            return X.to_pandas()
    return X
