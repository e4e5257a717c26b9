"""The correlation that is learned from the groups of fit."""

import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import PoissonRegressor, Ridge, TweedieRegressor
from sklearn.model_selection import GroupShuffleSplit

from skutility import DistributionRegressor
from skutility.distribution import _total
from skutility.regressor import _correlation
from tests.distribution.models import Event, Normal, rows
from tests.stored.format_2 import cases
from tests.stored.releases import load_stored


def scores(correlation, n_groups, size, seed=0):
    """Return standard normal values with this correlation in groups, and labels."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(n_groups * size) // size
    shock, own = rng.normal(size=n_groups)[groups], rng.normal(size=len(groups))
    return correlation**0.5 * shock + (1 - correlation) ** 0.5 * own, groups


def native(y, groups, sd=1.0, **given):
    X = np.c_[np.zeros(len(y)), np.broadcast_to(sd, len(y))]
    model = DistributionRegressor(Normal(), method="native")
    return model.fit(X, y, groups=groups, **given).correlation_


@pytest.mark.parametrize("correlation", [0, 0.4, 1])
def test_a_models_own_distribution_learns_it_from_the_training_rows(correlation):
    assert native(*scores(correlation, 400, 5)) == pytest.approx(correlation, abs=0.07)


def test_distributions_that_are_too_wide_or_off_centre_do_not_change_it():
    y, groups = scores(0.3, 200, 5)
    assert native(y + 1, groups, sd=3) == pytest.approx(native(y, groups), abs=0.01)


def test_rare_events_neither_weaken_nor_inflate_it(monkeypatch):
    monkeypatch.setattr(_correlation, "_SAMPLED_ROWS", 100_000)
    z, groups = scores(0.5, 10_000, 10)
    model = DistributionRegressor(Event())
    model.fit(rows(0.02, 1, len(z)), 1.0 * (z > stats.norm.isf(0.02)), groups=groups)
    assert model.correlation_ == pytest.approx(0.5, abs=0.07)


def test_copies_of_a_row_count_in_their_own_groups():
    z, groups = scores(0.4, 400, 10)
    x = np.arange(len(z)) % 3
    y = stats.poisson.ppf(stats.norm.cdf(z), 1 + x)
    model = DistributionRegressor(PoissonRegressor(alpha=0))
    model.fit(x[:, None], y, groups=groups)
    assert model.correlation_ == pytest.approx(0.4, abs=0.07)


def test_a_row_that_is_held_out_twice_is_no_pair():
    y, groups = scores(0, 300, 2)
    cv = GroupShuffleSplit(5, test_size=0.6, random_state=0)
    X = np.random.default_rng(1).normal(size=(len(y), 1))
    model = DistributionRegressor(Ridge(), cv=cv).fit(X, y, groups=groups)
    assert model.correlation_ < 0.2


def test_the_rows_that_move_a_total_decide_it():
    (large, first), (small, second) = scores(0.6, 1200, 3), scores(0, 1200, 3, seed=1)
    sd = np.repeat([100, 1], [len(large), len(small)])
    found = native(sd * np.r_[large, small], np.r_[first, second], sd)
    # This one correlation for all pairs gives a total its true variance.
    expected = 0.6 * 6 * 100**2 / (303**2 - 3 * 100**2 - 3)
    assert found == pytest.approx(expected, abs=0.08)


def test_groups_count_by_their_sample_weight():
    (tied, first), (free, second) = scores(0.6, 300, 4), scores(0, 300, 4, seed=1)
    y, groups = np.r_[tied, free], np.r_[first, second + 300]
    none, little = (
        native(y, groups, sample_weight=np.repeat([1, weight], 1200))
        for weight in (0, 0.01)
    )
    assert none == pytest.approx(native(tied, first))
    assert none - 0.03 < little < none


def test_groups_of_next_to_no_weight_teach_nothing():
    (y, groups), X = scores(0.8, 40, 5), np.arange(200.0)[:, None]
    y = np.where(groups < 10, 3 * (-1) ** np.arange(200), y)
    model = DistributionRegressor(Ridge())
    model.fit(X, y, np.where(groups < 10, 1e-200, 1), groups)
    assert model.correlation_ > 0.6


def test_a_sample_of_a_large_table_keeps_rows_with_their_groups(monkeypatch):
    monkeypatch.setattr(_correlation, "_SAMPLED_ROWS", 1500)
    y, groups = scores(0.5, 20_000, 2)
    groups = np.where(groups < 2000, groups, 20_000 + np.arange(len(y)))
    assert native(y, groups) == pytest.approx(0.5, abs=0.09)


@pytest.mark.parametrize("method", ["residuals", "native"])
@pytest.mark.parametrize("groups", [None, np.arange(40), np.arange(40).clip(10)])
def test_it_is_unknown_without_two_groups_of_several_rows(method, groups):
    y = np.random.default_rng(0).normal(size=40)
    model = DistributionRegressor(Normal(), method=method)
    assert model.fit(rows(0, 1, 40), y, groups=groups).correlation_ is None


def test_a_constant_target_has_a_certain_total():
    X, groups = np.arange(12.0)[:, None], np.arange(12) // 3
    model = DistributionRegressor(Ridge()).fit(X, np.full(12, 2), groups=groups)
    assert model.correlation_ == 0
    assert model.predict_total(X).interval(1).tolist() == [[24, 24]]


@pytest.mark.parametrize(
    ("shock", "sizes"), [(0, False), (0.5, False), (0.5, True)], ids=str
)
def test_totals_of_new_groups_hold_their_level(shock, sizes, monkeypatch):
    monkeypatch.setattr(_total, "_BUDGET", 0)
    rng = np.random.default_rng(0)
    groups, X = np.arange(3000) // 5, rng.normal(size=(3000, 1))

    def outcomes(X, groups, n_worlds):
        shocks = rng.normal(size=(n_worlds, groups.max() + 1))[:, groups]
        errors = shock * shocks + rng.normal(size=shocks.shape)
        return np.exp(1.5 * X[:, 0] + 0.3 * errors) if sizes else X[:, 0] + errors

    model = DistributionRegressor(TweedieRegressor(power=2 * sizes, alpha=0))
    model = pickle.loads(
        pickle.dumps(model.fit(X, outcomes(X, groups, 1)[0], groups=groups))
    )
    X, groups = X[:200], groups[:200]
    low, high = model.predict_total(X, groups, random_state=0).interval(0.9).T
    totals = outcomes(X, groups, 500).reshape(500, -1, 5).sum(axis=2)
    assert 0.87 < np.mean((low <= totals) & (totals <= high)) < 0.93


def test_models_of_format_2_give_totals_with_a_stated_correlation(tmp_path):
    stored = load_stored(2, tmp_path)
    asked = {name: (X[:3], keywords) for name, *_, X, keywords in cases()}
    assert stored["no decision"][0].correlation_ is None
    for name in "residuals", "alone", "forest", "native", "point mass", "constant":
        (model, expected), (X, keywords) = stored[name], asked[name]
        assert model.correlation_ is None
        with pytest.raises(ValueError, match="state correlation="):
            model.predict_total(X, **keywords)
        found = model.predict_total(X, correlation=0.2, **keywords)
        assert found.mean()[0] == pytest.approx(expected["mean"][:3].sum())


def test_models_of_format_1_say_to_fit_again(tmp_path):
    models = [
        m for m, *_ in load_stored(1, tmp_path).values() if hasattr(m, "decision_")
    ]
    assert models
    for model in models:
        assert model.correlation_ is None
        if model.decision is not None:
            with pytest.raises(ValueError, match="Fit it again"):
                model.predict_total([[0.0]], correlation=0)
