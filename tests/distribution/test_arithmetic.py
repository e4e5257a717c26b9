"""A Distribution is shifted and scaled as its outcomes are."""

from operator import add, mul, sub, truediv

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skutility import Distribution

OUTCOMES = np.array([[0.0, 2, 10], [-4, 5, 30]])
RAIN = Distribution(OUTCOMES, [5, 2, 1])


def assert_holds(found, outcomes, weights):
    assert (np.diff(found.outcomes) >= 0).all()
    for value in outcomes.T:
        expected = ((outcomes <= value[:, None]) * weights).sum(axis=1) / 8
        assert_allclose(found.cdf(value), expected)


@pytest.mark.parametrize("weights", [[5, 2, 1], [[5, 2, 1], [0, 1, 7]]])
@pytest.mark.parametrize("operation", [add, sub, mul, truediv])
def test_each_outcome_changes_and_keeps_its_probability(operation, weights):
    given = Distribution(OUTCOMES, weights)
    for a in 3, -2.5, [2, 7], [3, -3], np.uint8([1, 200]):
        column = np.reshape(a, (-1, 1))
        assert_holds(operation(given, a), operation(OUTCOMES, column), weights)
        if operation is not truediv:
            assert_holds(operation(a, given), operation(column, OUTCOMES), weights)
    assert_array_equal(given.outcomes, OUTCOMES)


def test_a_factor_of_zero_leaves_a_certain_zero():
    found = RAIN * [1, 0]
    assert_allclose(found.exceedance(0), [3 / 8, 0])
    assert not np.signbit(found.outcomes).any()


def test_a_series_on_the_left_never_gives_a_series_of_objects():
    today = pd.Series([10, 20], index=[1, 0])
    if hasattr(today, "__pandas_priority__"):
        assert_array_equal((today + RAIN).outcomes, [[10, 12, 20], [16, 25, 50]])
    else:
        with pytest.raises(ValueError, match="put the Distribution first"):
            today + RAIN


def test_other_libraries_columns_go_by_position():
    today = pd.Series([10, 20], index=[1, 0])
    for found in today.to_numpy() + RAIN, RAIN + today, RAIN + today.to_frame():
        assert_array_equal(found.outcomes, [[10, 12, 20], [16, 25, 50]])
    assert_array_equal((RAIN * pl.Series([1, 2])).quantile(1), [10, 60])
    assert_array_equal((np.float64(2) * RAIN).quantile(1), [20, 60])


@pytest.mark.parametrize("operation", [add, sub, mul, truediv])
def test_two_distributions_are_not_combined(operation):
    with pytest.raises(TypeError, match="predict_total"):
        operation(RAIN, RAIN)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RAIN + np.ones(3), "shift must be one number, or one for each of"),
        (lambda: RAIN + OUTCOMES, "shift must be one column"),
        (lambda: np.asarray(RAIN), "not an array: take its mean"),
        (lambda: RAIN * np.nan, "factor must be finite"),
        (lambda: RAIN * "2", "factor must hold numbers"),
        (lambda: RAIN / [1, 0], "must not be 0, but is in row 1"),
        (lambda: RAIN * 1e307, "row 1 are too large"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
