"""Any payoff that a user can write down gets its best action."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skutility import (
    AlarmUtility,
    AsymmetricCost,
    ControlPointRelevance,
    CustomUtility,
    Distribution,
    Utility,
    best_prediction,
    expected_utility,
)
from tests.common import newsvendor
from tests.decision.payoffs import KINDS, demand, every_kind, random_payoff, regret

PROFIT = CustomUtility(newsvendor)


@every_kind
@pytest.mark.parametrize(
    ("n_outcomes", "choices", "grid"),
    [
        (4, None, np.linspace(0, 200, 2001)),
        (60, None, np.linspace(0, 200, 2001)),
        (30, "integer", np.arange(301.0)),
        (30, np.arange(0, 200.1, 0.25), np.arange(0, 200.1, 0.25)),
    ],
)
def test_the_search_equals_brute_force(kind, n_outcomes, choices, grid):
    rng = np.random.default_rng([KINDS.index(kind), len(grid), n_outcomes])
    payoff, given = random_payoff(kind, rng), demand(rng, 6, n_outcomes)
    options, k = {"choices": choices, "bounds": (0, grid[-1])}, rng.uniform(0.6, 1.5, 6)
    found = best_prediction(given, utility=CustomUtility(payoff), **options)
    assert regret(payoff, given, found, grid, np.ones(6)) <= 1e-3
    by_row = CustomUtility(payoff, per_row=["k"])
    found = best_prediction(given, utility=by_row, k=k, **options)
    assert regret(payoff, given, found, grid, k) <= 1e-3
    assert choices is None or np.isin(found, grid).all()


def test_bounds_let_the_search_reach_a_discount_beyond_the_outcomes():
    utility = CustomUtility(
        lambda y, p: 5 * np.minimum(y, p) - np.where(p >= 140, 1, 2) * p
    )
    sales = Distribution([[90, 100, 110]])
    assert best_prediction(sales, utility=utility) == 100
    assert best_prediction(sales, utility=utility, bounds=(0, 200)) == 140
    assert expected_utility(sales, 140, utility=utility) == pytest.approx(360)


@pytest.mark.parametrize("high", [1e4, 1e15, 1e308])
def test_a_far_peak_is_found_within_any_bounds(high):
    utility = CustomUtility(lambda y, p: 1000 * y * np.log(p) - p)
    found = best_prediction([[1, 2]], utility=utility, bounds=(0, high))
    assert_allclose(found, 1500, rtol=0.02)


def test_a_narrow_peak_with_straight_sides_is_found():
    tent = CustomUtility(lambda y, p: np.maximum(0, 1 - np.abs(y - 5 - p)))
    y = np.random.default_rng(0).uniform(20, 200, 50)
    found = best_prediction(y[:, None], utility=tent, bounds=(0, 300))
    assert_allclose(found, y - 5, atol=1e-3)


@pytest.mark.parametrize("choices", [None, "integer"])
def test_a_fee_is_not_taken_for_a_jump_that_moves(choices):
    sizes = []

    def payoff(y, p):
        sizes.append(len(y))
        return newsvendor(y, p) - 150 * (p > 0)

    sales = np.random.default_rng(0).lognormal(6, 0.3, (20, 500))
    utility = CustomUtility(payoff)
    best_prediction(sales, utility=utility, choices=choices, bounds=(0, None))
    # A scan of every outcome would try over 700 actions for each.
    assert sum(sizes) < 400 * sales.size


def test_one_row_among_many_keeps_its_own_fee():
    fee = np.zeros(300)
    fee[123] = 500
    utility = CustomUtility(
        lambda y, p, fee: newsvendor(y, p) - fee * (p > 7), per_row=["fee"]
    )
    found = best_prediction(
        np.full((300, 1), 50), utility=utility, bounds=(0, 60), fee=fee
    )
    assert_array_equal(found, np.where(fee, 7, 50))


def test_a_fee_for_any_change_keeps_the_standing_order():
    def payoff(y, p, now=47.5):
        return newsvendor(y, p) - 20 * (p != now)

    sales = [[40, 45, 50, 52]] * 2
    assert_array_equal(best_prediction(sales, utility=CustomUtility(payoff)), 47.5)
    by_row = CustomUtility(payoff, per_row=["now"])
    found = best_prediction(sales, utility=by_row, now=[16 * np.pi, 39])
    assert_array_equal(found, [16 * np.pi, 52])


@pytest.mark.parametrize("ruin", [1e6, np.inf])
@pytest.mark.parametrize("most", [7, 5000])
def test_a_penalty_on_all_other_values_is_told_to_use_choices(ruin, most):
    packs = [0, 2, 4, 6]
    utility = CustomUtility(
        lambda y, p: newsvendor(y, p) - np.where(np.isin(p, packs), 0, ruin)
    )
    sales = [[0.3, 1.4, 1.5], [3.1, 4.2, most]]
    with pytest.warns(UserWarning, match="choices") as caught:
        best_prediction(sales, utility=utility, bounds=(0, None))
    assert caught[0].filename == __file__
    assert_array_equal(best_prediction(sales, utility=utility, choices=packs), [2, 6])


def test_choices_need_not_be_in_the_units_of_the_target():
    def staffing(calls, shifts):
        assert np.isin(shifts, [1, 2, 3]).all()
        return np.minimum(calls, 400 * shifts) - 100 * shifts

    calls = [[300, 350], [700, 900], [1100, 5000]]
    found = best_prediction(calls, utility=CustomUtility(staffing), choices=[3, 1, 2])
    assert_array_equal(found, [1, 2, 3])


def test_an_asymmetric_cost_gives_each_rows_quantile_or_its_better_neighbour():
    sales, cost = np.tile(np.arange(0.5, 10), (3, 1)), AsymmetricCost("short", 1)
    short = [0.2, 1.2, 30]
    assert_array_equal(
        best_prediction(sales, utility=cost, short=short), [1.5, 5.5, 9.5]
    )
    found = best_prediction(sales, utility=cost, short=short, choices="integer")
    assert_array_equal(found, [2, 5, 10])
    expectile = best_prediction([[0, 10]], utility=AsymmetricCost(3, power=2))
    assert_allclose(expectile, 7.5, rtol=1e-5)


@pytest.mark.parametrize(("extremes", "sign"), [("high", 1), ("low", -1)])
def test_an_alarm_is_raised_where_the_risk_outweighs_a_false_one(extremes, sign):
    levels = sign * np.tile([1, 2, 3, 12], (3, 1))
    utility = AlarmUtility("limit", miss="miss", extremes=extremes)
    limit = sign * np.array([10, 10, 2.5])
    found = best_prediction(levels, utility=utility, limit=limit, miss=[-4, -2, -0.5])
    assert (sign * found >= sign * limit).tolist() == [True, False, False]


def test_the_best_of_very_many_control_points_is_found():
    rng = np.random.default_rng(0)
    at = np.linspace(0, 10, 2001)
    height = 0.8 * np.exp(-((at - 6) ** 2)) + rng.uniform(0, 0.002, len(at))
    utility = Utility(ControlPointRelevance(np.c_[at, height]))
    given = Distribution(rng.normal(5, 1, (1, 30)))
    rows = given[np.zeros(len(at), dtype=int)]
    best = expected_utility(rows, at, utility=utility).max()
    found = best_prediction(given, utility=utility)
    assert expected_utility(given, found, utility=utility) >= best - 1e-6


def test_expected_utility_weighs_each_rows_outcomes_and_ignores_impossible_ones():
    utility = CustomUtility(
        lambda y, p, price: price * np.log(y) - p, per_row=["price"]
    )
    given = Distribution([[1, np.e, -5], [np.e, 1, 0]], [[1, 3, 0], [1, 1, 0]])
    found = expected_utility(given, [0, 1], utility=utility, price=[4, 10])
    assert_allclose(found, [3, 4])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"choices": "whole"}, "choices must be None, 'integer' or a list"),
        ({"choices": []}, "choices is empty"),
        ({"choices": [1, np.nan]}, "choices must be finite"),
        ({"choices": [[1, 2]]}, "one list for all rows"),
        ({"choices": [1, 2], "bounds": (3, 4)}, "None of the choices"),
        ({"choices": "integer", "bounds": (0.2, 0.8)}, "None of the choices"),
        ({"bounds": (2, 1)}, "bounds"),
    ],
)
def test_bad_choices_and_bounds_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        best_prediction([[1, 2]], utility=PROFIT, **options)
