"""Forecast the held-out rows that a fold's model can, if it cannot forecast all."""

from collections import deque
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skutility._input import Floats, Indices, as_table, find_column, row_labels
from skutility._wrapping._folds import Split
from skutility._wrapping._query import Query

# Enough to single out a few rows among a million, and a bound where most rows fail.
_MAX_CALLS = 100


def forecast_where_possible(model: Any, query: Query, order: Indices) -> Floats:
    """Halve the blocks of rows that fail, largest first; what is left gets NaN."""
    forecast, waiting = np.full(len(order), np.nan), deque([order])
    for _ in range(_MAX_CALLS):
        if not waiting:
            break
        block = waiting.popleft()
        rows = np.sort(block)
        try:
            forecast[rows] = query.take(rows).forecast(model)
        except Exception:
            waiting.extend(np.array_split(block, 2) if len(block) > 1 else [])
    return forecast


def order_by_new_categories(X: Any, split: Split) -> Indices:
    """Order the held-out rows so that those with a new category stand together.

    Which columns are categories is not known: text leads, then those with few values.
    """
    table, keys = as_table(X), []
    if issparse(table) or len(table.shape) != 2:
        return np.arange(len(split.test))
    for position in range(table.shape[1]):
        column = np.asarray(find_column(table, position))
        labels = row_labels(column)
        new = ~np.isin(labels[split.test], labels[split.train])
        keys.append((column.dtype.kind in "iuf", labels.max(), position, new))
    return np.lexsort([new for *_, new in sorted(keys, reverse=True)])
