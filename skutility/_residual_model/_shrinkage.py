"""The one rule that decides how much of any correction is used."""

import numpy as np

from skutility._input import Floats, Indices

# An effect is shrunk to 0 unless it is this many standard errors from 0.
_THRESHOLD = 1.5
# Models fitted on a part of the rows underfit, so a slope may pass 1 a little.
_MAX_SLOPE = 1.25


def shrinkage_factor(
    effects: Floats, clusters: Indices, min_variance: float = 0.0
) -> float:
    """Return the positive-part James–Stein factor for the sum of the effects.

    The sum's variance is cluster-robust. So a single outlier is one standard error from
    0, and proves nothing. A negative sum gets the factor 0.
    """
    sums = np.bincount(clusters, effects)[np.bincount(clusters) > 0]
    if len(sums) < 3 or (total := sums.sum()) <= 0:
        return 0.0
    variance = max(len(sums) * sums.var(ddof=1), min_variance)
    return float(max(1 - _THRESHOLD**2 * variance / total / total, 0))


def shrunk_slope(
    predicted: Floats, actual: Floats, weights: Floats, clusters: Indices
) -> float:
    """Regress actual on out-of-sample predicted values, and shrink the slope."""
    effects, squares = weights * predicted * actual, weights @ predicted**2
    # Where events are rare, clusters without one agree by chance, and the robust
    # variance is too low. The classical variance is a floor for it.
    classical = float(squares * np.mean(weights * actual**2))
    factor = shrinkage_factor(effects, clusters, classical)
    return factor and factor * float(min(effects.sum() / squares, _MAX_SLOPE))
