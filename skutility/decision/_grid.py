"""Choose the parameters at which the look-up table holds the search's answer."""

import itertools

import numpy as np
from scipy.ndimage import binary_dilation

from skutility._input import Floats, Mask
from skutility._statistics import bracket
from skutility.distribution import Parameters

# More nodes cost time in fit, and fewer cost accuracy. These are the most quantiles of
# the mean without and with a point mass, and the margins beyond its range.
_MEAN_NODES, _MEAN_NODES_WITH_MASS = 64, 48
_MARGINS = np.array([0.02, 0.05, 0.1])
# The scale's nodes are this far apart in logarithms, and omit its rare extremes.
_LOG_SCALE_STEP, _MAX_STEPS, _RARE = 0.25, 10, 0.001
# Nodes that lie more steps of the mean than this from any row are left out.
_MARGIN_STEPS = 2


def grid_axes(training: Parameters) -> dict[str, Floats]:
    """Return the nodes of each parameter, for the range of these rows."""
    mean, probability = training.mean, getattr(training, "mass_probability", None)
    most = _MEAN_NODES if probability is None else _MEAN_NODES_WITH_MASS
    count = min(most, 3 * round(len(mean) ** 0.5))
    # Quantiles cover where rows are many, and even steps where they are few.
    quantiles = np.quantile(mean, np.linspace(0, 1, count))
    even, margins = (
        np.linspace(mean.min(), mean.max(), count // 2),
        np.ptp(mean) * _MARGINS,
    )
    low, high = np.quantile(training.scale, [_RARE, 1 - _RARE])
    n_steps = min(int(np.ceil(np.log(high / low) / _LOG_SCALE_STEP)), _MAX_STEPS)
    axes = {
        "mean": np.unique(
            np.r_[mean.min() - margins, quantiles, even, mean.max() + margins]
        ),
        "scale": np.geomspace(low, high, 1 + n_steps),
    }
    if probability is not None:
        ends = probability.min(), probability.max()
        axes["mass_probability"] = np.linspace(*ends, _MAX_STEPS)
    return axes


def nodes_near(training: Parameters, axes: dict[str, Floats]) -> Mask:
    """Mark the corners of the cells that hold a row, or lie beside one that does.

    The parameters are correlated, so many combinations of nodes never occur.
    """
    sides = [bracket(axis, getattr(training, name))[0] for name, axis in axes.items()]
    needed = np.zeros([len(axis) for axis in axes.values()], dtype=bool)
    for corner in itertools.product(*sides):
        needed[corner] = True
    along_mean = np.ones([2 * _MARGIN_STEPS + 1, *[1] * (len(axes) - 1)])
    return binary_dilation(needed, along_mean).ravel()
