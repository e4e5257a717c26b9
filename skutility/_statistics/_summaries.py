"""Robust summaries of a column, and linear interpolation between nodes."""

import numpy as np

from skutility._input import Floats, Indices


def winsorise(errors: Floats) -> Floats:
    """Cap the errors at twice the size of the third largest."""
    limit = 2 * np.sort(np.abs(errors))[-3:][0]
    return errors.clip(-limit, limit) if limit else errors


def root_mean_square(values: Floats, weights: Floats | None = None) -> float:
    """Return the root mean square, also of values whose squares would overflow."""
    unit = np.abs(values).max() or 1.0
    return float(unit * np.sqrt(np.average((values / unit) ** 2, weights=weights)))


def weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return weighted quantiles of unsorted values."""
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return values[order[np.searchsorted(cumulative, levels * cumulative[-1])]]


def bracket(nodes: Floats, values: Floats) -> tuple[tuple[Indices, Indices], Floats]:
    """Return the two nodes around each value, and its interpolation weight."""
    position = np.interp(values, nodes, np.arange(len(nodes)))
    below = position.astype(np.intp)
    return (below, np.minimum(below + 1, len(nodes) - 1)), position - below
