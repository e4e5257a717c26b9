"""Beyond the training rows, corrections decay and intervals widen."""

import numpy as np
from sklearn.linear_model import (
    Ridge,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.residual_model.problems import (
    BOOSTING,
    coverage,
    fitted,
)


def test_past_the_end_of_a_column_answers_change_smoothly_and_grow_less_sure(rng):
    X = np.c_[rng.uniform(20, 60, 1500), rng.normal(size=1500)]
    y = 0.06 * (X[:, 0] - 38) ** 2 + 8 * X[:, 1] ** 2 + 3 * rng.normal(size=1500)
    line = np.c_[np.linspace(X[:, 0].max() - 0.01, 75, 160), np.ones(160)]
    found = fitted(X, y).predict_distribution(line)
    assert np.abs(np.diff(found.mean())).max() < 0.5
    width = np.ptp(found.interval(0.9), axis=1)
    assert width[-1] > 1.5 * width[0]


def test_trees_on_a_trend_know_that_they_lag(rng):
    day = np.arange(800.0)
    X, y = np.c_[day, day % 7], day / 8 + 20 * (day % 7 > 4) + 3 * rng.normal(size=800)
    assert coverage(fitted(X[:650], y[:650], BOOSTING), X[650:], y[650:]) > 0.75


def test_a_new_category_is_less_sure_than_a_known_one(rng):
    effect, old = rng.normal(size=400), rng.integers(200, size=(1500, 1))
    encoded = make_pipeline(OneHotEncoder(handle_unknown="ignore"), Ridge())
    model = fitted(old, effect[old[:, 0]] + 0.3 * rng.normal(size=1500), encoded)
    for X in old, old + 200:
        y = effect[X[:, 0]] + 0.3 * rng.normal(size=1500)
        assert 0.8 < coverage(model, X, y) < 0.96
