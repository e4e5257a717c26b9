"""Payoffs in money: a row's own values, losses, the ready-made ones, and faults."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skutility import AlarmUtility, AsymmetricCost, CustomUtility, InterpolatedUtility


def profit(demand, order, price):
    assert demand.shape == order.shape == price.shape
    return price * np.minimum(demand, order) - order


BY_PRICE = CustomUtility(profit, per_row=["price"])


def test_a_rows_values_are_matched_by_position_in_any_container():
    for price in [5, 3], pd.Series([5, 3], index=[1, 0]), pl.Series([5, 3]), [[5], [3]]:
        assert_array_equal(BY_PRICE([10, 10], [8, 12], price=price), [32, 18])
    assert_array_equal(BY_PRICE([10, 10], [8, 12], price=2), [8, 8])


def test_a_rows_values_stay_with_it_across_blocks():
    price = np.arange(70_000.0)
    ones = np.ones(len(price))
    assert_array_equal(BY_PRICE(ones, ones, price=price), price - 1)


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ({}, ValueError, "needs price for each row"),
        ({"price": [1, 2, 3]}, ValueError, "price must be one number, or one for each"),
        ({"price": [1, np.nan]}, ValueError, "price must be finite"),
        ({"price": ["a", "b"]}, ValueError, "price must hold numbers"),
        ({"prize": 1}, TypeError, "'prize'.*are: price"),
    ],
)
def test_missing_or_bad_values_are_refused(values, error, message):
    with pytest.raises(error, match=message):
        BY_PRICE([1, 2], [1, 2], **values)


def test_a_loss_is_negated():
    loss = CustomUtility(lambda y, p: (y - p) ** 2, greater_is_better=False)
    assert_array_equal(loss([1, 1], [1, 4]), [0, -9])


def test_the_ready_made_payoffs_follow_their_formulas():
    cost = AsymmetricCost(3, "over", power=2)
    assert_array_equal(cost([5, 5, 5], [3, 5, 9], over=[7, 7, 0.5]), [-12, 0, -8])
    frost = AlarmUtility(0, hit=2, miss="crop", false_alarm=-3, extremes="low")
    assert_array_equal(frost([0, -1, 1, 1], [0, 1, 0, 1], crop=-9), [2, -9, -3, 0])


@pytest.mark.parametrize(
    ("utility", "message"),
    [
        (CustomUtility(profit, per_row="price"), "per_row must be a list"),
        (CustomUtility(profit, per_row={"price": 1.5}), "per_row must be a list"),
        (CustomUtility(profit, per_row=["weights"]), "cannot be called 'weights'"),
        (CustomUtility(profit, greater_is_better="no"), "greater_is_better"),
        (AsymmetricCost(-1), "under"),
        (AsymmetricCost([1, 2]), "under, unless the name of a row's own value"),
        (AsymmetricCost(0, 0), "both be 0"),
        (AsymmetricCost(power=0), "power"),
        (AlarmUtility(np.nan), "limit"),
        (AlarmUtility(1, extremes="both"), "extremes"),
    ],
)
def test_bad_parameters_are_refused(utility, message):
    with pytest.raises(ValueError, match=message):
        utility.fit([1, 2])


def test_a_negative_cost_in_a_row_is_refused():
    with pytest.raises(ValueError, match="margin is a cost"):
        AsymmetricCost("margin")([1, 2], [1, 2], margin=[1, -1])


@pytest.mark.parametrize("seed", range(6))
def test_outside_the_hull_the_nearest_place_on_it_counts(seed):
    rng = np.random.default_rng(seed)
    angles = np.sort(rng.uniform(0, 2 * np.pi, 3 + 8 * seed))
    corners, values = (
        np.c_[np.cos(angles), 0.2 * np.sin(angles)],
        rng.random(len(angles)),
    )
    around = np.linspace(0, len(angles), 400 * len(angles) + 1)
    *border, on_border = (
        np.interp(around, np.arange(len(angles) + 1), np.r_[column, column[0]])
        for column in (*corners.T, values)
    )
    far = rng.uniform(1.01, 4, 50) * np.exp(1j * rng.uniform(0, 7, 50))
    nearest = np.abs(far[:, None] - (border[0] + 1j * border[1])).argmin(axis=1)
    found = InterpolatedUtility(np.c_[corners, values])(far.real, far.imag)
    assert_allclose(found, on_border[nearest], atol=0.002)
