import math
from itertools import pairwise

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skutility import CustomUtility, Utility, total_utility
from skutility.model_selection import cost_ratio_ranges, miss_weight_ranges
from tests.model_selection.predictions import HIGH, TARGET, alarms

both_functions = pytest.mark.parametrize(
    "ranges", [cost_ratio_ranges, miss_weight_ranges]
)


@pytest.mark.parametrize("loss", ["range", "bounded"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("ranges", "stake", "sweep", "end"),
    [
        (cost_ratio_ranges, "max_cost", np.geomspace(0.01, 100, 40), math.inf),
        (miss_weight_ranges, "miss_weight", np.linspace(0, 1, 30), 1),
    ],
    ids=["cost ratio", "miss_weight"],
)
def test_ranges_agree_with_a_brute_force_sweep(ranges, stake, sweep, end, seed, loss):
    rng = np.random.default_rng(seed)
    signal = rng.normal(0, 4, 300)
    y, weights = signal + rng.normal(0, 3, 300), rng.uniform(0, 2, 300)
    predictions = {shift: signal + shift for shift in (-6, -3, -1, 0, 1, 2, 4, 7)}
    options = {"loss": loss, "miss_weight": 0.3, "max_benefit": 2, "max_cost": 5}
    utility = Utility(HIGH, **options)
    found = ranges(y, predictions, utility=utility, sample_weight=weights)

    def totals(value):
        setting = {stake: value * (2 if stake == "max_cost" else 1)}
        utility = Utility(HIGH, **options | setting)
        return {
            name: total_utility(y, y_pred, utility=utility, sample_weight=weights)
            for name, y_pred in predictions.items()
        }

    assert len(found) > 1
    assert (found[0].low, found[-1].high) == (0, end)
    for value in sweep:
        earned = totals(value)
        stated = [name for name, low, high in found if low <= value <= high]
        assert stated == [max(earned, key=earned.get)]
    for left, right in pairwise(found):
        earned = totals(left.high)
        assert left.low < left.high == right.low
        assert earned[left.name] == pytest.approx(earned[right.name], abs=1e-9)


@pytest.mark.parametrize("weight", [1, 0.1, 1e-150, 1e150])
def test_a_model_that_is_best_at_one_point_only_has_no_range(weight):
    # 10 − 8r, 7 − 6r and 4 − 4r meet at r = 1.5; 4 − 5r and 10 − 9r are never above.
    predictions = {
        "middle": alarms(7, 9),
        "parallel": alarms(4, 4),
        "equal at 0": alarms(10, 18),
        "shy": alarms(4, 2),
        "bold": alarms(10, 16),
    }
    found = cost_ratio_ranges(
        TARGET, predictions, utility=Utility(HIGH), sample_weight=np.full(50, weight)
    )
    cut = pytest.approx(1.5)
    assert found == [("bold", 0, cut), ("shy", cut, math.inf)]


def test_tied_models_share_their_range():
    predictions = {"a": alarms(4, 2), "bold": alarms(10, 16), "b": alarms(4, 2)}
    assert cost_ratio_ranges(TARGET, predictions, utility=Utility(HIGH)) == [
        ("bold", 0, 1.5),
        ("a", 1.5, math.inf),
        ("b", 1.5, math.inf),
    ]


@both_functions
def test_rounding_does_not_part_models_that_make_the_same_errors(ranges):
    y_pred = np.random.default_rng(0).uniform(0, 10, 1000)
    predictions = {shift: np.roll(y_pred, shift) for shift in range(9)}
    found = ranges(np.full(1000, 7), predictions, utility=Utility(HIGH))
    assert [(name, low) for name, low, _ in found] == [(name, 0) for name in range(9)]


def test_without_any_relevance_all_models_tie():
    found = miss_weight_ranges(
        [0, -1], {"a": [0, 0], "b": [-5, 0]}, utility=Utility(HIGH)
    )
    assert found == [("a", 0, 1), ("b", 0, 1)]


@pytest.mark.parametrize("stakes", [{"max_benefit": 0}, {"max_cost": 0}])
def test_a_frozen_utility_works_and_its_own_ratio_plays_no_part(stakes):
    utility = FrozenEstimator(Utility(HIGH, **stakes))
    predictions = {"shy": alarms(4, 2), "bold": alarms(10, 16)}
    assert cost_ratio_ranges(TARGET, predictions, utility=utility)[0].high == 1.5


@both_functions
def test_a_utility_without_stakes_or_without_a_fit_is_refused(ranges):
    with pytest.raises(ValueError, match=f"{ranges.__name__} needs a relevance"):
        ranges(TARGET, {"a": TARGET}, utility=CustomUtility(np.subtract))
    with pytest.raises(NotFittedError, match=r"fit\(y_train\)"):
        ranges(TARGET, {"a": TARGET}, utility=Utility())
