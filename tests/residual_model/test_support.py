"""Classes, zeros and limits: the values that y can take, and the total of the means."""

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.linear_model import BayesianRidge, Ridge

from skutility import DistributionRegressor

SIZES = np.array([0.5, 1, 1.5, 2.5, 4, 6, 10, 16, 25, 35, 50, 70, 95, 120])


def rows(n, seed=0):
    """Return features, and a signal plus normal noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    return X, X[:, 0] + rng.normal(size=n)


def fitted(X, y, estimator=None, **options):
    return DistributionRegressor(estimator or Ridge(), **options).fit(X, y)


@pytest.mark.parametrize("order", ["as drawn", "sorted"])
@pytest.mark.parametrize("values", [SIZES, np.log(SIZES), -SIZES[::-1]])
def test_uneven_classes_keep_their_values_and_their_shares(values, order):
    X, latent = rows(1500)
    y = values[np.linspace(-2.5, 2.5, 13).searchsorted(latent)]
    at = np.argsort(y) if order == "sorted" else slice(None)
    model = fitted(X[at], y[at])
    found = model.predict_distribution(X)
    assert np.isin(found.outcomes[found.weights > 0], values).all()
    assert_allclose(found.mean(), model.predict(X))
    stated = [found.cdf(value).mean() for value in values]
    assert_allclose(stated, (y[:, None] <= values).mean(axis=0), atol=0.04)


def test_a_native_distribution_and_an_update_keep_the_classes():
    X, latent = rows(600)
    y = SIZES[np.linspace(-2.5, 2.5, 13).searchsorted(latent)]
    own = fitted(X, y, BayesianRidge(), method="native", bounds=(0.5, 120))
    for model in own, fitted(X, y):
        assert np.isin(model.predict_interval(X), SIZES).all()
        before = model.predict(X).mean()
        model.update(X[:150], SIZES[(SIZES.searchsorted(y[:150]) + 4).clip(max=13)])
        assert np.isin(model.predict_interval(X), SIZES).all()
        assert model.predict(X).mean() > 1.3 * before


def test_a_value_for_each_site_is_no_class():
    X, y = rows(40)
    site = np.arange(40).repeat(20)
    noisy = X[site] + np.random.default_rng(1).normal(0, 0.01, (800, 2))
    model = fitted(noisy, y[site])
    assert not np.isin(model.predict_interval(rows(50, seed=2)[0]), y).any()


@pytest.mark.parametrize("sign", [1, -1])
def test_ratings_that_were_sorted_keep_their_ends(sign):
    X, latent = rows(600)
    y = np.clip(np.round(3.2 + latent), 1, 5)
    order = np.argsort(sign * y)
    ends = fitted(X[order], y[order]).predict_quantiles(X, [0, 1])
    assert (ends.min(), ends.max()) == (1, 5)


def test_a_staircase_in_time_has_no_ceiling_though_it_is_sorted():
    time = np.arange(400.0)[:, None]
    model = fitted(time[:240], np.round(2 + time[:240, 0] / 40))
    assert model.predict(time[-1:]) == pytest.approx(12, abs=0.6)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("least", [0, 1])
def test_a_stated_bound_beyond_zero_is_believed(least, sign):
    X, latent = rows(400)
    y = (2 * X[:, 0] + latent).round()
    offset = least - y.min()
    model = fitted(X, sign * (y + offset), bounds=(-60, 60))
    assert sign * model.predict([[-7, 0]]) == pytest.approx(offset - 21, abs=2.5)


@pytest.mark.parametrize("sign", [1, -1])
def test_rows_that_are_always_zero_get_a_probability_near_one(sign):
    rng, hour = np.random.default_rng(0), np.arange(1440) % 24
    sun = np.sin((hour - 6) / 12 * np.pi).clip(0).round(6)
    X = np.c_[hour, sun, rng.uniform(size=1440)]
    y = sign * 5 * sun * (1 - 0.6 * X[:, 2]) * rng.lognormal(0, 0.2, 1440)
    order = rng.permutation(1440)
    found = fitted(X[order], y[order]).predict_distribution(X) * sign
    assert found.exceedance(0)[sun == 0].max() < 0.1
    assert found.exceedance(0)[sun > 0.2].mean() > 0.95


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("method", ["residuals", "forecast"])
@pytest.mark.slow
def test_forecasts_past_zero_do_not_inflate_the_total(method, sign):
    ratios, booster = [], LGBMRegressor(n_estimators=60, learning_rate=0.2, verbose=-1)
    for rng in map(np.random.default_rng, range(3)):
        X, new = rng.normal(size=(2, 2000, 6))
        y = sign * np.exp(0.8 * X[:, 0] + 1.6 * rng.normal(size=2000))
        model = DistributionRegressor(booster, method=method).fit(X, y)
        assert np.mean(sign * model.estimator_.predict(new) < 0) > 0.1
        assert (sign * model.predict(new)).min() > 0
        ratios.append(model.predict(new).mean() / y.mean())
    assert np.mean(ratios) == pytest.approx(1, abs=0.04)


def test_a_few_absurd_forecasts_in_the_folds_move_no_other_mean():
    class Fragile(Ridge):
        """Fails on a rare value that it has not seen, as after a scaler."""

        def fit(self, X, y):
            self.seen_ = X[:, 1]
            return super().fit(X[:, :1], y)

        def predict(self, X):
            new = ~np.isin(X[:, 1], self.seen_)
            return super().predict(X[:, :1]) + 5e4 * new * X[:, 1]

    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=600), np.r_[3, -1, np.zeros(598)]]
    y = 200 + 40 * X[:, 0] + 5 * rng.normal(size=600)
    found = DistributionRegressor(Fragile(), bounds=(0, None)).fit(X, y).predict(X)
    assert np.abs(found - 200 - 40 * X[:, 0]).mean() < 2
