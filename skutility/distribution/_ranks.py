"""The probability integral transform, for distributions that may be discrete.

A value with a probability of its own has an interval of levels, from P(y < value) to
P(y ≤ value). Arrays of intervals have these two ends along their first axis.
"""

from collections.abc import Callable

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import ndtr

from skutility._input import Floats, Mask
from skutility.distribution._distribution import Distribution

# Normal scores, out to where an interval is too narrow to tell from its neighbour.
_SCORES = np.linspace(-5.5, 5.5, 1101)
_LEVELS = ndtr(_SCORES)
_MIN_WIDTH = 1e-7


def pit_interval(
    distribution: Distribution, y: Floats, censored: Mask | bool = False
) -> Floats:
    """Return the interval of each row's ``y``; a ``censored`` one reaches up to 1."""
    outcomes, weights = distribution.outcomes, distribution.weights
    masks = outcomes < y[:, None], outcomes <= np.where(censored, np.inf, y)[:, None]
    return np.array([np.einsum("rm,rm->r", weights, mask) for mask in masks])


def pit_intervals_of_outcomes(distribution: Distribution) -> Floats:
    """Return the interval of every outcome; equal outcomes share one."""
    high = distribution.weights.cumsum(axis=1)
    low, rises = high - distribution.weights, np.diff(distribution.outcomes) > 0
    low[:, 1:] *= rises
    high[:, :-1] = np.where(rises, high[:, :-1], 1)
    backwards = np.minimum.accumulate(high[:, ::-1], axis=1)
    return np.array([np.maximum.accumulate(low, axis=1), backwards[:, ::-1]])


def mean_over(intervals: Floats, func: Callable[[Floats], Floats]) -> Floats:
    """Return the mean of a function of the normal score within each interval."""
    low = intervals[0].clip(_MIN_WIDTH, 1 - 2 * _MIN_WIDTH)
    high = intervals[1].clip(low + _MIN_WIDTH, 1 - _MIN_WIDTH)
    areas = cumulative_trapezoid(func(_SCORES), _LEVELS, initial=0)
    rise = np.interp(high, _LEVELS, areas) - np.interp(low, _LEVELS, areas)
    return rise / (high - low)
