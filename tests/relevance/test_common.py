"""What holds for every relevance."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError

from skutility import (
    BoxplotRelevance,
    ControlPointRelevance,
    FunctionRelevance,
    KDERelevance,
    SigmoidRelevance,
    sera,
)
from tests.common import (
    every_learned,
    every_relevance,
    heavy_tailed,
    waves,
    with_checks,
)
from tests.input_table import FAULTS, every_bad_weight, every_form, whole_numbers

seeds = st.integers(0, 10_000)
GRID = np.linspace(-8, 8, 401)
EXPECTED_FAILURES = {
    "check_fit1d": "A target is 1-D, so 1-D is accepted.",
    "check_sample_weight_equivalence_on_sparse_data": (
        "scikit-learn 1.6.0 runs this even if the tags refuse sparse input."
    ),
}


# The checks' data are neither skewed nor on the scale of any stated curve.
@pytest.mark.filterwarnings("ignore:The target has no outliers")
@pytest.mark.filterwarnings("ignore:The (relevance is flat|learned relevance never)")
@with_checks(
    [
        BoxplotRelevance(),
        BoxplotRelevance(adjusted=True),
        SigmoidRelevance(),
        KDERelevance(),
        ControlPointRelevance([(-1, 1), (0, 0), (2, 1)]),
        FunctionRelevance(expit),
    ],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@every_relevance
@given(seed=seeds, far=st.floats(-1e150, 1e150))
def test_relevance_is_within_the_unit_interval_everywhere(relevance, seed, far):
    phi = clone(relevance).fit(heavy_tailed(seed)[0]).transform(np.r_[GRID, far])
    assert 0 <= phi.min() < phi.max() <= 1


@every_learned
@pytest.mark.parametrize(
    ("scale", "shift"), [(1.8, 32), (100, 0), (1e150, 0), (1e-150, 0), (1, 1e9)]
)
def test_a_change_of_units_changes_nothing(relevance, scale, shift):
    y, _ = heavy_tailed(1)
    expected = clone(relevance).fit(y).transform(GRID)
    moved = clone(relevance).fit(y * scale + shift).transform(GRID * scale + shift)
    assert_allclose(moved, expected, atol=1e-5 if shift == 1e9 else 1e-9)


@every_relevance
@given(seed=seeds, n=st.integers(20, 60))
def test_integer_weights_equal_repeated_rows(relevance, seed, n):
    y = heavy_tailed(seed, n)[0].round(1)
    counts = np.random.default_rng(seed).integers(0, 4, n)
    weighted = clone(relevance).fit(y, sample_weight=counts)
    repeated = clone(relevance).fit(np.repeat(y, counts))
    assert_allclose(weighted.transform(GRID), repeated.transform(GRID), atol=1e-9)


@every_learned
def test_equal_fractional_weights_change_nothing(relevance):
    y, _ = heavy_tailed(2, 83)
    weighted = clone(relevance).fit(y, sample_weight=np.full(83, 1 / 83))
    assert_allclose(weighted.transform(y), clone(relevance).fit_transform(y), atol=1e-9)


@every_form
def test_every_form_of_a_target_gives_the_same_values(form):
    y, _ = whole_numbers()
    for relevance in BoxplotRelevance(), KDERelevance():
        expected = clone(relevance).fit_transform(y)
        assert_array_equal(relevance.fit(form(y)).transform(y), expected)
        assert_array_equal(relevance.transform(form(y)).ravel(), expected)


@pytest.mark.parametrize("fault", sorted(set(FAULTS) - {"several columns"}))
def test_a_bad_target_is_refused_with_its_cause(fault):
    y, (spoil, message) = whole_numbers()[0], FAULTS[fault]
    for method in BoxplotRelevance().fit, BoxplotRelevance().fit(y).transform:
        with pytest.raises(ValueError, match=message):
            method(spoil(y))


@every_bad_weight
def test_bad_weights_are_refused(make_weights, message):
    with pytest.raises(ValueError, match=message):
        KDERelevance().fit(np.arange(9), sample_weight=make_weights(9))


@every_learned
@pytest.mark.parametrize(("y", "cause"), [([3, 3, 3], "constant"), ([3], "one row")])
def test_nothing_is_learned_from_a_single_value(relevance, y, cause):
    with pytest.raises(ValueError, match=cause):
        clone(relevance).fit(y)


@every_learned
def test_a_learned_relevance_must_be_fitted(relevance):
    with pytest.raises(NotFittedError, match=r"fit\(y_train\)"):
        clone(relevance).transform([1.0])


@pytest.mark.parametrize(
    "Relevance", [BoxplotRelevance, SigmoidRelevance, KDERelevance]
)
@pytest.mark.parametrize("sign", [1, -1], ids=["floor", "ceiling"])
def test_a_mostly_constant_target_rises_from_its_common_value(Relevance, sign):
    relevance = Relevance().fit(sign * np.r_[np.zeros(80), 1.0:21])
    phi = relevance.transform(sign * np.array([0, 3, 18, 40]))
    assert_allclose(phi[[0, -1]], [0, 1], atol=1e-3)
    assert (np.diff(phi) > 0).all()


@pytest.mark.parametrize(
    ("relevance", "name"),
    [
        (BoxplotRelevance("upper"), "extremes"),
        (BoxplotRelevance(coef=np.nan), "coef"),
        (BoxplotRelevance(coef=-1), "coef"),
        (BoxplotRelevance(adjusted="yes"), "adjusted"),
        (SigmoidRelevance(decay=0), "decay"),
        (SigmoidRelevance(precision=0.5), "precision"),
        (SigmoidRelevance(centers=(3, -3)), "centers"),
        (SigmoidRelevance(centers=(-3, np.nan)), "centers"),
        (SigmoidRelevance(centers=(1, 2, 3)), "centers"),
        (SigmoidRelevance("high", centers=-2), "centers"),
        (KDERelevance("auto"), "extremes"),
        (KDERelevance(bandwidth="scott"), "bandwidth"),
        (KDERelevance(bandwidth=0), "bandwidth"),
        (ControlPointRelevance([(0, 0)]), "two"),
        (ControlPointRelevance([0, 1]), "pairs"),
        (ControlPointRelevance([(0, 0), (1, 2)]), r"\[0, 1\]"),
        (ControlPointRelevance([(0, 0), (0, 1)]), "once"),
        (ControlPointRelevance([(0, 0), (np.nan, 1)]), "points"),
        (FunctionRelevance("abs"), "func"),
        (FunctionRelevance(waves, domain=(1, 0)), "domain"),
    ],
)
def test_a_bad_parameter_is_named_at_fit(relevance, name):
    with pytest.raises(ValueError, match=name):
        relevance.fit(heavy_tailed(0)[0])


def test_columns_are_handled_one_by_one():
    frame = pd.DataFrame({"a": heavy_tailed(0)[0], "b": 50 * heavy_tailed(1)[0]})
    transformer = make_column_transformer((BoxplotRelevance("both"), ["a", "b"]))
    result = transformer.set_output(transform="pandas").fit_transform(frame)
    for name, column in zip(frame, result, strict=True):
        expected = BoxplotRelevance("both").fit_transform(frame[name])
        assert_array_equal(result[column], expected)


def test_a_relevance_fitted_on_features_asks_about_it():
    y, pred = heavy_tailed(0)
    relevance = KDERelevance().fit(np.c_[y, pred])
    with pytest.raises(ValueError, match="fitted on X"):
        sera(y, pred, relevance=relevance)


def test_pandas_output_holds_the_same_values():
    y, _ = heavy_tailed(0)
    with config_context(transform_output="pandas"):
        result = KDERelevance().fit_transform(pd.Series(y, name="flow"))
    assert_array_equal(np.ravel(result), KDERelevance().fit_transform(y))


def test_a_second_fit_leaves_nothing_of_the_first():
    y, other = heavy_tailed(0)
    relevance = BoxplotRelevance("both", adjusted=True)
    relevance.fit(pd.DataFrame({"a": other, "b": other}))
    relevance.set_params(adjusted=False).fit(y)
    fresh = BoxplotRelevance("both").fit(y)
    assert vars(relevance).keys() == vars(fresh).keys()
    assert_array_equal(relevance.transform(GRID), fresh.transform(GRID))


@every_relevance
def test_a_fitted_relevance_survives_pickling(relevance):
    fitted = clone(relevance).fit(heavy_tailed(0)[0])
    restored = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(restored.transform(GRID), fitted.transform(GRID))


@pytest.mark.parametrize(
    ("relevance", "counts"),
    [
        (BoxplotRelevance("high", adjusted=True), [60, 30, 10]),
        (KDERelevance("high"), [49, 51]),
    ],
)
def test_a_learned_relevance_that_finds_nothing_warns(relevance, counts):
    with pytest.warns(UserWarning, match="hardly anything matters"):
        relevance.fit(np.repeat(np.arange(len(counts)), counts))


@pytest.mark.parametrize("relevance", [BoxplotRelevance(adjusted=True), KDERelevance()])
def test_rounding_errors_do_not_split_the_common_value(relevance):
    exact, noisy = (np.r_[[0.3] * 40, [v] * 40, 1.0:21] for v in (0.3, 0.1 + 0.2))
    expected = relevance.fit(exact).transform(GRID)
    assert_allclose(relevance.fit(noisy).transform(GRID), expected, atol=1e-9)
