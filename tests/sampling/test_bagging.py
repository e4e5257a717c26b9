"""What the bags hold, and the ensemble as a scikit-learn regressor."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import ExtraTreeRegressor

from skutility.sampling import (
    SMOGN,
    SMOTER,
    WERCS,
    RandomSampler,
    ResampledBaggingRegressor,
)
from tests.common import with_checks
from tests.sampling.cases import (
    HIGH,
    SYNTHESIZING,
    TAILS,
    every_binned_sampler,
    every_sampler,
    features,
    target,
)

Y = target(n_low=10, n_common=120, n_high=20)
X = features(Y)


class Recorder(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.X_, self.y_ = X, y
        return self

    def predict(self, X):
        return np.full(X.shape[0], self.y_.mean())


def bagging(estimator=None, sampler=None, **options):
    options = {"n_estimators": 4, "random_state": 0} | options
    sampler = RandomSampler(TAILS) if sampler is None else sampler
    return ResampledBaggingRegressor(estimator, sampler=sampler, **options)


def bags(sampler=None, X=X, y=Y, **options):
    return bagging(Recorder(), sampler, **options).fit(X, y).estimators_


# The checks' targets are often class labels, about which the samplers rightly warn.
@pytest.mark.filterwarnings("ignore:The target has no outliers")
@pytest.mark.filterwarnings("ignore:There are no (common|rare) rows")
@with_checks(
    [
        ResampledBaggingRegressor(n_estimators=5),
        ResampledBaggingRegressor(
            Ridge(), sampler=SMOGN(), n_estimators=10, rare_share="varied"
        ),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@every_binned_sampler
@pytest.mark.parametrize(
    ("share", "sizes"), [(0.5, [25, 75, 50]), (0.8, [40, 30, 80]), (0.1, [5, 135, 10])]
)
def test_a_bag_has_its_share_of_rare_rows_in_the_tails_proportions(
    Sampler, share, sizes
):
    sampler = Sampler(TAILS, sampling_strategy="extreme", undersample=False)
    for bag in bags(sampler, rare_share=share):
        assert np.histogram(bag.y_, [-99, -20, 20, 99])[0].tolist() == sizes
    assert sampler.sampling_strategy == "extreme"
    assert not hasattr(sampler, "relevance_")


@pytest.mark.parametrize(
    ("shares", "counts"), [("varied", {50, 60, 75, 90, 100}), ([0.2, 0.4], {30, 60})]
)
def test_each_bag_draws_its_share(shares, counts):
    drawn = bags(rare_share=shares, n_estimators=40)
    assert {np.sum(np.abs(bag.y_) > 20) for bag in drawn} == counts


@every_binned_sampler
def test_a_bag_keeps_the_rare_rows_and_the_sampler_fills_it(Sampler):
    real = set(map(tuple, np.c_[X, Y]))
    for bag in bags(Sampler(TAILS)):
        assert set(Y[np.abs(Y) > 20]) <= set(bag.y_)
        new = [row for row in np.c_[bag.X_, bag.y_] if tuple(row) not in real]
        assert len(new) == (45 if Sampler in SYNTHESIZING else 0)


def test_with_wercs_a_bag_is_one_of_its_results():
    for bag in bags(WERCS(TAILS, oversample_fraction=1, undersample_fraction=0.2)):
        assert (len(bag.y_), np.sum(np.abs(bag.y_) > 20)) == (270, 180)


@every_sampler
def test_bags_differ_even_if_the_sampler_is_seeded_and_nothing_must_grow(Sampler):
    drawn = bags(Sampler(TAILS, random_state=0), rare_share=0.2)
    assert len({bag.y_.sum() for bag in drawn}) == 4


def test_without_rare_rows_it_warns_once_and_bags_as_usual():
    y = np.r_[np.linspace(0, 9, 149), 12]
    with pytest.warns(UserWarning, match="no rare rows") as caught:
        drawn = bags(y=y)
    assert len(caught) == 1
    for bag in drawn:
        assert len(bag.y_) == 150
        assert len(set(bag.y_)) / 150 == pytest.approx(1 - 1 / np.e, abs=0.08)


def test_the_prediction_is_the_mean_of_the_models():
    model = bagging(Ridge()).fit(X, Y)
    each = [X @ ridge.coef_ + ridge.intercept_ for ridge in model.estimators_]
    assert_allclose(model.predict(X), np.mean(each, axis=0))


def test_every_model_and_every_part_of_it_has_its_own_seed():
    pair = VotingRegressor([(n, ExtraTreeRegressor(random_state=0)) for n in "ab"])
    models = bagging(pair).fit(X, Y).estimators_
    assert len({tree.random_state for m in models for tree in m.estimators_}) == 8


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_a_seed_repeats_the_result_whatever_the_number_of_jobs(backend):
    model = bagging(sampler=SMOGN(TAILS), rare_share="varied")
    frame = pd.DataFrame(X).astype({0: object})
    expected = model.fit(frame, Y).predict(frame)
    with parallel_config(backend):
        assert_array_equal(
            model.set_params(n_jobs=2).fit(frame, Y).predict(frame), expected
        )
    model.set_params(n_jobs=None, random_state=1)
    assert not np.array_equal(model.fit(frame, Y).predict(frame), expected)


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame])
def test_frames_reach_the_model_as_they_are(Frame):
    frame = Frame({"a": X[:, 0] + Y, "kind": [*"abc"] * 50})
    bag = bags(SMOTER(TAILS), frame)[0].X_
    assert type(bag) is Frame
    assert list(bag.dtypes) == list(frame.dtypes)
    encoder = make_column_transformer((OneHotEncoder(), [1]), (StandardScaler(), [0]))
    model = bagging(make_pipeline(encoder, Ridge()), SMOTER(TAILS))
    grid = {"sampler__k_neighbors": [1, 3], "estimator__ridge__alpha": [0.1]}
    search = GridSearchCV(model, grid, cv=2, error_score="raise").fit(frame, Y)
    assert search.best_score_ > 0.95


def test_columns_in_another_order_are_refused():
    frame = pd.DataFrame(X, columns=[*"abc"])
    model = bagging(Recorder()).fit(frame, Y)
    assert model.feature_names_in_.tolist() == [*"abc"]
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[[*"cba"]])


def test_sparse_rows_can_be_repeated():
    assert_array_equal(bags(X=sparse.csr_matrix(X))[0].X_.toarray(), bags()[0].X_)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("estimator", Ridge, "a regressor"),
        ("estimator", SMOTER(), "a regressor"),
        ("estimator", SVR(kernel="precomputed"), "precomputed"),
        ("sampler", HIGH, r"RandomSampler\(relevance\)"),
        ("n_estimators", 0, "at least 1"),
        ("n_estimators", 10_001, "limit of 10,000"),
        ("rare_share", 1, r"in \(0, 1\)"),
        ("rare_share", None, "finite number"),
        ("rare_share", [0.5, np.nan], "finite number"),
        ("rare_share", [], "'varied'"),
        ("rare_share", "balance", "'varied'"),
        ("n_jobs", 0, "non-zero integer"),
    ],
)
def test_a_bad_parameter_is_refused_at_fit(name, value, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        bagging().set_params(**{name: value}).fit(X, Y)
