"""Outcomes keep the target's shape, and their probabilities hold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from benchmarks import hard_cases as hard
from skutility import UtilityWeightedRegressor
from tests.residual_model.problems import X_NEW, fitted, possible, probability_of, rows

FOREST = RandomForestRegressor(20, min_samples_leaf=5)
every_method = pytest.mark.parametrize(
    ("estimator", "method"),
    [(Ridge(), "residuals"), (Ridge(), "forecast"), (FOREST, "forest")],
)


@pytest.mark.parametrize("name", hard.CASES)
@pytest.mark.slow
def test_the_wrapper_does_no_harm_and_keeps_its_promise(name):
    assert (skill := hard.skill(hard.CASES[name])).holds, skill


@every_method
@pytest.mark.parametrize(
    ("target", "atom"), [(hard.rain, 0), (hard.trades, 0), (hard.marks, 100)]
)
def test_a_value_that_many_rows_share_has_its_own_probability(
    estimator, method, target, atom
):
    X, y = rows(target)
    found = fitted(X, y, estimator, method).predict_distribution(X)
    assert_allclose(probability_of(found, atom).mean(), np.mean(y == atom), atol=0.04)
    if atom in (y.min(), y.max()):
        assert atom in (possible(found).min(), possible(found).max())


def test_the_probability_of_a_zero_may_follow_another_feature_than_the_size():
    found = fitted(*rows(hard.trades, 2000)).predict_distribution(X_NEW)
    assert np.abs(probability_of(found, 0) - norm.cdf(-X_NEW[:, 1])).mean() < 0.05


@every_method
@pytest.mark.parametrize(
    ("target", "step"), [(hard.counts, 1), (hard.stars, 0.5), (hard.dozens, 12)]
)
def test_outcomes_stay_on_the_grid(estimator, method, target, step):
    model = fitted(*rows(target), estimator, method)
    assert_array_equal(possible(model.predict_distribution(3 * X_NEW)) % step, 0)
    assert possible(model.predict_distribution(3 * X_NEW)).min() >= 0


@pytest.mark.parametrize(
    "written",
    [
        lambda y: y.round(1).astype(np.float32),
        lambda y: y.round(2).astype(np.float32),
        lambda y: np.round(60 * y) / 60,
        lambda y: np.round(10 * y) * 0.1,
    ],
)
def test_a_grid_is_as_the_user_wrote_it_without_telling_what_was_seen(written):
    X, y = rows(lambda a, b, z, rng: 50 + 6 * a + 4 * z, 150)
    listed = fitted(X, written(y))._parameter_model_.family.support.lattice.listed
    assert np.isin(written(y), listed).all()
    assert_array_equal(listed, written(listed))


def test_one_huge_value_makes_no_grid():
    X, y = rows(lambda a, b, z, rng: rng.uniform(size=len(a)), 200)
    y[0] = 999_999_999
    assert (
        fitted(X, y, KNeighborsRegressor())._parameter_model_.family.support.lattice
        is None
    )


@pytest.mark.parametrize("values", [[0, 1], [-1, 1], [1, 2, 3, 4, 5]])
def test_classes_end_at_the_outer_ones_however_good_the_model(values):
    X, score = rows(lambda a, b, z, rng: norm.cdf(a + 0.2 * z), 400)
    model = fitted(X, np.take(values, (score * len(values)).astype(int)))
    assert set(possible(model.predict_distribution(2 * X_NEW))) == set(values)


def test_the_latest_price_is_no_ceiling():
    time = np.arange(260.0)[:, None]
    y = np.cumsum(np.random.default_rng(0).uniform(1, 4, 13)).repeat(20)
    model = fitted(time[:200], y[:200])
    assert model.predict(time[-1:]) > y[:200].max() + 3


def test_it_fits_where_every_held_out_row_is_on_a_point_mass():
    X, y = rows(lambda a, b, z, rng: z * (np.arange(len(a)) < 30), 200)
    found = fitted(X, y, cv=TimeSeriesSplit()).predict_interval(X)
    assert np.isfinite(found).all()


def test_tenths_are_the_numbers_that_a_user_would_write():
    X, y = rows(lambda a, b, z, rng: np.round(0.3 * a + 0.1 * z, 1))
    outcomes = possible(fitted(X, y).predict_distribution(3 * X_NEW))
    assert_array_equal(outcomes, outcomes.round(1))


@every_method
@pytest.mark.parametrize("sign", [1, -1])
def test_a_target_of_one_sign_keeps_it(estimator, method, sign):
    X, y = rows(hard.prices)
    found = fitted(X, sign * y, estimator, method).predict_distribution(2 * X_NEW)
    assert (sign * possible(found) > 0).all()


def test_errors_in_proportion_stay_so_beyond_the_training_range():
    X, y = rows(hard.prices, 2000)
    model = fitted(X, y, hard.LOG_RIDGE)
    low, high = model.predict_interval([[-5, 0, 0], [0, 0, 0], [5, 0, 0]], 0.8).T
    assert_allclose(np.log(high / low), 2 * 0.6 * norm.ppf(0.9), rtol=0.2)
    assert_allclose(np.log(high * low) / 2, [-4.5, 3, 10.5], atol=0.3)


@every_method
def test_bounds_hold_for_outcomes_and_for_decisions(estimator, method):
    X, y = rows(lambda a, b, z, rng: 100 * norm.cdf(a + 0.3 * z))
    model = UtilityWeightedRegressor(
        estimator, utility=hard.STOCK, decision=method, bounds=(0, 100)
    ).fit(X, y)
    for values in possible(model.predict_distribution(9 * X)), model.predict(9 * X):
        assert 0 <= values.min() < 10
        assert 90 < values.max() <= 100
    with pytest.raises(ValueError, match="bounds"):
        fitted(X, y, estimator, method, bounds=(None, 90))


@pytest.mark.parametrize(
    "target", [hard.counts, hard.rain, hard.trades, hard.marks, hard.prices]
)
def test_with_the_forecast_alone_nothing_falls_as_it_rises(target):
    X, y = rows(target, 400)
    model = UtilityWeightedRegressor(Ridge(), utility=hard.STOCK, decision="forecast")
    line = np.linspace(-8, 8, 3000)[:, None] * model.fit(X, y).estimator_.coef_
    line /= np.abs(model.estimator_.coef_).max()
    quantiles = model.predict_quantiles(line, np.linspace(0, 1, 41))
    assert (np.diff(quantiles, axis=0) >= 0).all()
    assert (np.diff(model.predict(line)) >= -1e-9 * y.std()).all()


def test_a_monotone_model_keeps_its_constraint():
    boosting = HistGradientBoostingRegressor(max_iter=20, monotonic_cst=[1, 0, 0])
    model = UtilityWeightedRegressor(boosting, utility=hard.STOCK)
    model.fit(*rows(hard.counts))
    assert model.decision_ == "forecast"
    assert (model.predict(X_NEW + np.array([0.2, 0, 0])) >= model.predict(X_NEW)).all()


@every_method
@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.98])
def test_intervals_cover_what_they_state(estimator, method, coverage):
    X, y = rows(hard.skewed, 12_000)
    model = fitted(X[:2000], y[:2000], estimator, method)
    low, high = model.predict_interval(X[2000:], coverage).T
    doubt = np.sqrt(coverage * (1 - coverage) / 2000)
    held = (low <= y[2000:]) & (y[2000:] <= high)
    assert_allclose(held.mean(), coverage, atol=3 * doubt)


@pytest.mark.parametrize("estimator", [KNeighborsRegressor(1), DecisionTreeRegressor()])
def test_intervals_hold_around_a_model_that_is_mostly_noise(estimator):
    X, y = rows(lambda a, b, z, rng: 3 * a + z, 5000)
    low, high = fitted(X[:1500], y[:1500], estimator).predict_interval(X[1500:]).T
    assert_allclose(np.mean((low <= y[1500:]) & (y[1500:] <= high)), 0.9, atol=0.025)


def test_a_surprise_among_sure_rows_blows_up_no_tail():
    X, y = rows(lambda a, b, z, rng: np.exp(a + z * np.where(b > 0, 0.8, 0.01)))
    surprising = y.copy()
    surprising[np.flatnonzero(X[:, 1] < -1)[:3]] *= 3
    before, after = (
        np.log(fitted(X, target, hard.LOG_RIDGE).predict_quantiles(X_NEW, 1))
        - X_NEW[:, 0]
        for target in (y, surprising)
    )
    assert after.max() < 1.1 * before.max()
    # No sure row's highest outcome passes what is true of the unsure rows.
    assert after[X_NEW[:, 1] < -0.5].max() < 0.8 * norm.isf(1e-6)
