"""Distribution.from_quantiles keeps what it is given, and fills in the rest."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import expon, lognorm, norm

from skutility import AsymmetricCost, Distribution, best_prediction

from_quantiles = Distribution.from_quantiles
PERCENTS = np.arange(1, 100) / 100


@pytest.mark.parametrize(
    "levels",
    [
        [0.0005, 0.025, 1 / 3, 0.5, 2 / 3, 0.975, 0.9995],
        [0.9, 0.07, 0.3],
        np.float32([0.1, 0.5, 0.9]),
        [1e-9, 0.5, 0.5 + 2e-10, 1 - 2e-10],
        [0, 1e-6, 1 - 1e-6, 1],
        np.linspace(0, 1, 1001),
        [0, 1],
        [0, 0.3],
        [0.3, 1],
        [0, 0.3, 1],
    ],
)
def test_a_given_level_gives_back_its_value_exactly(levels):
    values = np.exp(np.outer([1, 7], levels)) / 3
    assert_array_equal(from_quantiles(values, levels).quantile(levels), values)


def test_quantiles_of_a_normal_give_that_normal_with_its_tails():
    truth, levels = norm([[5], [-70]], [[1], [3]]), [0.9, 0.05, 1 / 3]
    found = from_quantiles(truth.ppf(levels), levels)
    asked = np.r_[1e-6, PERCENTS, 0.999, 1 - 1e-6]
    assert_allclose(found.quantile(asked), truth.ppf(asked))
    assert_allclose(found.mean(), [5, -70], atol=1e-3)
    assert_allclose(found.cdf([6, -67]), norm.cdf(1), atol=0.005)


def test_uneven_levels_give_the_newsvendors_order():
    truth, levels = lognorm(0.3, scale=100), [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99]
    found = from_quantiles([truth.ppf(levels)], levels)
    order = best_prediction(found, utility=AsymmetricCost(2, 1))
    assert order == pytest.approx(truth.ppf(2 / 3), rel=0.01)


@pytest.mark.parametrize("levels", [[0, 1], [0, 0.5, 1], [0, 0.25, 0.5, 0.75, 1]])
def test_the_levels_0_and_1_are_ends(levels):
    found = from_quantiles([2 + 10 * np.array(levels)], levels)
    assert_array_equal(found.outcomes[0, [0, -1]], [2, 12])
    tails = np.r_[PERCENTS[:25], PERCENTS[-25:]]
    assert_allclose(found.quantile(tails)[0], 2 + 10 * tails)


def test_a_far_end_takes_little_probability():
    levels = [0, 0.1, 0.5, 0.9, 1]
    found = from_quantiles([[*expon.ppf(levels[:-1]), 1000]], levels)
    assert found.quantile(0.99) == pytest.approx(expon.ppf(0.99), rel=0.2)


def test_crossing_quantiles_are_sorted_and_the_input_is_left_alone():
    values = np.array([[2.0, 1, 6]])
    found = from_quantiles(values, [0.1, 0.5, 0.9])
    assert_array_equal(found.quantile([0.1, 0.5, 0.9]), [[1, 2, 6]])
    assert_array_equal(values, [[2, 1, 6]])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_row_that_stops_at_zero_has_no_tail_past_it(sign):
    values = sign * np.array([[0, 0, 8], [0, 3, 9], [1, 9, 20], [0, 0, 0]])
    found = sign * from_quantiles(values, [0.1, 0.5, 0.9])
    assert_array_equal(found.quantile(0)[[0, 1, 3]], 0)
    alone = sign * from_quantiles(values[[2]], [0.1, 0.5, 0.9])
    assert found.quantile(0)[2] == alone.quantile(0) < 0
    assert_allclose(found.cdf(0)[[0, 1, 3]], [0.5, 0.1, 1], atol=0.006)
    assert (found.quantile(0.99)[:3] > [8, 9, 20]).all()


@pytest.mark.parametrize("row", [[1, 5, 9], [-1, 0, 9]])
def test_other_tables_have_both_tails(row):
    assert from_quantiles([row], [0.1, 0.5, 0.9]).quantile(0.001) < -1


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_values_may_be_a_frame(frame):
    found = from_quantiles(frame({"b": [3, 6], "a": [1.0, 2]}), pd.Series([0.8, 0.2]))
    assert_allclose(found.quantile([0.2, 0.5]), [[1, 2], [2, 4]])


@pytest.mark.parametrize(
    ("values", "levels", "message"),
    [
        ([[1, 2]], [10, 90], "levels must be a number from 0 to 1"),
        ([[1]], [0.5], "two or more"),
        ([[1, 2]], [0.5, 0.5], "levels must differ.*got 0.5 and 0.5"),
        ([[1, 2]], [0.5, 1 - 1e-13], "levels must differ"),
        ([1, 2], [0.1, 0.9], r"pass \[values\]"),
        ([[1, 2, 3], [4, 5, 6]], [0.1, 0.9], "Transpose"),
        ([[1, 2, 3]], [0.1, 0.9], "a column for each level"),
        ([[1, np.nan]], [0.1, 0.9], "values must be finite"),
        ([[1, 1e308]], [0.4, 0.6], "too large"),
    ],
)
def test_bad_input_is_named(values, levels, message):
    with pytest.raises(ValueError, match=message):
        from_quantiles(values, levels)
