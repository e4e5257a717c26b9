"""Estimates from the held-out cases that lie near a value."""

from collections.abc import Iterator

import numpy as np

from skutility._input import Floats, Indices

# A distribution is kept as its quantiles at these levels: the whole percents, so that
# the levels that people ask for are exact, and finer steps where costly outcomes lie.
_TAIL = np.r_[2, 5, 10:60:10, 65, 80, 100:500:50, 500:5000:100] / 10_000
LEVELS = np.r_[_TAIL, 0.5, 1 - _TAIL[::-1]]
# A window weighs noise against blur: it holds 100 of 1,800 cases. A second one, this
# many times as wide, steadies the tails.
_WIDTH_FACTOR, _WIDTH_POWER, WIDER = 5, 0.4, 4
_NODES_PER_WINDOW, _MIN_NODES, _MAX_NODES = 3, 8, 128


def masses(levels: Floats) -> Floats:
    """Give each quantile the probability of the levels that are nearest to it."""
    return np.diff(np.r_[0, (levels[:-1] + levels[1:]) / 2, 1])


MASSES = masses(LEVELS)


def quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return weighted quantiles of unsorted values."""
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return values[order[np.searchsorted(cumulative, levels * cumulative[-1])]]


def usual_width(n_cases: int) -> int:
    """Return the number of cases in a window, which grows slower than they do."""
    return round(_WIDTH_FACTOR * n_cases**_WIDTH_POWER)


def nodes_for(keys: Floats, width: int) -> Floats:
    """Return values along the sorted keys, close enough for windows of this width."""
    count = int(np.clip(_NODES_PER_WINDOW * len(keys) / width, _MIN_NODES, _MAX_NODES))
    return np.unique(keys[np.linspace(0, len(keys) - 1, count).astype(np.intp)])


def windows(
    keys: Floats, weights: Floats, nodes: Floats, widths: tuple[int, ...]
) -> Iterator[tuple[slice, Floats]]:
    """For each node, weigh the cases whose sorted ``keys`` lie near it.

    Windows of each width count equally: a narrow one follows changes along the keys,
    and a wide one steadies it. Equal keys are never told apart.
    """
    ranks = np.minimum(widths, len(keys)) - 1
    reach = ranks.max() + 1
    for node, at in zip(nodes, keys.searchsorted(nodes), strict=True):
        nearby = np.abs(keys[max(0, at - reach) : at + reach] - node)
        radii = 1.001 * np.partition(nearby, ranks)[ranks]
        cases = slice(
            keys.searchsorted(node - radii.max(), side="left"),
            keys.searchsorted(node + radii.max(), side="right"),
        )
        distance = np.abs(keys[cases] - node)
        total = np.zeros(len(distance))
        for radius in radii:
            share = np.minimum(distance, radius) / radius if radius else distance > 0
            kernel = weights[cases] * (1.0 - share**2)
            total += kernel / kernel.sum()
        yield cases, total / len(radii)


def bracket(nodes: Floats, values: Floats) -> tuple[tuple[Indices, Indices], Floats]:
    """Return the nodes around each value, and its share of the way between them."""
    place = np.interp(values, nodes, np.arange(len(nodes)))
    below = place.astype(np.intp)
    return (below, np.minimum(below + 1, len(nodes) - 1)), place - below


def between_rows(table: Floats, nodes: Floats, values: Floats) -> Floats:
    """Interpolate a table that has one row for each node."""
    (below, _), along = bracket(nodes, values)
    result = np.diff(table, axis=0, append=table[-1:]).take(below, axis=0)
    result *= along[:, None]
    result += table.take(below, axis=0)
    return result
