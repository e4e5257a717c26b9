"""Small data sets, and a model that records what reaches it."""

from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


def skewed(n=200, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, np.exp(0.6 * X[:, 0] + 0.3 * X[:, 1] + 0.5 * rng.normal(size=n))


def linear(n, seed=0, spread=lambda X: 5.0):
    """Return features, a target, and the true mean and deviation of each row."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 3))
    mean, deviation = 100 + 30 * X[:, 0], spread(X)
    return X, mean + deviation * rng.normal(size=n), mean, deviation


class Spy(RegressorMixin, BaseEstimator):
    """Predicts about its first feature, and logs every fit."""

    fits: ClassVar[list] = []

    def __init__(self, knob=0):
        self.knob = knob

    def fit(self, X, y, sample_weight=None, tag=None):
        self.seen_ = {"X": X, "y": y, "sample_weight": sample_weight, "tag": tag}
        self.fits.append(self.seen_)
        return self

    def predict(self, X):
        # A column that moves no forecast would be tried in one more fit.
        X = np.asarray(X, dtype=float)
        return X[:, 0] + 1e-3 * X[:, 1:].sum(axis=1)


class UnweightedSpy(Spy):
    def fit(self, X, y):
        return super().fit(X, y)
