"""Held-out rows are really unseen, and no training row is given back."""

import pickle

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

from skutility import DistributionRegressor, UtilityWeightedRegressor
from tests.regressor.data import Spy, linear, skewed
from tests.residual_model.problems import coverage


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
def test_copies_of_rows_made_equally_often_are_not_taken_to_recur(estimator):
    X, y, *_ = linear(1200)
    drawn = np.random.default_rng(0).integers(200, size=600)
    model = DistributionRegressor(estimator).fit(X[drawn], y[drawn])
    assert not np.isin(model.predict_quantiles(X[drawn], [0.1, 0.5, 0.9]), y).any()
    assert 0.84 < coverage(model, X[200:], y[200:]) < 0.96


@pytest.mark.parametrize("method", ["residuals", "forecast"])
def test_among_duplicates_the_mean_keeps_what_the_model_remembers(method):
    X, y = skewed(150)
    drawn = np.random.default_rng(0).integers(150, size=600)
    model = DistributionRegressor(KNeighborsRegressor(1), method=method)
    assert_allclose(model.fit(X[drawn], y[drawn]).predict(X[drawn]), y[drawn])
    assert model.correction_ == 0


def test_among_duplicates_a_model_that_remembers_is_left_as_it_is():
    X, y = skewed(150)
    drawn = np.random.default_rng(0).integers(150, size=600)
    model = UtilityWeightedRegressor(KNeighborsRegressor(1))
    with pytest.warns(UserWarning, match="duplicates"):
        model.fit(X[drawn], y[drawn])
    assert model.decision_ is None
    assert_array_equal(model.predict(X[drawn]), y[drawn])
    # Groups say that new rows are of other items.
    assert model.fit(X[drawn], y[drawn], groups=drawn).decision_ == "residuals"


@pytest.mark.parametrize("layout", ["shuffled", "doubled", "sorted"])
def test_a_pickle_holds_no_rows_and_only_a_few_quantiles_of_them(layout):
    X, y, *_ = linear(2000)
    rows = {
        "shuffled": np.r_[:2000],
        "doubled": np.r_[:2000, :10],
        "sorted": y.argsort(),
    }
    model = DistributionRegressor(Ridge()).fit(X[rows[layout]], y[rows[layout]])
    stored = pickle.dumps(model)
    assert sum(value.tobytes() in stored for value in y) < 5
    assert not any(all(value.tobytes() in stored for value in row) for row in X)


def test_targets_that_are_equal_by_coincidence_prove_nothing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    X[:80] = X[80:160]
    y = (rng.uniform(size=1000) < 0.1) * rng.lognormal(size=1000)
    found = DistributionRegressor(Ridge()).fit(X, y).predict_distribution(X[y > 0])
    assert found.exceedance(0).mean() < 0.2
