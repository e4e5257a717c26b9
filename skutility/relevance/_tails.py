"""The box plot of a target: where its tails begin, and which of them count."""

import math
from typing import NamedTuple

from skutility._input import warn
from skutility.relevance._sample import SortedSample


class Box(NamedTuple):
    """A box plot. A side without values beyond the median ends on the median."""

    low: float
    median: float
    high: float
    low_outliers: bool
    high_outliers: bool


def _fences(sample: SortedSample, coef: float, skew: float) -> tuple[float, float]:
    lower, upper = sample.hinges()
    reach = coef * (upper - lower)
    down, up = (-4, 3) if skew >= 0 else (-3, 4)
    return lower - reach * math.exp(down * skew), upper + reach * math.exp(up * skew)


def _whiskers(sample: SortedSample, coef: float) -> tuple[float, float, bool, bool]:
    """Return both whiskers, and whether each has values beyond it."""
    low, high = _fences(sample, coef, 0.0)
    # No tolerance: a value exactly on a fence falls where rounding puts it, as in R.
    # The field's published counts of rare cases depend on that.
    values = sample.values
    inside = values[(values >= low) & (values <= high)]
    if len(inside) == 0:
        return low, high, True, True
    return inside[0], inside[-1], values[0] < inside[0], values[-1] > inside[-1]


def box_plot(sample: SortedSample, coef: float, skew: float | None = None) -> Box:
    """Return the box plot: with whiskers or, given the skew, with adjusted fences."""
    values, median = sample.values, sample.quantile(0.5)
    if skew is None:
        low, high, low_outliers, high_outliers = _whiskers(sample, coef)
    else:
        low, high = _fences(sample, coef, skew)
        low_outliers, high_outliers = values[0] < low, values[-1] > high
    # When most rows share one value, a tail would end on the median itself. It then
    # ends at the whisker of the values beyond the median.
    if low >= median > values[0]:
        low = _whiskers(sample.where(values < median), coef)[0]
    if high <= median < values[-1]:
        high = _whiskers(sample.where(values > median), coef)[1]
    return Box(low, median, high, low_outliers, high_outliers)


def counted_tails(box: Box, extremes: str) -> tuple[bool, bool]:
    """Return whether the low tail counts, and whether the high tail does."""
    if extremes != "auto":
        low, high = extremes != "high", extremes != "low"
    elif box.low_outliers or box.high_outliers:
        low, high = box.low_outliers, box.high_outliers
    else:
        warn(
            "The target has no outliers, so extremes='auto' cannot tell which values "
            "matter, and both ends count. Pass extremes='high', 'low' or 'both' to the "
            "relevance, or state what matters with ControlPointRelevance.",
        )
        low = high = True
    low, high = low and box.low < box.median, high and box.high > box.median
    if not (low or high):
        raise ValueError(
            f"extremes={extremes!r} names a tail that the target does not have: no "
            f"value lies beyond the median, {box.median:g}, on that side."
        )
    return low, high
