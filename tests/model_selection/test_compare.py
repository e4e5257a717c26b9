import math
import pickle
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.frozen import FrozenEstimator

from skutility import ControlPointRelevance, CustomUtility, Utility
from skutility.model_selection import compare_predictions
from tests.input_table import whole_numbers
from tests.model_selection.predictions import HIGH, TARGET, alarms

BOTH = ControlPointRelevance([(-10, 1), (0, 0), (10, 1)])
COSTS = ["false_alarm_cost", "miss_cost", "confusion_cost", "other_cost"]
INTERVAL = ["difference", "difference_low", "difference_high"]


def report(y, predictions, utility=None, copies=1, **options):
    """Return the printed comparison on one line."""
    predictions = {name: np.tile(pred, copies) for name, pred in predictions.items()}
    result = compare_predictions(
        np.tile(y, copies), predictions, utility=utility or Utility(HIGH), **options
    )
    return " ".join(str(result).split())


def test_worked_cases():
    # A hit, a miss, a false alarm, confused extremes, and equal φ on the wrong side.
    y, y_pred = [10, 10, 0, 10, 5], [10, 0, 10, -10, -5]
    utility = Utility(BOTH, miss_weight=0.75, max_benefit=2, max_cost=4)
    predictions = {"model": y_pred, "oracle": y}
    result = compare_predictions(y, predictions, utility=FrozenEstimator(utility))
    expected = {
        "total_utility": 2 - 3 - 1 - 4 - 0.5,
        "utility_ratio": -6.5 / 7,
        "total_benefit": 2.5,
        "total_cost": 9,
        "precision": (6 + 3 + 0) / 18,
        "recall": (6 + 1 + 0) / 18,
        "mae": 10,
        "rmse": math.sqrt(700 / 5),
        "false_alarm_cost": 1,
        "miss_cost": 3,
        "confusion_cost": 4,
        "other_cost": 1,
        "difference": -13.5,
    }
    assert {key: result.scores["model"][key] for key in expected} == pytest.approx(
        expected
    )
    assert list(result.scores) == ["oracle", "model"]
    assert (result.best, result.n_cases, result.n_relevant) == ("oracle", 5, 3)
    assert [result.scores["oracle"][key] for key in INTERVAL] == [0, 0, 0]


def test_an_error_within_one_extreme_is_no_confusion():
    utility = Utility(BOTH, loss="bounded")
    row = compare_predictions([50], {"a": [10]}, utility=utility).scores["a"]
    assert [row[key] for key in COSTS] == [0, 0, 0, 1]


def test_the_threshold_says_what_a_miss_is():
    for threshold, kind in [(0.5, "miss_cost"), (0.6, "other_cost")]:
        result = compare_predictions(
            [5], {"a": [0]}, utility=Utility(HIGH), threshold=threshold
        )
        assert result.scores["a"][kind] == 0.125


@pytest.mark.parametrize("loss", ["range", "bounded", lambda y, p: 1.0 * (y != p)])
def test_the_kinds_of_cost_add_up_to_the_total(loss):
    y, y_pred, weights = np.random.default_rng(0).normal(0, 9, (3, 500))
    utility = Utility(BOTH, loss=loss, miss_weight=0.7)
    row = compare_predictions(
        y, {"a": y_pred}, utility=utility, sample_weight=abs(weights)
    ).scores["a"]
    assert min(row[key] for key in COSTS) > 0
    total = utility.cost(y, y_pred) @ abs(weights)
    assert sum(row[key] for key in COSTS) == pytest.approx(total)


def test_whole_weights_score_like_repeated_rows():
    y, y_pred = whole_numbers()
    counts = np.arange(len(y)) % 3
    utility = Utility().fit(y)
    weighted = compare_predictions(
        y, {"a": y_pred}, utility=utility, sample_weight=counts
    )
    repeated = compare_predictions(
        y.repeat(counts), {"a": y_pred.repeat(counts)}, utility=utility
    )
    assert weighted.scores["a"] == pytest.approx(repeated.scores["a"])
    assert weighted.n_cases == 40


def test_the_report_in_full():
    predictions = {"shy": np.tile(alarms(4, 2), 4), "bold": np.tile(alarms(10, 16), 4)}
    result = compare_predictions(np.tile(TARGET, 4), predictions, utility=Utility(HIGH))
    low, high = (result.scores["shy"][key] for key in INTERVAL[1:])
    lines = str(pickle.loads(pickle.dumps(result))).splitlines()
    assert lines.pop(15).split() == ["shy", "-8.00", f"{low:.2f}", "to", f"{high:.2f}"]
    assert lines.pop(14).split()[-3:] == ["difference", "95%", "interval"]
    constants = np.linspace(0, 10, 1001)
    earned = 4 * np.array(
        [Utility(HIGH)(TARGET, c + 0 * TARGET).sum() for c in constants]
    )
    assert lines[:19] == [
        "200 cases, 40 relevant (relevance >= 0.8)",
        "",
        "Model  utility  share  benefit   cost    MAE   RMSE",
        "bold      8.00  0.200    40.00  32.00  3.200  5.657",
        "shy       0.00  0.000    16.00  16.00  1.600  4.000",
        "",
        "Alarms of  utility precision  utility recall",
        "bold                   0.538           1.000",
        "shy                    0.750           0.550",
        "",
        "Cost of  false alarms  misses  confused extremes  other",
        "bold            32.00    0.00               0.00   0.00",
        "shy              4.00   12.00               0.00   0.00",
        "",
        "",
        "bold earns the most utility.",
        "shy is within noise of the best.",
        "bold is best while cost is below 1.5 times benefit; shy is best above 1.5.",
        "shy is best while miss_weight is below 0.4; bold is best above 0.4.",
    ]
    assert " ".join(lines[19:]) == (
        "These ranges score the same predictions under other costs; the models were "
        "not refitted for them. For reference, the best constant prediction for these "
        f"cases is {constants[earned.argmax()]:.2f}, and its utility is "
        f"{earned.max():.2f}. Other cost comes from errors that do not cross the "
        "threshold: neither value is relevant, or both are in the same extreme. "
        "Utility recall is not the hit rate: a model that never alarms can score well "
        "above 0. For the hit rate, use alarm_table."
    )


def test_clear_leads_ties_and_a_winner_at_any_stakes_are_stated():
    predictions = {"c": alarms(1, 9), "a": alarms(9, 1), "b": alarms(9, 1)}
    text = report(TARGET, predictions, copies=4)
    assert "a and b tie for the most utility. c is behind by more than noise." in text
    assert "a and b are best at any cost ratio." in text
    assert "a and b are best at any miss_weight." in text


def test_a_wild_model_does_not_round_the_others_errors_away():
    text = report([10], {"close": [10.125], "wild": [50_010]})
    assert "0.1250 0.1250" in text
    assert "50,000 50,000" in text


def test_close_cuts_get_the_digits_that_keep_them_apart():
    # 1000 − 1500r, 500 − 1000r and 0 − 501r cross at 1 and at 500/499.
    def model(hits, false_alarms):
        return alarms(hits, false_alarms, 1000, 3000)

    y = model(1000, 0)
    predictions = {"a": model(1000, 3000), "b": model(500, 1500), "c": model(0, 2)}
    assert (
        "a is best while cost is below 1 times benefit; b is best from 1 to 1.002; "
        "c is best above 1.002." in report(y, predictions, n_resamples=100)
    )


@pytest.mark.parametrize(("events", "too_few"), [(19, True), (20, False)])
def test_too_few_relevant_cases_get_no_verdict(events, too_few):
    y = alarms(events, 0, events)
    text = report(y, {"a": y, "b": 0 * y})
    assert (f"Too few relevant cases to judge: {events}." in text) == too_few
    assert ("noise" in text) != too_few


def test_one_heavy_row_does_not_pass_for_many_cases():
    y = alarms(30, 0, 30)
    text = report(y, {"a": y, "b": 0 * y}, sample_weight=np.r_[1e3, np.ones(69)])
    assert "to judge: 30, worth 1 with their weights." in text


def test_without_events_precision_and_recall_follow_zero_division():
    def recall(**option):
        result = compare_predictions(
            [0, 0], {"a": [0, 1]}, utility=Utility(HIGH), **option
        )
        assert result.too_few_cases
        assert result.scores["a"]["utility_ratio"] == 0
        return result.scores["a"]["recall"]

    assert math.isnan(recall())
    assert "n/a n/a" in report([0], {"a": [0]})
    assert recall(zero_division=1) == 1
    with pytest.warns(UndefinedMetricWarning):
        assert recall(zero_division="warn") == 0


def test_a_custom_utility_shows_what_applies():
    profit = CustomUtility(lambda y, order: 5 * np.minimum(y, order) - 2 * order)
    predictions = {"low": [8, 10], "high": [12, 10]}
    result = compare_predictions([10, 10], predictions, utility=profit)
    frame = result.to_frame()
    assert list(frame) == ["total_utility", "utility_ratio", "mae", "rmse", *INTERVAL]
    assert frame["total_utility"].to_dict() == {"high": 56, "low": 54}
    assert frame.loc["low", "utility_ratio"] == 0.9
    assert result.n_relevant is result.cost_ratio_ranges is None
    assert "the models differ on 1 case." in str(result)
    assert "cost" not in str(result).lower() + result._repr_html_().lower()


@pytest.mark.parametrize("fee", [0, 1])
def test_a_payoff_that_only_charges_has_no_share(fee):
    charge = CustomUtility(lambda y, pred: -abs(y - pred) - fee)
    result = compare_predictions(TARGET, {"a": TARGET + 1}, utility=charge)
    assert result.scores["a"]["total_utility"] == -50 - 50 * fee
    assert "utility_ratio" not in result.scores["a"]
    assert not result.too_few_cases


def test_names_stay_text():
    names = ["<b>bold</b> & co", "<script>alert(1)</script>", "two\nlines", ("a", 1)]
    predictions = {name: alarms(9 - i, 0) for i, name in enumerate(names)}
    result = compare_predictions(TARGET, predictions, utility=Utility(HIGH))
    page = ElementTree.fromstring(result._repr_html_())
    tags = {"div", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert {element.tag for element in page.iter()} == tags
    shown = [cell.text for cell in page.findall("table[1]/tbody/tr/th")]
    assert shown == [*names[:2], r"two\nlines", "('a', 1)"]
    assert "<b>bold</b> & co earns the most utility." in page.itertext()
    assert list(result.to_frame().index) == names


def test_to_frame_says_what_to_install(monkeypatch):
    result = compare_predictions(TARGET, {"a": TARGET}, utility=Utility(HIGH))
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        result.to_frame()


def test_the_report_does_not_pass_utility_recall_off_as_the_hit_rate():
    result = compare_predictions(TARGET, {"never": 0 * TARGET}, utility=Utility(HIGH))
    assert result.to_frame().loc["never", "recall"] == 0.25
    for text in str(result), result._repr_html_():
        assert "utility precision" in text
        assert "utility recall" in text
        assert "alarm_table" in text


def river_models():
    rng = np.random.default_rng(0)
    expected = rng.normal(80, 20, 2000)
    levels = {"low": -25, "today": -12, "same": -12.01, "new": 3}
    predictions = {name: expected + shift for name, shift in levels.items()}
    predictions["same"] += rng.normal(0, 0.5, 2000)
    utility = Utility(ControlPointRelevance([(100, 0), (120, 1)]))
    return expected + rng.normal(0, 12, 2000), predictions, utility


def test_differences_are_measured_from_the_baseline():
    y, predictions, utility = river_models()
    result = compare_predictions(y, predictions, utility=utility, baseline="today")
    assert (result.best, result.baseline) == ("new", "today")
    for name, row in result.scores.items():
        gain = utility(y, predictions[name]) - utility(y, predictions["today"])
        assert row["difference"] == pytest.approx(gain.sum())
        width = row["difference_high"] - row["difference_low"]
        assert width == pytest.approx(2 * 1.96 * gain.std() * len(y) ** 0.5, rel=0.15)
    text = " ".join(str(result).split())
    for sentence in (
        "Against today",
        "new is ahead of today by more than noise.",
        "low is behind today by more than noise.",
        "same is within noise of today.",
        "the models were not refitted",
        "Other cost comes from errors that do not cross the threshold",
    ):
        assert sentence in text


@pytest.mark.parametrize("wrong", ["yesterday", np.zeros(3)])
def test_a_baseline_must_name_a_model(wrong):
    y, predictions, utility = river_models()
    with pytest.raises(ValueError, match=r"baseline must be the name.*'today'"):
        compare_predictions(y, predictions, utility=utility, baseline=wrong)


def test_the_best_constant_is_given_for_reference():
    cost = CustomUtility(lambda y, order: -np.maximum(3 * (y - order), order - y))
    result = compare_predictions([10, 20, 40], {"a": [10, 20, 30]}, utility=cost)
    assert (result.best_constant, result.best_constant_utility) == (40, -50)
    assert "prediction for these cases is 40, and its utility is -50.00" in " ".join(
        str(result).split()
    )
