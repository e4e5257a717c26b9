"""Utilities as scikit-learn objects, and the two that the user states outright."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skutility import (
    BoxplotRelevance,
    CustomUtility,
    InterpolatedUtility,
    Utility,
    total_utility,
)
from tests.common import V_SHAPE, heavy_tailed, newsvendor
from tests.input_table import every_fault, whole_numbers

Y, PRED = heavy_tailed(0)
TRIANGLE = [(0, 0, 0), (10, 0, -5), (10, 10, 5)]


def test_fit_leaves_the_given_relevance_alone_and_clone_forgets():
    relevance = BoxplotRelevance()
    utility = Utility(relevance).fit(Y)
    assert not hasattr(relevance, "control_points_")
    with pytest.raises(NotFittedError):
        clone(utility)(Y, PRED)


def test_a_frozen_relevance_or_utility_stays_fixed():
    fixed = Utility().fit(Y)
    expected = total_utility(Y, PRED, utility=fixed)
    for frozen in FrozenEstimator(fixed), Utility(FrozenEstimator(fixed.relevance_)):
        refitted = clone(frozen).fit(Y * 50, None)
        assert total_utility(Y, PRED, utility=refitted) == expected


@pytest.mark.parametrize(
    "utility",
    [Utility(loss="bounded"), CustomUtility(newsvendor), InterpolatedUtility(TRIANGLE)],
)
def test_a_utility_survives_clone_and_pickle(utility):
    restored = pickle.loads(pickle.dumps(clone(utility).fit(Y)))
    assert_array_equal(restored(Y, PRED), utility.fit(Y)(Y, PRED))


@pytest.mark.parametrize(
    ("utility", "message"),
    [
        (Utility(miss_weight=1.5), "miss_weight"),
        (Utility(miss_weight=np.nan), "miss_weight"),
        (Utility(max_benefit=-1), "max_benefit"),
        (Utility(max_cost=np.inf), "max_cost"),
        (Utility(max_benefit=0, max_cost=0), "both be 0"),
        (Utility(loss="squared"), "loss"),
        (Utility(np.abs), "FunctionRelevance"),
        (CustomUtility(3), "func"),
        (InterpolatedUtility([(0, 0), (1, 1)]), "triples"),
        (InterpolatedUtility(TRIANGLE[:2]), "at least 3"),
        (InterpolatedUtility([*TRIANGLE, (0, 0, 1)]), "several"),
        (InterpolatedUtility([(0, 0, 1), (1, 1, 1), (2, 2, 1)]), "one line"),
    ],
)
def test_a_bad_parameter_is_named_at_fit(utility, message):
    with pytest.raises(ValueError, match=message):
        utility.fit(Y)


def test_parameters_are_checked_at_the_call_if_no_fit_is_needed():
    with pytest.raises(ValueError, match="miss_weight"):
        Utility(V_SHAPE, miss_weight=-1)(Y, PRED)


@every_fault
def test_fit_refuses_a_bad_target(spoil, message):
    with pytest.raises(ValueError, match=message):
        Utility().fit(spoil(whole_numbers()[0]))


def test_fitting_on_features_and_target_is_refused():
    with pytest.raises(ValueError, match="target alone"):
        Utility().fit(PRED[:, None], Y)


@pytest.mark.parametrize("result", [np.nan, np.inf, [1.0, 2.0]])
def test_a_payoff_that_misbehaves_is_named(result):
    def profit(y, pred):
        return np.multiply.outer(y, result)

    with pytest.raises(ValueError, match="utility function profit"):
        CustomUtility(profit)(Y, PRED)


def test_scattered_points_are_interpolated_linearly():
    rng = np.random.default_rng(0)
    places = np.r_[[(0, 0), (0, 9), (9, 0), (9, 9)], rng.uniform(0, 9, (20, 2))]
    utility = InterpolatedUtility(np.c_[places, places @ [2, -3]])
    y, pred = rng.uniform(0, 9, (2, 50))
    assert_allclose(utility(y, pred), 2 * y - 3 * pred)


def test_a_full_table_is_interpolated_bilinearly():
    table = [(y, pred, y * pred) for pred in (5, 0, 2) for y in (0, 4)]
    assert_allclose(InterpolatedUtility(table)([1, 3, 9], [1, 4, 9]), [1, 12, 20])


def test_outside_the_points_the_nearest_place_on_their_hull_counts():
    values = InterpolatedUtility(TRIANGLE)([20, 0, -5, 1e150], [2, 10, -5, 1e150])
    assert_allclose(values, [-3, 2.5, 0, 5])
