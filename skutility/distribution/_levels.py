"""The levels at which a distribution is kept, and interpolation of quantiles."""

import numpy as np
from scipy.special import expit, logit, ndtri
from scipy.stats import norm

from skutility._input import Floats

# The whole percents, so that the levels that people ask for are exact, and ever finer
# steps where costly outcomes lie.
_TAIL = np.r_[1, 3, 10, 30, 100, 200, 500, 1e3, 2e3, 3e3, 5e3, 7500, 15e3, 25e3] / 1e6
_HALF = np.union1d(_TAIL, np.arange(1, 50) / 100)
LEVELS = np.r_[_HALF, 0.5, 1 - _HALF[::-1]]
# A level of ours that is this near to a given one, in log odds, gives way to it.
_SAME_LEVEL = 1e-4


def edges_of(levels: Floats) -> Floats:
    """Give each quantile the probability of the levels nearest to it in log odds."""
    return np.r_[0, expit((logit(levels[:-1]) + logit(levels[1:])) / 2), 1]


EDGES = edges_of(LEVELS)
MASSES = np.diff(EDGES)


def from_quantiles(values: Floats, levels: Floats, wanted: Floats = LEVELS) -> Floats:
    """Return each row's quantiles at ``wanted``, from those at two or more ``levels``.

    Quantiles that cross are sorted. They are joined by straight lines on normal
    probability paper, and the outermost lines run on as the tails.
    """
    all_levels = np.r_[LEVELS, wanted]
    inside = np.sort(levels).clip(all_levels.min(), all_levels.max())
    known, first = np.unique(ndtri(inside), return_index=True)
    values, scores = np.sort(values, axis=1)[:, first].astype(np.float64), ndtri(wanted)
    below = (known.searchsorted(scores, side="right") - 1).clip(0, len(known) - 2)
    slopes = np.diff(values, axis=1) / np.diff(known)
    return values[:, below] + slopes[:, below] * (scores - known[below])


def levels_around(levels: Floats) -> Floats:
    """Return ``LEVELS`` with these sorted ones among them, but for 0 and 1."""
    inner = levels[(levels > 0) & (levels < 1)]
    if not len(inner):
        return LEVELS
    # A tail or an end needs a level beyond the outermost that was given.
    low, high = min(inner[0] / 10, LEVELS[0]), max(0.9 + inner[-1] / 10, LEVELS[-1])
    own = np.unique(np.r_[low, LEVELS, high])
    distance = np.abs(logit(own)[:, None] - logit(inner)).min(axis=1)
    return np.union1d(own[distance > _SAME_LEVEL], inner)


def through_quantiles(values: Floats, levels: Floats, wanted: Floats) -> Floats:
    """Return quantiles at ``levels_around(levels)`` that keep the given ones exactly.

    ``values`` and ``levels`` are sorted. The levels 0 and 1 are ends, which the
    outermost of the result take.
    """
    is_inner = (levels > 0) & (levels < 1)
    inner, known = levels[is_inner], values[:, is_inner]
    if len(inner) > 1:
        result = from_quantiles(known, inner, wanted)
        slopes = np.diff(known, axis=1) / np.diff(ndtri(inner))
    else:
        # All but one level are ends, so only a side without an end keeps this line.
        result = from_quantiles(values, levels, wanted)
        slopes = np.zeros((len(values), 1))
    if levels[0] == 0:
        tail = wanted < levels[1]
        result[:, tail] = _to_end(
            values[:, [1, 0]], slopes[:, :1], levels[1], wanted[tail]
        )
    if levels[-1] == 1:
        tail = wanted > levels[-2]
        result[:, tail] = _to_end(
            values[:, -2:], slopes[:, -1:], 1 - levels[-2], 1 - wanted[tail]
        )
    result[:, wanted.searchsorted(levels).clip(max=len(wanted) - 1)] = values
    return result


def _to_end(pair: Floats, slope: Floats, probability: float, beyond: Floats) -> Floats:
    """Return a generalised Pareto tail from the first of each pair to its end.

    The tail has this ``probability``, and ``beyond`` is the probability past each
    quantile. It starts with ``slope`` on normal paper, so a far end takes little
    probability. Without a slope, or with too steep a one, it is uniform.
    """
    start, end = np.hsplit(pair, 2)
    rise = (
        slope * probability / norm.pdf(ndtri(probability)) if probability < 1 else slope
    )
    distance_to_end = np.abs(end - start)
    power = np.divide(
        rise,
        distance_to_end,
        np.ones_like(distance_to_end),
        where=(rise > 0) & (rise < distance_to_end),
    )
    return start - (end - start) * np.expm1(power * np.log(beyond / probability))
