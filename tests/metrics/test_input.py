"""One table of good and bad input, for every function of (y_true, y_pred)."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.exceptions import NotFittedError

import skutility as su
from tests.common import newsvendor
from tests.input_table import BAD_WEIGHTS, FAULTS, FORMS
from tests.metrics.calls import METRICS, PRED, UTILITY, Y, bound, parameters

CALLS = {metric.__name__: bound(metric) for metric in METRICS} | {
    "Utility": UTILITY,
    "benefit": UTILITY.benefit,
    "cost": UTILITY.cost,
    "CustomUtility": su.CustomUtility(newsvendor),
    "InterpolatedUtility": su.InterpolatedUtility(
        [(0, 0, 0), (99, 0, -5), (99, 99, 5)]
    ),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
every_metric = pytest.mark.parametrize("metric", METRICS)


def flat(result):
    return np.hstack(result if isinstance(result, tuple) else [result])


@every_call
def test_every_form_gives_the_same_result(call):
    expected = flat(call(Y, PRED))
    for name, form in FORMS.items():
        for pair in (form(Y), PRED), (Y, form(PRED)), (form(Y), form(PRED)):
            assert_array_equal(flat(call(*pair)), expected, err_msg=name)
    with config_context(transform_output="pandas"):
        assert_array_equal(flat(call(Y, PRED)), expected)


@every_call
def test_bad_values_are_refused_with_the_argument_and_the_cause(call):
    for spoil, message in FAULTS.values():
        with pytest.raises(ValueError, match=f"(?=.*y_true)(?=.*{message})"):
            call(spoil(Y), PRED)
        with pytest.raises(ValueError, match=f"(?=.*y_pred)(?=.*{message})"):
            call(Y, spoil(PRED))
    with pytest.raises(ValueError, match="y_true has 60 and y_pred has 59"):
        call(Y, PRED[1:])


@every_metric
def test_integer_weights_equal_repeated_rows(metric):
    counts = np.random.default_rng(0).integers(0, 4, len(Y))
    expected = flat(bound(metric)(np.repeat(Y, counts), np.repeat(PRED, counts)))
    for form in FORMS.values():
        weighted = bound(metric)(Y, PRED, sample_weight=form(counts.astype(float)))
        assert_allclose(flat(weighted), expected)


@every_metric
def test_bad_weights_and_options_are_refused(metric):
    for make_weights, message in BAD_WEIGHTS.values():
        with pytest.raises(ValueError, match=message):
            bound(metric)(Y, PRED, sample_weight=make_weights(len(Y)))
    options = {"threshold", "beta", "zero_division", "tolerance", "sharpness"}
    for option in options & set(parameters(metric)):
        for value in -1, "half", np.inf:
            with pytest.raises(ValueError, match=option):
                bound(metric)(Y, PRED, **{option: value})


@every_metric
@pytest.mark.parametrize(("scale", "shift"), [(1e150, 0), (1e-150, 0), (2**-10, 1e9)])
def test_extreme_magnitudes_give_the_same_result(metric, scale, shift):
    y, pred = Y * scale + shift, PRED * scale + shift
    result = bound(metric, su.Utility(loss="bounded").fit(y), scale)(y, pred)
    expected = bound(metric)(Y, PRED)
    if metric is su.ser_curve:
        result, expected = result[1], expected[1]
    name = metric.__name__
    power = 2 if name.startswith("ser") else int(name.startswith("relevance"))
    assert_allclose(flat(result) / scale**power, flat(expected), rtol=1e-5, atol=1e-9)


@every_metric
def test_a_metric_never_fits_on_the_true_values(metric):
    with pytest.raises(NotFittedError):
        bound(metric, su.Utility())(Y, PRED)


@pytest.mark.parametrize("name", ["CustomUtility", "InterpolatedUtility"])
@every_metric
def test_a_plain_payoff_is_refused_where_relevance_is_needed(metric, name):
    call = bound(metric, CALLS[name])
    if metric is su.utility_skill:
        assert call(Y, PRED, baseline=0) < call(Y, Y, baseline=0) == 1
    elif metric in (su.total_utility, su.mean_utility, su.utility_ratio):
        assert call(Y, PRED) < call(Y, Y)
    else:
        with pytest.raises(ValueError, match=f"{metric.__name__} needs.*{name}"):
            call(Y, PRED)


def test_the_wrong_kind_of_object_is_told_where_it_goes():
    with pytest.raises(ValueError, match=r"Utility\(relevance\)"):
        su.total_utility(Y, PRED, utility=UTILITY.relevance_)
    with pytest.raises(ValueError, match=r"CustomUtility\(func\)"):
        su.total_utility(Y, PRED, utility=newsvendor)
