"""Decisions stay near the mean unless leaving it earns more than ``max_regret``."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.metrics import root_mean_squared_error as rmse

from skutility import (
    AlarmUtility,
    AsymmetricCost,
    BoxplotRelevance,
    CustomUtility,
    Utility,
    UtilityWeightedRegressor,
    expected_utility,
)
from tests.common import newsvendor

RNG = np.random.default_rng(0)
X, X_NEW = RNG.normal(size=(2, 600, 2))
Y, Y_NEW = (160 * np.exp(0.35 * x[:, 0] + RNG.normal(0, 0.15, 600)) for x in (X, X_NEW))
HIGH = Utility(BoxplotRelevance("high"), miss_weight=0.7, loss="bounded")


def fitted(utility, estimator=None, y=Y, **options):
    model = UtilityWeightedRegressor(estimator or Ridge(), utility=utility, **options)
    return model.fit(X, y)


def brute_force(model, rows):
    """Return a grid of actions, and each row's expected utility of each."""
    grid, given = np.linspace(20, 700, 1000), model.predict_distribution(rows)
    table = [
        model.utility_(np.tile(y, len(grid)), grid.repeat(len(y))).reshape(-1, len(y))
        @ w
        for y, w in zip(given.outcomes, given.weights, strict=True)
    ]
    return grid, np.array(table)


@pytest.mark.parametrize(
    ("utility", "max_regret", "options"),
    [
        (HIGH, 0, {}),
        (HIGH, 0.01, {}),
        (HIGH, 0.2, {}),
        (HIGH, 0.01, {"estimator": BayesianRidge(), "decision": "native"}),
        (AsymmetricCost(9), 40, {}),
        (AlarmUtility(250, miss=-9), 0.5, {}),
        (CustomUtility(newsvendor), 30, {"choices": "integer"}),
    ],
)
def test_the_decision_maximises_the_penalised_utility(utility, max_regret, options):
    model, rows = fitted(utility, max_regret=max_regret, **options), X_NEW[:25]
    (grid, table), found = brute_force(model, rows), model.predict(rows)
    earned = model.predict_utility(rows)
    given = model.predict_distribution(rows)
    assert_allclose(earned, expected_utility(given, found, utility=model.utility_))

    def penalty(actions):
        squared = ((actions - given.mean()[:, None]) / Y.std()) ** 2
        return max_regret * squared / (1 + squared)

    tolerance = 1e-3 * np.ptp(table, axis=1).max()
    best = (table - penalty(grid)).max(axis=1)
    assert (earned - penalty(found[:, None])[:, 0] >= best - tolerance).all()
    assert (earned >= table.max(axis=1) - max_regret - tolerance).all()


def test_by_default_accuracy_is_not_given_up_for_next_to_nothing():
    default, exact = fitted(HIGH), fitted(HIGH, max_regret=0)
    plain = rmse(Y_NEW, default.estimator_.predict(X_NEW))
    assert rmse(Y_NEW, exact.predict(X_NEW)) > 1.3 * plain
    assert rmse(Y_NEW, default.predict(X_NEW)) < 1.1 * plain
    assert default.score(X_NEW, Y_NEW) > exact.score(X_NEW, Y_NEW) - 0.002


@pytest.mark.parametrize(
    ("utility", "expected"),
    [(None, 0.01), (Utility(max_benefit=30, max_cost=70), 0.5), (AsymmetricCost(), 0)],
)
def test_auto_follows_the_range_of_a_utility(utility, expected):
    assert fitted(utility, decision="forecast").max_regret_ == pytest.approx(expected)


def test_decisions_do_not_depend_on_the_units_of_y_or_of_the_utility():
    larger = Utility(**HIGH.get_params(deep=False) | {"max_benefit": 8, "max_cost": 8})
    expected = fitted(HIGH, decision="forecast").predict(X_NEW)
    found = fitted(larger, y=1024 * Y, decision="forecast").predict(X_NEW)
    assert_allclose(found, 1024 * expected, rtol=1e-3)


@pytest.mark.parametrize("wrong", [-0.1, np.nan, np.inf, "none", None])
def test_a_bad_value_is_refused(wrong):
    with pytest.raises(ValueError, match="max_regret"):
        fitted(HIGH, max_regret=wrong)
