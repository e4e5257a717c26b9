"""The rules are the right ones for the utility, and no more than hold up."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import config_context
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.tree import DecisionTreeRegressor

from skutility import (
    AlarmUtility,
    AsymmetricCost,
    CustomUtility,
    Utility,
    UtilityRuleRegressor,
    make_utility_scorer,
    mean_utility,
)
from tests.rules.cases import COST, fitted, steps


def test_it_finds_the_true_rules_and_no_others():
    X, y = steps(300, noise=0.5)
    model = fitted(X, y, cv=3)
    assert [[*map(str, rule.conditions)] for rule in model.rules_] == [
        ["x0 <= 6"],
        ["x0 > 6", "x1 <= 4"],
        ["x0 > 6", "x1 > 4"],
    ]
    # The upper quartile of the noise is 0.34.
    values = [rule.prediction for rule in model.rules_]
    assert values == pytest.approx([1.34, 5.34, 9.34], abs=0.25)


@pytest.mark.slow
def test_noise_beside_a_pair_of_categories_mostly_gets_no_rule():
    def finds_only_the_pair(seed):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(200, 3)), columns=[*"xyz"])
        X["a"], X["b"] = rng.choice([*"uvw"], (2, 200))
        y = 4 * ((X["a"] == "u") & (X["b"] == "v")) + rng.normal(size=200)
        rules = fitted(X, y, cv=3).rules_
        used = {when.feature for rule in rules for when in rule.conditions}
        return len(rules) == 3 and used == {"a", "b"}

    assert sum(map(finds_only_the_pair, range(5))) >= 3


@pytest.mark.parametrize("utility", [None, Utility(loss="bounded"), COST])
def test_pure_noise_gets_one_rule_even_if_every_row_comes_twice(utility):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 4)), rng.lognormal(size=100)
    model = fitted(np.r_[X, X], np.r_[y, y], utility=utility, cv=3)
    assert len(model.rules_) == 1


def test_what_only_tells_the_groups_apart_is_not_kept():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), 8)
    X = rng.normal(size=(20, 3))[groups]
    y = rng.normal(size=20)[groups] + rng.normal(0, 0.1, 160)
    model = UtilityRuleRegressor(utility=COST, cv=3, random_state=0)
    assert len(model.fit(X, y).rules_) > 3
    assert len(model.fit(X, y, groups=groups).rules_) == 1


def test_it_splits_on_spread_where_squared_error_sees_nothing():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, size=(1000, 4))
    y = rng.normal(0, np.where(X[:, 2], 5, 1)) + 0.5 * X[:, 0]
    utility = AsymmetricCost(under=9)
    model = fitted(X, y, utility=utility, max_rules=2)
    assert DecisionTreeRegressor(max_depth=1).fit(X, y).tree_.feature[0] != 2
    assert str(model.rules_[0].conditions[0]) == "x2 <= 0"
    best = [np.quantile(y[X[:, 2] == side], 0.9) for side in (0, 1)]
    assert [rule.prediction for rule in model.rules_] == pytest.approx(best, rel=0.1)


def test_it_finds_a_pair_of_splits_of_which_neither_gains_alone():
    X = np.random.default_rng(0).integers(0, 4, size=(300, 3))
    y = 10.0 * ((X[:, 0] > 1) & (X[:, 1] > 2))
    model = fitted(X, y, utility=AsymmetricCost(over=3))
    assert len(model.rules_) == 3
    assert model.predict(X).tolist() == y.tolist()


def test_a_rare_narrow_tail_is_cut_off_precisely():
    x = np.random.default_rng(0).uniform(size=(3000, 1))
    y = 100.0 * (x[:, 0] > 0.9937)
    model = fitted(x, y, utility=AlarmUtility(50, miss=-10))
    assert ((model.predict(x) >= 50) != (y >= 50)).sum() <= 1


def near(y, pred):
    return 1.0 * (np.abs(y - pred) <= 0.3)


def with_fee(y, order):
    return 5 * np.minimum(y, order) - 2 * order - 2 * (order > 1.234)


def log_error(y, pred):
    return -(np.log(pred / y) ** 2)


@pytest.mark.parametrize(
    "utility",
    [
        Utility(),
        Utility(loss="bounded"),
        COST,
        AsymmetricCost(over=2, power=2),
        AlarmUtility(2.5, miss=-9),
        *map(CustomUtility, (near, with_fee, log_error)),
    ],
)
def test_one_rule_predicts_the_best_constant(utility):
    y = np.random.default_rng(0).lognormal(size=150)
    model = fitted(np.zeros((150, 1)), y, utility=utility)
    worth = [
        model.utility_(y, np.full(150, value)).mean()
        for value in np.r_[y, np.linspace(y.min(), y.max(), 500)]
    ]
    each = model.utility_(y, model.predict(np.zeros((150, 1))))
    # A short number may cost a little, measured by how much utility varies.
    assert each.mean() >= max(worth) - 1e-3 * each.std()


@pytest.mark.parametrize("extremes", ["high", "low"])
def test_an_alarm_is_raised_where_its_probability_repays_it(extremes):
    # The event's chance is 5% or 30%, and an alarm pays from 1 in 6.
    X = np.repeat([0, 1], 100)[:, None]
    sign = 1 if extremes == "high" else -1
    y = sign * np.r_[[250] * 5, [10] * 95, [250] * 30, [10] * 70]
    model = fitted(X, y, utility=AlarmUtility(sign * 200, miss=-5, extremes=extremes))
    assert (sign * model.predict([[0], [1]])).tolist() == [20, 200]


def trucks(load, count):
    return -count - 0.01 * np.maximum(load - 1000 * count, 0)


@pytest.mark.parametrize(
    ("choices", "expected"),
    [("integer", {1, 5, 9}), ([0.1 + 0.2, 5.123456789], {0.1 + 0.2, 5.123456789})],
)
def test_predictions_are_exactly_the_choices(choices, expected):
    X, y = steps(noise=0.1)
    model = fitted(X, y, utility=AsymmetricCost(), choices=choices)
    assert set(model.predict(X)) == expected


@pytest.mark.parametrize("choices", [range(12), range(300)])
def test_choices_need_not_be_in_the_units_of_y(choices):
    X, y = steps()
    model = fitted(X, 1000 * y, utility=CustomUtility(trucks), choices=choices)
    assert model.predict(X).tolist() == y.tolist()


def test_stakes_in_a_column_of_x_split_rows_whose_distribution_is_the_same():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"other": rng.random(400), "margin": np.tile([0.25, 4], 200)})
    y = rng.uniform(0, 100, 400)
    model = fitted(X, y, utility=AsymmetricCost(under="margin"), max_rules=2)
    assert model.predict(X[:2]) == pytest.approx([20, 80], abs=6)
    expected = mean_utility(y, model.predict(X), utility=model.utility, margin=X.margin)
    assert model.score(X, y) == pytest.approx(expected)


def test_stakes_by_keyword_reach_fit_and_score_with_and_without_routing():
    y, margin = np.arange(1.0, 41), np.full(40, 3)
    X = np.zeros((40, 1))
    model = UtilityRuleRegressor(utility=AsymmetricCost(under="margin"), max_rules=1)
    assert model.fit(X, y, margin=margin).predict(X[:1]) == [30]
    with pytest.raises(ValueError, match="pass margin= by keyword"):
        model.score(X, y)
    with pytest.raises(TypeError, match="unexpected keyword argument 'price'"):
        model.fit(X, y, margin=margin, price=margin)
    # scikit-learn 1.6 routes nothing to a model's own score that it does not name.
    old = sklearn.__version__.startswith("1.6")
    scoring = make_utility_scorer(model.utility) if old else None
    with config_context(enable_metadata_routing=True):
        params = {"margin": margin}
        routed = cross_val_score(model, X, y, scoring=scoring, params=params)
    plain = cross_val_score(model.set_params(utility=COST), X, y)
    assert routed == pytest.approx(plain)


def test_weights_decide_the_split_and_the_predictions():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 10)
    y = np.array([0, 10, 4, 14] * 10)
    utility = AsymmetricCost(power=2)
    assert (
        fitted(X, y, utility=utility, max_rules=2).rules_[0].conditions[0].feature
        == "x1"
    )
    model = fitted(X, y, [1, 1e-9, 3, 1e-9] * 10, utility=utility, max_rules=2)
    assert model.predict(X[[0, 2]]) == pytest.approx([0, 4], abs=0.01)


def test_rows_without_weight_and_the_scale_of_weights_change_nothing():
    X, y = steps(80, noise=2)
    weights = np.arange(80) % 3
    kept = weights > 0
    model = fitted(X, np.where(kept, y, 1e6), 2.0**500 * weights, cv=2)
    assert model.rules_ == fitted(X[kept], y[kept], weights[kept], cv=2).rules_
    assert len(fitted(X, y, weights, cv=KFold(2)).rules_) > 1


def test_the_limits_on_size_hold():
    X, y = steps(noise=3)
    model = fitted(X, y, max_rules=7, min_samples_leaf=20)
    assert 3 <= len(model.rules_) <= 7
    assert np.bincount(model.apply(X)).min() >= 20
    assert len(fitted(X, y, max_depth=1).rules_) == 2


def test_it_works_in_a_search_and_leaves_a_frozen_utility_as_it_is():
    X, y = steps(60, noise=0.1)
    utility = FrozenEstimator(Utility(loss="bounded").fit([0, 1, 1, 2, 2, 3, 9]))
    model = UtilityRuleRegressor(utility=utility, cv=None, random_state=0)
    search = GridSearchCV(model, {"max_rules": [1, 3]}, cv=2).fit(X, y)
    assert search.best_params_ == {"max_rules": 3}
    assert search.best_estimator_.utility_(y, y) == pytest.approx(
        utility.estimator(y, y)
    )
