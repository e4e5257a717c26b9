"""Censored lifetimes with a known distribution."""

import numpy as np


def lives(n, seed=0):
    """Return features, recorded values, the censored rows, and the true values."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 1))
    life, end = 100 * np.exp(0.6 * X[:, 0]) * rng.weibull(2, n), rng.uniform(20, 220, n)
    return X, np.minimum(life, end), life > end, life


def true_outcomes(X):
    levels = (np.arange(100) + 0.5) / 100
    return 100 * np.exp(0.6 * X) * np.sqrt(-np.log(levels))
