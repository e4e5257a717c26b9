"""A study cuts a precomputed kernel by rows and by columns."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline

from skutility import AsymmetricCost, compare_estimators

X = np.random.default_rng(0).normal(size=(30, 3))
Y = X.sum(axis=1) + X[:, 0] ** 2
KERNEL = KernelRidge(kernel="precomputed")


def study(table):
    models = {"alone": KERNEL, "piped": make_pipeline(KERNEL)}
    data = {"d": (table, Y)}
    return compare_estimators(models, data, utility=AsymmetricCost(), cv=KFold(3))


def arrow(kernel):
    return pa.table(pd.DataFrame(kernel))


@pytest.mark.parametrize(
    "form", [np.array, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, arrow]
)
def test_a_linear_kernel_scores_as_its_features_do(form):
    scoring = "neg_mean_absolute_error"
    expected = cross_val_score(KernelRidge(), X, Y, cv=KFold(3), scoring=scoring)
    for scores in study(form(X @ X.T)).scores["d"].values():
        assert scores["mean_utility"] == pytest.approx(expected)


def test_a_kernel_that_is_not_square_is_refused():
    with pytest.raises(ValueError, match=r"a column for each row; got shape \(30, 60"):
        study(np.tile(X @ X.T, 2))
