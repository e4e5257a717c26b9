import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skutility import BoxplotRelevance, ControlPointRelevance, SigmoidRelevance
from tests.common import CASES, case_relevance, every_case

SKEWED = [1, 2, 3, 4, 5, 6, 7, 9, 40]


@every_case
def test_points_and_values_equal_ubas(case):
    relevance = case_relevance(case).fit(case["y_true"])
    assert_allclose(relevance.control_points_, case["control_points"], 0, 1e-9)
    assert_allclose(relevance.transform(case["y_true"]), case["relevance"], 0, 1e-9)


@pytest.mark.parametrize("name", [name for name in CASES if "adjusted" in CASES[name]])
def test_adjusted_fences_equal_irons(name):
    case, expected = CASES[name], CASES[name]["adjusted"]
    relevance = case_relevance(case).set_params(extremes="both", adjusted=True)
    relevance.fit(case["y_true"])
    assert_allclose(relevance.medcouple_, expected["medcouple"], 0, 1e-9)
    assert_allclose(relevance.control_points_, expected["control_points"], 0, 1e-9)


def textbook_medcouple(y):
    z = np.sort(y)[::-1] - np.median(y)
    above, below = z[z >= 0], z[z <= 0]
    return np.median(
        [
            np.sign(len(above) - 1 - i - j) if a == b else (a + b) / (a - b)
            for i, a in enumerate(above)
            for j, b in enumerate(below)
        ]
    )


# With few distinct values, the adjusted fences can lie far beyond all of them.
@pytest.mark.filterwarnings("ignore:The learned relevance never")
@pytest.mark.parametrize("highest", [3, 12, 10_000])
@given(data=st.data())
def test_the_medcouple_equals_the_textbook_one_with_ties(highest, data):
    y = data.draw(st.lists(st.integers(0, highest), min_size=3, max_size=40))
    assume(len(set(y)) > 1)
    relevance = BoxplotRelevance("both", adjusted=True).fit(y)
    assert relevance.medcouple_ == pytest.approx(textbook_medcouple(y), abs=1e-12)


def test_the_medcouple_needs_linear_memory():
    y = np.random.default_rng(0).lognormal(size=100_000)
    tracemalloc.start()
    BoxplotRelevance(adjusted=True).fit(y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * y.nbytes


def test_the_curve_is_the_cubic_through_its_control_points():
    grid = np.linspace(-5, 50, 200)
    for extremes in "high", "low", "both":
        relevance = BoxplotRelevance(extremes).fit(SKEWED)
        stated = ControlPointRelevance(relevance.control_points_)
        assert_allclose(relevance.transform(grid), stated.transform(grid), atol=1e-14)


def test_a_value_on_a_fence_falls_where_rounding_puts_it_as_in_r():
    # 13.5 + 1.5 × (13.5 − 9.3) is 19.799999999999997 in floating point.
    relevance = BoxplotRelevance().fit([8, 9, 9.3, 10, 11, 12, 13.5, 15, 19.8])
    assert relevance.control_points_[2].tolist() == [15, 1]


@pytest.mark.parametrize("Relevance", [BoxplotRelevance, SigmoidRelevance])
def test_without_outliers_both_ends_count_after_one_warning(Relevance):
    with pytest.warns(UserWarning, match="extremes='high'") as caught:
        relevance = Relevance().fit(np.linspace(0, 1, 100))
    assert len(caught) == 1
    assert_allclose(relevance.transform([-1, 0.5, 2]), [1, 0, 1], atol=1e-6)


def test_a_whisker_on_the_median_comes_from_the_values_beyond_it():
    y = np.r_[np.zeros(80), 1.0:21, 500]
    for extremes in "auto", "high", "both":
        points = BoxplotRelevance(extremes).fit(y).control_points_
        assert_array_equal(points, [[0, 0], [0, 0], [20, 1]])
    with pytest.raises(ValueError, match="tail that the target does not have"):
        BoxplotRelevance("low").fit(y)


@pytest.mark.parametrize(
    ("options", "y", "phi"),
    [
        ({}, [9, 7, -100], [0.5, 1e-4, 0]),
        ({"decay": 0.25, "precision": 0.01}, [9, 8, 10], [0.5, 0.01, 0.99]),
        ({"centers": 25}, [25, 15], [0.5, 1e-4]),
        ({"centers": 3}, [3, 4, 9], [0.5, 1e-4, 0.5]),
        ({"centers": (3, 25), "extremes": "low"}, [3, 99], [0.5, 0]),
        ({"centers": (None, 25), "extremes": "both"}, [1, 25], [0.5, 0.5]),
    ],
)
def test_a_sigmoid_is_half_at_its_centre_and_fades_as_told(options, y, phi):
    relevance = SigmoidRelevance(**options).fit(SKEWED)
    assert_allclose(relevance.transform(y), phi, atol=1e-12)
