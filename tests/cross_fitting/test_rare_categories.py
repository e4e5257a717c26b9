"""Held-out rows that a fold's model cannot forecast do not stop the fit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from skutility import DistributionRegressor
from skutility._wrapping import Query, Split
from skutility._wrapping._partial import (
    forecast_where_possible,
    order_by_new_categories,
)
from tests.regressor.data import linear

X, Y, *_ = linear(200)
COMMON = np.resize([0, 1, 2], 200)


def encoded(encoder=OneHotEncoder):
    columns = make_column_transformer((encoder(), [3]), remainder="passthrough")
    return make_pipeline(columns, Ridge())


@pytest.mark.parametrize("encoder", [OneHotEncoder, OrdinalEncoder])
def test_a_category_with_one_row_leaves_the_intervals_as_wide_as_the_noise(encoder):
    table = np.c_[X, np.r_[9, COMMON[1:]]]
    model = DistributionRegressor(encoded(encoder), cv=2).fit(table, Y)
    widths = np.diff(model.predict_interval(table, 0.9))
    assert np.median(widths) == pytest.approx(2 * 1.645 * 5, rel=0.2)


def test_a_model_that_gives_nan_past_its_rows_is_fitted():
    model = DistributionRegressor(IsotonicRegression(), cv=2).fit(X[:, :1], Y)
    assert model.score(X[:, :1], Y) > 0.9


def test_groups_with_a_category_each_are_shuffled_with_a_warning():
    groups = np.arange(24) % 2
    table = np.c_[X[:24], groups]
    with pytest.warns(UserWarning, match="100% of the held-out.*shuffled folds"):
        model = DistributionRegressor(encoded()).fit(table, Y[:24], groups=groups)
    shuffled = DistributionRegressor(encoded(), cv=5).fit(table, Y[:24])
    assert np.allclose(model.predict_interval(table), shuffled.predict_interval(table))


def test_rows_that_the_final_model_cannot_forecast_are_still_an_error():
    frozen = FrozenEstimator(encoded().fit(np.c_[X, COMMON], Y))
    with pytest.raises(ValueError, match="unknown categories"):
        DistributionRegressor(frozen, cv=2).fit(np.c_[X, np.r_[9, COMMON[1:]]], Y)


def test_many_rare_categories_cost_few_calls_and_few_other_rows():
    calls = []

    class KnowsOne:
        def predict(self, frame):
            calls.append(len(frame))
            if (frame.kind != "known").any():
                raise ValueError("unknown")
            return frame.x

    rare = np.arange(4000) % 5 == 0
    kind = np.where(rare, np.arange(4000).astype(str), "known")
    frame = pd.DataFrame({"x": np.arange(4000.0), "kind": kind})
    order = order_by_new_categories(
        frame, Split(np.arange(2000), np.arange(2000, 4000))
    )
    found = forecast_where_possible(KnowsOne(), Query(frame[2000:]), order)
    kept = np.isfinite(found)
    assert len(calls) <= 100
    assert kept[~rare[2000:]].mean() > 0.98
    assert np.array_equal(found[kept], frame.x[2000:][kept])
