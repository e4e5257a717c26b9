"""Maximise a function of one number in each row, by branch and bound."""

from collections.abc import Callable

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility.decision._allowed import Allowed
from skutility.decision._ties import TIE, choose

# A round splits at most this many gaps in a row, so noise cannot make them multiply.
_BEAM = 8
# Halving on a log scale crosses the whole range of floats in fewer rounds than this.
_MAX_ROUNDS = 200
# The slope of a neighbouring gap is ignored if that gap is this much narrower, since it
# then reflects a jump or a rounding error.
_NEGLIGIBLE_WIDTH = 1e-6


@np.errstate(all="ignore")
def maximise(
    utility_of: Callable[[Indices, Floats], Floats],
    first: Floats,
    outcomes: Floats,
    allowed: Allowed,
    tolerance: Floats,
) -> tuple[Floats, Floats]:
    """Return the actions that were tried in each row, sorted, and their utility.

    After the ``first`` ones, each round splits the gaps that may hide a better action,
    until they are within the ``tolerance``. ``utility_of`` gets rows and actions.
    """
    first, outcomes = np.sort(first), np.ascontiguousarray(outcomes)
    distinct = np.diff(first, prepend=-np.inf) > 0
    row, action = np.nonzero(distinct)[0], first[distinct]
    utility, finished = utility_of(row, action), []
    for _ in range(_MAX_ROUNDS):
        gap, bound = _promising(row, action, utility, tolerance)
        own, left, right = row[gap], action[gap], action[gap + 1]
        new, fits = _middle(left, right, outcomes, own, allowed, tolerance[own])
        kept = np.flatnonzero(fits)[np.lexsort((-bound[fits], own[fits]))]
        rank = np.arange(len(kept)) - own[kept].searchsorted(own[kept])
        if not len(kept := np.sort(kept[rank < _BEAM])):
            break
        gap, own, new = gap[kept], own[kept], new[kept]
        row, action = np.insert(row, gap + 1, own), np.insert(action, gap + 1, new)
        utility = np.insert(utility, gap + 1, utility_of(own, new))
        active = np.bincount(own, minlength=len(first)).take(row) > 0
        finished.append((row[~active], action[~active], utility[~active]))
        row, action, utility = row[active], action[active], utility[active]
    parts = zip(*finished, (row, action, utility), strict=True)
    row, action, utility = map(np.concatenate, parts)
    at = entries_by_row(row, len(first))
    return action[at], utility[at]


def best_constant(
    utility_of: Callable[[Floats], Floats],
    first: Floats,
    y: Floats,
    allowed: Allowed,
    anchor: float,
    precision: float,
) -> Floats:
    """Return the one action that is best for all of ``y``, as an array.

    Ties go towards the anchor, and ``precision`` is a share of the range of ``y``.
    """
    tolerance = np.full(1, precision * np.ptp(y) * (not allowed.discrete))
    tried, utility = maximise(
        lambda _, action: utility_of(action),
        first[None],
        np.sort(y)[None],
        allowed,
        tolerance,
    )
    return choose(tried, utility, np.full((1, 1), anchor), tolerance)


def entries_by_row(row: Indices, n_rows: int) -> Indices:
    """Tabulate the positions of each row's entries; its last one fills the line."""
    counts = np.bincount(row, minlength=n_rows)[:, None]
    positions = np.minimum(np.arange(counts.max()), counts - 1)
    return np.argsort(row, kind="stable")[counts.cumsum(axis=0) - counts + positions]


def _promising(
    row: Indices, action: Floats, utility: Floats, tolerance: Floats
) -> tuple[Indices, Floats]:
    """Return the gaps that may hide a better action or the end of a tie, with bounds.

    The slopes of a gap's neighbours are carried into it. A concave function stays under
    both lines. Where it bends upwards, a jump or a dip may have cut one of them short.
    """
    counts = np.bincount(row)
    counts = counts[counts > 0]
    top = np.maximum.reduceat(utility, counts.cumsum() - counts).repeat(counts)[1:]
    noise, left, right = TIE * np.abs(top), utility[:-1], utility[1:]
    width = np.where(row[1:] == row[:-1], np.diff(action), np.nan)
    rise = right - left
    before, after = (
        np.where(other > _NEGLIGIBLE_WIDTH * width, its_rise / other * width, np.nan)
        for other, its_rise in zip(_beside(width), _beside(rise), strict=True)
    )
    # Far out, rounding may swallow all that a line would gain.
    forward = left + np.maximum(before, 0) + TIE / 10 * np.abs(left)
    backward = right - np.minimum(after, 0) + TIE / 10 * np.abs(right)
    bound = np.fmin(forward, backward)
    bound = np.where(after > rise + noise, np.fmax(bound, forward), bound)
    bound = np.where(before < rise - noise, np.fmax(bound, backward), bound)
    level = (np.minimum(left, right) >= top - noise) & (width > tolerance[row[1:]])
    ends_tie = (np.fmax(*_beside(level)) == 1) & ~level
    no_slope = np.isnan(before) & np.isnan(after) & (np.maximum(left, right) > -np.inf)
    gap = np.flatnonzero(((bound > top + noise) | ends_tie | no_slope) & (width > 0))
    return gap, bound[gap]


def _beside(values: Floats | Mask) -> tuple[Floats, Floats]:
    padded: Floats = np.concatenate([[np.nan], values, [np.nan]])
    return padded[:-2], padded[2:]


def _middle(
    left: Floats,
    right: Floats,
    outcomes: Floats,
    row: Indices,
    allowed: Allowed,
    tolerance: Floats,
) -> tuple[Floats, Mask]:
    """Return an action inside each gap, and whether there is one worth trying.

    Payoffs often have a corner where ŷ equals an outcome, so it is the middle one of
    the outcomes inside. If there are none it is halfway, on a scale that turns
    logarithmic far from them.
    """
    low = allowed.around(np.nextafter(left, np.inf))[1]
    high = allowed.around(np.nextafter(right, -np.inf))[0]
    first, last = _count(outcomes, row, np.array([low, np.nextafter(high, np.inf)]))
    center = outcomes[row, 0]
    unit = np.maximum(outcomes[row, -1] - center, np.abs(center))
    unit[unit == 0] = 1
    ends = np.arcsinh((np.array([left, right]) - center) / unit)
    far = center + unit * np.sinh(ends.mean(axis=0))
    halfway = np.where(right - left > unit, far, left / 2 + right / 2)
    middle = np.where(first < last, outcomes[row, (first + last - 1) // 2], halfway)
    fits = (low < right) & ((first < last) | (right - left > tolerance))
    return allowed.nearest(middle.clip(low, high)), fits


def _count(outcomes: Floats, row: Indices, limits: Floats) -> Indices:
    """Count the row's sorted outcomes that are under each limit, by bisection."""
    size, at = outcomes.shape[1], np.zeros(limits.shape, np.intp)
    at += (start := row * size)
    while size:
        half = (size + 1) // 2
        at += half * (outcomes.take(at + (half - 1)) < limits)
        size -= half
    return at - start
