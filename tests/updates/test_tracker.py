"""After a lasting change, updates bring the distribution back to the truth."""

import copy
import pickle
from functools import cache

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from scipy.stats import norm
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import BayesianRidge, PoissonRegressor, Ridge

from skutility import (
    AsymmetricCost,
    CustomUtility,
    DistributionRegressor,
    UtilityWeightedRegressor,
    crps,
)
from tests.common import newsvendor


def rows(n, seed, level=0, spread=1, memory=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, n))
    noise = lfilter([(1 - memory**2) ** 0.5], [1, -memory], noise)
    return x[:, None], 2 * x + level + spread * noise


def as_kind(kind, X, y):
    return X, np.exp(y / 4) if kind == "skewed" else y


@cache
def _fitted(kind):
    inner = {"plain": Ridge(), "skewed": PoissonRegressor(alpha=0)}.get(kind)
    method = "auto" if inner else "native"
    model = DistributionRegressor(inner or BayesianRidge(), method=method)
    return model.fit(*as_kind(kind, *rows(1000, 0)))


def fitted(kind="plain"):
    return copy.deepcopy(_fitted(kind))


def covered(model, X, y):
    low, high = model.predict_interval(X).T
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize("kind", ["plain", "skewed", "native"])
@pytest.mark.parametrize("change", [(3, 2), (-5, 0.5)])
@pytest.mark.slow
def test_intervals_hold_again_200_rows_after_a_change(kind, change):
    new = as_kind(kind, *rows(1000, 9, *change))
    assert covered(fitted(kind), *new) < 0.3
    shares = [
        covered(fitted(kind).update(*as_kind(kind, *rows(200, seed, *change))), *new)
        for seed in range(10, 22)
    ]
    assert 0.86 <= np.mean(shares) <= 0.94


def test_a_change_that_ends_is_forgotten():
    model, new = fitted().update(*rows(200, 1, 3, 2)), rows(1000, 9)
    scores = (
        crps(new[1], m.predict_distribution(new[0]))
        for m in (model.update(*rows(200, 2)), fitted())
    )
    assert_allclose(*scores, rtol=0.02)


@pytest.mark.parametrize(("memory", "wait"), [(0, 1), (0.95, 2)])
def test_without_a_change_updates_cost_little_even_if_outcomes_are_late(memory, wait):
    X, y = rows(3000, 1, memory=memory)
    model = DistributionRegressor(Ridge()).fit(X[:2000], y[:2000])
    plain, scores = crps(y[2000:], model.predict_distribution(X[2000:])), []
    days = np.arange(2000, 3000).reshape(-1, 25)
    for count, day in enumerate(days):
        if count >= wait:
            model.update(X[days[count - wait]], y[days[count - wait]])
        scores.append(crps(y[day], model.predict_distribution(X[day])))
    assert np.mean(scores) < 1.02 * plain


@pytest.mark.parametrize("kind", ["plain", "native"])
def test_one_wild_value_moves_the_intervals_by_under_a_tenth_of_an_error(kind):
    X, y = rows(50, 1)
    model = fitted(kind).update(X, np.r_[y[:-1], 1e300])
    assert_allclose(
        model.predict_interval(X), fitted(kind).predict_interval(X), atol=0.1
    )


def test_values_of_the_wrong_sign_are_reported_and_count_as_zero():
    X, _ = rows(10, 1)
    with pytest.warns(UserWarning, match="10 of the new outcomes lie past a limit"):
        model = fitted("skewed").update(X, np.full(10, -1.0))
    assert model.drift_ == fitted("skewed").update(X, np.zeros(10)).drift_


def counts(n, seed, factor=1):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 1))
    return X, rng.poisson(factor * np.exp(3 + X[:, 0]))


@pytest.mark.parametrize("factor", [0, 0.1, 4])
@pytest.mark.parametrize("size", [1, 20])
def test_the_mean_of_counts_stays_between_the_old_level_and_the_new(factor, size):
    model = DistributionRegressor(PoissonRegressor(alpha=0)).fit(*counts(500, 0))
    X, _ = counts(50, 1)
    before, (low, high) = model.predict(X).sum(), sorted([1, factor])
    for seed in range(2, 22):
        stated = model.update(*counts(size, seed, factor)).predict_distribution(X)
        assert 0.6 * low <= stated.mean().sum() / before <= 1.2 * high
        assert_array_equal(stated.outcomes, stated.outcomes.round().clip(0))
    assert stated.mean().sum() / before == pytest.approx(factor, rel=0.2, abs=0.01)


@pytest.mark.slow
def test_the_rare_events_of_a_steady_process_cost_little():
    losses = []
    for seed in range(5):
        X, y = counts(1500, seed, 0.005)
        model = DistributionRegressor(PoissonRegressor(alpha=0)).fit(X[:1000], y[:1000])
        fixed = copy.deepcopy(model)
        for new in np.arange(1000, 1500).reshape(-1, 50):
            stated = (m.predict_distribution(X[new]) for m in (fixed, model))
            losses.append([crps(y[new], distribution) for distribution in stated])
            model.update(X[new], y[new])
    without, updated = np.mean(losses, axis=0)
    assert updated < 1.02 * without


def days(n_days, seed):
    """Return 50 rows for each day, which share a shock."""
    X, y = rows(50 * n_days, seed)
    return X, y + np.random.default_rng(seed).normal(size=n_days).repeat(50)


def test_one_unusual_day_is_only_partly_followed_if_days_differed_in_training():
    (X, y), (X_new, y_new) = days(40, 0), rows(50, 1, level=-4)
    by_store = np.argsort(np.arange(len(y)) % 50, kind="stable")
    model = DistributionRegressor(Ridge())
    model.fit(X[by_store], y[by_store], groups=by_store // 50)
    assert abs(model.update(X_new, y_new).drift_.shift) < 2
    for seed in range(2, 6):
        model.update(*rows(50, seed, level=-4))
    assert model.drift_.shift == pytest.approx(-4, abs=0.5)


def test_passing_shocks_do_not_delay_the_response_to_a_change():
    model = fitted()
    for seed in range(1, 30):
        # These shocks die away at once, so they count against every half-life.
        model.update(*rows(200, seed, level=0.5 * (-1) ** seed))
    for seed in range(30, 34):
        model.update(*rows(200, seed, level=2))
    assert model.drift_.shift > 1


@pytest.mark.parametrize("size", [1, 20, 400])
def test_a_slow_drift_is_followed_in_calls_of_any_size(size):
    model, (X, y) = fitted(), rows(400, 1, level=np.linspace(0, 3, 400))
    for call in np.arange(400).reshape(-1, size):
        model.update(X[call], y[call])
    assert model.drift_.shift == pytest.approx(3, abs=0.6)


@pytest.mark.parametrize("kind", ["plain", "skewed", "native"])
def test_drift_states_the_new_mean_whatever_the_spread(kind):
    model, X = fitted(kind), rows(20, 2)[0]
    assert model.drift_ == {"factor": 1, "shift": 0, "spread": 1}
    before = model.predict(X)
    drift = model.update(*as_kind(kind, *rows(300, 1, 1, 2))).drift_
    assert drift.spread == pytest.approx(2, rel=0.2)
    assert_allclose(model.predict(X), drift.factor * before + drift.shift)
    assert_allclose(model.predict_distribution(X).mean(), model.predict(X))


def test_the_shift_is_in_the_users_unit_of_exposure():
    (X, y), (X_new, y_new) = rows(500, 0), rows(200, 1, 3)
    model = DistributionRegressor(Ridge()).fit(X, 30 * y, exposure=30)
    shift = model.update(X_new, 30 * y_new, exposure=30).drift_.shift
    assert shift == pytest.approx(3, abs=0.4)


def test_fewer_zeros_raise_the_mean_and_not_the_size_of_other_outcomes():
    def sometimes(n, seed, probability):
        X, y = rows(n, seed, level=20)
        return X, y * (np.random.default_rng(n).random(n) < probability)

    model = DistributionRegressor(Ridge()).fit(*sometimes(1000, 0, 0.3))
    X, y = sometimes(500, 1, 0.9)
    stated = model.update(X, y).predict_distribution(X)
    assert stated.mean().mean() == pytest.approx(y.mean(), rel=0.1)
    assert stated.cdf(0).mean() == pytest.approx(0.1, abs=0.08)


@pytest.mark.parametrize("keyword", ["sample_weight", "groups", "censord"])
@pytest.mark.parametrize("inner", [Ridge(), LGBMRegressor(n_estimators=5, verbose=-1)])
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_keyword_that_update_does_not_take_is_named(inner, keyword):
    X, y = rows(100, 0)
    model = UtilityWeightedRegressor(inner, utility=AsymmetricCost()).fit(X, y)
    with pytest.raises(TypeError, match=f"update does not take {keyword}="):
        model.update(X, y, **{keyword: np.ones(100)})


@pytest.mark.parametrize(
    ("target", "change"),
    [
        (lambda y: -np.exp(y / 4), 3),
        (lambda y: 1e160 * y, 3),
        (lambda y: (y - 1).clip(0), 4),
    ],
    ids=["negative", "huge", "cut off at zero"],
)
def test_the_mean_follows_any_kind_of_target(target, change):
    (X, y), (X_new, y_new) = rows(400, 0), rows(200, 1, change)
    model = DistributionRegressor(Ridge()).fit(X, target(y))
    found = model.update(X_new, target(y_new)).predict(X_new)
    assert found.mean() == pytest.approx(target(y_new).mean(), rel=0.1)


def test_rows_may_come_one_by_one_and_the_state_does_not_grow():
    (X, y), model = rows(40, 1, 3), fitted()
    for row in range(len(y)):
        model.update(X[[row]], y[[row]])
    assert_allclose(model.predict(X), fitted().update(X, y).predict(X), atol=0.05)
    size = len(pickle.dumps(model))
    assert len(pickle.dumps(model.update(*rows(500, 2, 3)))) < size + 200


def test_a_pickle_keeps_updates_and_a_fit_forgets_them():
    model, (X, y) = fitted(), rows(100, 1, 3)
    inner = model.estimator_.predict(X)
    moved = model.update(X, y).predict(X)
    assert_allclose(moved, 2 * X[:, 0] + 3, atol=0.4)
    assert_array_equal(model.estimator_.predict(X), inner)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), moved)
    assert_array_equal(model.fit(*rows(1000, 0)).predict(X), fitted().predict(X))


@pytest.mark.parametrize("utility", [AsymmetricCost(4), CustomUtility(newsvendor)])
def test_decisions_follow(utility):
    model = UtilityWeightedRegressor(Ridge(), utility=utility).fit(*rows(500, 0, 20))
    X, y = rows(400, 1, 25, 3)
    best = norm.ppf(0.8, 2 * X[:, 0] + 25, 3)
    # The errors' standard deviation is 3.
    assert np.abs(model.update(X, y).predict(X) - best).mean() < 0.2 * 3
    assert model.drift_ == model.distribution_.drift_
    assert np.abs(model.distribution_.predict(X) - 2 * X[:, 0] - 25).mean() < 0.2 * 3


def test_counts_stay_whole_and_their_mean_in_proportion_to_the_exposure():
    rng = np.random.default_rng(0)
    X, days = rng.normal(size=(900, 1)), rng.uniform(1, 9, 900)
    rate = np.exp(0.5 * X[:, 0]) * np.repeat([1, 3], [600, 300])
    y, old, new = rng.poisson(rate * days), slice(600), slice(600, None)
    model = DistributionRegressor(PoissonRegressor(alpha=0))
    model.fit(X[old], y[old], exposure=days[old])
    with pytest.raises(ValueError, match="needs exposure="):
        model.update(X[new], y[new])
    daily = model.update(X[new], y[new], exposure=days[new]).predict(X[new], exposure=1)
    assert daily.mean() == pytest.approx(rate[new].mean(), rel=0.08)
    assert_allclose(model.predict(X[new], exposure=30), 30 * daily)
    outcomes = model.predict_distribution(X[new], exposure=2).outcomes
    assert_array_equal(outcomes, outcomes.round().clip(0))


def test_sales_that_met_the_stock_are_no_fall_in_demand():
    X, y = rows(400, 1)
    stock = 2 * X[:, 0]
    told = fitted().update(X, np.minimum(y, stock), censored=y >= stock)
    assert_allclose(told.predict_interval(X), fitted().predict_interval(X), atol=0.2)
    untold = fitted().update(X, np.minimum(y, stock))
    assert (untold.predict(X) < fitted().predict(X) - 0.2).all()


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([[0], [1]], [1], {}, "X.*2.*y.*1"),
        ([[0], [1]], [1, np.nan], {}, "y must be finite"),
        ([[0], [np.nan]], [9, 9], {}, "NaN"),
        ([[0, 1]], [9], {}, "2 features"),
        ([[0], [1]], [9, 99], {}, "within bounds"),
        ([[0]], [9], {"exposure": 1}, "exposure was not given to fit"),
        ([[0]], [9], {"censored": [2]}, "censored must be True or False"),
    ],
)
def test_a_failed_update_names_the_cause_and_changes_nothing(X, y, options, message):
    model = fitted().set_params(bounds=(None, 50)).update(*rows(20, 1, 3))
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.update(X, y, **options)
    assert pickle.dumps(model) == before


def test_update_needs_a_distribution():
    X, y = rows(30, 0)
    assert not hasattr(UtilityWeightedRegressor(Ridge(), decision=None), "update")
    with pytest.raises(NotFittedError):
        UtilityWeightedRegressor(Ridge()).update(X, y)
    with pytest.raises(NotFittedError, match="constant"):
        DistributionRegressor(Ridge()).fit(X, 0 * y).update(X, y)
