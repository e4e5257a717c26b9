"""Pick one option in each row, for the highest total utility within a budget.

This is the multiple-choice knapsack problem. Lagrangian relaxation finds the budget's
shadow price, and dynamic programming then spends what is left.
"""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Indices

# Halvings of the budget's shadow price, on a log scale: enough to part any two prices.
_HALVINGS = 40
# The exact stage takes the options that are nearest to being chosen, at most so many,
# and keeps at most this many partial solutions.
_MAX_OPTIONS, _MAX_STATES = 4000, 2000


class Options(NamedTuple):
    """A block of rows' rising actions, their utility, and each row's cost of a unit."""

    rows: slice
    actions: Floats
    utility: Floats
    unit_cost: Floats

    @property
    def cost(self) -> Floats:
        """What each action costs beyond the row's first."""
        return self.unit_cost[:, None] * (self.actions - self.actions[:, :1])

    def best_at_price(self, price: float) -> Floats:
        """Return each row's cheapest option of highest utility − price × cost."""
        cost = self.cost
        at = np.arange(len(cost)), (self.utility - price * cost).argmax(axis=1)
        return np.array([self.actions[at], cost[at], self.utility[at]])

    def rates(self) -> tuple[float, float]:
        """Return the least and the most that a step gains for each unit of budget."""
        rates = np.diff(self.utility) / np.diff(self.cost)
        rates = rates[np.isfinite(rates) & (rates > 0)]
        return rates.min(initial=np.inf), rates.max(initial=0)


def solve(blocks: list[Options], budget: float) -> Floats:
    """Return each row's action; their cost is within the budget, if any can be."""

    def best_at_price(price: float) -> Floats:
        return np.hstack([block.best_at_price(price) for block in blocks])

    over = best_at_price(0.0)
    least, most = np.array([block.rates() for block in blocks]).T
    if over[1].sum() <= budget or not most.any():
        return over[0]
    low, high = max(1e-16 * least.min(), np.finfo(float).tiny), 2 * most.max()
    under = best_at_price(high)
    if under[1].sum() > budget:
        return under[0]
    for _ in range(_HALVINGS):
        price = np.sqrt(low) * np.sqrt(high)
        taken = best_at_price(price)
        if taken[1].sum() <= budget:
            high, under = price, taken
        else:
            low, over = price, taken
    # Rows that are indifferent between two options take the costlier one in turn.
    fits = np.cumsum(over[1] - under[1]) <= budget - under[1].sum()
    taken = np.where(fits, over, under)
    left = max(budget - taken[1].sum(), 0.0)
    return _improve(taken[0], _promising(blocks, taken, high, left), high, left)


def _promising(
    blocks: list[Options], taken: Floats, price: float, left: float
) -> Floats:
    """List the changes that may pay, by row: the row, action, added cost and utility.

    An option that loses more at the shadow price than the rest of the budget is worth
    cannot be part of a better solution.
    """
    kept = np.empty((5, 0))
    for block in blocks:
        _, cost, utility = taken[:, block.rows, None]
        added_cost, added_utility = block.cost - cost, block.utility - utility
        regret = price * added_cost - added_utility
        new = np.diff(block.actions, prepend=-np.inf) > 0
        at = np.nonzero((regret < price * left) & (added_cost != 0) & new)
        # Among equally good changes, small ones fill a gap best.
        regret += 1e-6 * price * np.abs(added_cost)
        found = (
            at[0] + block.rows.start,
            *(a[at] for a in (block.actions, added_cost, added_utility, regret)),
        )
        kept = np.hstack([kept, found])
        kept = kept[:, np.sort(np.argsort(kept[4], kind="stable")[:_MAX_OPTIONS])]
    return kept[:4]


def _improve(actions: Floats, changes: Floats, price: float, left: float) -> Floats:
    """Spend what is left, by dynamic programming over the changes."""
    spent, gained, history = np.zeros(1), np.zeros(1), []
    for group in np.split(changes, np.flatnonzero(np.diff(changes[0])) + 1, axis=1):
        if not group.size:
            continue
        row, n_before = int(group[0, 0]), len(spent)
        options, added_cost, added_utility = np.c_[[actions[row], 0, 0], group[1:]]
        spent = np.add.outer(added_cost, spent).ravel()
        gained = np.add.outer(added_utility, gained).ravel()
        kept = _frontier(spent, gained, price, left)
        history.append((row, options, kept.astype(np.int32), n_before))
        spent, gained = spent[kept], gained[kept]
    state = np.where(spent <= left, gained, -np.inf).argmax()
    for row, options, kept, n_before in reversed(history):
        option, state = divmod(kept[state], n_before)
        actions[row] = options[option]
    return actions


def _frontier(spent: Floats, gained: Floats, price: float, left: float) -> Indices:
    """Keep the partial solutions that no cheaper one beats, and that may still pay."""
    best = np.where(spent <= left, gained, -np.inf).argmax()
    kept = np.flatnonzero(gained + price * (left - spent) > gained[best])
    kept = kept[np.lexsort((-gained[kept], spent[kept]))]
    kept = kept[np.diff(np.maximum.accumulate(gained[kept]), prepend=-np.inf) > 0]
    return np.r_[best, kept[:: 1 + len(kept) // _MAX_STATES]]
