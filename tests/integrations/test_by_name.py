"""CatBoost and glum match columns by name, and shap takes the names away."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostRegressor
from glum import GeneralizedLinearRegressor
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import Ridge

from skutility import (
    DistributionRegressor,
    UtilityRuleRegressor,
    UtilityWeightedRegressor,
)
from skutility._stored import _format_2
from tests.regressor.data import skewed

X, Y = skewed(300)
DATA = dict(zip("abc", X.T, strict=True))
FRAME = pd.DataFrame(DATA)
CATBOOST = CatBoostRegressor(iterations=5, depth=2, verbose=0, thread_count=1)


@pytest.mark.filterwarnings("ignore:Input array is not contiguous")
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    "estimator", [CATBOOST, GeneralizedLinearRegressor(formula="c + b + a")]
)
def test_another_order_and_further_columns_change_nothing(estimator, frame):
    model = DistributionRegressor(estimator).fit(frame(DATA), Y)
    other = frame({"extra": Y} | {name: DATA[name] for name in "bca"})
    assert_allclose(model.predict_interval(other), model.predict_interval(frame(DATA)))


def test_a_stored_model_without_names_takes_those_of_catboost():
    state = {"estimator": CATBOOST, "estimator_": clone(CATBOOST).fit(FRAME, Y)}
    assert _format_2.upgraded(DistributionRegressor, state)["_columns_"] == [*FRAME]


@pytest.mark.parametrize(
    "model",
    [
        DistributionRegressor(Ridge()),
        UtilityWeightedRegressor(Ridge()),
        UtilityWeightedRegressor(DistributionRegressor(Ridge()), decision=None),
        UtilityRuleRegressor(cv=None, random_state=0),
    ],
)
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_shap_values_add_up_to_the_prediction(model):
    import shap  # Its colour maps warn when it is imported.

    explainer = shap.KernelExplainer(model.fit(FRAME, Y).predict, FRAME[:10])
    values = explainer.shap_values(FRAME[10:12], silent=True)
    total = explainer.expected_value + np.sum(values, axis=1)
    assert_allclose(total, model.predict(FRAME[10:12]))
    assert list(model.feature_names_in_) == [*"abc"]
