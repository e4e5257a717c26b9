"""The regressor earns what a hand-written formula would, for payoffs in money."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm, poisson
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.model_selection import cross_val_score
from sklearn.multioutput import MultiOutputRegressor

from skutility import (
    AsymmetricCost,
    CustomUtility,
    Distribution,
    best_prediction,
    expected_utility,
    make_utility_scorer,
)
from tests.decision.payoffs import FIXED_KINDS, KINDS, every_kind, random_payoff, regret
from tests.regressor.shop import demand, profit, wrap


def counts(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 1))
    mean = np.exp(1 + 0.6 * X[:, 0])
    return X, rng.poisson(mean), mean


@pytest.mark.parametrize("slope", [30, 1000, 30_000])
def test_the_shift_for_a_steep_side_does_not_depend_on_the_targets_range(slope):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(3000, 1))
    y = slope * X[:, 0] + 8 * rng.normal(size=3000)
    model = wrap(lambda y, p: 0.1 * (p - y) + 1 - np.exp(0.1 * (p - y))).fit(X, y)
    assert np.mean(model.predict(X) - slope * X[:, 0]) == pytest.approx(-3.2, abs=0.5)


def test_nothing_is_ordered_where_a_fee_makes_ordering_lose():
    model = wrap(lambda y, p: profit(y, p) - 280 * (p > 0)).fit(*demand(2000))
    X, y = demand(20_000, seed=1)
    orders = model.predict(X)
    assert (orders[X[:, 0] < -0.2] == 0).all()
    assert (orders[X[:, 0] > 0.2] > 100).all()
    assert model.score(X, y) == pytest.approx(24.2, abs=1)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_far_tail_takes_no_order_past_zero(sign):
    X, y = demand(300)
    model = wrap(lambda y, p: profit(sign * y, sign * p, price=1)).fit(X, sign * y)
    assert (sign * model.predict_quantiles([[-3.5]], [0, 1])).min() < 0
    assert model.predict([[-3.5]]) == 0


def test_the_targets_whole_range_is_searched_for_a_discount():
    model = wrap(lambda y, p: 5 * np.minimum(y, p) - np.where(p >= 140, 1, 2) * p)
    assert model.fit(*demand(1000)).predict([[0]]) == 140


@every_kind
def test_decisions_equal_brute_force_on_the_models_own_distribution(kind):
    rng, (X, y) = np.random.default_rng(KINDS.index(kind)), demand(200)
    payoff, k, new = random_payoff(kind, rng), rng.uniform(0.6, 1.5, 200), slice(12)
    choices = "integer" if KINDS.index(kind) % 2 else None
    grid = np.arange(0, y.max(), 1 if choices else 0.1)
    model = wrap(CustomUtility(payoff, per_row=["k"]), choices=choices).fit(X, y, k=k)
    distribution, found = (
        model.predict_distribution(X[new]),
        model.predict(X[new], k=k[new]),
    )
    assert regret(payoff, distribution, found, grid, k[new]) <= 1e-3
    found, most = wrap(payoff, choices=choices).fit(X, y).predict(X[new]), 1e-3
    if kind not in FIXED_KINDS:
        # Brute force gains up to a quantile's weight by sitting on one. Real outcomes
        # lie between the quantiles too, so the table is judged on finer ones.
        levels = distribution.weights[0].cumsum() - distribution.weights[0] / 2
        fine = [
            np.interp(np.r_[0.5:2000] / 2000, levels, v) for v in distribution.outcomes
        ]
        distribution, most = Distribution(fine), 1e-2
    assert regret(payoff, distribution, found, grid, np.ones(12)) <= most


def test_a_stock_out_penalty_earns_the_best_possible_without_a_search_for_each_row():
    calls = []

    def payoff(y, p):
        calls.append(len(y))
        return profit(y, p) - 100 * (y > p)

    model, (X, _) = wrap(payoff).fit(*demand(2000)), demand(500, seed=1)
    calls.clear()
    z = (model.predict(X) - 100 - 20 * X[:, 0]) / 10
    assert sum(calls) < 10 * 125 * len(X)

    def worth(z):
        return 50 * (z * norm.sf(z) - norm.pdf(z)) - 20 * z - 100 * norm.sf(z)

    assert worth(z).mean() >= worth(np.linspace(0, 3, 300)).max() - 0.5


def test_a_payoff_with_steps_gets_exact_counts():
    X, y, _ = counts(1500)
    utility = CustomUtility(lambda y, p: -np.maximum(p - y, 0) - 4 * (y > p))
    model = wrap(utility, PoissonRegressor(alpha=0)).fit(X, y)
    distribution = model.predict_distribution(X[:300])
    ours, best = (
        expected_utility(distribution, orders, utility=utility).mean()
        for orders in (
            model.predict(X[:300]),
            best_prediction(distribution, utility=utility),
        )
    )
    assert ours >= 1.005 * best


def test_a_price_for_each_row_earns_what_the_poisson_formula_does():
    (X, y, _), (X_new, y_new, mean) = counts(3000), counts(5000, seed=1)
    price = np.random.default_rng(2).uniform(2.1, 12, 5000)
    utility = CustomUtility(profit, per_row=["price"])
    model = wrap(utility, PoissonRegressor(alpha=0), choices="integer")
    orders = model.fit(X, y, price=price[:3000]).predict(X_new, price=price)
    formula = profit(y_new, poisson.ppf(1 - 2 / price, mean), price).mean()
    assert_array_equal(orders, orders.round())
    assert profit(y_new, orders, price).mean() >= 0.99 * formula
    promised = model.predict_utility(X_new, price=price).mean()
    assert promised == pytest.approx(formula, rel=0.05)


def test_a_concave_payoff_gets_its_exact_quantile_or_nothing():
    (X, y), price = demand(300), np.linspace(0.5, 40, 300)
    model = wrap(CustomUtility(profit, per_row=["price"])).fit(X, y, price=price)
    distribution, levels = model.predict_distribution(X), (1 - 2 / price).clip(0)
    expected = [
        distribution[row].quantile(q)[0] * (q > 0) for row, q in enumerate(levels)
    ]
    assert_allclose(model.predict(X, price=price), expected)


@pytest.mark.parametrize("decision", ["auto", "forecast", None])
def test_every_prediction_is_one_of_the_choices(decision):
    X, y, _ = counts(500)
    for choices in [0, 2, 4, 6], [0.1, 2.7, 9.3]:
        model = wrap(profit, choices=choices, decision=decision).fit(X, y)
        assert set(model.predict(np.linspace(-9, 9, 200)[:, None])) == set(choices)


def test_packs_stated_by_a_penalty_are_told_to_use_choices():
    X, y, _ = counts(200)
    model = wrap(lambda y, p: profit(y, p) - 1e6 * ~np.isin(p, [0, 2, 4, 6]))
    with pytest.warns(UserWarning, match="choices"):
        model.fit(X, y)


@pytest.mark.parametrize(
    "loss",
    [
        lambda y, p: (y - p) ** 2,
        lambda y, p: np.abs(y - p) > 15,
        lambda y, p: 2 * p + 5 * np.maximum(y - p, 0),
        lambda y, p: np.where(y > p, 3 * (y - p), p - y),
    ],
)
def test_a_loss_without_its_minus_sign_is_noticed(loss):
    X, y = demand(200)
    with pytest.warns(UserWarning, match="greater_is_better") as caught:
        wrap(loss, action_bounds=(0, 200)).fit(X, y)
    assert caught[0].filename == __file__
    model = wrap(CustomUtility(loss, greater_is_better=False)).fit(X, y)
    assert np.abs(model.predict(X) - y).mean() < 12


def test_a_payoff_that_is_no_loss_is_not_taken_for_one():
    X, y = demand(200)
    bids = wrap(lambda rival, bid: (300 - bid) * (bid > rival)).fit(X, y).predict(X)
    assert (bids > y).mean() > 0.9

    def staffing(calls, shifts):
        assert np.isin(shifts, [1, 2, 3]).all()
        return np.minimum(calls, 50 * shifts) - 20 * shifts

    model = wrap(staffing, choices=[1, 2, 3]).fit(X, y)
    assert_array_equal(model.predict([[-2.5], [0], [2.5]]), [1, 2, 3])


@pytest.mark.parametrize("n_rows", [20, 21, 200])
@pytest.mark.parametrize("decision", ["auto", None])
def test_a_payoff_that_is_not_vectorised_is_named_with_the_way_out(n_rows, decision):
    X, y = demand(n_rows)

    def closes_over(demand, order):
        return profit(demand, order, y)

    def branches(demand, order):
        return order if demand > order else demand

    with pytest.raises(ValueError, match=r"(?s)closes_over.*per_row"):
        wrap(closes_over, decision=decision).fit(X, y)
    with pytest.raises(ValueError, match=r"(?s)branches.*np\.where"):
        wrap(branches, decision=decision).fit(X, y)


def test_several_horizons_are_scored_at_once():
    (X, y), cost = demand(200), AsymmetricCost(3)
    Y, split = np.c_[y, 2 * y[::-1]], [(np.arange(150), np.arange(150, 200))]
    model = wrap(cost, LinearRegression())
    scorer = make_utility_scorer(cost)
    both = cross_val_score(MultiOutputRegressor(model), X, Y, cv=split, scoring=scorer)
    each = [cross_val_score(model, X, column, cv=split) for column in Y.T]
    assert both == pytest.approx(np.mean(each))


@pytest.mark.parametrize("by_row", [False, True])
def test_skops_needs_only_the_types_that_the_manual_lists(
    by_row, monkeypatch, tmp_path
):
    pytest.importorskip("skops.io")
    page = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text("utf-8")
    (X, y, _), values = counts(300), {"price": np.linspace(3, 9, 300)} if by_row else {}
    boosting = HistGradientBoostingRegressor(max_iter=3)
    model = wrap(CustomUtility(profit, per_row=[*values]), boosting, choices="integer")
    names = {"model": model.fit(X, y, **values)}
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python3\n(.*?)```", page, re.DOTALL)[1], names)
    assert_array_equal(names["loaded"].predict(X, **values), model.predict(X, **values))
    for name in set(names["trusted"]) - {f"{__name__}.profit"}:
        assert name.startswith("skutility.") or f"{name.split('.')[-1]}`" in page
