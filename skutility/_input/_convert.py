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


def check_model_input(X: Any) -> None:
    """Refuse what someone else's model would misread, and not say so."""
    if not is_instance(X, "pyarrow", "Table"):
        return
    for name, column in zip(X.column_names, X.columns, strict=True):
        # No form of such a column is read by both scikit-learn and XGBoost.
        if column.null_count and sys.modules["pyarrow"].types.is_dictionary(
            column.type
        ):
            raise ValueError(
                f"Column {name!r} of X is an Arrow dictionary with missing values, "
                "which scikit-learn reads as one of its other values. Pass "
                "X.to_pandas() or polars.from_arrow(X)."
            )
