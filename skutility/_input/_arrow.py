"""Select rows from Arrow data of any type, also inside pandas."""

import sys
from contextlib import suppress
from typing import Any

from skutility._input._arrays import Indices


def take_arrow(data: Any, rows: Indices) -> Any:
    """Select rows of a pyarrow table, batch or array, keeping its types."""
    if hasattr(data, "schema"):
        columns = [take_arrow(column, rows) for column in data.columns]
        return data.from_arrays(columns, schema=data.schema)
    with suppress(NotImplementedError):
        return data.take(rows)
    # Arrow cannot select from its view types, nor from what holds them. Recent releases
    # can at least cast the plain ones.
    if (name := str(data.type)) in ("string_view", "binary_view"):
        with suppress(NotImplementedError):
            return data.cast(f"large_{name[:-5]}").take(rows).cast(data.type)
    cells = data.to_pylist()
    return sys.modules["pyarrow"].array([cells[row] for row in rows], data.type)


def take_pandas_array(array: Any, rows: Indices) -> Any:
    """Select from a pandas array, which may be backed by Arrow."""
    try:
        return array.take(rows)
    except NotImplementedError:
        return type(array)(take_arrow(array.__arrow_array__(), rows))
