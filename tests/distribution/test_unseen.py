"""Held-out rows are really unseen, and rows that come again are known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from skutility import DistributionRegressor
from tests.regressor.data import Spy, linear


def coverage(model, X, y):
    low, high = model.predict_interval(X).T
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize(
    "cv", [5, KFold(4, shuffle=True), ShuffleSplit(3), LeaveOneOut()]
)
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize(
    "estimator", [KNeighborsRegressor(1), RandomForestRegressor(10)]
)
def test_a_copy_does_not_vouch_for_its_original(cv, container, estimator):
    X, y, *_ = linear(1200)
    order = np.random.default_rng(0).permutation(np.arange(200).repeat(4))
    model = DistributionRegressor(estimator, cv=cv)
    model.fit(container(X[order]), y[order])
    assert coverage(model, container(X[200:]), y[200:]) > 0.8


def test_heavy_weights_leave_no_forest_overconfident():
    X, y, *_ = linear(1400)
    model = DistributionRegressor(RandomForestRegressor(15, max_samples=0.9))
    model.fit(X[:400], y[:400], sample_weight=np.full(400, 20))
    assert coverage(model, X[400:], y[400:]) > 0.84


def test_a_model_that_overwrites_its_input_changes_nothing():
    X, y, *_ = linear(300)
    given = X + 5
    careless, careful = (
        DistributionRegressor(Ridge(copy_X=copy), random_state=0).fit(given, y)
        for copy in (False, True)
    )
    assert_array_equal(given, X + 5)
    assert_allclose(careless.predict(given), careful.predict(given))


@pytest.mark.parametrize("cv", [5, 1000, 10**9])
def test_a_larger_cv_holds_out_no_fewer_rows(cv):
    X, y, *_ = linear(50_000)
    Spy.fits.clear()
    DistributionRegressor(Spy(), method="forecast", cv=cv).fit(X, y)
    assert sum(len(y) - len(fit["y"]) for fit in Spy.fits) == 10_000


@pytest.mark.parametrize("estimator", [Ridge(), make_pipeline(PCA(), Ridge())])
def test_a_row_that_comes_again_is_known_and_a_new_one_is_not(estimator):
    X, y, *_ = linear(1200)
    drawn = np.random.default_rng(0).integers(200, size=600)
    model = DistributionRegressor(estimator).fit(X[drawn], y[drawn])
    assert_array_equal(model.predict_interval(X[drawn]), np.c_[y[drawn], y[drawn]])
    assert_array_equal(model.predict_quantiles(X[drawn[:1]], 0.5), y[drawn[:1]])
    assert np.ptp(model.predict_interval(X[drawn], 0.999), axis=1).all()
    assert 0.84 < coverage(model, X[200:], y[200:]) < 0.96


def test_targets_that_are_equal_by_luck_prove_nothing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    X[:80] = X[80:160]
    y = (rng.uniform(size=1000) < 0.1) * rng.lognormal(size=1000)
    found = DistributionRegressor(Ridge()).fit(X, y).predict_distribution(X[y > 0])
    assert found.exceedance(0).mean() < 0.2
