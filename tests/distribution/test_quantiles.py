"""A few quantiles for each row become a distribution."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from skutility import AsymmetricCost, UtilityWeightedRegressor
from skutility.distribution._levels import LEVELS, from_quantiles
from tests.wrapping.cases import X, Y


def test_uneven_quantiles_of_a_normal_give_that_normal():
    levels, truth = np.array([0.9, 0.05, 0.3]), norm([[0], [7]], [[1], [3]])
    assert_allclose(
        from_quantiles(truth.ppf(levels), levels), truth.ppf(LEVELS), atol=1e-9
    )


def test_crossing_quantiles_are_sorted_and_tails_lie_beyond():
    levels, wanted = np.array([0.1, 0.5, 0.9]), np.array([0.01, 0.1, 0.5, 0.9, 0.99])
    found = from_quantiles(np.array([[2.0, 1, 6]]), levels, wanted)
    # The normal scores of 0.9 and 0.99 are 1.28155 and 2.32635.
    assert_allclose(found, [[1 - 0.81526, 1, 2, 6, 6 + 4 * 0.81526]], atol=1e-4)


def xgboost(**options):
    booster = XGBRegressor(
        objective="reg:quantileerror",
        quantile_alpha=[0.1, 0.5, 0.75],
        n_estimators=5,
        max_depth=2,
        n_jobs=1,
    )
    estimator, costs = make_pipeline(StandardScaler(), booster), AsymmetricCost(3, 1)
    return UtilityWeightedRegressor(estimator, utility=costs, cv=2, **options).fit(X, Y)


def test_a_boosters_quantiles_are_read_at_their_levels():
    model = xgboost(decision="native")
    own = np.sort(model.estimator_.predict(X))
    assert_allclose(model.predict_quantiles(X, [0.1, 0.5, 0.75]), own, rtol=1e-6)
    assert_allclose(model.predict(X), own[:, 2], atol=1e-3)


def test_the_other_methods_start_from_its_median():
    plain = xgboost(decision=None)
    assert_allclose(plain.predict(X), np.sort(plain.estimator_.predict(X))[:, 1])
    assert abs(np.mean(xgboost().predict(X) >= Y) - 0.75) < 0.1
