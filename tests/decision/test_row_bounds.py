"""Each row may have bounds of its own, and gets the best action within them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from skutility import AsymmetricCost, CustomUtility, allocate, best_prediction
from tests.common import newsvendor
from tests.decision.payoffs import (
    KINDS,
    demand,
    every_kind,
    exact_total,
    random_payoff,
    regret_within,
    worth,
)

PROFIT = CustomUtility(newsvendor)
SALES = [[10, 20], [10, 20], [10, 20]]
GRIDS = [np.arange(0, 200.1, 0.25), np.arange(201.0), np.arange(0, 201.0, 6)]


@every_kind
def test_the_search_equals_brute_force_within_each_rows_bounds(kind):
    rng = np.random.default_rng(KINDS.index(kind))
    payoff, given = random_payoff(kind, rng), demand(rng, 6, 20)
    low = rng.uniform(0, 100, 6) * [0, 0, 0, 1, 1, 1]
    high, k = low + rng.uniform(6, 100, 6), rng.uniform(0.6, 1.5, 6)
    options = {"utility": CustomUtility(payoff, per_row=["k"]), "k": k}
    for choices, grid in zip(
        [None, "integer", GRIDS[2], GRIDS[0]], [*GRIDS, GRIDS[0]], strict=True
    ):
        found = best_prediction(given, choices=choices, bounds=(low, high), **options)
        assert regret_within(payoff, given, found, grid, k, low, high) <= 1e-3
        assert choices is None or np.isin(found, grid).all()


@pytest.mark.parametrize("number", range(3))
def test_a_budget_is_shared_within_the_bounds_as_by_an_exact_solver(number):
    rng, grid = np.random.default_rng(number), np.arange(0, 121.0, 6 if number else 2)
    payoff = random_payoff(["fee", "discount", "least order"][number], rng)
    given, cost = demand(rng, 4, 20), rng.uniform(0.5, 3, 4).round(2)
    low, high = np.array([0, 0, 11.5, 29.5]), np.array([40.5, 120, 60.5, 120])
    inside = (low[:, None] <= grid) & (grid <= high[:, None])
    table = np.where(inside, worth(payoff, given, grid, np.ones(4)), -np.inf)
    budget = cost @ (low + grid[table.argmax(axis=1)]) / 2
    found = allocate(
        given,
        utility=CustomUtility(payoff),
        budget=budget,
        unit_cost=cost,
        choices=(None, "integer", grid)[number],
        bounds=(low, high),
    )
    assert cost @ found <= budget
    assert_array_equal(found.clip(low, high), found)
    best = exact_total(table, np.outer(cost, grid), budget)
    total = worth(payoff, given, found[:, None], np.ones(4)).sum()
    assert total >= best - 0.005 * abs(best)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pl.Series])
@pytest.mark.parametrize("utility", [PROFIT, AsymmetricCost(3)])
def test_an_infinite_end_is_open_and_equal_ends_fix_the_action(kind, utility):
    bounds = kind([-np.inf, 7.0, 25.0]), kind([np.inf, 7.0, np.inf])
    found = best_prediction(SALES, utility=utility, bounds=bounds)
    assert_array_equal(found, [20, 7, 25])
    found = allocate(SALES, utility=utility, bounds=bounds, budget=32)
    assert_array_equal(found, [0, 7, 25])


def test_bounds_stay_with_their_rows_across_blocks():
    high = np.random.default_rng(0).integers(0, 30, 2100)
    sales, options = np.tile([10, 20], (2100, 50)), {"bounds": (0, high)}
    options |= {"utility": AsymmetricCost(3), "choices": "integer"}
    assert_array_equal(best_prediction(sales, **options), high.clip(max=20))
    found = allocate(sales, budget=high.clip(max=10).sum(), **options)
    assert_array_equal(found, high.clip(max=10))


@pytest.mark.parametrize(
    ("bounds", "choices", "message"),
    [
        ((5, [6, 4, 3]), None, r"low ≤ high in 2 row\(s\), first in row 1: got \(5"),
        ((0, [1, 2, np.nan]), None, "not missing.* row 2"),
        (([1, None, 2], None), None, "not missing.* row 1"),
        ((0, pd.Series([1, 2, None], dtype="Int64")), None, "not missing.* row 2"),
        ((0, np.ma.array([1, 2, 3], mask=[0, 1, 0])), None, "not missing.* row 1"),
        ((np.nan, 3), None, r"not missing: got \(nan, 3.0\)"),
        (([0, np.inf, 0], None), None, "No finite action.* row 1"),
        ((0, [1, 2]), None, "high end of bounds.* 3 rows; it has length 2"),
        (([1], 9), None, "low end of bounds.* 3 rows; it has length 1"),
        ((0, np.ones((3, 2))), None, "high end of bounds must be one column"),
        ((0, [1, [2, 3], 4]), None, "high end of bounds must be one column"),
        ((0, [1, "a", 2]), None, "holds text: 'a' at position 1"),
        ([(0, 1)] * 3, None, r"must be a pair \(low, high\)"),
        ((0.2, [1, 1, 0.8]), "integer", "None of the choices.* row 2"),
        (([0, 3, 0], 4), [2, 5], "None of the choices.* row 1"),
        ((None, [1, 9, 9]), [2, 5], "None of the choices.* row 0"),
    ],
)
def test_bad_bounds_are_refused_with_their_row(bounds, choices, message):
    with pytest.raises(ValueError, match=message):
        best_prediction(SALES, utility=PROFIT, bounds=bounds, choices=choices)


def test_two_pairs_are_not_mistaken_for_lows_and_highs():
    with pytest.raises(ValueError, match="a pair for each row"):
        best_prediction(SALES[:2], utility=PROFIT, bounds=[(0, 5), (1, 7)])


def test_a_budget_under_the_rows_least_actions_is_refused():
    with pytest.raises(ValueError, match="already costs 6"):
        allocate(SALES, utility=PROFIT, budget=5, bounds=([1, 2, 3], None))
