"""``action_bounds`` limit the prediction alone, which is the best one within them."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from skutility import AsymmetricCost, CustomUtility, make_utility_scorer
from tests.decision.payoffs import (
    FIXED_KINDS,
    KINDS,
    random_payoff,
    regret_within,
    worth,
)
from tests.regressor.shop import demand, profit, wrap

X, Y = demand(60)
SHELF = np.random.default_rng(1).uniform(40, 160, 60)
FRAME = pd.DataFrame({"x": X[:, 0], "shelf": SHELF})
COST, CHEAP = AsymmetricCost(3), {"decision": "forecast", "cv": 2}
BY_ROW = CHEAP | {"action_bounds": (0, "shelf")}
BOTH_ENDS = CHEAP | {"action_bounds": ("least", "most")}


def with_fee(y, p):
    return profit(y, p) - 200 * (p > 0)


@pytest.mark.parametrize("kind", FIXED_KINDS)
def test_the_table_and_the_search_equal_brute_force_within_the_limits(kind):
    rng = np.random.default_rng(number := KINDS.index(kind))
    payoff, grid = random_payoff(kind, rng), np.arange(0, 250, (0.25, 1, 6)[number % 3])
    choices = (None, "integer", grid)[number % 3]
    model = wrap(payoff, choices=choices, **BOTH_ENDS).fit(X, Y, least=0, most=SHELF)
    low = rng.uniform(0, 120, 12) * (np.arange(12) % 2)
    high, new = low + rng.uniform(6, 130, 12), X[:12]
    found = model.predict(new, least=low, most=high)
    distribution, k = model.predict_distribution(new, most=high), np.ones(12)
    assert regret_within(payoff, distribution, found, grid, k, low, high) <= 1e-3
    assert choices is None or np.isin(found, grid).all()
    expected = worth(payoff, distribution, found[:, None], k)[:, 0]
    assert_allclose(model.predict_utility(new, least=low, most=high), expected)


@pytest.mark.parametrize("kind", KINDS[len(FIXED_KINDS) :])
def test_jumps_that_move_with_the_outcome_are_found_within_the_limits(kind):
    rng, k = np.random.default_rng(KINDS.index(kind)), np.linspace(0.6, 1.5, 8)
    payoff, low = random_payoff(kind, rng), rng.uniform(0, 130, 8)
    high, grid = low + rng.uniform(20, 100, 8), np.arange(0, 230, 0.25)
    model = wrap(CustomUtility(payoff, per_row=["k"]), **BOTH_ENDS)
    found = model.fit(X, Y, least=0, most=SHELF, k=1).predict(
        X[:8], least=low, most=high, k=k
    )
    distribution = model.predict_distribution(X[:8])
    assert regret_within(payoff, distribution, found, grid, k, low, high) <= 1e-3


def test_a_band_is_found_where_the_limits_lie_beside_the_middle_outcome():
    def payoff(y, p, k):
        return 100 * (np.abs(y - p) <= 3 * k) + p

    low, new, k = np.linspace(104, 115, 12), np.zeros((12, 1)), np.ones(12)
    model = wrap(CustomUtility(payoff, per_row=["k"]), **BOTH_ENDS)
    model.fit(X, Y, least=0, most=SHELF, k=1)
    found = model.predict(new, least=low, most=low + 10, k=k)
    distribution, grid = model.predict_distribution(new), np.arange(104, 125, 0.05)
    assert regret_within(payoff, distribution, found, grid, k, low, low + 10) <= 1e-3


def test_a_shelf_too_small_to_pay_the_fee_stays_empty():
    options = CHEAP | {"bounds": (0, None)}
    for shelf, order in (60, 0), (80, 80):
        model = wrap(with_fee, action_bounds=(None, shelf), **options).fit(X, Y)
        assert model.predict([[1]]) == order
        assert model.predict_quantiles([[1]], 0.5) > 100


def test_a_limit_beyond_those_of_fit_reaches_a_far_discount():
    def payoff(y, p):
        return 5 * np.minimum(y, p) - np.where(p >= 300, 0.1, 2) * p

    for seen in 200, np.inf:
        model = wrap(payoff, **BY_ROW).fit(X, Y, shelf=seen)
        assert model.predict([[0]], shelf=400) == 300
        assert 100 < model.predict([[0]], shelf=299) < 120


def test_a_steep_side_past_the_limit_does_not_cut_off_the_outcomes():
    model = wrap(lambda y, p: -np.exp(0.1 * (y - p)) - p, **BY_ROW)
    assert model.fit(X, Y, shelf=SHELF).predict([[9]], shelf=240) == 240 > Y.max()


def test_a_payoff_may_refuse_what_is_past_its_rows_limit():
    def payoff(y, p, shelf):
        assert (p <= shelf).all()
        return profit(y, p)

    model = wrap(CustomUtility(payoff, per_row=["shelf"]), **BY_ROW)
    found = model.fit(X, Y, shelf=SHELF).predict([[2], [2]], shelf=[0, 50])
    assert_array_equal(found, [0, 50])


@pytest.mark.parametrize("decision", ["forecast", None])
def test_a_quantile_or_a_forecast_is_clipped(decision):
    free = wrap(COST, decision=decision, cv=2).fit(FRAME, Y).predict(FRAME)
    model = wrap(COST, **BY_ROW | {"decision": decision}).fit(FRAME, Y)
    model = pickle.loads(pickle.dumps(model)).set_params(action_bounds=None)
    assert_allclose(model.predict(FRAME), np.minimum(free, SHELF))
    assert_allclose(model.predict(FRAME, shelf=90), np.minimum(free, 90))


def test_a_limit_is_found_by_name_among_columns_in_another_order():
    class Positional(Ridge):
        def predict(self, X):
            return np.asarray(X) @ self.coef_ + self.intercept_

    model = wrap(COST, Positional(), **BY_ROW).fit(FRAME, Y)
    assert_array_equal(model.predict(FRAME[["shelf", "x"]]), model.predict(FRAME))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 200),
        ({"action_bounds": (0, 250)}, 250),
        ({"choices": "integer"}, 200),
        ({"choices": [0, 100, 300]}, 300),
        ({"choices": [0, 100, 300], "action_bounds": (None, 250)}, 100),
    ],
)
def test_bounds_limit_predictions_only_where_nothing_else_does(options, expected):
    model = wrap(lambda y, p: p + 0 * y, bounds=(0, 200), **CHEAP, **options)
    assert model.fit(X, Y).predict([[0]]) == expected


def test_among_duplicates_the_forecast_gives_way_to_the_best_action_within_the_limits():
    rng = np.random.default_rng(0)
    item = rng.integers(60, size=300)
    y, shelf = rng.uniform(70, 150, 60)[item], rng.uniform(40, 160, 300)
    model = wrap(with_fee, DecisionTreeRegressor(), **BY_ROW)
    with pytest.warns(UserWarning, match="duplicates"):
        model.fit(X[item], y, shelf=shelf)
    expected = np.minimum(y, shelf) * (3 * shelf > 200)
    assert_allclose(model.predict(X[item], shelf=shelf), expected)


def test_limits_reach_scorers_by_column_or_by_routing():
    train, test, table = np.arange(40), np.arange(40, 60), FRAME.to_numpy()
    model, options = (
        wrap(COST, **BY_ROW),
        {"cv": [(train, test)], "error_score": "raise"},
    )
    orders = model.fit(FRAME[:40], Y[:40]).predict(FRAME[40:])
    earned = pytest.approx(COST(Y[40:], orders).mean())
    for scoring in None, make_utility_scorer(COST):
        assert cross_val_score(model, FRAME, Y, scoring=scoring, **options)[0] == earned
    by_row = make_utility_scorer(COST).set_score_request(shelf=True)
    # scikit-learn 1.6 reads the requests of score from the class.
    own = [] if sklearn.__version__.startswith("1.6") else [None]
    options["params"] = {"shelf": SHELF}
    with config_context(enable_metadata_routing=True):
        for scoring in by_row, *own:
            scores = cross_val_score(model, table, Y, scoring=scoring, **options)
            assert scores[0] == earned


def test_a_scaled_column_is_refused_unless_the_keyword_is_given():
    scaler = StandardScaler().set_output(transform="pandas")
    model = wrap(COST, action_bounds=(None, "shelf"), decision=None)
    with pytest.raises(ValueError, match=r"action_bounds reads shelf.*scaled"):
        make_pipeline(scaler, model).fit(FRAME, Y)
    model.fit(scaler.fit_transform(FRAME), Y, shelf=SHELF)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": (0, 90)}, "y must lie within.*use action_bounds"),
        ({"bounds": (0, SHELF)}, "(?s)must be a number or None.*use action_bounds"),
        ({"action_bounds": (0, SHELF)}, "high end of action_bounds.*or a name"),
        ({"action_bounds": "shelf"}, "action_bounds must be a pair"),
        ({"action_bounds": (0, 1, "shelf")}, "action_bounds must be a pair"),
        ({"action_bounds": (2, 1)}, "low ≤ high"),
        ({"action_bounds": (0, "room")}, "column 'room' of X.*room="),
        ({"action_bounds": (0, "groups")}, "cannot be called 'groups'"),
        ({"action_bounds": (160, "shelf")}, "low ≤ high.* row 0"),
        ({"action_bounds": (0, "shelf"), "choices": [200]}, "choices.* row 0"),
    ],
)
def test_bad_limits_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        wrap(COST, **options).fit(FRAME, Y)
