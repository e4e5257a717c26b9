"""The mean and the scale stay right with outliers, few rows and uneven series."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    HuberRegressor,
    LinearRegression,
    Ridge,
)
from sklearn.tree import DecisionTreeRegressor

from benchmarks import hard_cases as hard
from tests.residual_model.problems import (
    BOOSTING,
    X_NEW,
    coverage,
    fitted,
    rows,
)


@pytest.mark.parametrize(
    "target", [hard.rain, hard.trades, hard.marks, hard.stars, hard.dozens, hard.prices]
)
def test_predict_is_the_mean_of_the_distribution_also_far_out(target):
    model = fitted(*rows(target, 300))
    X = np.r_[X_NEW[:200], 10 * X_NEW[:50], 1e4 * X_NEW[:50]]
    found = model.predict_distribution(X)
    assert_allclose(found.mean(), model.predict(X), rtol=1e-6, atol=1e-6)
    assert_allclose(found.weights.sum(axis=1), 1)
    assert found.weights.min() >= 0


def test_a_model_that_is_right_is_mostly_left_alone():
    added = []
    for seed in range(12):
        model = fitted(*rows(lambda a, b, z, rng: a + z, 500, seed))
        added.append(np.var(model.predict(X_NEW) - model.estimator_.predict(X_NEW)))
    assert np.median(added) < 0.001


def test_nothing_past_the_record_is_impossible():
    X, y = rows(hard.skewed, 3000)
    found = fitted(X, y).predict_distribution(X_NEW)
    far = found.quantile([1e-6, 1e-5, 1e-4, 1 - 1e-4, 1 - 1e-5, 1 - 1e-6])
    assert (np.diff(far) > 0).all()
    limit, signal = 1.5 * y.max(), X_NEW @ [0.6, 0.3, 0]
    truth = norm.sf((np.log(limit) - signal) / 0.7).mean()
    assert 1 / 2 < found.exceedance(limit).mean() / truth < 2


def test_a_few_ties_at_the_top_are_no_ceiling(rng):
    time = np.arange(100.0)[:, None]
    y = 50 + time[:, 0] + 2 * rng.normal(size=100)
    y[:70] = y[:70].clip(max=np.sort(y[:70])[-3])
    assert coverage(fitted(time[:70], y[:70]), time[70:], y[70:]) > 0.7


def test_one_wild_value_moves_few_means():
    X, y = rows(lambda a, b, z, rng: 100 + 20 * a + 10 * z)
    y[0] *= 1000
    errors = fitted(X, y, HuberRegressor()).predict(X_NEW) - 100 - 20 * X_NEW[:, 0]
    assert np.quantile(np.abs(errors), 0.99) < 10


def test_small_series_beside_large_ones_get_intervals_of_their_own_size(rng):
    series, x = np.tile(np.arange(30), 120), rng.normal(size=3600)
    scale = rng.permutation(np.geomspace(1, 500, 30))[series]
    X = pd.DataFrame({"series": pd.Categorical(series), "x": x})
    model = fitted(X, scale * (0.5 * x + rng.normal(size=3600)), BOOSTING)
    low, high = model.predict_interval(X).T / scale - 0.5 * x
    assert (np.bincount(series, norm.cdf(high) - norm.cdf(low)) / 120).min() > 0.75
    assert np.mean((high - low)[scale < 5]) < 4 * 3.29
    errors = (m.predict(X) - 0.5 * x * scale for m in (model, model.estimator_))
    ours, plain = map(np.linalg.norm, errors)
    assert ours < 1.05 * plain


def test_only_a_model_of_high_variance_on_many_rows_is_averaged_with_its_folds():
    X, y = rows(lambda a, b, z, rng: 3 * a + z, 10_500)
    tree = DecisionTreeRegressor(min_samples_leaf=3)
    for estimator, n_rows, n_kept in (
        (tree, 10_500, 2),
        (tree, 900, 0),
        (None, 10_500, 0),
    ):
        model = fitted(X[:n_rows], y[:n_rows], estimator)
        assert len(model._parameter_model_.fold_models) == n_kept
        assert np.std(model.predict(X_NEW) - 3 * X_NEW[:, 0]) < 0.4


@pytest.mark.slow
def test_twenty_rows_hold_their_level():
    frozen = FrozenEstimator(LinearRegression().fit(X_NEW, X_NEW[:, 0]))
    held = []
    for seed in range(50):
        X, y = rows(lambda a, b, z, rng: a + z, 320, seed)
        held.append(coverage(fitted(X[:20], y[:20], frozen), X[20:], y[20:]))
    assert 0.87 < np.mean(held) < 0.94


def test_folds_that_are_far_worse_than_the_final_model_correct_nothing(rng):
    X = rng.normal(size=(1100, 80))
    y = X[:, :25].sum(axis=1) + rng.normal(size=1100)
    model = fitted(X[:100], y[:100], LinearRegression())
    errors = (m.predict(X[100:]) - y[100:] for m in (model, model.estimator_))
    ours, plain = map(np.linalg.norm, errors)
    assert ours < 1.1 * plain


def test_folds_with_fewer_rows_than_columns_do_not_correct_a_model_with_more(rng):
    X = rng.normal(size=(625, 100))
    y = X[:, :30].sum(axis=1) + rng.normal(size=625)
    model = fitted(X[:125], y[:125])
    assert_allclose(model.predict(X[125:]), model.estimator_.predict(X[125:]))


def test_folds_with_more_rows_than_columns_do_correct_the_model(rng):
    X = rng.normal(size=(100, 70))
    y = 5 * X[:, 0] + rng.normal(size=100)
    assert fitted(X, y, Ridge(1e4), cv=3).correction_ == 0
    assert fitted(X, y, Ridge(1e4), cv=10).correction_ > 0.3
