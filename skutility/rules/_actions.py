"""The predictions among which a tree chooses, and each rule's final one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import MAX_CELLS, Floats, blocks, check_limit
from skutility.decision import (
    Allowed,
    Effort,
    Search,
    best_constant,
    check_bounded,
    evenly_spaced,
    may_peak_anywhere,
)
from skutility.distribution import Distribution
from skutility.rules._digits import roundings
from skutility.utility import Payoff, RowValues, take_values

# Candidates lie at quantiles of y, evenly over its range, and where most is at stake.
_SPREAD, _AT_STAKE = Effort(outcomes=15, even=4, cells=4096), 28
# A tree is grown for at most this many of them; its rules are then refined.
_MAX_ACTIONS = 64
# That starts from this many of a rule's own quantiles, and ends within this share of
# their range.
_TRIED, _PRECISION = 7, 1e-4
# A prediction is rounded if that costs under this share of the utility's own mean
# deviation, and moves it by under this share of the outcomes'.
_ROUNDING_LOSS, _ROUNDING_MOVE = 5e-4, 0.1
_TIE = 1e-12


@dataclass(frozen=True)
class Outcomes:
    """Weighted rows, each with its y and its own values, under one payoff."""

    payoff: Payoff
    y: Floats
    weights: Floats
    values: RowValues

    def reweighted(self, weights: Floats) -> Self:
        rows = np.flatnonzero(weights)
        shares = weights[rows] / weights.sum()
        values = take_values(self.values, rows)
        return type(self)(self.payoff, self.y[rows], shares, values)

    def _block(self, rows: slice, actions: Floats) -> Floats:
        values = take_values(self.values, (rows, None))
        with np.errstate(all="ignore"):
            return self.payoff.trial(self.y[rows, None], actions[None, :], **values)

    def table(self, actions: Floats) -> Floats:
        """Return each row's utility of each action, which may not be finite."""
        result = np.empty((len(self.y), len(actions)))
        for rows in blocks(len(result), width=len(actions)):
            result[rows] = self._block(rows, actions)
        return result

    def worth(self, actions: Floats) -> Floats:
        """Return each action's total utility; −inf if it has none in some row."""
        with np.errstate(all="ignore"):
            total = np.zeros(len(actions))
            for rows in blocks(len(self.y), width=len(actions)):
                total += self.weights[rows] @ self._block(rows, actions)
        return np.where(np.isfinite(total), total, -np.inf)

    def each(self, action: float) -> Floats:
        """Return each row's utility of one action; a payoff that has none says why."""
        return self.payoff(self.y, np.full(len(self.y), action), **self.values)

    def quantiles(self, count: int) -> Floats:
        levels = (np.arange(count) + 0.5) / count
        return Distribution([self.y], self.weights).quantile(levels)[0]


@dataclass(frozen=True)
class Actions:
    """All ``candidates``, in order, and the ``few`` for which a tree is grown.

    ``far`` holds a very distant action for each side that no bound closes.
    """

    allowed: Allowed
    candidates: Floats
    few: Floats
    far: Floats

    @classmethod
    def plan(cls, outcomes: Outcomes, allowed: Allowed) -> Self:
        payoff, y, values = outcomes.payoff, outcomes.y, outcomes.values
        check_limit(len(y), "The number of rows", MAX_CELLS // _MAX_ACTIONS)
        search = Search.for_target(payoff, allowed, y, values)
        allowed, first = search.allowed, take_values(values, slice(1))
        problem = search.problem(Distribution([y], outcomes.weights), payoff, first)
        knots = [
            evenly_spaced(np.unique(k), _TRIED) for k in payoff.own_knots(**values)
        ]
        sides = allowed.around(np.concatenate([np.empty(0), *knots]))
        found = np.unique(np.r_[search.candidates(problem, _SPREAD)[0], *sides])
        worth = outcomes.worth(found)
        usual = found[worth.argmax()]
        exact = allowed.nearest(y)
        with np.errstate(all="ignore"):
            regret = payoff.trial(y, exact, **values) - outcomes.each(usual)
        if np.isinf(worth.max()):
            raise ValueError("The total utility overflows for every prediction.")
        regret = np.where(np.isfinite(regret), regret, 0).clip(0) * outcomes.weights
        found = found[np.isfinite(worth)]
        few = np.r_[usual, evenly_spaced(found, _MAX_ACTIONS - 1)]
        if regret.any() and allowed.short_list is None:
            more = allowed.nearest(outcomes.reweighted(regret).quantiles(_AT_STAKE))
            more = more[np.isfinite(outcomes.worth(more))]
            few = np.r_[usual, more, evenly_spaced(found, _MAX_ACTIONS - _AT_STAKE - 1)]
        far = search.farthest(ends := found[None, [0, -1]])
        far = far[(far != ends) & (far != 0) & may_peak_anywhere(payoff)]
        return cls(allowed, np.union1d(found, few), np.unique(few), far)

    def best(self, outcomes: Outcomes) -> float:
        """Return a short number that earns about the most; ties go towards the mean."""
        y, allowed = outcomes.y, self.allowed
        mean = float(np.clip(outcomes.weights @ y, y.min(), y.max()))
        own = allowed.nearest(np.r_[mean, outcomes.quantiles(_TRIED)])
        tried = np.union1d(self.candidates, own)
        best = best_constant(outcomes.worth, tried, y, allowed, mean, _PRECISION).item()
        if len(self.far) and best in self.candidates[[0, -1]]:
            worth = outcomes.worth(np.r_[best, self.far])
            check_bounded(
                np.inf * self.far[worth[1:] > worth[0] + _TIE * abs(worth[0])]
            )
        return best if allowed.discrete else self._rounded(best, outcomes, mean)

    def _rounded(self, best: float, outcomes: Outcomes, mean: float) -> float:
        each, weights = outcomes.each(best), outcomes.weights
        top = weights @ each
        least = top - _ROUNDING_LOSS * (weights @ np.abs(each - top)) - _TIE * abs(top)
        reach = _ROUNDING_MOVE * (weights @ np.abs(outcomes.y - mean))
        low = max(best - reach, self.candidates[0])
        high = min(best + reach, self.candidates[-1])
        near = (number for number in roundings(best) if low <= number <= high)
        return next((n for n in near if outcomes.worth(np.array([n])) >= least), best)
