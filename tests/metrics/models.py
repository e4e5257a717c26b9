"""A model whose distribution is known."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

ROWS = np.arange(40)


X, Y, YEARS = ROWS[:, None] + 1.0, ROWS + 1.0, 1.0 + ROWS % 3


class Around(RegressorMixin, BaseEstimator):
    """Two outcomes at a distance from x; if y is x, the CRPS is half that distance."""

    def __init__(self, distance=2):
        self.distance = distance

    def fit(self, X, y):
        self.fitted_ = True
        return self

    def predict(self, X):
        return X[:, 0]

    def predict_distribution(self, X, exposure=None):
        return (
            X + np.outer(1 if exposure is None else exposure, [-1, 1]) * self.distance
        )
