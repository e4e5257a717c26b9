"""The measures within a tolerance, against their definition case by case."""

import math

import numpy as np
import pytest
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import fbeta_score, precision_score, recall_score

from skutility import (
    ControlPointRelevance,
    Utility,
    tolerance_fbeta,
    tolerance_precision,
    tolerance_recall,
)
from tests.common import heavy_tailed

TAILS = ControlPointRelevance([(-3, 1), (0, 0), (3, 1)])
Y, PRED = heavy_tailed(0)
every_metric = pytest.mark.parametrize(
    "metric", [tolerance_precision, tolerance_recall, tolerance_fbeta]
)


def by_definition(judged, t, threshold, k):
    right = total = 0.0
    for y, pred, phi in zip(Y, PRED, TAILS.transform(judged), strict=True):
        if phi >= threshold:
            total += phi
            if (loss := abs(y - pred)) <= t:
                right += phi * (1 - math.exp(-k * (loss - t) ** 2 / t**2))
    return right / total


@pytest.mark.parametrize("relevance", [TAILS, Utility(TAILS)])
@pytest.mark.parametrize(
    ("t", "threshold", "k"), [(1, 0.8, 1e4), (2, 0.3, 3), (0.5, 1, 50)]
)
def test_values_follow_the_definition(relevance, t, threshold, k):
    options = {
        "relevance": relevance,
        "tolerance": t,
        "threshold": threshold,
        "sharpness": k,
    }
    p, r = (by_definition(judged, t, threshold, k) for judged in (PRED, Y))
    assert tolerance_precision(Y, PRED, **options) == pytest.approx(p)
    assert tolerance_recall(Y, PRED, **options) == pytest.approx(r)
    f2 = tolerance_fbeta(Y, PRED, beta=2, **options)
    assert f2 == pytest.approx(5 / (1 / p + 4 / r))


@pytest.mark.parametrize(
    ("metric", "classic", "options"),
    [
        (tolerance_precision, precision_score, {}),
        (tolerance_recall, recall_score, {}),
        (tolerance_fbeta, fbeta_score, {"beta": 0.5}),
    ],
)
def test_on_two_classes_they_are_the_classic_measures(metric, classic, options):
    rng = np.random.default_rng(0)
    y, pred = rng.integers(2, size=(2, 100))
    options = options | {"sample_weight": rng.random(100)}
    found = metric(5 * y, 5 * pred, relevance=TAILS, tolerance=1, **options)
    assert found == pytest.approx(classic(y, pred, **options))


@every_metric
@pytest.mark.parametrize("unit", [1, 2.0**-600, 2.0**600])
def test_accuracy_ends_at_the_tolerance_in_any_units(metric, unit):
    relevance = ControlPointRelevance([(0, 0), (unit, 1)])
    for pred, expected in [(10, 1), (11.94, 1), (12, 0), (8, 0), (1e9, 0)]:
        found = metric(
            [10 * unit], [pred * unit], relevance=relevance, tolerance=2 * unit
        )
        assert found == pytest.approx(expected, abs=1e-3)


@every_metric
def test_without_events_or_alarms_zero_division_decides(metric):
    options = {"relevance": TAILS, "tolerance": 1}
    with pytest.warns(UndefinedMetricWarning, match=metric.__name__) as caught:
        assert metric([0, 9], [1, 9], sample_weight=[1, 0], **options) == 0
    assert caught[0].filename == __file__
    assert metric([0], [1], zero_division=1, **options) == 1
    assert math.isnan(metric([0], [1], zero_division=np.nan, **options))


@pytest.mark.parametrize("pair", [([9], [0]), ([0], [9]), ([9], [20])])
def test_misses_or_false_alarms_alone_give_an_f_of_0(pair):
    assert tolerance_fbeta(*pair, relevance=TAILS, tolerance=1, zero_division=1) == 0


@every_metric
@pytest.mark.parametrize("name", ["tolerance", "sharpness"])
@pytest.mark.parametrize("value", [0, -1, np.inf, np.nan, None, "1"])
def test_a_bad_option_is_named(metric, name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        metric(Y, PRED, relevance=TAILS, **{"tolerance": 1, name: value})
