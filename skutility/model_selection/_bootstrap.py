"""A paired bootstrap of totals, in little time and memory."""

import numpy as np
from scipy import stats

from skutility._input import Floats, Indices, blocks

# More rows than this are pooled at random, and whole pools are drawn. Sums of
# independent rows are independent too, so it is still a bootstrap of the same total;
# the width of its interval varies by about 1/√(2·MAX_POOLS), or 1%.
MAX_POOLS = 5_000
_DRAWS_AT_ONCE = 100_000
# At this many, the noise of resampling is a thousandth of an interval's width.
MAX_RESAMPLES = 1_000_000


def bootstrap_interval(
    terms: Floats,
    confidence_level: float,
    n_resamples: int,
    rng: np.random.RandomState,
    groups: Indices | None = None,
    in_order: bool = False,
) -> Floats:
    """Return the low and the high ends of percentile intervals for sums.

    ``terms`` has shape (n_sums, n_cases). All sums see the same draws of cases, or of
    whole ``groups``, which are numbered from 0. If they are ``in_order`` of time,
    each may resemble the next.
    """
    n_sums, tail = len(terms), (1 - confidence_level) / 2
    # Once centred, pools need not be of equal size.
    pools = terms - terms.mean(axis=1, keepdims=True)
    if groups is not None:
        pools = np.array([np.bincount(groups, row) for row in pools])
        pools *= _widening(np.bincount(groups), tail)
        if in_order:
            pools *= [[_carry_over(row)] for row in pools]
    if pools.shape[1] > MAX_POOLS:
        pool = rng.permutation(pools.shape[1]) % MAX_POOLS
        pools = np.array([np.bincount(pool, row) for row in pools])
    n_pools = pools.shape[1]
    deviations = np.empty((n_sums, n_resamples))
    for resamples in blocks(n_resamples, _DRAWS_AT_ONCE // n_pools):
        block = deviations[:, resamples]
        drawn = rng.randint(n_pools, size=(block.shape[1], n_pools))
        for result, row in zip(block, pools, strict=True):
            result[:] = row.take(drawn).sum(axis=1)
    return terms.sum(axis=1) + np.quantile(deviations, [tail, 1 - tail], axis=1)


def effective_count(sizes: Floats | Indices) -> float:
    """Return how many things of equal size these are worth (Kish)."""
    relative = sizes / sizes.max()
    return float(relative.sum() ** 2 / (relative**2).sum())


def _carry_over(totals: Floats) -> float:
    """Return how much wider a sum's spread is, given that neighbours are alike.

    The end of one block resembles the start of the next, however long they are. With
    a correlation r between neighbours, the sum's variance is 1 + 2r times as large.
    """
    if not totals.any():
        return 1.0
    # In extreme units the squares would overflow or vanish.
    scaled = totals / np.abs(totals).max()
    correlation = scaled[1:] @ scaled[:-1] / (scaled @ scaled)
    return float(np.sqrt(1 + 2 * max(correlation, 0)))


def _widening(sizes: Indices, tail: float) -> float:
    """Return the width of Student's interval over that of the bootstrap's.

    Groups are often few, and the bootstrap takes their spread as known.
    """
    n = max(effective_count(sizes), 2.0)
    # At a level near 0, both quantiles vanish.
    ratio = stats.t.isf(tail, n - 1) / stats.norm.isf(tail) if tail < 0.5 else 1.0
    return float(np.sqrt(n / (n - 1)) * ratio)
