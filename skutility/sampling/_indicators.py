"""Find the columns of 0 and 1 that may encode one category between them.

Columns that are never 1 in the same row are linked, and a new row takes all linked
cells from one real row. That covers a one-hot group whatever its names and order, and
also if a level was dropped. Linking too many columns can only make a row more real.
"""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from skutility._input import Indices, blocks

# The rows in which a column is 1, packed eight to a byte.
Bits: TypeAlias = NDArray[np.uint8]
# Bytes compared at once. Unrelated columns mostly meet within the first such stretch.
_STRETCH = 256


def _never_together(bits: Bits, column: int, others: Indices) -> Indices:
    for stretch in blocks(bits.shape[1], _STRETCH):
        if not len(others):
            break
        others = others[~(bits[others, stretch] & bits[column, stretch]).any(axis=1)]
    return others


def linked_groups(ones: Mapping[int, Bits]) -> Iterator[list[int]]:
    """Split the columns' positions into groups that no link leads out of."""
    positions, bits = list(ones), np.array(list(ones.values()))
    free = np.ones(len(positions), dtype=bool)
    while free.any():
        group = [int(free.argmax())]
        free[group] = False
        # The list grows while it is walked, until no member has a further link.
        for member in group:
            linked = _never_together(bits, member, np.flatnonzero(free))
            free[linked] = False
            group.extend(linked.tolist())
        yield sorted(positions[member] for member in group)
