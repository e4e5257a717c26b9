"""How many rows in a run make one independent piece of evidence."""

import numpy as np

from skutility._input import Floats
from skutility.distribution._ranks import cell_of, mean_over
from skutility.distribution._source import Family

# Blocks are compared if there are this many of them. With fewer, one jump would pass
# for dependence.
_BLOCKS = 8
# The median square of a standard normal.
_MEDIAN_SQUARE = 0.455


def swings_of(cells: Floats) -> Floats:
    """Return how many times more the ranks' means swing than chance would have it.

    This is the Allan variance of the normal scores or of their sizes, for blocks of 4,
    8, 16 and so on. It is taken by the median, to which a lasting jump adds little.
    """
    scores = np.array([mean_over(cells, func) for func in (np.positive, np.abs)])
    scores /= scores.std(axis=1, keepdims=True) + np.finfo(float).eps
    totals, found = np.pad(scores.cumsum(axis=1), ((0, 0), (1, 0))), []
    for length in 2 ** np.arange(2, (cells.shape[1] // _BLOCKS).bit_length()):
        sums = totals[:, length:] - totals[:, :-length]
        steps = (sums[:, length:] - sums[:, :-length])[:, :: length // 4]
        found.append(np.median(steps**2, axis=1).max() / (2 * length * _MEDIAN_SQUARE))
    return np.array(found)


def held_out_swings(family: Family, places: Floats, y: Floats) -> Floats:
    """Return the swings of held-out rows, which are in their order."""
    cells = [cell_of(part, y[rows]) for rows, part in family.in_blocks(places)]
    return swings_of(np.hstack(cells))
