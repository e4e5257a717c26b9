"""The short way to the best action, where expected utility is concave."""

import numpy as np

from skutility._input import Floats
from skutility.decision._allowed import Allowed
from skutility.decision._peaks import TIE, leader
from skutility.decision._stakes import Stakes

# The share of the way into the longer side that shrinks a bracket fastest.
_GOLDEN = (3 - 5**0.5) / 2
# The top is found to this share of the outcomes' mean deviation.
_PRECISION = 1e-3
# A dozen steps are usual; this many cross the whole range of floats.
_MAX_STEPS = 3000


def climb(
    stakes: Stakes,
    allowed: Allowed,
    ends: tuple[Floats, Floats],
    jumps: Floats,
    anchor: Floats,
) -> Floats:
    """Return each row's best action, if the payoff is concave between its jumps.

    ``jumps`` holds both sides of each, in order. Ties go towards the anchor.
    """
    start = allowed.nearest(anchor)
    low, high = np.minimum(ends[0], start), np.maximum(ends[1], start)
    cuts = np.hstack([low, np.fmax(np.fmin(jumps, high), low), high])
    lows = allowed.around(cuts[:, ::2])[1]
    highs = np.maximum(allowed.around(cuts[:, 1::2])[0], lows)
    pieces = zip(lows.T[:, :, None], highs.T[:, :, None], strict=True)
    tops = [_top(stakes, allowed, *piece, anchor[:, 0]) for piece in pieces]
    actions, worth = np.stack(tops, axis=-1)
    stakes.check_defined(actions, worth)
    return leader(actions, worth, anchor)[0][:, 0]


def _top(
    stakes: Stakes, allowed: Allowed, low: Floats, high: Floats, anchor: Floats
) -> Floats:
    """Return each row's best action from ``low`` to ``high``, and its worth.

    Payoffs often have a corner where ŷ equals an outcome. So this golden-section search
    runs over the outcomes and the two ends first, and only then between two of them.
    """
    deviation = np.abs(stakes.outcomes - stakes.mean[:, None])
    unit = np.einsum("rm,rm->r", deviation, stakes.weights)
    hair = _PRECISION * np.where(unit > 0, unit, _PRECISION * (high - low)[:, 0])
    if allowed.whole:
        hair = np.ones(len(hair))
    stops = np.hstack([low, stakes.outcomes.clip(low, high), high])
    stops = np.rint(stops) + 0.0 if allowed.whole else stops

    def place(stops: Floats, value: Floats) -> Floats:
        """Return a value with the numbers of stops below it, and not above it."""
        counts = (
            np.count_nonzero(side(stops, value[:, None]), axis=1)
            for side in (np.less, np.less_equal)
        )
        return np.array([value, *counts])

    best = place(stops, allowed.nearest(anchor.clip(low[:, 0], high[:, 0])))
    top = stakes.expected(best[0, :, None])[:, 0]
    none, every = np.zeros(len(top)), np.full(len(top), stops.shape[1])
    # The ends themselves count as untried stops inside the bracket.
    left, right = (
        np.array([stops[:, 0], none, none]),
        np.array([stops[:, -1], every, every]),
    )
    result, rows = np.empty((2, len(top))), np.flatnonzero(every)
    for _ in range(_MAX_STEPS):
        result[:, rows] = best[0], top
        below, above = best[1] - left[2], right[1] - best[2]
        down, up = best[0] - left[0], right[0] - best[0]
        has_stops = below + above > 0
        going = has_stops | (np.maximum(down, up) > 1.5 * hair)
        if not going.any():
            break
        upward = np.where(has_stops, above >= below, up >= down)
        at = np.where(
            upward,
            best[2] + np.floor(_GOLDEN * above),
            best[1] - 1 - np.floor(_GOLDEN * below),
        )
        stop = stops[np.arange(len(at)), at.clip(0, stops.shape[1] - 1).astype(np.intp)]
        # On a stop, the least step tells whether that is the corner on top.
        step = np.maximum(_GOLDEN * np.maximum(down, up) * (best[1] == best[2]), hair)
        between = allowed.nearest(best[0] + np.where(upward, step, -step))
        trial = np.where(going, np.where(has_stops, stop, between), best[0])
        if going.mean() < 0.75:
            stakes, stops = stakes.take(going), stops[going]
            rows, upward = rows[going], upward[going]
            top, anchor, hair, trial, best, left, right = (
                a[..., going] for a in (top, anchor, hair, trial, best, left, right)
            )
        new, worth = place(stops, trial), stakes.expected(trial[:, None])[:, 0]
        nearer = np.abs(trial - anchor) < np.abs(best[0] - anchor)
        with np.errstate(invalid="ignore"):
            wins = worth - top > np.where(nearer, -TIE, TIE) * np.abs(worth)
        beaten = np.where(wins, best, new)
        left, right = (
            np.where(wins == upward, beaten, left),
            np.where(wins == upward, right, beaten),
        )
        best, top = np.where(wins, new, best), np.where(wins, worth, top)
    return result
