"""Actions for many rows that draw on one budget."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, as_row_values, blocks, check_number
from skutility.decision._allowed import Allowed, Choices, RowBounds
from skutility.decision._best import extent
from skutility.decision._knapsack import Options, solve
from skutility.decision._open_ends import check_bounded
from skutility.decision._problem import DecisionProblem
from skutility.decision._search import QUICK, THOROUGH, Search
from skutility.distribution import Distribution, as_distribution, row_blocks
from skutility.utility import (
    Payoff,
    RowValues,
    UtilityLike,
    payoff_of,
    row_values as values_for,
    take_values,
)

# With up to this many rows each one matters, and gets a finer choice of actions.
_FEW_ROWS = 2000
_STEPS_FOR_FEW, _STEPS_FOR_MANY = 257, 17
# Shares of the budget that are held back in turn, against errors of rounding.
_RESERVES = (0, 1e-13, 1e-10)


def allocate(
    distribution: Distribution | ArrayLike,
    *,
    utility: UtilityLike,
    budget: float,
    unit_cost: ArrayLike = 1,
    choices: Choices = None,
    bounds: RowBounds | None = None,
    **row_values: ArrayLike,
) -> Floats:
    """Return the actions of highest total expected utility that a budget allows.

    The result has Σ unit_cost × action ≤ budget. The payoff need not be concave: fees
    and discounts are taken into account. A budget is not spent where that does not pay.

    Read more in the :doc:`guide </money>`.

    Parameters
    ----------
    distribution : Distribution or array-like of shape (n_samples, n_outcomes)
        What y may be in each row; the outcomes of an array are equally likely.
    utility : utility
        Fitted on the training target, unless it needs no data.
    budget : float
        The most that all actions may cost together.
    unit_cost : float or array-like of shape (n_samples,), default=1
        How much of the budget one unit takes; at least 0.
    choices : "integer" or list of float, default=None
        The actions that exist.
    bounds : (low, high), default=None
        The range of each action, as in :func:`best_prediction`: an end may have a value
        for each row. Without a list of choices, an open low side is 0.
    **row_values : float or array-like of shape (n_samples,)
        The values that the utility needs for each row.

    Returns
    -------
    ndarray of shape (n_samples,)
        The action for each row.

    See Also
    --------
    best_prediction : The best actions without a budget.

    Notes
    -----
    This is a multiple-choice knapsack problem. It is solved by Lagrangian relaxation,
    and dynamic programming then spends what is left. Up to 2,000 rows, more actions are
    weighed for each row.

    Examples
    --------
    There is room for 25 units, and a unit short costs more in the second row:

    >>> from skutility import AsymmetricCost, Distribution, allocate
    >>> demand = Distribution([[10, 20], [10, 20]])
    >>> cost = AsymmetricCost(under="margin")
    >>> allocate(demand, utility=cost, budget=25, margin=[3, 4])
    array([10., 15.])
    """
    payoff, given = payoff_of(utility), as_distribution(distribution)
    budget = check_number(budget, "budget")
    cost = as_row_values(unit_cost, "unit_cost", len(given)).astype(np.float64)
    if cost.min() < 0:
        raise ValueError(f"unit_cost must not be negative; got {cost.min():g}.")
    shared = {"unit_cost": cost} if "unit_cost" in payoff.per_row else {}
    values = values_for(payoff, row_values | shared, len(given))
    allowed = Allowed.of(choices).within(bounds, "bounds", len(given))
    low = np.where(np.isinf(allowed.low), np.minimum(allowed.high, 0), allowed.low)
    allowed = replace(allowed, low=low)
    if (least := math.fsum(cost * low)) > budget:
        raise ValueError(
            f"budget is {budget:g}, but the least allowed action in every row already "
            f"costs {least:g}."
        )
    search = Search.plan(payoff, allowed, extent(given), values)
    effort = THOROUGH if len(given) <= _FEW_ROWS else QUICK
    wanted, spare = search(given, payoff, values, effort), budget - least
    # The budget limits a row that would take any amount.
    most = allowed.around(low + _affordable(cost, spare))[0]
    wanted = check_bounded(np.where(np.isinf(wanted), most, wanted))
    if _spent(cost, wanted) <= budget:
        return wanted
    shortage = _Shortage(given, payoff, values, search, cost, wanted)
    options = [*shortage.options(spare)]
    # Sums in another order may round up; then slightly less is handed out.
    for reserve in _RESERVES:
        with np.errstate(all="ignore"):
            actions = solve(
                options, max(spare - reserve * (abs(budget) + abs(least)), 0)
            )
        if _spent(cost, actions) <= budget or (actions == low).all():
            more = shortage.topped_up(actions, budget - _spent(cost, actions))
            return more if _spent(cost, more) <= budget else actions
    raise ValueError(
        f"budget is {budget:g}, which is too little to give every row an action whose "
        "expected utility is finite."
    )


def _spent(cost: Floats, actions: Floats) -> float:
    each = cost * actions
    sums = each.sum(), math.fsum(each), cost @ actions, np.cumsum(each)[-1]
    return max(map(float, sums))


def _affordable(cost: Floats, spare: float) -> Floats:
    return np.divide(spare, cost, out=np.full(len(cost), np.inf), where=cost > 0)


class _Shortage(NamedTuple):
    """Rows whose best actions, ``wanted``, together cost more than the budget."""

    distribution: Distribution
    payoff: Payoff
    values: RowValues
    search: Search
    cost: Floats
    wanted: Floats

    def _problem(self, rows: slice) -> DecisionProblem:
        values = take_values(self.values, rows)
        return self.search.problem(self.distribution[rows], self.payoff, values)

    def options(self, spare: float) -> Iterator[Options]:
        """List actions from the least up to what each row wants, or could afford."""
        allowed, cost, (n_rows, width) = (
            self.search.allowed,
            self.cost,
            self.distribution.outcomes.shape,
        )
        most = np.minimum(self.wanted, allowed.low + _affordable(cost, spare))
        most, few = allowed.around(most)[0], n_rows <= _FEW_ROWS
        shares = np.linspace(0, 1, _STEPS_FOR_FEW if few else _STEPS_FOR_MANY)
        effort = (THOROUGH if few else QUICK)._replace(outcomes=len(shares))
        for rows in blocks(n_rows, width=max(len(shares), width // 2)):
            problem, top, here = (
                self._problem(rows),
                most[rows, None],
                self.search.take(rows),
            )
            low = np.reshape(here.allowed.low, (-1, 1))
            steps = here.allowed.nearest(low + (top - low) * shares)
            tried = np.minimum(np.c_[steps, top, here.candidates(problem, effort)], top)
            tried = _distinct(np.sort(np.where(cost[rows, None] > 0, tried, top)))
            yield Options(rows, tried, problem.objective(tried), cost[rows])

    def topped_up(self, actions: Floats, left: float) -> Floats:
        """Give what falls between two options to the row that gains most from it."""
        allowed = self.search.allowed
        share = 1 if allowed.discrete else 1 - _RESERVES[-1]
        affordable = _affordable(self.cost, max(left, 0) * share)
        more = allowed.around(np.minimum(actions + affordable, self.wanted))[0]
        gain = np.empty(len(actions))
        for rows in row_blocks(self.distribution):
            problem = self._problem(rows)
            utility = problem.objective(np.c_[actions[rows], more[rows]])
            problem.check_defined(actions[rows, None], utility[:, :1])
            gain[rows] = utility[:, 1] - utility[:, 0]
        is_best = (np.arange(len(gain)) == gain.argmax()) & (gain > 0)
        return np.where(is_best, more, actions)


def _distinct(tried: Floats) -> Floats:
    """Drop repeats from sorted rows; the shorter ones are filled up with their last."""
    repeated = np.diff(tried, prepend=-np.inf) == 0
    moved = np.sort(np.where(repeated, tried[:, -1:], tried))
    return moved[:, : (~repeated).sum(axis=1).max()]
