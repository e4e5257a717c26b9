"""Rows that were observed for different times get decisions in their own units."""

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from scipy.stats import norm, poisson
from sklearn import config_context
from sklearn.linear_model import BayesianRidge
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from xgboost import XGBRegressor

from skutility import AsymmetricCost, DistributionRegressor, make_utility_scorer
from tests.regressor.data import Spy
from tests.regressor.shop import profit, wrap

XGBOOST = XGBRegressor(
    objective="count:poisson", n_estimators=40, max_depth=2, n_jobs=1, base_score=3
)


def sales(n, seed=0):
    rng = np.random.default_rng(seed)
    X, days = rng.normal(size=(n, 2)), rng.integers(1, 31, n)
    mean = days * np.exp(1 + 0.5 * X[:, 0])
    return X, rng.poisson(mean), days, mean


@pytest.mark.parametrize(
    ("estimator", "name", "form"),
    [
        (XGBOOST, "base_margin", np.log),
        (XGBOOST, "exposure", np.asarray),
        (KNeighborsRegressor(20), "exposure", np.asarray),
    ],
)
def test_orders_earn_nearly_the_best_possible(estimator, name, form):
    (X, y, days, _), (X_new, y_new, new_days, mean) = sales(1500), sales(3000, seed=1)
    model = wrap(profit, estimator).fit(X, y, **{name: form(days)})
    best = profit(y_new, poisson.ppf(0.6, mean)).mean()
    assert model.score(X_new, y_new, **{name: form(new_days)}) >= 0.97 * best
    with pytest.raises(ValueError, match=f"needs {name}="):
        model.predict(X_new)
    with pytest.raises(ValueError, match=f"{name}.*length"):
        model.predict(X_new, **{name: form(days)})


@pytest.mark.parametrize("power", [0.5, 1])
@pytest.mark.parametrize("method", ["residuals", "native"])
def test_the_spread_is_that_which_each_exposure_really_has(power, method):
    rng = np.random.default_rng(0)
    X, days = rng.uniform(size=(4000, 1)), rng.choice([1, 4, 16], 4000)
    mean, spread = days * (5 + 100 * X[:, 0]), 3 * days**power
    y = mean + spread * rng.normal(size=4000)
    model = DistributionRegressor(BayesianRidge(), method=method, random_state=0)
    model.fit(X, y, exposure=days)
    ends = model.predict_interval(X, 0.8, exposure=days)
    covered = np.diff(norm.cdf(ends, mean[:, None], spread[:, None]))
    assert_allclose([covered[days == d].mean() for d in (1, 4, 16)], 0.8, atol=0.06)


def test_the_model_learns_the_rate_weighted_by_exposure():
    (X, y, days, _), weights = sales(40), np.linspace(1, 2, 40)
    model = wrap(profit, Spy(), decision=None, weighting=0)
    seen = model.fit(X, y, weights, exposure=days).estimator_.seen_
    unit = np.average(days, weights=weights)
    assert_allclose(seen["y"], y / days * unit)
    assert_allclose(
        seen["sample_weight"], weights * days * weights.sum() / (weights @ days)
    )
    assert_allclose(model.predict(X, exposure=2), 2 / unit * Spy().predict(X))


def test_exposure_is_routed_to_fit_and_to_the_score():
    (X, y, days, _), cost = sales(120), AsymmetricCost(3)
    train, test = np.arange(90), np.arange(90, 120)
    model = wrap(cost).fit(X[train], y[train], exposure=days[train])
    expected = cost(y[test], model.predict(X[test], exposure=days[test])).mean()
    options = {
        "cv": [(train, test)],
        "params": {"exposure": days},
        "error_score": "raise",
    }
    with config_context(enable_metadata_routing=True):
        for scoring in None, make_utility_scorer(cost, exposure=True):
            assert_allclose(
                cross_val_score(model, X, y, scoring=scoring, **options), expected
            )
        with pytest.raises(ValueError, match="exposure=True"):
            cross_val_score(model, X, y, scoring=make_utility_scorer(cost), **options)


def test_other_keywords_of_predict_reach_the_wrapped_model():
    X, y, _, _ = sales(60)
    model = wrap(profit, XGBOOST, decision=None).fit(X, y)
    early = model.estimator_.predict(X, iteration_range=(0, 2))
    assert_allclose(model.predict(X, iteration_range=(0, 2)), early)


def test_an_offset_that_predict_cannot_take_is_told_to_use_exposure():
    X, y, days, _ = sales(60)
    model = wrap(profit, LGBMRegressor(n_estimators=2, verbose=-1), decision=None)
    with pytest.warns(UserWarning, match="init_score.*exposure="):
        model.fit(X, y, init_score=np.log(days))


def test_bad_exposure_is_refused():
    X, y, days, _ = sales(30)
    for wrong, message in (days - days.min(), "positive"), (days[1:], "length 29"):
        with pytest.raises(ValueError, match=f"exposure.*{message}"):
            wrap(profit).fit(X, y, exposure=wrong)
    with pytest.raises(ValueError, match="exposure was not given to fit"):
        wrap(profit, decision=None).fit(X, y).predict(X, exposure=days)
