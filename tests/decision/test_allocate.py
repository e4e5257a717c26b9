"""A budget is shared out as well as an exact solver would, and never overspent."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skutility import AsymmetricCost, CustomUtility, Distribution, allocate
from tests.common import newsvendor
from tests.decision.payoffs import KINDS, every_kind, exact_total, random_payoff, worth

PROFIT = CustomUtility(newsvendor)


@every_kind
def test_the_total_is_that_of_an_exact_solver(kind):
    rng = np.random.default_rng(number := KINDS.index(kind))
    payoff, n = random_payoff(kind, rng), 5
    given = Distribution(rng.lognormal(rng.uniform(3.5, 4.6, (n, 1)), 0.2, (n, 20)))
    k, unit_cost = rng.uniform(0.6, 1.5, n), rng.uniform(0.5, 3, n).round(2)
    grid = np.arange(0, 151.0, 6 if number % 3 == 2 else 1)
    choices, table = (None, "integer", grid)[number % 3], worth(payoff, given, grid, k)
    budget = rng.uniform(0.4, 0.9) * unit_cost @ grid[table.argmax(axis=1)]
    found = allocate(
        given,
        utility=CustomUtility(payoff, per_row=["k"]),
        budget=budget,
        unit_cost=unit_cost,
        choices=choices,
        bounds=(0, 150),
        k=k,
    )
    assert unit_cost @ found <= budget
    assert choices is None or np.isin(found, grid).all()
    best = exact_total(table, np.outer(unit_cost, grid), budget)
    assert worth(payoff, given, found[:, None], k).sum() >= best - 0.005 * abs(best)


def test_many_rows_get_the_units_of_highest_marginal_worth():
    rng = np.random.default_rng(0)
    sales, price = rng.poisson(8, (2500, 20)), rng.uniform(2, 9, 2500)
    utility = CustomUtility(
        lambda y, p, price: price * np.minimum(y, p) - p, per_row=["price"]
    )
    found = allocate(
        sales, utility=utility, budget=9001, choices="integer", price=price
    )
    gains = price[:, None] * (sales[:, :, None] > np.arange(30)).mean(axis=1) - 1
    earned = gains[np.arange(30) < found[:, None]].sum()
    assert found.sum() == 9001
    assert earned == pytest.approx(np.sort(gains, axis=None)[-9001:].sum(), rel=1e-6)


@pytest.mark.parametrize("choices", [None, "integer"])
def test_rounding_never_overspends(choices):
    for units in range(1, 12):
        cost, budget = np.full(3, 0.1), units / 10
        found = allocate(
            [[9]] * 3, utility=PROFIT, budget=budget, unit_cost=cost, choices=choices
        )
        assert max((cost * found).sum(), cost @ found) <= budget
        assert found.sum() >= units - (1 if choices else 1e-6)


def test_a_budget_is_not_spent_where_that_does_not_pay():
    sales = [[10, 20], [5, 6]]
    assert_array_equal(allocate(sales, utility=PROFIT, budget=1e300), [20, 6])
    assert_array_equal(allocate(sales, utility=PROFIT, budget=0), [0, 0])
    free = allocate(sales, utility=PROFIT, budget=3, unit_cost=[0, 1])
    assert_array_equal(free, [20, 3])


def test_a_payoff_that_is_ruinous_at_zero_is_shared_in_proportion():
    utility = CustomUtility(lambda y, p: y * np.log(p))
    assert_allclose(
        allocate([[10], [30]], utility=utility, budget=8), [2, 6], rtol=0.01
    )
    with pytest.raises(ValueError, match="too little to give every row"):
        allocate([[10], [30]], utility=utility, budget=1, choices="integer")


def test_the_unit_cost_may_be_a_value_of_the_payoff_too():
    utility = AsymmetricCost(10, "unit_cost")
    found = allocate([[4], [4]], utility=utility, budget=6, unit_cost=[1, 2])
    assert_allclose(found, [4, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": -1}, "budget is -1"),
        ({"budget": np.nan}, "budget must be a finite number"),
        ({"budget": 3, "choices": [2, 4]}, "already costs 4"),
        ({"budget": 3, "unit_cost": [1, -1]}, "unit_cost must not be negative"),
        ({"budget": 3, "unit_cost": [1, 1, 1]}, "unit_cost.*each of the 2 rows"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        allocate([[1, 2], [3, 4]], utility=PROFIT, **options)
