"""Where a value ranks in its row's distribution.

A value with a probability of its own has no one level. It has a *cell* of levels, from
P(y < value) to P(y ≤ value), which is an array with these two along its first axis.
"""

from collections.abc import Callable

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import ndtr

from skutility._input import Floats, Mask
from skutility.distribution._distribution import Distribution

# Normal scores, out to where a cell is too small to be told from its neighbour.
_SCORES = np.linspace(-5.5, 5.5, 1101)
_LEVELS = ndtr(_SCORES)
_LEAST = 1e-7


def cell_of(
    distribution: Distribution, y: Floats, censored: Mask | bool = False
) -> Floats:
    """Return the cell of each row's ``y``; if ``censored``, it has all values above."""
    outcomes, weights = distribution.outcomes, distribution.weights
    masks = outcomes < y[:, None], outcomes <= np.where(censored, np.inf, y)[:, None]
    return np.array([np.einsum("rm,rm->r", weights, mask) for mask in masks])


def own_cells(distribution: Distribution) -> Floats:
    """Return the cell of every outcome; equal outcomes share one."""
    high = distribution.weights.cumsum(axis=1)
    low, rises = high - distribution.weights, np.diff(distribution.outcomes) > 0
    low[:, 1:] *= rises
    high[:, :-1] = np.where(rises, high[:, :-1], 1)
    backwards = np.minimum.accumulate(high[:, ::-1], axis=1)
    return np.array([np.maximum.accumulate(low, axis=1), backwards[:, ::-1]])


def mean_over(cells: Floats, func: Callable[[Floats], Floats]) -> Floats:
    """Return the mean of a function of the normal score within each cell."""
    low = cells[0].clip(_LEAST, 1 - 2 * _LEAST)
    high = cells[1].clip(low + _LEAST, 1 - _LEAST)
    areas = cumulative_trapezoid(func(_SCORES), _LEVELS, initial=0)
    rise = np.interp(high, _LEVELS, areas) - np.interp(low, _LEVELS, areas)
    return rise / (high - low)
