"""Models whose distributions are known."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from skutility import (
    Distribution,
)


class Normal(RegressorMixin, BaseEstimator):
    """The columns of X are the mean and the standard deviation."""

    def fit(self, X, y, sample_weight=None):
        self.fitted_ = True
        return self

    def predict(self, X, return_std=False, shift=0):
        return (X[:, 0] + shift, X[:, 1]) if return_std else X[:, 0] + shift


class Event(Normal):
    """The columns of X are the chance of an event and its size."""

    def predict(self, X):
        return X[:, 0] * X[:, 1]

    def predict_distribution(self, X):
        return Distribution(np.c_[0 * X[:, 1], X[:, 1]], np.c_[1 - X[:, 0], X[:, 0]])


def rows(first, second, n_rows):
    return np.tile([float(first), second], (n_rows, 1))
