"""Decides as the releases up to format 3 did, for the regressors that they stored.

They had no penalty on the distance from the mean. Instead, ties went to the wrapped
model's forecast, so each best action came with the interval that ties with it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Mask
from skutility.decision import (
    QUICK,
    STEADY,
    TIE,
    Allowed,
    DecisionRule,
    Effort,
    LookupTable,
    Search,
    Stakes,
    choose,
    maximise,
)
from skutility.distribution import Family, Located
from skutility.utility import Payoff, RowValues, Surface, take_values

# Where the utility was level around the forecast, a gain under this share of its range
# did not move the prediction.
_SLIGHT_GAIN = 5e-4
# A mean within this share of the search's tolerance of the forecast counted as equal.
_SAME = 1e-6


class Choice(NamedTuple):
    """Each row's best action, and the interval around it that ties."""

    best: Floats
    tied_from: Floats
    tied_to: Floats

    def towards(self, forecast: Floats) -> Floats:
        """Return the best action that is nearest to the forecast."""
        tied = self.tied_from < self.tied_to
        return np.where(tied, forecast.clip(self.tied_from, self.tied_to), self.best)


@dataclass(frozen=True)
class Table:
    """A ``LookupTable`` that also holds the ties at each node."""

    axes: list[Floats]
    choice: Choice
    blur: Floats
    walls: Floats

    @property
    def without_ties(self) -> LookupTable:
        return LookupTable(self.axes, self.choice.best, self.blur, self.walls)

    def look_up(self, places: Floats) -> tuple[Choice, Mask]:
        nodes = self.without_ties.corners(places)[0]
        action, multimodal = self.without_ties.look_up(places)
        low, high = (ends.take(nodes) for ends in self.choice[1:])
        return Choice(action, low.max(axis=0), high.min(axis=0)), multimodal


@dataclass(frozen=True)
class Policy(DecisionRule):
    """A decision rule whose ties go towards the wrapped model's forecast."""

    table: Table | None = None  # type: ignore[assignment]

    def decide(
        self,
        family: Family,
        located: Located,
        payoff: Payoff,
        values: RowValues,
        allowed: Allowed,
    ) -> Floats:
        (_, forecast, places), effort = located, QUICK if values else STEADY
        search = self.search.over(allowed) if allowed.by_row else self.search
        actions, left = np.empty(len(places)), np.arange(len(places))
        if self.table:
            choice, multimodal = self.table.look_up(places)
            table, actions = self.table.without_ties, choice.towards(forecast)
            actions = self._checked(table, actions, multimodal, family, places, payoff)
            left = self._unanswered(table, places, actions, search.allowed)
        for part, distribution in family.in_blocks(places[left]):
            own, here = take_values(values, rows := left[part]), search.take(rows)
            if payoff.best_level(**own) is None:
                stakes, anchor = here.cut(distribution, payoff, own), forecast[rows]
                choice = _choice(here, stakes, anchor[:, None], effort)
                actions[rows] = choice.towards(anchor)
            else:
                actions[rows] = here(distribution, payoff, own, effort)
        return search.allowed.nearest(actions)


def _choice(search: Search, stakes: Stakes, forecast: Floats, effort: Effort) -> Choice:
    allowed = search.allowed
    anchor = allowed.clip(stakes.snapped(forecast))
    start = allowed.nearest(anchor)
    first = np.hstack([start, search.candidates(stakes, effort)])
    tolerance = effort.precision * stakes.deviation * (not allowed.discrete)
    same = np.abs(first[:, 1] - first[:, 0]) <= _SAME * tolerance
    first[same, 1] = first[same, 0]
    tried, worth = maximise(
        stakes.of_rows, first, stakes.outcomes, allowed.hull, tolerance
    )
    stakes.check_defined(tried, worth)
    if isinstance(stakes.payoff, Surface):
        worth = _without_slight_gains(tried, worth, start, tolerance[:, None])
    best = choose(tried, worth, anchor, tolerance[:, None])[:, None]
    peak = np.take_along_axis(tried, worth.argmax(axis=1)[:, None], axis=1)
    near = np.abs(tried - peak) <= tolerance[:, None]
    tried, top = np.where(near, peak, tried), worth.max(axis=1, keepdims=True)
    tied = near | (worth >= top - TIE * np.abs(top))
    low, high = -_end_of_tie(-tried, tied, -best), _end_of_tie(tried, tied, best)
    return Choice(best[:, 0], low, high)


def _without_slight_gains(
    tried: Floats, worth: Floats, start: Floats, tolerance: Floats
) -> Floats:
    """Rule out leaving the plateau of the action ``start``, where that gains little."""
    own = np.take_along_axis(worth, (tried == start).argmax(axis=1)[:, None], axis=1)
    level = np.abs(worth - own) <= TIE * np.abs(own)
    on_plateau = (level & (np.abs(tried - start) > tolerance)).any(axis=1)
    gain = worth.max(axis=1) - own[:, 0]
    stays = on_plateau & (gain <= _SLIGHT_GAIN * np.ptp(worth, axis=1))
    return np.where(stays[:, None] & ~level, -np.inf, worth)


def _end_of_tie(tried: Floats, tied: Mask, best: Floats) -> Floats:
    """Return how far the tie runs to the right; infinitely, if no candidate ends it."""
    worse = np.where(~tied & (tried > best), tried, np.inf).min(axis=1)
    end = np.where(tried < worse[:, None], tried, -np.inf).max(axis=1)
    stretch = np.where(tied, tried, np.inf).min(axis=1) < end
    return np.where(np.isinf(worse) & stretch, np.inf, end)
