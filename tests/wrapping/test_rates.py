"""With exposure, neither its unit nor a validation set misleads the wrapped model."""

import inspect

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    VotingRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Lasso, Ridge, TweedieRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from xgboost import XGBRegressor

from skutility import AsymmetricCost, UtilityWeightedRegressor

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

RNG = np.random.default_rng(0)
X, X_VAL = RNG.normal(size=(2, 200, 2))
YEARS, YEARS_VAL = RNG.uniform(0.02, 0.2, (2, 200))
Y = RNG.poisson(40 * YEARS * np.exp(0.7 * X[:, 0]))
Y_VAL = RNG.poisson(40 * YEARS_VAL * np.exp(0.7 * X_VAL[:, 0]))
# What the wrapped model is to forecast: y for the mean training exposure.
RATES_VAL = Y_VAL / YEARS_VAL * YEARS.mean()
XGBOOST = XGBRegressor(n_estimators=8, max_depth=2, min_child_weight=20, n_jobs=1)
LIGHTGBM = LGBMRegressor(n_estimators=8, reg_lambda=20, n_jobs=1, verbose=-1)


def wrap(estimator):
    return UtilityWeightedRegressor(
        estimator, utility=AsymmetricCost(), decision=None, weighting=0
    )


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(50),
        RandomForestRegressor(2, max_samples=0.5, max_depth=2, random_state=0),
        XGBOOST,
        clone(XGBOOST).set_params(objective="count:poisson"),
        clone(LIGHTGBM).set_params(objective="tweedie", tweedie_variance_power=1.2),
        Lasso(0.1),
        TweedieRegressor(power=1.5),
        VotingRegressor([("a", clone(XGBOOST).set_params(objective="count:poisson"))]),
        GridSearchCV(clone(LIGHTGBM), {"objective": ["poisson"]}, cv=2),
    ],
    ids=[
        "penalty",
        "draws",
        "leaf weight",
        "poisson",
        "tweedie",
        "lasso",
        "glm",
        "vote",
        "search",
    ],
)
def test_years_and_days_give_the_same_forecast(estimator):
    years, days = (
        wrap(estimator).fit(X, Y, exposure=e).predict(X, exposure=e)
        for e in (YEARS, 365 * YEARS)
    )
    assert_allclose(days, years, rtol=1e-4)


def test_the_wrapped_model_forecasts_for_the_mean_exposure():
    model = wrap(Ridge()).fit(X, Y, exposure=YEARS)
    assert model.exposure_unit_ == pytest.approx(YEARS.mean())
    rates = model.estimator_.predict(X) / model.exposure_unit_
    assert_allclose(model.predict(X, exposure=1), rates)


def test_a_frozen_model_keeps_the_unit_in_which_it_was_fitted():
    rates = Ridge().fit(X_VAL, Y_VAL / YEARS_VAL)
    model = wrap(FrozenEstimator(rates)).fit(X, Y, exposure=YEARS)
    assert_allclose(model.predict(X, exposure=YEARS), YEARS * rates.predict(X))


def test_validation_rows_may_hold_rates_already():
    params = {"eval_set": [(X_VAL, RATES_VAL / YEARS.mean())], "verbose": False}
    core = wrap(XGBOOST).fit(X, Y, exposure=YEARS, eval_exposure=1, **params).estimator_
    found = core.evals_result()["validation_0"]["rmse"][-1]
    expected = np.mean((RATES_VAL - core.predict(X_VAL)) ** 2)
    assert found**2 == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("prefix", "kind"), [("", tuple), ("xgbregressor__", list)])
def test_each_validation_set_is_scored_on_rates_weighted_by_exposure(prefix, kind):
    params = {"eval_set": kind([(X, Y), (X_VAL, Y_VAL)]), "verbose": False}
    params = {prefix + name: value for name, value in params.items()}
    model = wrap(make_pipeline(XGBOOST) if prefix else XGBOOST)
    with pytest.raises(ValueError, match="eval_exposure="):
        model.fit(X, Y, exposure=YEARS, **params)
    with pytest.raises(ValueError, match="each of the 2 sets"):
        model.fit(X, Y, exposure=YEARS, eval_exposure=YEARS_VAL, **params)
    model.fit(X, Y, exposure=YEARS, eval_exposure=[YEARS, YEARS_VAL], **params)
    core = model.estimator_[-1] if prefix else model.estimator_
    squares = (RATES_VAL - core.predict(X_VAL)) ** 2
    found = core.evals_result()["validation_1"]["rmse"][-1]
    assert found**2 == pytest.approx(np.average(squares, weights=YEARS_VAL), rel=1e-4)


def test_lightgbm_is_scored_on_rates_weighted_by_exposure():
    params = {"eval_X": X_VAL, "eval_y": Y_VAL}
    if "eval_X" not in inspect.signature(LIGHTGBM.fit).parameters:
        params = {"eval_set": (X_VAL, Y_VAL)}
    model = wrap(LIGHTGBM).fit(X, Y, exposure=YEARS, eval_exposure=YEARS_VAL, **params)
    squares = (RATES_VAL - model.estimator_.predict(X_VAL)) ** 2
    found = model.estimator_.evals_result_["valid_0"]["l2"][-1]
    assert found == pytest.approx(np.average(squares, weights=YEARS_VAL), rel=1e-4)


def test_scikit_learns_booster_is_scored_on_rates_weighted_by_exposure():
    booster = HistGradientBoostingRegressor(max_iter=2, max_bins=8, early_stopping=True)
    if "X_val" not in inspect.signature(booster.fit).parameters:
        pytest.skip("This release takes no validation rows.")
    params = {"X_val": X_VAL, "y_val": Y_VAL, "eval_exposure": YEARS_VAL}
    core = wrap(booster).fit(X, Y, exposure=YEARS, **params).estimator_
    squares = (RATES_VAL - core.predict(X_VAL)) ** 2
    expected = np.average(squares, weights=YEARS_VAL) / 2
    assert -core.validation_score_[-1] == pytest.approx(expected)
