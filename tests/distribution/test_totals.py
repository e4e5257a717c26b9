"""Scenarios and totals of rows whose distributions are known."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

from skutility import (
    AsymmetricCost,
    DistributionRegressor,
    UtilityWeightedRegressor,
)
from skutility.distribution import _total
from tests.distribution.models import Event, Normal, rows


@pytest.fixture(scope="module")
def normal():
    y = np.random.default_rng(0).normal(size=50)
    return DistributionRegressor(Normal(), method="native").fit(rows(0, 1, 50), y)


@pytest.fixture(scope="module")
def event():
    return DistributionRegressor(Event()).fit(rows(0.5, 1, 50), np.arange(50) % 2)


@pytest.mark.parametrize("correlation", [0, 0.3, 1])
def test_a_total_of_normal_rows_is_normal(normal, correlation):
    mean, sd = np.arange(6.0), np.array([0.1, 1, 1, 2, 3, 10])
    found = normal.predict_total(
        np.c_[mean, sd], correlation=correlation, random_state=0
    )
    variance = (1 - correlation) * sd @ sd + correlation * sd.sum() ** 2
    levels = [0.001, 0.05, 0.5, 0.95, 0.999]
    scores = (found.quantile(levels)[0] - mean.sum()) / variance**0.5
    assert_allclose(scores, stats.norm.ppf(levels), atol=0.15)
    assert_allclose(found.mean(), mean.sum(), rtol=1e-12)


def test_a_total_of_independent_events_is_binomial(event):
    found = event.predict_total(rows(0.1, 1, 10), correlation=0, random_state=0)
    assert_array_equal(found.outcomes, found.outcomes.round())
    assert found.outcomes.min() == 0
    for count in range(4):
        assert_allclose(found.cdf(count), stats.binom.cdf(count, 10, 0.1), atol=0.015)


def test_correlated_events_follow_vasiceks_formula(event):
    found = event.predict_total(rows(0.02, 1, 30), correlation=0.3, random_state=0)
    shock = stats.norm.ppf(np.linspace(0, 1, 20_001)[1::2])
    chance = stats.norm.cdf((stats.norm.ppf(0.02) + 0.3**0.5 * shock) / 0.7**0.5)
    for count in 0, 1, 3:
        expected = stats.binom.sf(count, 30, chance).mean()
        assert_allclose(found.exceedance(count), expected, rtol=0.1)


@pytest.mark.parametrize("chance", [1e-3, 1e-5, 1e-8])
def test_an_event_that_plain_draws_would_miss_keeps_its_probability(event, chance):
    found = event.predict_total(rows(chance, 7, 5), correlation=0, random_state=0)
    assert_allclose(found.exceedance(0), 5 * chance, rtol=0.05)


@pytest.mark.parametrize("size", [7, -7])
@pytest.mark.parametrize("chance", [0, 1e-25, 1e-8, 0.3, 1])
def test_the_mean_is_exact_however_rare_the_event(event, chance, size):
    found = event.predict_total(rows(chance, size, 3), correlation=0.2, random_state=0)
    assert_allclose(found.mean(), 3 * chance * size, rtol=1e-12)
    assert set(found.outcomes[0] / size) <= {0, 1, 2, 3}


def test_a_remote_disaster_leaves_the_usual_outcomes_alone(event):
    X = np.array([[0.5, 1], [1e-7, 3e6]])
    found = event.predict_total(X, correlation=0, random_state=0)
    assert_allclose(found.mean(), 0.8, rtol=1e-12)
    assert_allclose(found.cdf(0), 0.5, atol=0.05)


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical])
def test_totals_stand_in_the_order_of_their_labels(normal, container):
    X, labels = np.c_[[1.0, 10, 100, 1000], np.ones(4)], container(list("cabc"))
    shift = np.array([0.1, 0.2, 0.3, 0.4])
    found = normal.predict_total(X, labels, correlation=0, shift=shift)
    assert_allclose(found.mean(), [10.2, 100.3, 1001.5])


def test_groups_of_any_size_are_summed_across_blocks(event, monkeypatch):
    monkeypatch.setattr(_total, "_BUDGET", 0)
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat(np.arange(7), [1, 31, 32, 2100, 2, 33, 1]))
    sizes = rng.integers(1, 100, len(labels))
    found = event.predict_total(np.c_[0 * sizes + 1.0, sizes], labels, correlation=0.5)
    assert_array_equal(found.interval(1).T, [np.bincount(labels, sizes)] * 2)


def test_a_total_does_not_hold_all_draws_at_once(event, monkeypatch):
    monkeypatch.setattr(_total, "_BUDGET", 0)
    tracemalloc.start()
    event.predict_total(rows(0.1, 1, 1500), np.arange(1500) // 50, correlation=0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1500 * 1000 * 8 / 4


def test_scenarios_share_a_shock_within_groups_only(normal):
    X, labels = np.c_[[0.0, 5, -3, 1], [1, 2, 3, 4]], np.array(list("baab"))
    draws = normal.predict_scenarios(
        X, 20_000, groups=labels, correlation=0.6, random_state=0
    )
    expected = 0.6 * (labels == labels[:, None]) + 0.4 * np.eye(4)
    assert_allclose(np.corrcoef(draws), expected, atol=0.03)
    for scores in (draws - X[:, :1]) / X[:, 1:]:
        assert stats.kstest(scores, "norm").statistic < 0.02


def test_scenarios_without_groups_are_of_one_group(event):
    X = np.array([[0.1, 1], [0.3, 1], [0, 1], [1, 1]])
    draws = event.predict_scenarios(X, 10_000, correlation=1, random_state=0)
    assert_allclose(draws.mean(axis=1), X[:, 0], atol=0.02)
    assert (draws[0] <= draws[1]).all()
    assert_array_equal(np.ptp(draws[2:], axis=1), 0)


def test_the_seed_decides_the_draws(normal):
    X = rows(0, 1, 2)
    for ask in (
        lambda **given: normal.predict_scenarios(X, 5, **given),
        lambda **given: normal.predict_total(X, **given).outcomes,
    ):
        one, same, other = (ask(correlation=0.5, random_state=s) for s in (0, 0, 1))
        assert_array_equal(one, same)
        assert (one != other).any()


def test_a_model_that_decides_gives_totals_of_y_at_the_exposure():
    rng = np.random.default_rng(0)
    X, years = rng.normal(size=(200, 1)), rng.uniform(1, 2, 200)
    model = UtilityWeightedRegressor(Ridge(), utility=AsymmetricCost(under="margin"))
    given = {"groups": np.arange(200) // 5, "margin": np.full(200, 9)}
    model.fit(X, rng.poisson(3 * years), exposure=years, **given)
    assert model.correlation_ == model.distribution_.correlation_ < 0.2
    asked = {"exposure": [1, 10, 100], "margin": [9, 9, 9], "random_state": 0}
    means = model.distribution_.predict(X[:3], exposure=asked["exposure"])
    found = model.predict_total(X[:3], [1, 0, 1], **asked)
    assert_allclose(found.mean(), [means[1], means[0] + means[2]], rtol=1e-9)
    draws = model.predict_scenarios(X[:3], 5000, **asked)
    assert_allclose(draws.mean(axis=1), means, rtol=0.05)
    with pytest.raises(ValueError, match="needs exposure="):
        model.predict_total(X)


def test_a_model_without_a_distribution_has_no_totals():
    X = np.arange(20.0)[:, None]
    model = UtilityWeightedRegressor(Ridge(), utility=AsymmetricCost(), decision=None)
    assert model.fit(X, X[:, 0], groups=X[:, 0] // 4).correlation_ is None
    assert not hasattr(model, "predict_total")
    assert not hasattr(model, "predict_scenarios")
    with pytest.raises(NotFittedError):
        DistributionRegressor(Ridge()).predict_total(X, correlation=0)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"correlation": None}, "groups= in fit.*or state correlation="),
        ({"correlation": -0.1}, r"correlation must be .* \[0, 1\]"),
        ({"correlation": 1.1}, "correlation must be"),
        ({"correlation": np.nan}, "correlation must be"),
        ({"correlation": True}, "correlation must be"),
        ({"correlation": np.eye(3)}, "correlation must be"),
        ({"groups": [1, 2]}, "X.*groups"),
        ({"groups": "week"}, "one label for each row"),
        ({"groups": np.ones((3, 2))}, "one label for each row"),
        ({"groups": [1, np.nan, 2]}, "none missing"),
        ({"groups": ["a", None, "b"]}, "none missing"),
        ({"exposure": 2}, "exposure was not given to fit"),
        ({"X": np.empty((0, 2))}, "X is empty"),
    ],
)
def test_bad_input_is_refused(normal, given, words):
    given = {"X": rows(0, 1, 3), "correlation": 0} | given
    with pytest.raises(ValueError, match=words):
        normal.predict_total(**given)
    with pytest.raises(ValueError, match=words):
        normal.predict_scenarios(size=2, **given)


@pytest.mark.parametrize("size", [0, 2.5, None])
def test_the_number_of_scenarios_is_a_positive_integer(normal, size):
    with pytest.raises(ValueError, match="size must be an integer"):
        normal.predict_scenarios(rows(0, 1, 3), size, correlation=0)


@pytest.mark.parametrize(
    ("n_rows", "size", "words"),
    [(1, 10**7 + 1, "size is .* 10,000,000"), (10**5, 10**7, "size times the number")],
)
def test_too_many_scenarios_are_refused(normal, n_rows, size, words):
    with pytest.raises(ValueError, match=words):
        normal.predict_scenarios(rows(0, 1, n_rows), size, correlation=0)
