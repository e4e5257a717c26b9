"""A model that was trained before is refused on its own rows, and only on those."""

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    BaggingRegressor,
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    VotingRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from skutility import DistributionRegressor
from tests.regressor.data import skewed

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

X, Y = skewed(160)
NEW = skewed(40, seed=1)
FOREST = RandomForestRegressor(5, random_state=0)
LIGHTGBM = LGBMRegressor(n_estimators=3, min_child_samples=5, n_jobs=1, verbose=-1)
XGBOOST = XGBRegressor(n_estimators=3, max_depth=3, n_jobs=1)
MODELS = {
    "forest": FOREST,
    "large leaves": clone(FOREST).set_params(min_samples_leaf=8),
    "bagging": BaggingRegressor(n_estimators=3, max_features=2, random_state=0),
    "tree": DecisionTreeRegressor(max_depth=3),
    "neighbours": make_pipeline(StandardScaler(), KNeighborsRegressor()),
    "process": GaussianProcessRegressor(alpha=0.1, optimizer=None, normalize_y=True),
    "log of y": TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp),
    "vote": VotingRegressor([("a", FOREST), ("b", Ridge())]),
    "histograms": HistGradientBoostingRegressor(max_iter=3),
    "boosting": GradientBoostingRegressor(
        n_estimators=3, subsample=0.5, random_state=0
    ),
    "lightgbm": clone(LIGHTGBM).set_params(objective="poisson"),
    "xgboost": XGBOOST,
}


def wrap(estimator, cv=2):
    return DistributionRegressor(estimator, method="forecast", cv=cv)


@pytest.mark.parametrize("name", MODELS)
def test_a_frozen_model_is_refused_on_its_own_rows_but_not_on_new_outcomes(name):
    model = wrap(FrozenEstimator(clone(MODELS[name]).fit(X, Y)))
    with pytest.raises(ValueError, match=r"frozen .* rows that it has not seen"):
        model.fit(X, Y)
    model.fit(X, Y * np.random.default_rng(0).lognormal(0, 0.1, len(Y)))


@pytest.mark.parametrize("name", ["forest", "neighbours"])
def test_some_of_its_rows_in_another_order_are_refused(name):
    frozen = FrozenEstimator(clone(MODELS[name]).fit(X, Y))
    with pytest.raises(ValueError, match="frozen"):
        wrap(make_pipeline("passthrough", frozen)).fit(X[:50:-1], Y[:50:-1])


def test_new_counts_with_the_same_total_are_not_refused():
    frozen = FrozenEstimator(Ridge().fit(X, Y.round()))
    wrap(frozen).fit(X, Y.round()[::-1])


def test_its_own_rows_may_stand_where_cv_never_holds_them_out():
    cv = [(np.arange(160), np.arange(160, 200))]
    frozen = FrozenEstimator(clone(FOREST).fit(X, Y))
    wrap(frozen, cv).fit(np.r_[X, NEW[0]], np.r_[Y, NEW[1]])


@pytest.mark.parametrize(
    ("booster", "name"), [(LIGHTGBM, "init_model"), (XGBOOST, "xgb_model")]
)
def test_a_booster_is_continued_only_on_rows_that_it_has_not_seen(booster, name):
    start = {name: clone(booster).fit(X, Y)}
    for rows in (X, Y), (np.r_[X, NEW[0]], np.r_[Y, NEW[1]]):
        with pytest.raises(ValueError, match=f"without {name}"):
            wrap(booster).fit(*rows, **start)
    wrap(booster).fit(*NEW, **start)


def test_a_warm_start_keeps_nothing_of_an_earlier_fit():
    warm = clone(FOREST).set_params(warm_start=True).fit(X, Y)
    found, fresh = (wrap(m).fit(*NEW).estimator_.predict(X) for m in (warm, FOREST))
    assert np.array_equal(found, fresh)
