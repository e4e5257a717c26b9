"""Studies whose scores a test states outright."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import KFold

from skutility import CustomUtility, compare_estimators

# Each case earns its prediction.
AS_PREDICTED = CustomUtility(lambda y, pred: pred)


class Column(RegressorMixin, BaseEstimator):
    """Predicts one of its features."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.asarray(X)[:, self.column]


def study_of(table, names="abcdefgh", datasets=None, spread=0, **options):
    """Return a study with a data set for each row of means; NaN is a failure."""
    data = {
        name: (np.add.outer([-spread, spread], row), np.zeros(2))
        for name, row in zip(datasets or range(len(table)), table, strict=True)
    }
    estimators = {names[i]: Column(i) for i in range(len(table[0]))}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitFailedWarning)
        return compare_estimators(
            estimators, data, utility=AS_PREDICTED, cv=KFold(2), **options
        )
