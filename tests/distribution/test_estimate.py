"""What users may rely on: the mean, exposure, tails, and rows that are few or new."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    HuberRegressor,
    LinearRegression,
    PoissonRegressor,
    Ridge,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from benchmarks import hard_cases as hard
from skutility import DistributionRegressor
from skutility.distribution._evidence import gain, support
from tests.distribution.test_shapes import X_NEW, chance_of, fitted, rows
from tests.distribution.test_unseen import coverage

BOOSTING = HistGradientBoostingRegressor(
    max_iter=30, learning_rate=0.2, max_leaf_nodes=8
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_support_is_the_james_stein_factor_on_the_sums_of_the_units():
    effects, units = np.array([1.0, 2, 3, 2, 2, 2]), np.array([0, 1, 2, 3, 3, 3])
    # The sums 1, 2, 3 and 6 make 12, with a variance of 4 × 14/3.
    assert support(effects, units) == pytest.approx(1 - 2.25 * (56 / 3) / 144)
    assert support(-effects, units) == 0
    assert support(np.r_[np.zeros(99), 1e6], np.arange(100)) == 0


def test_rows_of_one_unit_are_one_piece_of_evidence(rng):
    predicted, noise = rng.normal(size=(2, 8)).repeat(200, axis=1)
    actual, weights = 0.1 * predicted + noise, np.ones(1600)
    actual *= np.sign(predicted @ actual)
    assert gain(predicted, actual, weights, np.arange(1600)) > 0
    assert gain(predicted, actual, weights, np.arange(1600) // 200) == 0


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


@pytest.fixture(scope="module")
def monthly_claims():
    rng = np.random.default_rng(0)
    X, years = rng.normal(size=(12_000, 2)), rng.uniform(0.07, 0.09, 12_000)
    y = rng.gamma(2 * rng.poisson(years * 0.4 * np.exp(0.6 * X[:, 0])), 400)
    poisson = PoissonRegressor(alpha=0, solver="newton-cholesky")
    one, other = (DistributionRegressor(poisson, random_state=s) for s in (0, 1))
    return X[:500], *(model.fit(X, y, exposure=years) for model in (one, other))


def test_the_mean_is_in_proportion_to_any_exposure_and_the_chance_follows(
    monthly_claims,
):
    X, model, _ = monthly_claims
    rate, year = 0.4 * np.exp(0.6 * X[:, 0]), model.predict(X, exposure=1)
    assert year.sum() == pytest.approx(800 * rate.sum(), rel=0.15)
    for years in 0.001, 0.08, 1, 20:
        found = model.predict_distribution(X, exposure=years)
        assert_allclose(found.mean(), years * year, rtol=1e-6)
        truth = np.mean(1 - np.exp(-years * rate))
        assert found.exceedance(0).mean() == pytest.approx(truth, rel=0.3)


def test_a_cap_that_was_seen_at_one_exposure_does_not_hold_at_another():
    X, y = rows(lambda a, b, z, rng: np.exp(a + z).clip(0.5, 4), 200)
    model = DistributionRegressor(Ridge()).fit(X, y, exposure=np.ones(200))
    assert_allclose(model.predict(X, exposure=10), 100 * model.predict(X, exposure=0.1))


def test_the_chance_of_no_gain_or_loss_follows_the_exposure(rng):
    X, years = rng.normal(size=(1000, 2)), rng.uniform(0.5, 1.5, 1000)
    events = rng.poisson(0.7 * years)
    y = events + 2 * np.sqrt(events) * rng.normal(size=1000)
    model = DistributionRegressor(Ridge()).fit(X, y, exposure=years)
    for length in 0.01, 0.1, 1, 10:
        found = chance_of(model.predict_distribution(X[:100], exposure=length), 0)
        assert found.mean() == pytest.approx(np.exp(-0.7 * length), abs=0.05)


def test_premiums_are_positive_and_do_not_depend_on_the_seed(monthly_claims):
    X, *models = monthly_claims
    one, other = (model.predict(3 * X, exposure=1) for model in models)
    assert one.min() > 0
    assert_array_equal(one, other)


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


def test_past_the_end_of_a_column_answers_change_smoothly_and_grow_less_sure(rng):
    X = np.c_[rng.uniform(20, 60, 1500), rng.normal(size=1500)]
    y = 0.06 * (X[:, 0] - 38) ** 2 + 8 * X[:, 1] ** 2 + 3 * rng.normal(size=1500)
    line = np.c_[np.linspace(X[:, 0].max() - 0.01, 75, 160), np.ones(160)]
    found = fitted(X, y).predict_distribution(line)
    assert np.abs(np.diff(found.mean())).max() < 0.5
    width = np.ptp(found.interval(0.9), axis=1)
    assert width[-1] > 1.5 * width[0]


def test_trees_on_a_trend_know_that_they_lag(rng):
    day = np.arange(800.0)
    X, y = np.c_[day, day % 7], day / 8 + 20 * (day % 7 > 4) + 3 * rng.normal(size=800)
    assert coverage(fitted(X[:650], y[:650], BOOSTING), X[650:], y[650:]) > 0.75


def test_a_new_category_is_less_sure_than_a_known_one(rng):
    effect, old = rng.normal(size=400), rng.integers(200, size=(1500, 1))
    encoded = make_pipeline(OneHotEncoder(handle_unknown="ignore"), Ridge())
    model = fitted(old, effect[old[:, 0]] + 0.3 * rng.normal(size=1500), encoded)
    for X in old, old + 200:
        y = effect[X[:, 0]] + 0.3 * rng.normal(size=1500)
        assert 0.8 < coverage(model, X, y) < 0.96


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


def test_only_an_unsteady_model_on_many_rows_is_averaged_with_its_folds():
    X, y = rows(lambda a, b, z, rng: 3 * a + z, 10_500)
    tree = DecisionTreeRegressor(min_samples_leaf=3)
    for estimator, n_rows, n_kept in (
        (tree, 10_500, 2),
        (tree, 900, 0),
        (None, 10_500, 0),
    ):
        model = fitted(X[:n_rows], y[:n_rows], estimator)
        assert len(model._source_.fold_models) == n_kept
        assert np.std(model.predict(X_NEW) - 3 * X_NEW[:, 0]) < 0.4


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
