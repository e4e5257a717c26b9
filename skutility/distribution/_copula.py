"""Correlated errors: a Gaussian copula with one common factor for each group.

A row's outcome is its quantile at the normal score √ρ·shock + √(1 − ρ)·own. The shock
is its group's, both terms are standard normal, and ρ is the correlation.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.special import ndtri

from skutility._input import Floats, Indices, blocks
from skutility.distribution._distribution import Distribution


def thresholds(distribution: Distribution) -> Floats:
    """Return the normal scores at which each outcome gives way to the next."""
    weights = distribution.weights
    # Each tail is summed from its own end, so that an impossible outcome stays so.
    below = weights.cumsum(axis=1)[:, :-1]
    above = weights[:, ::-1].cumsum(axis=1)[:, -2::-1]
    return np.copysign(ndtri(np.minimum(below, above)), below - above)


def outcomes_at(
    distribution: Distribution, shock: Floats, own: Floats, correlation: float
) -> Floats:
    """Return each row's outcomes, for draws of the two terms of its normal score."""
    draws = np.sqrt(correlation) * shock + np.sqrt(1 - correlation) * own
    rows = zip(draws, distribution.outcomes, thresholds(distribution), strict=True)
    for scores, outcomes, steps in rows:
        scores[:] = outcomes[steps.searchsorted(scores)]
    return draws


def pieces(
    parts: Iterable[Distribution], n_draws: int
) -> Iterator[tuple[slice, Distribution]]:
    """Cut blocks of rows further, so that their draws fit the CPU's cache."""
    start = 0
    for part in parts:
        for rows in blocks(len(part), width=n_draws):
            piece = part[rows]
            yield slice(start, start + len(piece)), piece
            start += len(piece)


def scenarios(
    parts: Iterable[Distribution],
    groups: Indices,
    size: int,
    correlation: float,
    rng: np.random.Generator,
) -> Floats:
    """Return ``size`` independent draws from the joint distribution of the rows."""
    draws = rng.standard_normal((len(groups), size))
    # The draws of a group's first row are its shocks, which thus need no more memory.
    first = np.unique(groups, return_index=True)[1][groups]
    for rows in blocks(len(groups), width=size):
        draws[rows] = draws[first[rows]]
    for rows, piece in pieces(parts, size):
        own = rng.standard_normal((len(piece), size))
        draws[rows] = outcomes_at(piece, draws[rows], own, correlation)
    return draws
