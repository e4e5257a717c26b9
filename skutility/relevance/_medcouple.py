"""The medcouple, a robust measure of skew, in n log n time and linear memory."""

from functools import cache

import numpy as np

from skutility.relevance._sample import SortedSample


def medcouple(sample: SortedSample) -> float:
    """Return the median of (a − b)/(a + b) over all pairs of distances to the median.

    a is the distance of a value at or above the median and b that of one at or below.
    The pairs are never listed: those under a trial value can be counted with one
    sorted search, so the median is found by bisection.
    """
    distance = sample.values - sample.quantile(0.5)
    above, above_counts = distance[distance > 0], sample.counts[distance > 0]
    below, below_counts = (
        -distance[distance < 0][::-1],
        sample.counts[distance < 0][::-1],
    )
    cumulative = np.r_[0.0, np.cumsum(above_counts)]
    tied = sample.counts[distance == 0].sum()
    n_pairs = (cumulative[-1] + tied) * (below_counts.sum() + tied)
    # The k values on the median make k² pairs among themselves. By convention k of
    # these count as 0, and the others as −1 and +1 in equal numbers.
    zeros = min(tied, tied**2)
    minus_ones = tied * below_counts.sum() + (tied**2 - zeros) / 2

    @cache  # The two bisections below share most of their steps.
    def pairs_up_to(h: float) -> float:
        reach = np.searchsorted(above, below * ((1 + h) / (1 - h)), side="right")
        return minus_ones + zeros * (h >= 0) + (cumulative[reach] * below_counts).sum()

    def kernel_at(rank: float) -> float:
        low, high = -1.0, 1.0
        for _ in range(50):
            middle = (low + high) / 2
            if pairs_up_to(middle) >= rank:
                high = middle
            else:
                low = middle
        return high

    # Both ranks fall on the middle pair if their number is odd.
    return (kernel_at(n_pairs / 2 - 0.25) + kernel_at(n_pairs / 2 + 0.25)) / 2
