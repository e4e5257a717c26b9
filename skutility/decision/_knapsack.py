"""Pick one option in each row, for the highest total worth within a budget."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Indices

# Halvings of the budget's shadow price, on a log scale: enough to part any two prices.
_HALVINGS = 48
# The exact stage takes the rows that are nearest to changing their minds, at most this
# many options of theirs, and keeps at most this many partial solutions.
_MAX_OPTIONS, _MAX_STATES = 4000, 2000


class Menu(NamedTuple):
    """All rows' options. A row's begin at ``starts``, and rise in cost and in worth.

    Both are counted from the row's first option.
    """

    starts: Indices
    cost: Floats
    worth: Floats

    @property
    def rows(self) -> Indices:
        sizes = np.diff(self.starts, append=len(self.cost))
        return np.repeat(np.arange(len(sizes)), sizes)


def solve(menu: Menu, budget: float) -> Indices:
    """Return the option that each row takes; their cost is within the budget."""
    starts, cost, worth = menu
    rows, last = menu.rows, np.r_[starts[1:], len(cost)] - 1
    if cost[last].sum() <= budget:
        return last

    def at_price(price: float, options: Indices) -> Indices:
        """Return each row's cheapest option of highest worth − price × cost."""
        row, net = rows[options], worth[options] - price * cost[options]
        firsts = np.flatnonzero(np.diff(row, prepend=-1))
        best = net == np.maximum.reduceat(net, firsts)[row]
        return np.minimum.reduceat(np.where(best, options, len(cost)), firsts)

    rates = worth[cost > 0] / cost[cost > 0]
    high, low = 2 * rates.max(), 1e-16 * rates.min()
    lean, rich, options = starts, last, np.arange(len(cost))
    for _ in range(_HALVINGS):
        price = np.sqrt(low) * np.sqrt(high)
        taken = at_price(price, options)
        if cost[taken].sum() <= budget:
            high, lean = price, taken
        else:
            low, rich = price, taken
        options = options[
            (lean[rows[options]] <= options) & (options <= rich[rows[options]])
        ]
    # Rows that are torn between two options take the dearer one in turn.
    fits = np.cumsum(cost[rich] - cost[lean]) <= budget - cost[lean].sum()
    return _improve(menu, np.where(fits, rich, lean), high, budget)


def _improve(menu: Menu, taken: Indices, price: float, budget: float) -> Indices:
    """Spend what is left, by dynamic programming over the changes that may pay.

    An option that loses more at the shadow price than the rest of the budget is worth
    cannot be part of a better solution.
    """
    _, cost, worth = menu
    rows, left = menu.rows, budget - cost[taken].sum()
    dearer, better = cost - cost[taken][rows], worth - worth[taken][rows]
    regret = price * dearer - better
    hopeful = np.flatnonzero((regret < price * left) & (dearer != 0))
    hopeful = np.sort(
        hopeful[np.argsort(regret[hopeful], kind="stable")[:_MAX_OPTIONS]]
    )
    spent, gained, trail = np.zeros(1), np.zeros(1), []
    for group in np.split(hopeful, np.flatnonzero(np.diff(rows[hopeful])) + 1):
        if not len(group):
            continue
        options = np.r_[taken[rows[group[0]]], group]
        spent = np.add.outer(dearer[options], spent).ravel()
        gained = np.add.outer(better[options], gained).ravel()
        kept = _frontier(spent, gained, price, left)
        trail.append((options, kept, len(spent) // len(options)))
        spent, gained = spent[kept], gained[kept]
    state, taken = np.where(spent <= left, gained, -np.inf).argmax(), taken.copy()
    for options, kept, n_before in reversed(trail):
        option, state = divmod(kept[state], n_before)
        taken[rows[options[0]]] = options[option]
    return taken


def _frontier(spent: Floats, gained: Floats, price: float, left: float) -> Indices:
    """Keep the partial solutions that no cheaper one beats, and that may still pay."""
    best = np.where(spent <= left, gained, -np.inf).argmax()
    kept = np.flatnonzero(gained + price * (left - spent) > gained[best])
    kept = kept[np.lexsort((-gained[kept], spent[kept]))]
    kept = kept[np.diff(np.maximum.accumulate(gained[kept]), prepend=-np.inf) > 0]
    return np.r_[best, kept[:: 1 + len(kept) // _MAX_STATES]]
