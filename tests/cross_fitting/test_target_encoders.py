"""The output of a step that learns from y is never read as a feature."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from skutility import DistributionRegressor
from tests.wrapping.cases import check_no_harm_from_encoding, many_levels


class MeanOfLevel(TransformerMixin, BaseEstimator):
    """A target encoder with the default tags, which does nothing without a target."""

    def fit(self, X, y=None):
        target = pd.Series(np.zeros(len(X)) if y is None else np.asarray(y))
        self.means_, self.mean_ = target.groupby(X.level.values).mean(), target.mean()
        return self

    def transform(self, X):
        return X.assign(level=X.level.map(self.means_).fillna(self.mean_))


class Components(PLSRegression):
    def fit_transform(self, X, y):
        return self.fit(X, y).transform(X)


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(MeanOfLevel(), Ridge()),
        make_pipeline(make_union(MeanOfLevel()), StandardScaler(), Ridge()),
        GridSearchCV(
            make_pipeline("passthrough", Ridge()),
            {"passthrough": [MeanOfLevel()]},
            cv=2,
        ),
    ],
    ids=["alone", "in a union", "swapped in"],
)
def test_an_encoder_without_tags_does_no_harm(estimator):
    check_no_harm_from_encoding(estimator)


def test_rows_that_an_encoder_saw_are_not_out_of_bag():
    forest = make_pipeline(MeanOfLevel(), RandomForestRegressor(10, max_depth=4))
    model = DistributionRegressor(forest, random_state=0).fit(*many_levels(300, 0))
    assert model.method_ == "residuals"


def correction(step):
    """Return the share of Ridge's error that is removed, given a curve to find."""
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(400, 2)), rng.integers(3, size=400)]
    y = 3 * X[:, 0] + 2 * X[:, 1] ** 2 + 0.1 * rng.normal(size=400)
    model = DistributionRegressor(make_pipeline(step, Ridge()), random_state=0)
    return model.fit(X, y).correction_


def encoding(encoder):
    return make_column_transformer((encoder, [2]), remainder="passthrough")


@pytest.mark.parametrize(
    "step", [StandardScaler(), encoding(OneHotEncoder()), SimpleImputer(), PCA()]
)
def test_steps_that_are_free_of_the_target_keep_their_gain(step):
    assert correction(step) > 0.6


@pytest.mark.parametrize(
    "step", [SelectKBest(f_regression, k=3), Components(3), encoding(TargetEncoder())]
)
def test_the_output_of_steps_that_need_the_target_stays_unread(step):
    assert correction(step) < 0.1
