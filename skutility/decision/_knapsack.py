"""Pick one option in each row, for the highest total worth within a budget."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Indices

# Halvings of the budget's shadow price, on a log scale: enough to part any two prices.
_HALVINGS = 40
# The exact stage takes the options that are nearest to being chosen, at most so many,
# and keeps at most this many partial solutions.
_MAX_OPTIONS, _MAX_STATES = 4000, 2000


class Menu(NamedTuple):
    """A block of rows' rising actions, their worth, and each row's cost of a unit."""

    rows: slice
    actions: Floats
    worth: Floats
    unit_cost: Floats

    @property
    def cost(self) -> Floats:
        """What each action costs beyond the row's first."""
        return self.unit_cost[:, None] * (self.actions - self.actions[:, :1])

    def at_price(self, price: float) -> Floats:
        """Return each row's cheapest option of highest worth − price × cost."""
        cost = self.cost
        at = np.arange(len(cost)), (self.worth - price * cost).argmax(axis=1)
        return np.array([self.actions[at], cost[at], self.worth[at]])

    def rates(self) -> tuple[float, float]:
        """Return the least and the most that a step gains for each unit of budget."""
        rates = np.diff(self.worth) / np.diff(self.cost)
        rates = rates[np.isfinite(rates) & (rates > 0)]
        return rates.min(initial=np.inf), rates.max(initial=0)


def solve(menus: list[Menu], budget: float) -> Floats:
    """Return each row's action; their cost is within the budget, if any can be."""

    def at_price(price: float) -> Floats:
        return np.hstack([menu.at_price(price) for menu in menus])

    rich = at_price(0.0)
    least, most = np.array([menu.rates() for menu in menus]).T
    if rich[1].sum() <= budget or not most.any():
        return rich[0]
    low, high = max(1e-16 * least.min(), np.finfo(float).tiny), 2 * most.max()
    lean = at_price(high)
    if lean[1].sum() > budget:
        return lean[0]
    for _ in range(_HALVINGS):
        price = np.sqrt(low) * np.sqrt(high)
        taken = at_price(price)
        if taken[1].sum() <= budget:
            high, lean = price, taken
        else:
            low, rich = price, taken
    # Rows that are torn between two options take the dearer one in turn.
    fits = np.cumsum(rich[1] - lean[1]) <= budget - lean[1].sum()
    taken = np.where(fits, rich, lean)
    left = max(budget - taken[1].sum(), 0.0)
    return _improve(taken[0], _hopeful(menus, taken, high, left), high, left)


def _hopeful(menus: list[Menu], taken: Floats, price: float, left: float) -> Floats:
    """List the changes that may pay, by row: the row, action, added cost and worth.

    An option that loses more at the shadow price than the rest of the budget is worth
    cannot be part of a better solution.
    """
    kept = np.empty((5, 0))
    for menu in menus:
        _, cost, worth = taken[:, menu.rows, None]
        dearer, better = menu.cost - cost, menu.worth - worth
        regret = price * dearer - better
        new = np.diff(menu.actions, prepend=-np.inf) > 0
        at = np.nonzero((regret < price * left) & (dearer != 0) & new)
        # Among equally good changes, small ones fill a gap best.
        regret += 1e-6 * price * np.abs(dearer)
        found = (
            at[0] + menu.rows.start,
            *(a[at] for a in (menu.actions, dearer, better, regret)),
        )
        kept = np.hstack([kept, found])
        kept = kept[:, np.sort(np.argsort(kept[4], kind="stable")[:_MAX_OPTIONS])]
    return kept[:4]


def _improve(actions: Floats, changes: Floats, price: float, left: float) -> Floats:
    """Spend what is left, by dynamic programming over the changes."""
    spent, gained, trail = np.zeros(1), np.zeros(1), []
    for group in np.split(changes, np.flatnonzero(np.diff(changes[0])) + 1, axis=1):
        if not group.size:
            continue
        row, n_before = int(group[0, 0]), len(spent)
        options, dearer, better = np.c_[[actions[row], 0, 0], group[1:]]
        spent = np.add.outer(dearer, spent).ravel()
        gained = np.add.outer(better, gained).ravel()
        kept = _frontier(spent, gained, price, left)
        trail.append((row, options, kept.astype(np.int32), n_before))
        spent, gained = spent[kept], gained[kept]
    state = np.where(spent <= left, gained, -np.inf).argmax()
    for row, options, kept, n_before in reversed(trail):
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
