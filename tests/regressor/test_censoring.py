"""Sales that met the stock still teach the demand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import poisson
from sklearn import config_context
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import BayesianRidge, PoissonRegressor, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_validate
from sklearn.neighbors import KNeighborsRegressor

from skutility import AsymmetricCost, DistributionRegressor, UtilityWeightedRegressor


def shop(n, seed):
    """Return X, a demand, and a stock that cuts off over a third of it."""
    x, noise, error = np.random.default_rng(seed).normal(size=(3, n))
    return x[:, None], 100 + 20 * x + 10 * noise, 105 + 20 * x + 10 * error


X, DEMAND, STOCK = shop(800, 0)
SALES, CUT = np.minimum(DEMAND, STOCK), DEMAND >= STOCK
X_NEW, NEW, _ = shop(3000, 1)


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (Ridge(), {}),
        (Ridge(), {"decision": "forecast", "cv": TimeSeriesSplit(3)}),
        (KNeighborsRegressor(30), {"cv": 3}),
        (RandomForestRegressor(20, min_samples_leaf=20), {"cv": 2}),
        (BayesianRidge(), {"decision": "native"}),
    ],
)
def test_a_service_level_is_that_of_the_uncut_demand(estimator, options):
    model = UtilityWeightedRegressor(
        estimator, utility=AsymmetricCost(19), random_state=0, **options
    )
    uncut = np.mean(model.fit(X, DEMAND).predict(X_NEW) >= NEW)
    told = np.mean(model.fit(X, SALES, censored=CUT).predict(X_NEW) >= NEW)
    assert told == pytest.approx(uncut, abs=0.02)
    assert np.mean(model.estimator_.predict(X_NEW)) == pytest.approx(NEW.mean(), abs=1)


def test_the_forecast_is_of_the_demand_without_a_decision_step_too():
    model = UtilityWeightedRegressor(Ridge(), utility=AsymmetricCost(), decision=None)
    model.set_params(weighting=0)
    assert model.fit(X, SALES).predict([[0]]) < 97
    assert model.fit(X, SALES, censored=CUT).predict([[0]]) == pytest.approx(100, abs=1)


def test_one_stock_for_all_is_no_ceiling_and_counts_stay_whole():
    rng = np.random.default_rng(0)
    X, days = rng.normal(size=(3000, 1)), rng.uniform(1, 3, 3000)
    counts = rng.poisson(days * np.exp(1 + 0.3 * X[:, 0]))
    # A shelf that was empty all along tells nothing.
    stock = np.where(rng.uniform(size=len(X)) < 0.1, 0, 8)
    model = DistributionRegressor(PoissonRegressor(alpha=0))
    model.fit(X, np.minimum(counts, stock), exposure=days, censored=counts >= stock)
    distribution = model.predict_distribution([[0], [1]], exposure=2.5)
    mean = 2.5 * np.exp([1, 1.3])
    assert_allclose(distribution.mean(), mean, rtol=0.08)
    assert_allclose(distribution.quantile(0.9), poisson.ppf(0.9, mean), atol=1)
    assert_array_equal(distribution.outcomes, distribution.outcomes.round())


def test_a_trend_goes_on_where_every_row_is_cut_off():
    model = DistributionRegressor(Ridge())
    model.fit(X, np.minimum(DEMAND, 95), censored=DEMAND >= 95)
    assert_allclose(model.predict([[-1], [1]]), [80, 120], atol=4)


@pytest.mark.parametrize("seed", range(3))
def test_the_share_that_failed_before_follow_up_ended_is_the_observed_one(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 1))
    life = 100 * np.exp(0.6 * X[:, 0]) * rng.weibull(1.5, 1000)
    model = DistributionRegressor(Ridge()).fit(X, life.clip(max=45), censored=life > 45)
    stated = model.predict_distribution(X)
    for time in 15, 30, 44:
        assert stated.cdf(time).mean() == pytest.approx(np.mean(life <= time), abs=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_a_dozen_failures_give_the_survival_of_kaplan_and_meier_in_any_order(seed):
    rng = np.random.default_rng(0)
    life, end = 26_000 * rng.weibull(1.05, 70), rng.uniform(500, 11_000, 70)
    order = np.random.default_rng(seed).permutation(70)
    y, censored = np.minimum(life, end)[order], (life > end)[order]
    model = DistributionRegressor(Ridge()).fit(np.ones((70, 1)), y, censored=censored)
    failures = y[~censored & (y <= 4000)]
    expected = np.prod([1 - 1 / np.sum(y >= time) for time in failures])
    stated = model.predict_distribution([[1]]).exceedance(4000)[0]
    assert stated == pytest.approx(expected, abs=0.06)


def test_a_mask_that_sets_no_row_changes_nothing():
    model = DistributionRegressor(Ridge(), method="forecast")
    plain = model.fit(X, SALES).predict_interval(X)
    assert_array_equal(model.fit(X, SALES, censored=0 * CUT).predict_interval(X), plain)


def test_the_mask_is_routed_and_splits_from_a_generator_last():
    model = DistributionRegressor(Ridge(), cv=KFold(2).split(X[:400]))
    direct = model.fit(X[:400], SALES[:400], censored=CUT[:400]).predict(X)
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            model.set_params(cv=KFold(2)),
            X,
            SALES,
            cv=[(np.arange(400), np.arange(400, 800))],
            params={"censored": CUT},
            return_estimator=True,
        )
    assert_allclose(found["estimator"][0].predict(X), direct)


@pytest.mark.parametrize(
    ("censored", "message"),
    [
        (np.ones(800, bool), "100% of the rows are censored"),
        (np.arange(800) >= 40, "95% of the rows are censored"),
        (CUT[1:], "censored.*799"),
        (STOCK, "censored must be True or False"),
        (np.where(CUT, np.nan, 0), "censored must be finite"),
        (True, "censored"),
    ],
)
def test_a_bad_mask_is_refused(censored, message):
    with pytest.raises(ValueError, match=message):
        DistributionRegressor(Ridge()).fit(X, SALES, censored=censored)
