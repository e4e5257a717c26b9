"""A model that was trained before is refused on its own rows, and only on those."""

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    RandomForestRegressor,
    VotingRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from skutility import DistributionRegressor

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


def noisy(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, np.exp(2 + 0.5 * X[:, 0] + 0.3 * rng.normal(size=n))


X, Y = noisy(500, 0)
NEW = noisy(300, 1)
FOREST = RandomForestRegressor(15, random_state=0)
LIGHTGBM = LGBMRegressor(min_child_samples=3, n_jobs=1, verbose=-1, random_state=0)
XGBOOST = XGBRegressor(n_estimators=30, n_jobs=1)
MODELS = {
    "forest": FOREST,
    "tree": DecisionTreeRegressor(random_state=0),
    "tree with leaves of 5": DecisionTreeRegressor(min_samples_leaf=5, random_state=0),
    "neighbour": make_pipeline(StandardScaler(), KNeighborsRegressor(1)),
    "log of y": TransformedTargetRegressor(FOREST, func=np.log, inverse_func=np.exp),
    "vote": VotingRegressor([("a", FOREST), ("b", XGBOOST)]),
    "tweedie": clone(LIGHTGBM).set_params(objective="tweedie"),
    "bagged": clone(LIGHTGBM).set_params(subsample=0.7, subsample_freq=1),
    "xgboost": XGBOOST,
}


def wrap(estimator, cv=2):
    return DistributionRegressor(estimator, method="forecast", cv=cv)


@pytest.mark.parametrize("name", MODELS)
def test_a_frozen_model_is_refused_on_its_own_rows_but_not_on_new_ones(name):
    model = wrap(FrozenEstimator(clone(MODELS[name]).fit(X, Y)))
    with pytest.raises(ValueError, match=r"frozen .* rows that it has not seen"):
        model.fit(X, Y)
    model.fit(*NEW)


@pytest.mark.parametrize("name", ["forest", "neighbour"])
def test_some_of_its_rows_in_another_order_are_refused(name):
    frozen = FrozenEstimator(clone(MODELS[name]).fit(X, Y))
    with pytest.raises(ValueError, match="frozen"):
        wrap(make_pipeline("passthrough", frozen)).fit(X[:50:-1], Y[:50:-1])


def test_a_booster_that_was_trained_with_weights_is_refused():
    weights = np.random.default_rng(0).uniform(0.5, 2, len(Y))
    frozen = FrozenEstimator(clone(XGBOOST).fit(X, Y, sample_weight=weights))
    with pytest.raises(ValueError, match="frozen"):
        wrap(frozen).fit(X[:400], Y[:400], sample_weight=weights[:400])


def test_new_market_shares_are_not_refused():
    X, size = noisy(1500, 2)
    shares = size / size.reshape(-1, 10).sum(axis=1).repeat(10)
    frozen = FrozenEstimator(clone(LIGHTGBM).fit(X[:1000], shares[:1000]))
    assert wrap(frozen).fit(X[1000:], shares[1000:]).estimator_ is frozen


@pytest.mark.parametrize("noise", [0, 1])
def test_a_shrunk_model_of_many_columns_is_not_refused_on_new_rows(noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 100))
    y = X.sum(axis=1) + noise * rng.normal(size=3000)
    frozen = FrozenEstimator(Ridge(alpha=2000).fit(X[:2500], y[:2500]))
    assert wrap(frozen).fit(X[2500:], y[2500:]).estimator_ is frozen


def test_an_exact_model_of_a_noiseless_target_is_not_refused():
    frozen = FrozenEstimator(LinearRegression().fit(X, X.sum(axis=1)))
    assert wrap(frozen).fit(NEW[0], NEW[0].sum(axis=1)).estimator_ is frozen


def test_its_own_rows_may_stand_where_cv_never_holds_them_out():
    cv = [(np.arange(500), np.arange(500, 800))]
    frozen = FrozenEstimator(clone(FOREST).fit(X, Y))
    wrap(frozen, cv).fit(np.r_[X, NEW[0]], np.r_[Y, NEW[1]])


@pytest.mark.parametrize(
    ("booster", "name"), [(LIGHTGBM, "init_model"), (XGBOOST, "xgb_model")]
)
def test_a_booster_is_continued_only_on_rows_that_it_has_not_seen(booster, name):
    start = {name: clone(booster).fit(X, Y)}
    for rows in (X, Y), (np.r_[X, NEW[0][:40]], np.r_[Y, NEW[1][:40]]):
        with pytest.raises(ValueError, match=f"without {name}"):
            wrap(booster).fit(*rows, **start)
    wrap(booster).fit(*NEW, **start)


def test_a_warm_start_keeps_nothing_of_an_earlier_fit():
    warm = clone(FOREST).set_params(warm_start=True).fit(X, Y)
    found, fresh = (wrap(m).fit(*NEW).estimator_.predict(X) for m in (warm, FOREST))
    assert np.array_equal(found, fresh)
