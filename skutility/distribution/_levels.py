"""The levels at which a distribution is kept, and lookups in sorted values."""

import numpy as np
from scipy.special import expit, logit, ndtri

from skutility._input import Floats, Indices

# The whole percents, so that the levels that people ask for are exact, and ever finer
# steps where costly outcomes lie.
_TAIL = np.r_[1, 3, 10, 30, 100, 200, 500, 1e3, 2e3, 3e3, 5e3, 7500, 15e3, 25e3] / 1e6
_HALF = np.union1d(_TAIL, np.arange(1, 50) / 100)
LEVELS = np.r_[_HALF, 0.5, 1 - _HALF[::-1]]
# Each quantile has the probability of the levels that are nearest to it in log odds.
EDGES = np.r_[0, expit((logit(LEVELS[:-1]) + logit(LEVELS[1:])) / 2), 1]
MASSES = np.diff(EDGES)


def quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return weighted quantiles of unsorted values."""
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return values[order[np.searchsorted(cumulative, levels * cumulative[-1])]]


def from_quantiles(values: Floats, levels: Floats, wanted: Floats = LEVELS) -> Floats:
    """Return each row's quantiles at ``wanted``, from those at two or more ``levels``.

    Quantiles that cross are sorted. They are joined by straight lines on normal
    probability paper, and the outermost lines run on as the tails.
    """
    inside = np.sort(levels).clip(LEVELS[0], LEVELS[-1])
    known, first = np.unique(ndtri(inside), return_index=True)
    values, scores = np.sort(values, axis=1)[:, first].astype(np.float64), ndtri(wanted)
    below = (known.searchsorted(scores, side="right") - 1).clip(0, len(known) - 2)
    slopes = np.diff(values, axis=1) / np.diff(known)
    return values[:, below] + slopes[:, below] * (scores - known[below])


def bracket(nodes: Floats, values: Floats) -> tuple[tuple[Indices, Indices], Floats]:
    """Return the nodes around each value, and its share of the way between them."""
    place = np.interp(values, nodes, np.arange(len(nodes)))
    below = place.astype(np.intp)
    return (below, np.minimum(below + 1, len(nodes) - 1)), place - below
