import numpy as np
import pandas as pd
import polars as pl
import pytest

from skutility import ControlPointRelevance, Utility
from skutility.model_selection import (
    compare_predictions,
    cost_ratio_ranges,
    miss_weight_ranges,
)
from tests.input_table import every_bad_weight, every_fault, every_form, whole_numbers

RELEVANCE = ControlPointRelevance([(15, 0), (40, 1)])
UTILITY = Utility(RELEVANCE)
Y, PRED = whole_numbers()
MODELS = {"ridge": PRED, "forest": (PRED * 0.7).round()}


def scores(*args, **options):
    return compare_predictions(*args, n_resamples=100, **options).scores


every_function = pytest.mark.parametrize(
    "func", [scores, cost_ratio_ranges, miss_weight_ranges]
)


@every_function
@every_form
def test_every_form_gives_the_same_result(func, form):
    weights = np.arange(len(Y)) % 4.0
    predictions = {name: form(values) for name, values in MODELS.items()}
    result = func(form(Y), predictions, utility=UTILITY, sample_weight=form(weights))
    assert result == func(Y, MODELS, utility=UTILITY, sample_weight=weights)


@every_function
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_data_frame_has_a_model_in_each_column(func, frame):
    assert func(Y, frame(MODELS), utility=UTILITY) == func(Y, MODELS, utility=UTILITY)


@every_function
@every_fault
def test_an_error_names_the_model_or_the_target(func, spoil, message):
    with pytest.raises(ValueError, match=message) as error:
        func(Y, MODELS | {"forest": spoil(PRED)}, utility=UTILITY)
    assert "predictions['forest']" in str(error.value)
    with pytest.raises(ValueError, match=message) as error:
        func(spoil(Y), MODELS, utility=UTILITY)
    assert "y_true" in str(error.value)


@every_function
@every_bad_weight
def test_bad_weights_are_refused(func, make_weights, message):
    with pytest.raises(ValueError, match=message):
        func(Y, MODELS, utility=UTILITY, sample_weight=make_weights(len(Y)))


@every_function
@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ({}, "at least one model"),
        (PRED, "must map each model's name.*got ndarray"),
        (pd.Series(PRED), "must map each model's name.*got Series"),
        (pd.DataFrame(np.c_[Y, Y], columns=["a", "a"]), "'a' is repeated"),
        ({"a": Y, "b": Y[1:]}, r"y_true has 60 and predictions\['b'\] has 59"),
    ],
)
def test_bad_collections_of_predictions_are_refused(func, predictions, message):
    with pytest.raises(ValueError, match=message):
        func(Y, predictions, utility=UTILITY)


@every_function
def test_a_failing_user_function_is_named_with_the_model(func):
    def picky(y, pred):
        return np.where(pred < 0, np.nan, 0.0)

    with pytest.raises(ValueError, match=r"model 'negative': .* function picky"):
        func(Y, {"a": Y, "negative": -Y}, utility=Utility(RELEVANCE, loss=picky))


@pytest.mark.parametrize(("scale", "shift"), [(1e153, 0), (1e-170, 0), (1e-3, 1e9)])
def test_units_do_not_matter(scale, shift):
    points = [(15 * scale + shift, 0), (40 * scale + shift, 1)]
    result = compare_predictions(
        Y * scale + shift,
        {name: values * scale + shift for name, values in MODELS.items()},
        utility=Utility(ControlPointRelevance(points)),
        n_resamples=100,
    )
    for name, expected in scores(Y, MODELS, utility=UTILITY).items():
        row = result.scores[name]
        row = row | {key: row[key] / scale for key in ("mae", "rmse")}
        assert row == pytest.approx(expected, rel=1e-3, abs=1e-3)
    assert max(map(len, str(result).splitlines())) < 90


@pytest.mark.parametrize(
    "option",
    [
        {"threshold": np.nan},
        {"threshold": 2},
        {"zero_division": "skip"},
        {"confidence_level": 95},
        {"confidence_level": 1},
        {"n_resamples": 10},
    ],
    ids=str,
)
def test_bad_options_are_refused(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be"):
        compare_predictions(Y, MODELS, utility=UTILITY, **option)
