"""The levels at which format 2 kept a distribution, and lookups in its tables."""

import numpy as np

from skutility._input import Floats
from skutility._statistics import bracket

_TAIL = np.r_[2, 5, 10:60:10, 65, 80, 100:500:50, 500:5000:100] / 10_000
LEVELS = np.r_[_TAIL, 0.5, 1 - _TAIL[::-1]]


def masses(levels: Floats) -> Floats:
    """Give each quantile the probability of the levels that are nearest to it."""
    return np.diff(np.r_[0, (levels[:-1] + levels[1:]) / 2, 1])


MASSES = masses(LEVELS)


def between_rows(table: Floats, nodes: Floats, values: Floats) -> Floats:
    """Interpolate a table that has one row for each node."""
    (below, _), along = bracket(nodes, values)
    result = np.diff(table, axis=0, append=table[-1:]).take(below, axis=0)
    result *= along[:, None]
    result += table.take(below, axis=0)
    return result
