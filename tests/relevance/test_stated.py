"""Relevances that the user states: control points and functions."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

from skutility import ControlPointRelevance, FunctionRelevance, Utility

points = st.dictionaries(st.integers(-50, 50), st.floats(0, 1, width=16), min_size=2)


@given(points=points)
def test_points_in_any_order_are_joined_without_overshoot(points):
    relevance = ControlPointRelevance(list(points.items()))
    x = sorted(points)
    assert relevance.transform(x).tolist() == [points[at] for at in x]
    for left, right in pairwise(x):
        phi = relevance.transform(np.linspace(left, right, 20))
        assert (np.diff(phi) * np.sign(points[right] - points[left]) >= -1e-15).all()
        assert np.ptp(phi) == pytest.approx(
            abs(points[right] - points[left]), abs=1e-14
        )


@pytest.mark.parametrize("unit", [1, 1e150, 1e-150])
def test_the_curve_is_level_at_its_ends_and_not_on_the_way(unit):
    relevance = ControlPointRelevance([(0, 0), (unit, 0.5), (2 * unit, 1)])
    phi = relevance.transform(unit * np.array([1e-6, 1 + 1e-6, 2 - 1e-6]))
    assert_allclose((phi - [0, 0.5, 1]) / 1e-6, [0, 0.5, 0], atol=1e-4)


def test_given_slopes_are_followed():
    ramp = ControlPointRelevance([(0, 0, 0.1), (10, 1, 0.1)])
    assert_allclose(ramp.transform([-1, 2, 7, 11]), [0, 0.2, 0.7, 1])


def test_slopes_that_would_overshoot_are_limited_with_a_warning():
    relevance = ControlPointRelevance([(0, 0, 0), (1, 0.5, 9), (2, 0.6, 0)])
    with pytest.warns(UserWarning, match="at y = 1, from 9 to 0.3"):
        phi = relevance.transform(np.linspace(0, 2, 99))
    assert (np.diff(phi) >= 0).all()


def test_points_on_another_scale_warn_with_both_ranges():
    with pytest.warns(UserWarning, match="from 0.1 to 0.9.*from 100 to 120"):
        ControlPointRelevance([(100, 0), (120, 1)]).fit([0.1, 0.5, 0.9])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda y: y * np.nan, "NaN"),
        (lambda y: y, r"\[0, 1\].*returned 2 for \(2\)"),
        (lambda y: y[:1], "shape"),
        (lambda y: 0.5, "shape"),
        (lambda y: ["high"] * len(y), "numbers"),
    ],
)
def test_a_function_that_misbehaves_is_named(body, cause):
    def importance(y):
        return body(y)

    with pytest.raises(ValueError, match=f"importance.*{cause}"):
        FunctionRelevance(importance).transform([0.5, 2])


def test_a_function_cannot_alter_the_data():
    y = np.array([0.2, 5.0])
    FunctionRelevance(lambda values: np.clip(values, 0, 1, out=values)).transform(y)
    assert y.tolist() == [0.2, 5.0]


def spike(y):
    return np.exp(-(((y - 30.123) / 0.5) ** 2))


def test_turning_points_are_found_beyond_the_training_range():
    with pytest.warns(UserWarning, match="flat"):
        utility = Utility(FunctionRelevance(spike)).fit([0, 10])
    # The interval holds the whole spike, so L = 1, and the cost is ½ · φ(y).
    assert_allclose(utility([30], [99]), -0.5 * spike(30), rtol=1e-12)


def test_a_function_that_is_valid_only_on_the_data_can_be_fitted():
    utility = Utility(FunctionRelevance(lambda y: y / 10)).fit([0, 10])
    assert_allclose(utility([10], [5]), 0.5 - 0.75 * 0.5)


def test_a_loss_needs_a_domain_or_a_fit():
    with pytest.raises(NotFittedError, match="domain"):
        Utility(FunctionRelevance(spike))([1], [2])
