"""Columns that NumPy cannot convert, or converts wrongly, are read as in pandas."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_matrix
from sklearn.dummy import DummyRegressor
from sklearn.tree import DecisionTreeRegressor

import skutility as su
from skutility._input import FeatureReader, row_labels
from skutility.sampling import SMOTER, ResampledBaggingRegressor

Y = [1, 2, 3, 2, 1, 3, 2, 1, 2, 30, 40, 50]
X = np.arange(12.0)[:, None]
COST = su.AsymmetricCost(under="price")
RELEVANCE = su.ControlPointRelevance([(3, 0), (30, 1)])


def encoded(values):
    return pa.array(values).dictionary_encode()


def chunked(values):
    return pa.chunked_array([encoded(values[:4]), encoded(values[4:])])


def wide(values):
    return pl.Series("c", values, dtype=pl.Int128)


COLUMNS = {
    "dictionary": encoded,
    "chunked dictionary": chunked,
    "Arrow table": lambda values: pa.table({"c": chunked(values)}),
    "Int128": wide,
    "polars frame": lambda values: wide(values).to_frame(),
}


def fit(*args, **keywords):
    model = su.UtilityRuleRegressor(utility=su.AsymmetricCost(), max_rules=1)
    return model.fit(X, *args, **keywords).predict(X)


def split(groups):
    folds = su.TargetStratifiedGroupKFold(2).split(X, Y, groups)
    return np.concatenate([test for _, test in folds])


def bag(y):
    sampler = SMOTER(RELEVANCE, k_neighbors=2)
    model = ResampledBaggingRegressor(
        DummyRegressor(), sampler=sampler, n_estimators=1, random_state=0
    )
    return model.fit(X, y).predict(X)


USES = {
    "y": fit,
    "weights": lambda column: fit(Y, sample_weight=column),
    "groups": lambda column: fit(Y, groups=column),
    "a splitter's groups": split,
    "a row's value": lambda c: su.mean_utility(Y, X, utility=COST, price=c),
    "relevance": lambda column: su.BoxplotRelevance().fit(column).transform(column),
    "sampler": lambda c: SMOTER(RELEVANCE, random_state=0).fit(X, c).bin_counts_in_,
    "bagging": bag,
}


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_a_column_counts_as_its_values_and_a_null_is_refused(column, use):
    assert_array_equal(np.ravel(use(column(Y))), np.ravel(use(Y)))
    with pytest.raises(ValueError, match="missing"):
        use(column([1, None, *Y[2:]]))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (pa.table({"c": chunked([1, None, 5, 5, 1, None])}), [1, np.nan, 5]),
        (pa.table({"c": chunked(["a", None, "b", "b", "a", None])}), [0, np.nan, 1]),
        (wide([1, None, 2**70, 2**70, 1, None]).to_frame(), [1, np.nan, 2.0**70]),
    ],
)
def test_a_null_in_x_stays_missing(table, expected):
    assert_array_equal(FeatureReader.fit(table).read(table)[:3, 0], expected)
    assert pd.factorize(row_labels(table))[0].tolist() == [0, 1, 2, 2, 0, 1]


@pytest.mark.parametrize(
    "model",
    [
        su.DistributionRegressor(DummyRegressor(), cv=2),
        ResampledBaggingRegressor(sampler=SMOTER(RELEVANCE), n_estimators=1),
    ],
)
def test_a_null_that_another_model_would_misread_reaches_it_as_in_pandas(model):
    gappy = pa.table({"c": chunked([None if y > np.median(Y) else y for y in Y])})
    assert not np.isnan(np.asarray(gappy)).any(), "Arrow is mended: pass it on."
    model.set_params(estimator=DecisionTreeRegressor(), random_state=0)
    forms = gappy, gappy.to_pandas()
    assert_array_equal(*(model.fit(X, Y).predict(X) for X in forms))
    studies = (
        su.compare_estimators(
            {"m": model.estimator},
            {"d": (X, Y)},
            utility=su.Utility(RELEVANCE),
            random_state=0,
        )
        for X in forms
    )
    assert_array_equal(*(study.to_frame()["mean_utility"] for study in studies))


def test_labels_of_128_bits_stay_apart():
    assert_array_equal(split(wide([2**100 + y for y in Y])), split(Y))


def test_a_sampler_treats_integers_of_128_bits_as_pandas_does():
    sampler, cells = SMOTER(RELEVANCE, k_neighbors=2, random_state=0), range(0, 120, 10)
    ours = sampler.fit_resample(wide(cells).to_frame(), wide(Y))
    theirs = sampler.fit_resample(pd.DataFrame({"c": cells}), pd.Series(Y))
    assert ours[0]["c"].dtype == ours[1].dtype == pl.Int128
    assert ours[0]["c"].to_list() == theirs[0]["c"].tolist()
    assert ours[1].to_list() == theirs[1].tolist()


@pytest.mark.parametrize("odd", [np.nan, np.inf, 1e300])
def test_sparse_rows_are_copies_only_if_every_cell_is_equal(odd):
    table = csr_matrix([[odd, 1], [odd, 2], [1, odd], [odd, 1], [0, 7], [0, 0]])
    table.data[-1] = 0
    assert pd.factorize(row_labels(table))[0].tolist() == [0, 1, 2, 0, 3, 3]
    assert table.nnz == 9
