"""Decides as the releases up to format 3 did, for the regressors that they stored.

They had no penalty on the distance from the mean. Instead, ties went to the wrapped
model's forecast, so each best action came with the interval that ties with it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Mask
from skutility._persistence import storable
from skutility._stored._columns import NAMES
from skutility.decision import (
    QUICK,
    STANDARD,
    TIE,
    DecisionProblem,
    DecisionRule,
    Effort,
    Goal,
    LookupTable,
    Search,
    choose,
    maximise,
)
from skutility.distribution import Parameters, RowBlock
from skutility.utility import Surface, take_values

# Where the utility was level around the forecast, a gain under this share of its range
# did not move the prediction.
_SLIGHT_GAIN = 5e-4
# A mean within this share of the search's tolerance of the forecast counted as equal.
_SAME = 1e-6


@storable
class Choice(NamedTuple):
    """Each row's best action, and the interval around it that ties."""

    best: Floats
    tied_from: Floats
    tied_to: Floats

    def towards(self, forecast: Floats) -> Floats:
        """Return the best action that is nearest to the forecast."""
        tied = self.tied_from < self.tied_to
        return np.where(tied, forecast.clip(self.tied_from, self.tied_to), self.best)


@storable
@dataclass(frozen=True)
class TableWithTies:
    """A ``LookupTable`` that also holds the ties at each node."""

    axes: list[Floats]
    choice: Choice
    blur: Floats
    walls: Floats

    @property
    def without_ties(self) -> LookupTable:
        axes = dict(zip(NAMES, self.axes, strict=False))
        return LookupTable(axes, self.choice.best, self.blur, self.walls)

    def look_up(self, parameters: Parameters) -> tuple[Choice, Mask]:
        corners = self.without_ties.cell(parameters).corners
        action, multimodal = self.without_ties.look_up(parameters)
        low, high = (ends.take(corners) for ends in self.choice[1:])
        return Choice(action, low.max(axis=0), high.min(axis=0)), multimodal


@storable
@dataclass(frozen=True)
class Policy(DecisionRule):
    """A decision rule whose ties go towards the wrapped model's forecast."""

    table: TableWithTies | None = None  # type: ignore[assignment]

    def decide(self, block: RowBlock, goal: Goal) -> Floats:
        (_, forecast, family, parameters), (payoff, values, allowed) = block, goal
        effort = QUICK if values else STANDARD
        search = self.search.over(allowed) if allowed.by_row else self.search
        actions, left = np.empty(len(parameters)), np.arange(len(parameters))
        if self.table:
            choice, multimodal = self.table.look_up(parameters)
            table, actions = self.table.without_ties, choice.towards(forecast)
            actions = self._verified(table, actions, multimodal, block, payoff)
            left = self._unanswered(table, parameters, actions, search.allowed)
        for part, distribution in family.in_blocks(parameters.take(left)):
            own, here = take_values(values, rows := left[part]), search.take(rows)
            if payoff.best_level(**own) is None:
                problem, anchor = (
                    here.problem(distribution, payoff, own),
                    forecast[rows],
                )
                choice = _choice(here, problem, anchor[:, None], effort)
                actions[rows] = choice.towards(anchor)
            else:
                actions[rows] = here(distribution, payoff, own, effort)
        return search.allowed.nearest(actions)


def _choice(
    search: Search, problem: DecisionProblem, forecast: Floats, effort: Effort
) -> Choice:
    allowed = search.allowed
    anchor = allowed.clip(problem.snapped(forecast))
    start = allowed.nearest(anchor)
    first = np.hstack([start, search.candidates(problem, effort)])
    tolerance = effort.precision * problem.mean_deviation * (not allowed.discrete)
    same = np.abs(first[:, 1] - first[:, 0]) <= _SAME * tolerance
    first[same, 1] = first[same, 0]
    tried, utility = maximise(
        problem.objective_of_rows, first, problem.outcomes, allowed.hull, tolerance
    )
    problem.check_defined(tried, utility)
    if isinstance(problem.payoff, Surface):
        utility = _without_slight_gains(tried, utility, start, tolerance[:, None])
    best = choose(tried, utility, anchor, tolerance[:, None])[:, None]
    peak = np.take_along_axis(tried, utility.argmax(axis=1)[:, None], axis=1)
    near = np.abs(tried - peak) <= tolerance[:, None]
    tried, top = np.where(near, peak, tried), utility.max(axis=1, keepdims=True)
    tied = near | (utility >= top - TIE * np.abs(top))
    low, high = -_end_of_tie(-tried, tied, -best), _end_of_tie(tried, tied, best)
    return Choice(best[:, 0], low, high)


def _without_slight_gains(
    tried: Floats, utility: Floats, start: Floats, tolerance: Floats
) -> Floats:
    """Rule out leaving the plateau of the action ``start``, where that gains little."""
    own = np.take_along_axis(utility, (tried == start).argmax(axis=1)[:, None], axis=1)
    level = np.abs(utility - own) <= TIE * np.abs(own)
    on_plateau = (level & (np.abs(tried - start) > tolerance)).any(axis=1)
    gain = utility.max(axis=1) - own[:, 0]
    stays = on_plateau & (gain <= _SLIGHT_GAIN * np.ptp(utility, axis=1))
    return np.where(stays[:, None] & ~level, -np.inf, utility)


def _end_of_tie(tried: Floats, tied: Mask, best: Floats) -> Floats:
    """Return how far the tie runs to the right; infinitely, if no candidate ends it."""
    worse = np.where(~tied & (tried > best), tried, np.inf).min(axis=1)
    end = np.where(tried < worse[:, None], tried, -np.inf).max(axis=1)
    stretch = np.where(tied, tried, np.inf).min(axis=1) < end
    return np.where(np.isinf(worse) & stretch, np.inf, end)
