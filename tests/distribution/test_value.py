"""A Distribution answers as its definition says."""

import copy
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skutility import Distribution, crps

RAIN = Distribution([[10, 0, 2], [0, 30, 5]], weights=[[1, 2, 1], [2, 1, 1]])
pairs = st.lists(st.tuples(st.integers(-4, 4), st.integers(0, 5)), min_size=1).filter(
    lambda row: any(weight for _, weight in row)
)


def one_row(row, shared):
    outcomes, weights = zip(*row, strict=True)
    return Distribution([outcomes], weights if shared else [weights])


def chance(row, holds):
    return Fraction(sum(w for v, w in row if holds(v)), sum(w for _, w in row))


@given(pairs, st.booleans(), st.integers(-5, 5))
def test_probabilities_and_the_mean_are_sums(row, shared, value):
    found = one_row(row, shared)
    assert_allclose(found.cdf(value), float(chance(row, lambda v: v <= value)))
    assert_allclose(found.exceedance(value), float(chance(row, lambda v: v > value)))
    outcomes, weights = zip(*row, strict=True)
    assert_allclose(found.mean(), np.average(outcomes, weights=weights), atol=1e-12)


@given(pairs, st.booleans())
def test_a_quantile_is_the_least_outcome_that_reaches_the_level(row, shared):
    cdf = {x: chance(row, lambda v, x=x: v <= x) for x, weight in row if weight}
    levels = [*(Fraction(k, 10) for k in range(11)), *cdf.values()]
    expected = [min(x for x in cdf if cdf[x] >= level) for level in levels]
    found = one_row(row, shared).quantile([float(level) for level in levels])
    assert_array_equal(found, [expected])


@given(pairs, st.booleans(), st.integers(-6, 6))
def test_crps_is_the_area_between_the_cdf_and_the_truth(row, shared, y):
    steps = range(-6, 7)
    area = sum((chance(row, lambda v, x=x: v <= x) - (y <= x)) ** 2 for x in steps)
    assert_allclose(crps([y], one_row(row, shared)), float(area), atol=1e-12)


def test_crps_weighs_rows_and_is_the_absolute_error_of_a_point():
    points = Distribution([[1], [5]])
    assert crps([0, 0], points, sample_weight=[3, 1]) == 2


def test_shapes_follow_the_arguments():
    assert_array_equal(RAIN.quantile(0.75), [2, 5])
    assert_array_equal(RAIN.interval(0.6), [[0, 10], [0, 30]])
    assert_array_equal(RAIN.exceedance([1, 5]), [0.5, 0.25])
    assert repr(RAIN) == "Distribution(2 rows, 3 outcomes)"


@pytest.mark.parametrize("rows", [1, -1, [1], slice(1, None), np.array([False, True])])
def test_indexing_selects_rows(rows):
    assert_array_equal(RAIN[rows].mean(), [8.75])


def test_draws_are_seeded_and_follow_the_weights():
    draws = RAIN.sample(4000, random_state=0)
    assert_array_equal(draws, RAIN.sample(4000, random_state=0))
    assert_allclose((draws == 0).mean(axis=1), 0.5, atol=0.03)
    assert set(draws[1]) == {0, 5, 30}


@pytest.mark.parametrize(
    "keep", [copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d))]
)
def test_it_cannot_be_changed(keep):
    given = np.array([[1.0, 2.0]])
    found = Distribution(given)
    given[:] = 0
    for each in found, keep(found):
        assert each.mean() == 1.5
        for array in each.outcomes, each.weights:
            with pytest.raises(ValueError, match="read-only"):
                array[0, 0] = 9


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_outcomes_may_be_a_frame(frame):
    assert_array_equal(Distribution(frame({"a": [1, 2], "b": [3.0, 6]})).mean(), [2, 4])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RAIN.quantile(95), "q must be a number from 0 to 1"),
        (lambda: RAIN.quantile(np.nan), "q"),
        (lambda: RAIN.interval(90), "coverage"),
        (lambda: RAIN.cdf([1, 2, 3]), "value"),
        (lambda: RAIN.exceedance(np.nan), "value"),
        (lambda: RAIN.sample(0), "size"),
        (lambda: crps([1], RAIN), "y_true"),
        (lambda: Distribution([[1, np.inf]]), "outcomes"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
