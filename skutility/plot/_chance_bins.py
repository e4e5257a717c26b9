"""Group stated chances, and count how often the event came in each group."""

import numbers
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import beta

from skutility._input import (
    Floats,
    Indices,
    Mask,
    as_floats,
    check_integer,
    check_limit,
)

# Tenths, and ever finer steps towards the ends, where a rare event has most cases.
_FINE = np.array([1e-4, 1e-3, 0.01, 0.04])
_CUTS = np.r_[_FINE, np.arange(1, 10) / 10, 1 - _FINE[::-1]]
# The share among fewer cases than this says next to nothing.
_MIN_CASES = 10
_MAX_BINS = 1000
_CONFIDENCE = 0.95


class Points(NamedTuple):
    """For each bin with cases: the mean chance, the share of events, and its range."""

    stated: Floats
    observed: Floats
    interval: Floats
    counts: Indices


def points_of(
    chance: Floats, event: Mask, weights: Floats, bins: int | ArrayLike | None
) -> Points:
    """Summarise cases of positive weight. A bin includes its upper edge."""
    index = _bin_of(chance, _CUTS if bins is None else _given_cuts(bins))
    if bins is None:
        index = _joined(index, chance)
    shares = weights / np.bincount(index, weights)[index]
    stated, observed = (
        np.bincount(index, weights * v) / np.bincount(index, weights)
        for v in (chance, event)
    )
    # Kish's effective number of cases, which the unit of the weights does not change.
    size = 1 / np.bincount(index, shares**2)
    return Points(
        stated, observed, _clopper_pearson(observed, size), np.bincount(index)
    )


def _bin_of(chance: Floats, cuts: Floats) -> Indices:
    """Number the bins that have cases."""
    # Rounding errors must not scatter one chance to both sides of a cut.
    place = cuts.round(12).searchsorted(chance.round(12))
    return np.unique(place, return_inverse=True)[1]


def _joined(index: Indices, chance: Floats) -> Indices:
    """Join small bins to neighbours whose chance they could not tell from their own.

    So the few cases with a high chance of a rare event are not lost among the many.
    """
    while index.any():
        counts = np.bincount(index)
        fewer = np.minimum(counts[:-1], counts[1:])
        # On this scale a share of n cases has the standard error 1/√n.
        place = 2 * np.arcsin(np.sqrt(np.bincount(index, chance) / counts))
        errors = np.where(fewer < _MIN_CASES, np.diff(place) * np.sqrt(fewer), np.inf)
        if errors.min() > 1:
            break
        index = index - (index > errors.argmin())
    return index


def _given_cuts(bins: int | ArrayLike) -> Floats:
    if isinstance(bins, numbers.Number | str):
        count = check_integer(bins, "bins", 1)
        check_limit(count, "bins", _MAX_BINS)
        return np.linspace(0, 1, count + 1)[1:-1]
    edges = as_floats(bins, "bins")
    if edges.ndim != 1 or edges[0] != 0 or edges[-1] != 1 or np.diff(edges).min() <= 0:
        raise ValueError(
            f"bins must be a number, or edges that rise from 0 to 1; got {bins}."
        )
    check_limit(len(edges) - 1, "The number of bins", _MAX_BINS)
    return edges[1:-1]


def _clopper_pearson(share: Floats, size: Floats) -> Floats:
    hits, misses, tail = share * size, (1 - share) * size, (1 - _CONFIDENCE) / 2
    low = np.where(hits > 0, beta.ppf(tail, hits, misses + 1), 0)
    high = np.where(misses > 0, beta.isf(tail, hits + 1, misses), 1)
    return np.c_[low, high]
