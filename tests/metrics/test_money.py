"""Skill, plain counts of alarms, pure costs, and several targets."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.metrics import confusion_matrix, r2_score

import skutility as su
from tests.common import heavy_tailed
from tests.metrics.calls import METRICS, bound, parameters

Y, PRED = heavy_tailed(0)
SQUARED = su.CustomUtility(lambda y, p: -((y - p) ** 2))


def test_the_skill_of_squared_error_is_r2():
    weights = np.random.default_rng(0).random(len(Y))
    found = su.utility_skill(Y, PRED, utility=SQUARED, sample_weight=weights)
    assert found == pytest.approx(r2_score(Y, PRED, sample_weight=weights))


def test_skill_is_measured_from_a_given_baseline():
    cost = su.AsymmetricCost("short")
    options = {"utility": cost, "short": [2, 4]}
    assert su.utility_skill([10, 20], [9, 22], baseline=0, **options) == 0.96
    assert su.utility_skill([10, 20], [9, 22], baseline=[12, 20], **options) == -1


@pytest.mark.parametrize("fee", [0, 400])
def test_the_best_constant_may_be_a_discount_or_no_order(fee):
    def payoff(y, p):
        return 5 * np.minimum(y, p) - np.where(p >= 171.5, 1, 4.5) * p - fee * (p > 0)

    sales, orders = np.array([50.0, 150, 150, 50, 50, 150, 0.1, 2000]), np.full(8, 20.0)
    totals = [payoff(sales, np.full(8, p)).mean() for p in np.arange(0, 400, 0.5)]
    utility = su.CustomUtility(payoff)
    exact, earned = payoff(sales, sales).mean(), payoff(sales, orders).mean()
    expected = (earned - max(totals)) / (exact - max(totals))
    assert su.utility_skill(sales, orders, utility=utility) == pytest.approx(expected)


@pytest.mark.parametrize(
    "cost",
    [
        SQUARED,
        su.AsymmetricCost(3),
        su.AlarmUtility(1),
        su.CustomUtility(lambda y, p: np.abs(y - p), greater_is_better=False),
    ],
)
def test_the_ratio_of_a_pure_cost_points_to_skill(cost):
    with pytest.raises(ValueError, match="utility_skill"):
        su.utility_ratio(Y, PRED, utility=cost)
    with pytest.raises(ValueError, match="utility_skill"):
        su.make_utility_scorer(cost, "ratio")


def test_a_fold_in_which_nothing_was_attainable_is_no_pure_cost():
    utility = su.AlarmUtility(100, hit=5)
    assert su.utility_ratio(Y, PRED, utility=utility) == 1
    assert su.utility_ratio(Y, PRED + 100, utility=utility) == 0


@pytest.mark.parametrize(("extremes", "sign"), [("high", 1), ("low", -1)])
def test_the_alarm_table_is_the_confusion_matrix(extremes, sign):
    y, pred = Y.round(), PRED.round()
    (quiet, false), (missed, hit) = confusion_matrix(
        sign * y >= sign, sign * pred >= sign
    )
    assert su.alarm_table(y, pred, limit=1, extremes=extremes) == {
        "hits": hit,
        "misses": missed,
        "false_alarms": false,
        "correct_rejections": quiet,
        "hit_rate": hit / (hit + missed),
        "false_alarm_ratio": false / (hit + false),
    }


def test_a_rate_of_no_events_or_no_alarms_is_nan():
    table = su.alarm_table([1, 2], [1, 2], limit=[5, 6])
    assert np.isnan([table.hit_rate, table.false_alarm_ratio]).all()


@pytest.mark.parametrize("metric", [m for m in METRICS if "curve" not in m.__name__])
def test_every_scalar_metric_takes_several_targets(metric):
    assert "multioutput" in parameters(metric)
    true, pred = np.c_[Y, 3 * Y[::-1]], np.c_[PRED, 2 * PRED[::-1]]
    utilities = [su.Utility().fit(column) for column in true.T]
    each = [
        bound(metric, u)(*pair)
        for u, *pair in zip(utilities, true.T, pred.T, strict=True)
    ]
    call = bound(metric, utilities)
    assert_allclose(call(pd.DataFrame(true), pred, multioutput="raw_values"), each)
    assert call(true, pred) == pytest.approx(np.mean(each))
    with pytest.raises(ValueError, match="one for each of the 2 target"):
        bound(metric, utilities * 2)(true, pred)


def test_each_target_may_have_values_and_columns_of_its_own():
    def short(y, p, margin):
        return -margin * np.maximum(y - p, 0)

    X = pd.DataFrame({"a": [1.0, 2], "b": [10.0, 20]})
    model, true = Ridge().fit(X, np.zeros((2, 3))), np.ones((2, 3))
    utilities = [su.CustomUtility(short, per_row={"margin": name}) for name in "ab"]
    scorer = su.make_utility_scorer([*utilities, su.AsymmetricCost("a")])
    assert scorer(model, X, true) == -(1.5 + 15 + 1.5) / 3
    found = su.total_utility(
        true[:, :2], 0 * X, utility=utilities[0], margin=X, multioutput="raw_values"
    )
    assert_allclose(found, [-3, -30])
