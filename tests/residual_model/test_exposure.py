"""The mean is in proportion to the exposure, and probabilities follow it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import (
    PoissonRegressor,
    Ridge,
)

from skutility import DistributionRegressor
from tests.residual_model.problems import probability_of, rows


@pytest.fixture(scope="module")
def monthly_claims():
    rng = np.random.default_rng(0)
    X, years = rng.normal(size=(12_000, 2)), rng.uniform(0.07, 0.09, 12_000)
    y = rng.gamma(2 * rng.poisson(years * 0.4 * np.exp(0.6 * X[:, 0])), 400)
    poisson = PoissonRegressor(alpha=0, solver="newton-cholesky")
    one, other = (DistributionRegressor(poisson, random_state=s) for s in (0, 1))
    return X[:500], *(model.fit(X, y, exposure=years) for model in (one, other))


def test_the_mean_is_in_proportion_to_any_exposure_and_the_probability_follows(
    monthly_claims,
):
    X, model, _ = monthly_claims
    rate, year = 0.4 * np.exp(0.6 * X[:, 0]), model.predict(X, exposure=1)
    assert year.sum() == pytest.approx(800 * rate.sum(), rel=0.15)
    for years in 0.001, 0.08, 1, 20:
        found = model.predict_distribution(X, exposure=years)
        assert_allclose(found.mean(), years * year, rtol=1e-6)
        truth = np.mean(1 - np.exp(-years * rate))
        assert found.exceedance(0).mean() == pytest.approx(truth, rel=0.3)


def test_a_cap_that_was_seen_at_one_exposure_does_not_hold_at_another():
    X, y = rows(lambda a, b, z, rng: np.exp(a + z).clip(0.5, 4), 200)
    model = DistributionRegressor(Ridge()).fit(X, y, exposure=np.ones(200))
    assert_allclose(model.predict(X, exposure=10), 100 * model.predict(X, exposure=0.1))


def test_the_probability_of_no_gain_or_loss_follows_the_exposure(rng):
    X, years = rng.normal(size=(1000, 2)), rng.uniform(0.5, 1.5, 1000)
    events = rng.poisson(0.7 * years)
    y = events + 2 * np.sqrt(events) * rng.normal(size=1000)
    model = DistributionRegressor(Ridge()).fit(X, y, exposure=years)
    for length in 0.01, 0.1, 1, 10:
        found = probability_of(model.predict_distribution(X[:100], exposure=length), 0)
        assert found.mean() == pytest.approx(np.exp(-0.7 * length), abs=0.05)


def test_premiums_are_positive_and_do_not_depend_on_the_seed(monthly_claims):
    X, *models = monthly_claims
    one, other = (model.predict(3 * X, exposure=1) for model in models)
    assert one.min() > 0
    assert_array_equal(one, other)
