"""A shop's demand and profit, and a wrapper that orders for it."""

import numpy as np
from sklearn.linear_model import Ridge

from skutility import CustomUtility, UtilityWeightedRegressor


def wrap(utility, estimator=None, **options):
    utility = CustomUtility(utility) if type(utility) is type(wrap) else utility
    estimator = Ridge() if estimator is None else estimator
    return UtilityWeightedRegressor(
        estimator, utility=utility, random_state=0, **options
    )


def demand(n, seed=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, n))
    return x[:, None], 100 + 20 * x + 10 * noise


def profit(y, p, price=5):
    return price * np.minimum(y, p) - 2 * p
