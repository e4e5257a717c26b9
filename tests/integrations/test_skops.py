"""A fitted model can be stored without pickle."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.model_selection import GridSearchCV
from skops import io

from skutility import AsymmetricCost, DistributionRegressor, UtilityWeightedRegressor
from skutility._persistence import _estimator
from tests.regressor.data import skewed

X, Y = skewed(400)
MODELS = {
    "residuals": UtilityWeightedRegressor(Ridge()),
    "forecast": UtilityWeightedRegressor(Ridge(), decision="forecast"),
    "forest": UtilityWeightedRegressor(RandomForestRegressor(10)),
    "native": UtilityWeightedRegressor(BayesianRidge(), decision="native"),
    "costs": UtilityWeightedRegressor(
        Ridge(), utility=AsymmetricCost(3), bounds=(0, 99)
    ),
    "search": UtilityWeightedRegressor(GridSearchCV(Ridge(), {}, cv=2), weighting=0.5),
}


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_stored_model_answers_as_before(model):
    stored = io.dumps(model.fit(X, Y))
    types = io.get_untrusted_types(data=stored)
    assert {name.partition(".")[0] for name in types} <= {"skutility", "sklearn"}
    assert not [name for name in types if name.startswith("skutility") and "._" in name]
    loaded = io.loads(stored, trusted=types)
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert_array_equal(loaded.predict_interval(X), model.predict_interval(X))


def test_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_estimator, "FORMAT", 17)
        stored = io.dumps(AsymmetricCost(3).fit(Y))
    with pytest.raises(ValueError, match="Upgrade skutility"):
        io.loads(stored, trusted=io.get_untrusted_types(data=stored))


def test_boolean_categories_survive():
    rng = np.random.default_rng(0)
    flag = rng.random(300) < 0.5
    X = pd.DataFrame({"a": rng.normal(size=300), "flag": pd.Categorical(flag)})
    y = X["a"] + rng.normal(size=300) * (1 + 4 * flag)
    model = DistributionRegressor(Ridge()).fit(X, y)
    data = io.dumps(model)
    loaded = io.loads(data, trusted=io.get_untrusted_types(data=data))
    assert_array_equal(loaded.predict_interval(X), model.predict_interval(X))
