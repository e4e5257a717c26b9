"""Read the best action and its ties from the worth of the actions that were tried."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Mask

# Expected utilities this close, relative to their size, differ only by rounding.
TIE = 1e-12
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


def choose(tried: Floats, worth: Floats, anchor: Floats, hair: Floats) -> Choice:
    """Return each row's best action, and the stretch around it that ties."""
    # What lies a hair from the summit would tie with it, and blur a corner.
    summit = np.take_along_axis(tried, worth.argmax(axis=1)[:, None], axis=1)
    near = np.abs(tried - summit) <= hair
    tried, top = np.where(near, summit, tried), worth.max(axis=1, keepdims=True)
    best, tied = leader(tried, np.where(near, top, worth), anchor)
    tied_from = -_end_of_tie(-tried, tied, -best)
    return Choice(best[:, 0], tied_from, _end_of_tie(tried, tied, best))


def without_slight_gains(
    tried: Floats, worth: Floats, start: Floats, hair: Floats
) -> Floats:
    """Rule out leaving the plateau of the action ``start``, where that gains little."""
    own = np.take_along_axis(worth, (tried == start).argmax(axis=1)[:, None], axis=1)
    level = np.abs(worth - own) <= TIE * np.abs(own)
    on_plateau = (level & (np.abs(tried - start) > hair)).any(axis=1)
    gain = worth.max(axis=1) - own[:, 0]
    stays = on_plateau & (gain <= _SLACK * np.ptp(worth, axis=1))
    return np.where(stays[:, None] & ~level, -np.inf, worth)


def leader(tried: Floats, worth: Floats, anchor: Floats) -> tuple[Floats, Mask]:
    """Return the best candidate that is nearest the anchor, and its ties."""
    top = worth.max(axis=1, keepdims=True)
    tied = worth >= top - TIE * np.abs(top)
    distance = np.where(tied, np.abs(tried - anchor), np.inf)
    return np.take_along_axis(tried, distance.argmin(axis=1)[:, None], axis=1), tied


def _end_of_tie(tried: Floats, tied: Mask, best: Floats) -> Floats:
    """Return how far the tie runs to the right; infinitely, if no candidate ends it."""
    worse = np.where(~tied & (tried > best), tried, np.inf).min(axis=1)
    end = np.where(tried < worse[:, None], tried, -np.inf).max(axis=1)
    stretch = np.where(tied, tried, np.inf).min(axis=1) < end
    return np.where(np.isinf(worse) & stretch, np.inf, end)
