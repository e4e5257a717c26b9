"""What a source and an update tell each other about a change."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Mask
from skutility.distribution._grid import Grid

# The logarithm of the largest factor by which a level moves.
_FAR = 30


class Change(NamedTuple):
    """Another ``level``, as an amount or ``relative``, and a ``wider`` spread.

    The level counts a typical row's standard deviations.
    """

    level: float
    relative: bool
    wider: float = 1.0


class Latent(NamedTuple):
    """Rows on a scale on which a change of level adds, and one of spread multiplies.

    It counts each row's standard deviations from its location. y stands for the two
    ends of its ``cell``; if it is ``barred``, that is the cell of the limit it passed.
    The errors have the quantiles ``errors`` at ``levels``. Each new level ``moves`` the
    location, once as an amount and once as a factor.
    """

    cell: Floats
    barred: Mask
    errors: Floats
    levels: Floats
    moves: Floats


def factor_of(level: Floats | float, deviation: float, mean: float) -> Floats:
    """Return the factor that a relative level stands for, given a typical row."""
    size = np.copysign(max(abs(mean), deviation), mean) or 1.0
    return np.exp(np.clip(level * (deviation / size), -_FAR, _FAR))


def cells_around(y: Floats, grid: Grid | None, low: float, high: float) -> Floats:
    """Return the ends of the values that would have been recorded as each y."""
    cells = np.repeat(y.clip(low, high)[:, None], 2, axis=1)
    cells = grid.moved(cells, np.array([-0.5, 0.5])) if grid else cells
    cells[y <= low, 0], cells[y >= high, 1] = -np.inf, np.inf
    return cells
