"""A row's own values reach the decision and the score, by column or by routing."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skutility import CustomUtility, make_utility_scorer
from tests.regressor.shop import demand, profit, wrap

RNG = np.random.default_rng(0)
(X, Y), PRICE = demand(120), RNG.uniform(2.2, 12, 120)
X = np.c_[X, PRICE]
FRAME = pd.DataFrame(X, columns=["x", "unit_price"], index=RNG.permutation(120))
TRAIN, TEST = np.split(RNG.permutation(120), [90])
SPLIT = {"cv": [(TRAIN, TEST)], "error_score": "raise"}
BY_KEYWORD = CustomUtility(profit, per_row=["price"])
BY_NAME = CustomUtility(profit, per_row={"price": "unit_price"})
BY_POSITION = CustomUtility(profit, per_row={"price": -1})


@pytest.fixture(scope="module")
def earned():
    model = wrap(BY_KEYWORD).fit(X[TRAIN], Y[TRAIN], price=PRICE[TRAIN])
    orders = model.predict(X[TEST], price=PRICE[TEST])
    return pytest.approx(profit(Y[TEST], orders, PRICE[TEST]).mean())


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    ("utility", "table"),
    [
        (BY_NAME, FRAME),
        (BY_NAME, pl.DataFrame({"x": X[:, 0], "unit_price": PRICE})),
        (BY_POSITION, FRAME),
        (BY_POSITION, X),
    ],
)
def test_a_column_needs_no_routing(utility, table, routing, earned):
    scoring = {"mean": make_utility_scorer(utility), "r2": "r2"}
    with config_context(enable_metadata_routing=routing):
        assert cross_val_score(wrap(utility), table, Y, params={}, **SPLIT)[0] == earned
        search = GridSearchCV(wrap(utility), {}, scoring=scoring, refit="mean", **SPLIT)
        assert search.fit(table, Y).best_score_ == earned
        by_keyword = search.best_estimator_.predict(table, price=PRICE)
        assert_array_equal(search.predict(table), by_keyword)


@pytest.mark.parametrize("scoring", [None, make_utility_scorer(BY_KEYWORD)])
def test_under_routing_the_values_are_requested_unasked(scoring, earned):
    if scoring is None and sklearn.__version__.startswith("1.6"):
        pytest.skip("This scikit-learn reads the requests of score from the class.")
    model, price = wrap(BY_KEYWORD), pd.Series(PRICE, index=FRAME.index)
    options = {"scoring": scoring, **SPLIT}
    with config_context(enable_metadata_routing=True):
        for outer in model, make_pipeline(FunctionTransformer(), model):
            scores = cross_val_score(
                outer, FRAME, Y, params={"price": price}, **options
            )
            assert scores[0] == earned
            search = GridSearchCV(outer, {}, refit=False, **options)
            assert search.fit(FRAME, Y, price=price).best_score_ == earned
    with pytest.raises(ValueError, match="enable metadata routing"):
        cross_val_score(model, FRAME, Y, params={"price": price}, **options)


def test_a_plain_model_and_a_wrapped_search_are_scored_with_the_values():
    scorer = pickle.loads(pickle.dumps(make_utility_scorer(BY_KEYWORD)))
    forecast = Ridge().fit(X[TRAIN], Y[TRAIN]).predict(X[TEST])
    expected = profit(Y[TEST], forecast, PRICE[TEST]).mean()
    with config_context(enable_metadata_routing=True):
        found = cross_val_score(
            Ridge(), X, Y, scoring=scorer, params={"price": PRICE}, **SPLIT
        )
        search = GridSearchCV(Ridge(), {}, scoring=scorer, cv=2, error_score="raise")
        model = wrap(BY_KEYWORD, search).fit(X, Y, price=PRICE)
        assert model.score(X, Y, price=PRICE) > 0
    assert_allclose(found, expected)


def test_weights_reach_a_search_with_several_scorers():
    scoring = {"mean": make_utility_scorer(BY_NAME), "r2": "r2"}
    search = GridSearchCV(Ridge(), {}, scoring=scoring, refit=False, **SPLIT)
    assert search.fit(FRAME, Y, sample_weight=PRICE).cv_results_["mean_test_mean"] > 0


def test_a_keyword_wins_over_the_column_and_a_missing_column_is_named():
    model = wrap(BY_NAME).fit(FRAME, Y)
    assert_array_equal(model.predict(FRAME, price=1), 0)
    assert model.score(FRAME, Y, price=1) == 0
    assert make_utility_scorer(BY_NAME)(model, FRAME, Y, price=1) == 0
    with pytest.raises(ValueError, match="column 'unit_price' of X"):
        wrap(BY_NAME).fit(X, Y)
