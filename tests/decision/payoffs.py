"""Seeded payoffs with one awkward term; ``k`` is a row's own value near 1."""

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from skutility import (
    Distribution,
)


def _terms(rng):
    level, sum_, width = rng.uniform(40, 160), rng.uniform(50, 300), rng.uniform(3, 12)
    rate = rng.uniform(0.03, 0.3) * rng.choice([-1, 1])
    return {
        "plain": lambda y, p, k: 0,
        "quadratic": lambda y, p, k: -0.05 * k * (p - y) ** 2,
        "overtime": lambda y, p, k: -4 * np.maximum(p - level * k, 0),
        "steep side": lambda y, p, k: -np.exp(rate * k * (p - y)),
        "fee": lambda y, p, k: -sum_ * k * (p > 0),
        "discount": lambda y, p, k: 0.8 * p * (p >= level * k),
        "free delivery": lambda y, p, k: -sum_ / 4 * ((p > 0) & (p * k < level)),
        "least order": lambda y, p, k: -1e3 * ((p > 0) & (p < level * k)),
        "pallets": lambda y, p, k: -sum_ / 20 * np.ceil(p / (width * k)),
        "ramp": lambda y, p, k: sum_ * np.clip(20 * (p - level * k), 0, 1),
        "narrow bonus": lambda y, p, k: sum_ * np.exp(-((p - level * k) ** 2)),
        # These jumps move with the outcome.
        "stock-out": lambda y, p, k: -sum_ * k * (y > p),
        "band": lambda y, p, k: sum_ * (np.abs(y - p) <= width * k),
        "relative band": lambda y, p, k: sum_ * (np.abs(y - p) <= k * y / 20),
        "curved band": lambda y, p, k: sum_ * (np.abs(y - p) <= k * np.sqrt(abs(y))),
        "tiers": lambda y, p, k: -sum_ / 6 * np.floor(np.abs(y - p) / (2 * width * k)),
    }


KINDS = [*_terms(np.random.default_rng(0))]
FIXED_KINDS = KINDS[: KINDS.index("stock-out")]
every_kind = pytest.mark.parametrize("kind", KINDS)


def random_payoff(kind, rng):
    term, price = _terms(rng)[kind], rng.uniform(3, 8)
    return lambda y, p, k=1.0: price * k * np.minimum(y, p) - 2 * p + term(y, p, k)


def worth(payoff, distribution, actions, k):
    """Return the expected payoff, by brute force, of the same or each row's actions."""
    actions = np.broadcast_to(actions, (len(distribution), np.shape(actions)[-1]))
    rows = zip(distribution.outcomes, distribution.weights, actions, k, strict=True)
    return np.array([payoff(y, p[:, None], own) @ w for y, w, p, own in rows])


def regret(payoff, distribution, found, grid, k):
    """Return the most that a row loses against the grid, as a share of its range.

    A steep side would make the range huge, and any answer right, so it is cut off.
    """
    table = worth(payoff, distribution, grid, k)
    loss = table.max(axis=1) - worth(payoff, distribution, found[:, None], k)[:, 0]
    return (loss / np.minimum(np.ptp(table, axis=1), 2000)).max()


def regret_within(payoff, distribution, found, grid, k, low, high):
    """Return the same against the part of the grid within each row's limits."""
    assert ((low <= found) & (found <= high)).all()
    inside = (np.c_[low] <= grid) & (grid <= np.c_[high])
    table = np.where(inside, worth(payoff, distribution, grid, k), np.nan)
    top, bottom = np.nanmax(table, axis=1), np.nanmin(table, axis=1)
    loss = top - worth(payoff, distribution, found[:, None], k)[:, 0]
    return (loss / np.clip(top - bottom, 1, 2000)).max()


def exact_total(table, costs, budget):
    one_each = LinearConstraint(
        np.kron(np.eye(len(table)), np.ones(table.shape[1])), 1, 1
    )
    result = milp(
        -np.maximum(table, -1e6).ravel(),
        constraints=[one_each, LinearConstraint(costs.ravel(), ub=budget)],
        integrality=1,
        bounds=Bounds(0, 1),
        options={"presolve": False, "mip_rel_gap": 1e-3},
    )
    assert result.success
    return -result.fun


def demand(rng, n_rows, n_outcomes):
    outcomes = rng.lognormal(
        rng.uniform(4, 4.8, (n_rows, 1)), 0.2, (n_rows, n_outcomes)
    )
    return Distribution(outcomes, rng.dirichlet(np.full(n_outcomes, 2), n_rows))
