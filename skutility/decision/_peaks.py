"""Read the peaks and the ties from the worth of the actions that were tried."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Mask

# Expected utilities this close, relative to their size, differ only by rounding.
TIE = 1e-12
# Actions that differ by these shares of the way from the anchor, and of their own size,
# are one and the same.
_HAIR, _DIGITS = 1e-7, 1e-10
# Where a relevance's utility is level around the anchor, the next improvement may be
# far away and tiny. A gain under this share of the range is not worth the move.
_SLACK = 5e-4


class Choice(NamedTuple):
    """Each row's best action, and the stretch around it that ties."""

    best: Floats
    tied_from: Floats
    tied_to: Floats

    def towards(self, forecast: Floats) -> Floats:
        """Return the best action that is nearest to the forecast."""
        tied = self.tied_from < self.tied_to
        return np.where(tied, forecast.clip(self.tied_from, self.tied_to), self.best)


def choose(tried: Floats, worth: Floats, anchor: Floats) -> Choice:
    """Return each row's best action, and the stretch around it that ties."""
    # What the zoom left a hair from the summit would tie with it, and blur a corner.
    summit = np.take_along_axis(tried, worth.argmax(axis=1)[:, None], axis=1)
    top = worth.max(axis=1, keepdims=True)
    hair = _HAIR * np.abs(summit - anchor) + _DIGITS * np.abs(summit)
    tried = np.where((np.abs(tried - summit) <= hair) & (worth < top), summit, tried)
    best, _, tied = leader(tried, np.where(tried == summit, top, worth), anchor)
    tied_from = -_end_of_tie(-tried, tied, -best)
    return Choice(best[:, 0], tied_from, _end_of_tie(tried, tied, best))


def without_slight_gains(tried: Floats, worth: Floats) -> Floats:
    """Rule out leaving the plateau of the first action, where that gains little."""
    level = np.abs(worth - worth[:, :1]) <= TIE * np.abs(worth[:, :1])
    on_plateau = (level & (tried != tried[:, :1])).any(axis=1)
    gain = worth.max(axis=1) - worth[:, 0]
    stays = on_plateau & (gain <= _SLACK * np.ptp(worth, axis=1))
    return np.where(stays[:, None] & ~level, -np.inf, worth)


def leader(tried: Floats, worth: Floats, anchor: Floats) -> tuple[Floats, Floats, Mask]:
    """Return the best candidate that is nearest the anchor, its worth, and its ties."""
    top = worth.max(axis=1, keepdims=True)
    tied = worth >= top - TIE * np.abs(top)
    distance = np.where(tied, np.abs(tried - anchor), np.inf)
    return (
        np.take_along_axis(tried, distance.argmin(axis=1)[:, None], axis=1),
        top,
        tied,
    )


def highest_peaks(
    tried: Floats, worth: Floats, anchor: Floats, count: int
) -> list[tuple[Floats, Floats]]:
    """Return the leader and the next highest local maxima, each with its worth."""
    best, top, _ = leader(tried, worth, anchor)
    if count == 1:
        return [(best, top)]
    order = np.argsort(tried, axis=1)
    tried, worth = (np.take_along_axis(a, order, axis=1) for a in (tried, worth))
    # Of a run of equal values, which repeated candidates make, the last stands for all.
    padded = np.pad(worth, ((0, 0), (1, 1)), constant_values=-np.inf)
    rise, fall = worth > padded[:, :-2], worth < padded[:, :-2]
    changed = np.maximum.accumulate((rise | fall) * np.arange(worth.shape[1]), axis=1)
    is_peak = np.take_along_axis(rise, changed, axis=1) & (worth > padded[:, 2:])
    height = np.where(is_peak & (tried != best), worth, -np.inf)
    highest = np.argsort(-height, axis=1, kind="stable")[:, : count - 1]
    others = (
        np.take_along_axis(a, highest, axis=1).T[:, :, None] for a in (tried, worth)
    )
    return [(best, top), *zip(*others, strict=True)]


def neighbours(values: Floats, center: Floats, unit: Floats) -> tuple[Floats, Floats]:
    """Return each row's nearest value on either side, or else the centre."""
    # Two formulas can give one candidate twice, a rounding error apart.
    gap = 1e-15 * np.abs(center) + 1e-12 * unit
    left = np.where(values < center - gap, values, -np.inf).max(axis=1, keepdims=True)
    right = np.where(values > center + gap, values, np.inf).min(axis=1, keepdims=True)
    return np.where(np.isinf(left), center, left), np.where(
        np.isinf(right), center, right
    )


def _end_of_tie(tried: Floats, tied: Mask, best: Floats) -> Floats:
    """Return how far the tie runs to the right; infinitely, if no candidate ends it."""
    worse = np.where(~tied & (tried > best), tried, np.inf).min(axis=1)
    end = np.where(tried < worse[:, None], tried, -np.inf).max(axis=1)
    stretch = np.where(tied, tried, np.inf).min(axis=1) < end
    return np.where(np.isinf(worse) & stretch, np.inf, end)
