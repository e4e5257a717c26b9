"""A frame's columns are matched by name wherever the wrapped model does so."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skutility import (
    AsymmetricCost,
    CustomUtility,
    DistributionRegressor,
    UtilityWeightedRegressor,
)
from skutility._stored import _format_2

RNG = np.random.default_rng(0)
DATA = dict(zip("abc", RNG.uniform(1, 2, (3, 120)), strict=True))
Y = DATA["a"] + 5 * DATA["b"] + RNG.normal(0, 0.1, 120)
PLAIN = {"utility": AsymmetricCost(), "decision": None}
FRAME = pd.DataFrame(DATA)


class ByName(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.feature_names_in_ = np.array(list(DATA), dtype=object)
        return self

    def predict(self, X):
        return np.asarray(X["a"]) + 7.5 + 1e-3 * np.asarray(X["b"])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_another_order_and_further_columns_change_nothing(frame):
    model = DistributionRegressor(ByName(), cv=2).fit(frame(DATA), Y)
    other = frame({"extra": -Y} | {name: DATA[name] for name in "bca"})
    assert model.correction_ > 0.5
    assert_array_equal(model.predict(other), model.predict(frame(DATA)))
    with pytest.raises(ValueError, match=r"lacks or repeats \['c'\]"):
        model.predict(frame({name: DATA[name] for name in "ba"}))


def test_a_utilitys_column_keeps_the_position_that_it_had_in_fit():
    utility = CustomUtility(lambda y, p, cost: -cost * abs(y - p), per_row={"cost": 2})
    model = UtilityWeightedRegressor(ByName(), utility=utility, decision=None)
    expected = -np.mean(DATA["c"] * abs(Y - ByName().predict(DATA)))
    assert model.fit(FRAME, Y).score(FRAME[[*"cab"]], Y) == pytest.approx(expected)


def test_a_model_that_refuses_another_order_still_does():
    model = UtilityWeightedRegressor(Ridge(), **PLAIN).fit(FRAME, Y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(FRAME[[*"cab"]])


def test_an_older_format_takes_the_names_from_the_wrapped_model():
    state = {"estimator": Ridge(), "estimator_": Ridge().fit(FRAME, Y)}
    assert _format_2.upgraded(DistributionRegressor, state)["_columns_"] == [*"abc"]


@pytest.mark.parametrize("inner", [Ridge(), make_pipeline(StandardScaler(), Ridge())])
def test_a_copy_whose_names_are_set_to_none_takes_arrays(inner):
    model = UtilityWeightedRegressor(inner, **PLAIN).fit(FRAME, Y)
    nameless = copy.deepcopy(model)
    nameless.feature_names_in_ = None
    assert_array_equal(nameless.predict(FRAME.to_numpy()), model.predict(FRAME))
