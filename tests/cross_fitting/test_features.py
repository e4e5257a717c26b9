"""The corrections read the columns that the model may use, and no others."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from skutility import DistributionRegressor
from skutility._cross_fitting._usable_columns import influential_variables
from skutility._wrapping import Query

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 2))
# The bend has a variance of 4 − 8/π, beside the noise's 0.25: 85% of a line's error.
Y = 3 * X[:, 0] + 2 * np.abs(X[:, 1]) + 0.5 * RNG.normal(size=300)


def wrap(estimator):
    return DistributionRegressor(estimator, cv=2, random_state=0)


class WithoutLast(RegressorMixin, BaseEstimator):
    def __init__(self, jitter=0.0):
        self.jitter = jitter

    def _kept(self, X):
        return (X.toarray() if sparse.issparse(X) else np.asarray(X))[:, :-1]

    def fit(self, X, y):
        self.ridge_ = Ridge().fit(self._kept(X), y)
        return self

    def predict(self, X):
        noise = np.random.default_rng(0).normal(size=X.shape[0])
        return self.ridge_.predict(self._kept(X)) + self.jitter * noise


FIRST_TWO = make_pipeline(make_column_transformer(("passthrough", [0, 1])), Ridge())


@pytest.mark.parametrize(
    ("estimator", "container"),
    [
        (WithoutLast(), pd.DataFrame),
        (WithoutLast(), pl.DataFrame),
        (WithoutLast(), sparse.csr_matrix),
        (WithoutLast(jitter=1e-3), np.array),
        (VotingRegressor([("only", FIRST_TWO)]), np.array),
    ],
)
def test_an_ignored_column_is_never_read_and_the_others_are(estimator, container):
    leaking, later = (container(np.c_[X, last]) for last in (Y, np.full(300, 1e3)))
    model = wrap(estimator).fit(leaking, Y)
    assert_array_equal(model.predict_interval(leaking), model.predict_interval(later))
    assert 0.6 < model.correction_ < 0.9


@pytest.mark.parametrize(
    "estimator", [Lasso(0.5), DecisionTreeRegressor(max_depth=1), DummyRegressor()]
)
def test_a_column_left_out_by_choice_still_corrects_the_forecast(estimator):
    model, rows = wrap(estimator).fit(X, Y), [[0, 0], [0, 1.5]]
    assert np.ptp(model.estimator_.predict(rows)) == 0
    assert_allclose(np.diff(model.predict(rows)), 3, atol=1)


def flagged(n, seed):
    rng = np.random.default_rng(seed)
    x, flag = rng.normal(size=n), rng.random(n) < 0.15
    return np.c_[x, flag], 5 * x + rng.normal(size=n) * (0.3 + 2 * flag)


@pytest.mark.parametrize("stops_early", [False, True])
def test_a_column_that_no_tree_split_on_still_sets_the_spread(stops_early):
    booster = XGBRegressor(n_estimators=15, max_depth=2, n_jobs=1)
    params = {"eval_set": [flagged(200, 2)], "verbose": False} if stops_early else {}
    booster.set_params(early_stopping_rounds=5 if stops_early else None)
    model, (X, y) = wrap(booster).fit(*flagged(1500, 0), **params), flagged(3000, 1)
    assert model.estimator_.feature_importances_[1] == 0
    low, high = model.predict_interval(X).T
    assert ((low <= y) & (y <= high))[X[:, 1] == 1].mean() > 0.8


def test_a_model_that_forecasts_zero_for_all_rows_hides_no_column():
    rng, frame = np.random.default_rng(0), pd.DataFrame(np.tile(X, (4, 1)))
    y = (rng.random(1200) < 0.3 * (frame[0] > 0)) * rng.gamma(5, size=1200)
    model = wrap(boosting(objective="quantile", alpha=0.1)).fit(frame, y)
    assert not model.estimator_.predict(frame).any()
    low, high = model.predict(pd.DataFrame([[-1, 0], [1, 0]]))
    assert high > 3 * low


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix])
def test_a_one_hot_block_survives_a_level_that_moves_nothing(container):
    class WithoutLevel(WithoutLast):
        def _kept(self, X):
            return super()._kept(X)[:, :-1]

    level = np.random.default_rng(1).integers(3, size=300)
    table = container(np.c_[X[:, 0], np.eye(3)[level], Y])
    model = wrap(WithoutLevel()).fit(table, Y + 20 * (level == 0))
    known, new = container([[0.0, 0, 1, 0, 0]]), container([[0.0, 0, 0, 0, 0]])
    assert np.ptp(model.predict_interval(new)) > 2 * np.ptp(
        model.predict_interval(known)
    )


class Formula:
    def __init__(self, formula):
        self.formula, self.rows = formula, 0

    def predict(self, X):
        self.rows += len(X)
        return self.formula(X)


def used(model, X):
    variables = [*np.arange(X.shape[1])[:, None]]
    return np.flatnonzero(
        influential_variables(model, Query(X), variables, [*X.T])
    ).tolist()


def test_a_rare_flag_a_product_and_a_far_tail_are_found():
    X = np.random.default_rng(0).normal(size=(50_000, 8))
    X[:, 1] = np.arange(len(X)) == 123
    model = Formula(lambda X: X[:, 1] + (X[:, 3] > 1) * (X[:, 4] > 1) + (X[:, 6] > 2.8))
    assert used(model, X) == [1, 3, 4, 6]


def test_a_wide_table_takes_few_forecasts():
    X = np.random.default_rng(0).normal(size=(100, 700))
    model = Formula(lambda X: X[:, ::7].sum(axis=1))
    assert used(model, X) == [*range(0, 700, 7)]
    assert model.rows < 7000


def test_a_model_that_refuses_made_up_rows_shows_no_response():
    def strict(X):
        assert_array_equal(X[:, 0], X[:, 1])
        return X[:, 0]

    assert used(Formula(strict), X[:, [0, 0]]) == []


def boosting(**options):
    return LGBMRegressor(n_estimators=10, num_leaves=4, verbose=-1, n_jobs=1, **options)


@pytest.mark.parametrize(
    "estimator",
    [
        boosting(mc=[0, 1]),
        boosting(monotone_constraint="0,1"),
        GridSearchCV(boosting(), {"monotone_constraints": [[0, 1]]}, cv=2),
    ],
)
def test_a_monotone_constraint_holds_by_any_name(estimator):
    frame, line = pd.DataFrame(X), pd.DataFrame({0: 0.0, 1: np.linspace(-2, 2, 9)})
    model = wrap(estimator).fit(frame, Y)
    assert model.method_ == "forecast"
    assert np.diff(model.predict(line)).min() > -1e-9


def test_constraints_of_zero_are_none():
    assert wrap(boosting(mc=[0, 0])).fit(pd.DataFrame(X), Y).method_ == "residuals"
