import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import (
    average_precision_score,
    mean_absolute_error,
    roc_auc_score,
    root_mean_squared_error,
)

import skutility as su
from tests.common import (
    V_SHAPE,
    case_relevance,
    every_case,
    every_loss,
    every_relevance,
    heavy_tailed,
    newsvendor,
)

UTILITY = su.Utility(V_SHAPE, miss_weight=0.75, max_benefit=2, max_cost=4)
# A hit, a miss, a false alarm and a half-way prediction: U = 2, −3, −1 and −0.75.
TRUE, PREDICTED = [10, 10, 0, 10], [10, 0, 10, 5]


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (su.total_utility, -2.75),
        (su.total_benefit, 3),
        (su.total_cost, 5.75),
        (su.mean_utility, -2.75 / 4),
        (su.normalized_utility, (4 - 2.75 / 4) / 6),
        (su.utility_ratio, -2.75 / 6),
        (su.utility_precision, (6 + 3) / 12),
        (su.utility_recall, (6 + 1 + 3.25) / 18),
        (
            su.utility_pr_auc,
            6 / 18 * 6 / 9 + 3.25 / 18 * 9.25 / 12.25 + 1 / 18 * 10.25 / 13.25,
        ),
        (su.utility_roc_auc, 6 / 18 / 2),
    ],
)
def test_values_worked_by_hand(metric, expected):
    assert metric(TRUE, PREDICTED, utility=UTILITY) == pytest.approx(expected)


def test_curves_worked_by_hand():
    precision, recall, cuts = su.utility_pr_curve(TRUE, PREDICTED, utility=UTILITY)
    assert_allclose(precision, [10.25 / 13.25, 9.25 / 12.25, 6 / 9, 1])
    assert_allclose(recall * 18, [10.25, 9.25, 6, 0])
    assert_allclose(cuts, [0, 0.5, 1])
    false_alarms, hits, cuts = su.utility_roc_curve(TRUE, PREDICTED, utility=UTILITY)
    assert_allclose(false_alarms, [0, 1, 1, 1])
    assert_allclose(hits, recall[::-1])
    assert_allclose(cuts, [np.inf, 1, 0.5, 0])


@every_case
def test_summaries_equal_those_of_uba_and_iron(case):
    y, pred, expected = case["y_true"], case["y_pred"], case["bounded"]
    utility = su.Utility(
        case_relevance(case), loss="bounded", miss_weight=expected["miss_weight"]
    ).fit(y)
    events = {"utility": utility, "threshold": expected["threshold"]}
    found = {
        "mean": su.mean_utility(y, pred, utility=utility),
        "normalized": su.normalized_utility(y, pred, utility=utility),
        "precision": su.utility_precision(y, pred, **events),
        "recall": su.utility_recall(y, pred, **events),
        "f1": su.utility_fbeta(y, pred, **events),
        "f2": su.utility_fbeta(y, pred, beta=2, **events),
    }
    assert found == pytest.approx({name: expected[name] for name in found}, abs=1e-9)
    area = su.sera(y, pred, relevance=utility.relevance_)
    assert area == pytest.approx(case["sera_step_0.001"], rel=0.005)


@every_relevance
@every_loss
def test_totals_add_up_and_exact_predictions_score_one(relevance, loss):
    y, pred = heavy_tailed(4)
    options = {"utility": su.Utility(relevance, loss=loss, max_cost=3).fit(y)}
    net = su.total_benefit(y, pred, **options) - su.total_cost(y, pred, **options)
    assert su.total_utility(y, pred, **options) == pytest.approx(net)
    assert su.utility_ratio(y, y, **options) == 1
    for metric in su.utility_fbeta, su.utility_pr_auc, su.utility_roc_auc:
        assert metric(y, y, threshold=0.5, **options) == pytest.approx(1)


def test_areas_become_the_usual_ones_when_every_alarm_counts_alike():
    y, pred = heavy_tailed(5)
    ramp = su.ControlPointRelevance([(-9, 0), (9, 1)])
    utility = su.Utility(ramp, loss=lambda y, _: 0 * y, max_benefit=1e-12)
    score = ramp.transform(pred)
    area = su.utility_roc_auc(y, pred, utility=utility, threshold=0.5)
    weights = np.where(y >= 0, 1, 1 - ramp.transform(y))
    assert area == pytest.approx(roc_auc_score(y >= 0, score, sample_weight=weights))
    utility.set_params(max_benefit=1, max_cost=1e-12)
    area = su.utility_pr_auc(y, pred, utility=utility, threshold=0.5)
    weights = np.where(y >= 0, ramp.transform(y), weights)
    assert area == pytest.approx(
        average_precision_score(y >= 0, score, sample_weight=weights)
    )


def test_errors_are_scikit_learns_weighted_by_relevance():
    y, pred = heavy_tailed(6, 70_000)
    phi = V_SHAPE.transform(y)
    for ours, theirs in (
        (su.relevance_weighted_mae, mean_absolute_error),
        (su.relevance_weighted_rmse, root_mean_squared_error),
    ):
        expected = theirs(y, pred, sample_weight=phi)
        assert ours(y, pred, relevance=V_SHAPE) == pytest.approx(expected)


def test_sera_is_the_exact_area_under_its_curve():
    y, pred = heavy_tailed(7)
    thresholds, errors = su.ser_curve(y, pred, relevance=V_SHAPE)
    phi = V_SHAPE.transform(y)
    assert_allclose(errors, [((y - pred)[phi >= t] ** 2).sum() for t in thresholds])
    area = np.diff(thresholds) @ errors[1:]
    assert su.sera(y, pred, relevance=V_SHAPE) == pytest.approx(area)


@pytest.mark.parametrize(
    "metric",
    [
        su.utility_precision,
        su.utility_recall,
        su.utility_fbeta,
        su.utility_pr_auc,
        su.utility_roc_auc,
    ],
)
def test_a_fold_without_events_follows_zero_division(metric):
    with pytest.warns(UndefinedMetricWarning, match="zero_division"):
        assert metric([0, 1], [1, 0], utility=UTILITY) == 0
    assert metric([0, 1], [1, 0], utility=UTILITY, zero_division=1) == 1
    assert np.isnan(metric([0, 1], [1, 0], utility=UTILITY, zero_division=np.nan))


def test_other_metrics_are_defined_on_a_fold_without_relevance():
    assert su.utility_ratio([0, 0], [0, 0], utility=UTILITY) == 1
    assert su.utility_ratio([0, 0], [0, 9], utility=UTILITY) == 0
    assert su.relevance_weighted_mae([0, 0], [1, 9], relevance=V_SHAPE) == 0
    assert su.relevance_weighted_rmse([0, 0], [1, 9], relevance=V_SHAPE) == 0
    assert su.utility_fbeta([10], [0], utility=UTILITY, zero_division=1) == 0
    for curve in su.utility_pr_curve, su.utility_roc_curve:
        with pytest.warns(UndefinedMetricWarning):
            assert not curve([0, 0], [0, 9], utility=UTILITY)[1].any()


def test_a_payoff_in_money_is_summed_and_compared_with_the_attainable():
    profit = su.CustomUtility(newsvendor)
    assert su.total_utility([10, 10], [8, 12], utility=profit) == 32 + 38
    assert su.utility_ratio([10, 10], [8, 12], utility=profit) == 70 / 80
    with pytest.raises(ValueError, match="rewards exact predictions"):
        su.utility_ratio([-1], [0], utility=profit)


def test_a_summed_metric_never_copies_its_input():
    y = np.resize(np.arange(-20, 20, dtype=np.float32), 4_000_000)
    tracemalloc.start()
    su.total_utility(
        y, y[::-1], utility=UTILITY, sample_weight=np.broadcast_to(2, y.shape)
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.nbytes / 2
