"""Simulated rows, a model fitted on them, and what its distributions hold."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge

from skutility import DistributionRegressor

X_NEW = np.random.default_rng(1).normal(size=(1000, 3))


def rows(target, n=1000, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, target(X[:, 0], X[:, 1], rng.normal(size=n), rng)


def fitted(X, y, estimator=None, method="auto", **options):
    estimator = Ridge() if estimator is None else estimator
    model = DistributionRegressor(estimator, method=method, random_state=0, **options)
    return model.fit(X, y)


def possible(distribution):
    return distribution.outcomes[distribution.weights > 0]


def probability_of(distribution, value):
    return (distribution.weights * (distribution.outcomes == value)).sum(axis=1)


def coverage(model, X, y):
    low, high = model.predict_interval(X).T
    return np.mean((low <= y) & (y <= high))


BOOSTING = HistGradientBoostingRegressor(
    max_iter=30, learning_rate=0.2, max_leaf_nodes=8
)
