"""A paired bootstrap of totals, in little time and memory."""

import numpy as np

from skutility._input import Floats, blocks

# More rows than this are pooled at random, and whole pools are drawn. Sums of
# independent rows are independent too, so it is still a bootstrap of the same total;
# the width of its interval varies by about 1/√(2·MAX_POOLS), or 1%.
MAX_POOLS = 5_000
_DRAWS_AT_ONCE = 100_000


def bootstrap_interval(
    terms: Floats, confidence_level: float, n_resamples: int, rng: np.random.RandomState
) -> Floats:
    """Return the low and the high ends of percentile intervals for sums.

    ``terms`` has shape (n_sums, n_cases). All sums see the same draws of cases.
    """
    n_sums, n_cases = terms.shape
    # Once centred, pools need not be of equal size.
    pools = terms - terms.mean(axis=1, keepdims=True)
    if n_cases > MAX_POOLS:
        pool = rng.permutation(n_cases) % MAX_POOLS
        pools = np.array([np.bincount(pool, row) for row in pools])
    n_pools = pools.shape[1]
    deviations = np.empty((n_sums, n_resamples))
    for resamples in blocks(n_resamples, _DRAWS_AT_ONCE // n_pools):
        block = deviations[:, resamples]
        drawn = rng.randint(n_pools, size=(block.shape[1], n_pools))
        for result, row in zip(block, pools, strict=True):
            result[:] = row.take(drawn).sum(axis=1)
    tail = (1 - confidence_level) / 2
    return terms.sum(axis=1) + np.quantile(deviations, [tail, 1 - tail], axis=1)
