"""Data and checks that the tests around light and heavy packages share."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone

from skutility import (
    BoxplotRelevance,
    DistributionRegressor,
    UtilityWeightedRegressor,
    mean_utility,
)
from tests.regressor.data import skewed

X, Y = skewed(120)
USER = np.resize([1.0, 2, 5], 120)
LEVELS = [0.01, 0.1, 0.5, 0.75, 0.99]

routing_off_and_on = pytest.mark.parametrize(
    "routing", [False, True], ids=["routing off", "routing on"]
)


def weights_at(strength, user=None):
    given = np.ones(len(Y)) if user is None else user
    phi = BoxplotRelevance().fit(Y, sample_weight=user).transform(Y)
    weights = given * (1 - strength + strength * phi)
    return weights * given.sum() / weights.sum()


def check_weights_arrive(estimator, name, routing):
    """Compare with the plain model, given the weights by ``name`` without routing."""
    for strength, user in (0.8, None), (0.8, USER), (0, USER):
        plain = clone(estimator).fit(X, Y, **{name: weights_at(strength, user)})
        model = UtilityWeightedRegressor(estimator, weighting=strength, decision=None)
        with config_context(enable_metadata_routing=routing):
            predicted = model.fit(X, Y, user).predict(X)
        assert_allclose(predicted, plain.predict(X), rtol=1e-5, atol=1e-6)


def many_levels(n, seed):
    """Return a frame whose column of 300 levels tells nothing, and its target."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"level": rng.integers(300, size=n), "x": rng.normal(size=n)})
    return frame, np.exp(0.6 * frame.x + 0.5 * rng.normal(size=n))


def check_no_harm_from_encoding(estimator):
    """An encoder's output on its own training rows gives their y away."""
    new, y_new = many_levels(4000, seed=1)
    model = UtilityWeightedRegressor(estimator, random_state=0)
    model.fit(*many_levels(900, seed=0))
    plain = mean_utility(y_new, model.estimator_.predict(new), utility=model.utility_)
    assert model.score(new, y_new) > plain > 0
    assert model.distribution_.correction_ < 0.1


def native(estimator, **options):
    return DistributionRegressor(estimator, method="native", random_state=0, **options)


def claims(rate, shared_noise=False, n=4000):
    """Return features, exposures of 1, 4 and 16, and what arose over them."""
    rng = np.random.default_rng(0)
    features, exposure = rng.uniform(size=(n, 1)), rng.choice([1.0, 4, 16], n)
    mean = exposure * rate * (1 + features[:, 0])
    y = mean + exposure * rng.normal(size=n) if shared_noise else rng.poisson(mean)
    return features, exposure, y, mean
