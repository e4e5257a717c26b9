"""Pick the best of the actions that were tried; ties go to the one nearest the mean."""

import numpy as np

from skutility._input import Floats

# Expected utilities this close, relative to their size, differ only by rounding.
TIE = 1e-12


def choose(tried: Floats, utility: Floats, mean: Floats, tolerance: Floats) -> Floats:
    """Return each row's best action; ``mean`` and ``tolerance`` are columns."""
    # An action within the tolerance of a peak could tie, and move it off a corner.
    peak = np.take_along_axis(tried, utility.argmax(axis=1)[:, None], axis=1)
    near, top = np.abs(tried - peak) <= tolerance, utility.max(axis=1, keepdims=True)
    return nearest_best(np.where(near, peak, tried), np.where(near, top, utility), mean)


def nearest_best(tried: Floats, utility: Floats, anchor: Floats) -> Floats:
    """Among the actions that tie for the best, return the one nearest the anchor."""
    top = utility.max(axis=1, keepdims=True)
    tied = utility >= top - TIE * np.abs(top)
    distance = np.where(tied, np.abs(tried - anchor), np.inf)
    return tried[np.arange(len(tried)), distance.argmin(axis=1)]
