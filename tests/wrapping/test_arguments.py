"""Folds take the rows of any container, and of those parameters that have rows."""

import inspect

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skutility import DistributionRegressor
from skutility.sampling import SMOGN
from tests.regressor.data import Spy, skewed
from tests.wrapping.cases import X, Y, routing_off_and_on

OTHER_X, OTHER_Y = skewed(len(Y), seed=1)


def wrapped(estimator):
    return DistributionRegressor(estimator, method="forecast", cv=2, random_state=0)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("prefix", ["", "lgbmregressor__"])
def test_lightgbm_validates_on_all_of_a_set_as_long_as_the_training_set(prefix):
    lengths = []

    def count(y, forecast):
        lengths.append(len(y))
        return "none", 0, False

    core = LGBMRegressor(n_estimators=1, n_jobs=1, verbose=-1)
    params = {"eval_X": OTHER_X, "eval_y": OTHER_Y}
    if "eval_X" not in inspect.signature(core.fit).parameters:
        params = {"eval_set": [(OTHER_X, OTHER_Y)]}
    params = {prefix + k: v for k, v in (params | {"eval_metric": count}).items()}
    wrapped(make_pipeline(core) if prefix else core).fit(X, Y, **params)
    assert lengths == [len(Y)] * 3


class TakesAnything(Spy):
    def fit(self, X, y, **params):
        return super().fit(X, y, tag=params)


@pytest.mark.parametrize(
    ("name", "n_rows"),
    [
        *((name, 120) for name in ("X_val", "sample_weight_val", "y_test")),
        *((name, 120) for name in ("validation_data", "feature_weights")),
        *((name, 60) for name in ("interval", "value", "latest")),
    ],
)
def test_only_parameters_about_training_rows_are_cut(name, n_rows):
    wrapped(TakesAnything()).fit(X, Y, **{name: OTHER_Y})
    assert len(Spy.fits[-1]["tag"][name]) == n_rows


@routing_off_and_on
def test_the_groups_of_an_outer_loop_arrive_in_the_ways_that_the_manual_gives(routing):
    Spy.fits.clear()
    groups = np.arange(len(Y)) // 10
    again = {} if routing else {"groups": groups}
    with config_context(enable_metadata_routing=routing):
        cross_validate(
            wrapped(Spy()), X, Y, cv=GroupKFold(2), params={"groups": groups}, **again
        )
    assert len(Spy.fits) == 6
    for fit in Spy.fits:
        assert set(np.bincount(groups[np.isin(Y, fit["y"])])) <= {0, 10}


def test_a_parameter_about_the_columns_of_a_square_table_is_not_cut():
    square = np.random.default_rng(0).normal(size=(120, 120))
    wrapped(SGDRegressor(tol=1)).fit(square, Y, coef_init=np.zeros(120))


TEXTS = [f"{'storm' if y > 2 else 'calm'} day{i % 7}" for i, y in enumerate(Y)]
VIEWS = pa.array(TEXTS, pa.string_view())
COLUMNS = {
    "text": pa.array(TEXTS),
    "chunks": pa.chunked_array([TEXTS[:50], TEXTS[50:]]),
    "dictionary": pa.array(TEXTS).dictionary_encode(),
    "string view": VIEWS,
    "binary view": pa.array([text.encode() for text in TEXTS], pa.binary_view()),
    "list of views": pa.array([[text] for text in TEXTS], pa.list_(pa.string_view())),
    "struct of views": pa.StructArray.from_arrays([VIEWS], ["text"]),
}
every_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)


def reading(cells):
    """Return a model of the words in whatever ``cells`` picks from X."""
    words = FunctionTransformer(lambda X: [str(cell) for cell in cells(X)])
    return wrapped(make_pipeline(words, CountVectorizer(), Ridge()))


@every_column
def test_an_arrow_array_or_table_gives_the_predictions_of_a_list(column):
    expected = reading(list).fit(column.to_pylist(), Y).predict(column.to_pylist())
    model = reading(lambda array: array.to_pylist())
    assert_array_equal(model.fit(column, Y).predict(column), expected)
    table, model = pa.table({"a": column}), reading(lambda X: X["a"].to_pylist())
    assert_array_equal(model.fit(table, Y).predict(table), expected)


def test_pandas_may_hold_views_too():
    series = pd.Series(pd.arrays.ArrowExtensionArray(VIEWS), np.arange(120)[::-1])
    expected = reading(list).fit(TEXTS, Y).predict(TEXTS)
    assert_array_equal(reading(list).fit(series, Y).predict(series), expected)
    frame, model = series.to_frame("a"), reading(lambda X: X["a"])
    assert_array_equal(model.fit(frame, Y).predict(frame), expected)


@every_column
def test_a_sampler_keeps_any_arrow_column(column):
    table = pa.table({"x": X[:, 0], "a": column})
    new, _ = SMOGN(random_state=0).fit_resample(table, Y)
    assert new.schema == table.schema
    assert {*map(str, new["a"].to_pylist())} <= {*map(str, column.to_pylist())}


def test_a_sampler_treats_views_as_the_text_that_they_are():
    plain, viewed = (
        SMOGN(random_state=0).fit_resample(pa.table({"x": X[:, 0], "a": column}), Y)[0]
        for column in (COLUMNS["text"], VIEWS)
    )
    assert plain.to_pydict() == viewed.to_pydict()
