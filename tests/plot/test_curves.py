import numpy as np
import pytest
from sklearn.exceptions import UndefinedMetricWarning

from skutility import (
    ControlPointRelevance,
    FunctionRelevance,
    KDERelevance,
    SigmoidRelevance,
    Utility,
)
from skutility.plot import (
    CostRatioDisplay,
    RelevanceDisplay,
    SERCurveDisplay,
    UtilityCurveDisplay,
)
from tests.model_selection.predictions import HIGH, TARGET, alarms
from tests.plot.figures import legend_of

MODELS = {"bold": alarms(10, 16), "shy": alarms(4, 2), "bad": alarms(0, 20)}


def test_the_relevance_is_drawn_over_the_weighted_histogram(ax):
    y, weights = [0, 1, 1, 9, 99, -50], [100, 25, 25, 1, 3, 0]
    display = RelevanceDisplay.from_estimator(
        HIGH, y, sample_weight=weights, limits=(0, 9), ax=ax
    )
    x, phi = display.line_.get_data()
    t = (x / 10).clip(0, 1)
    assert phi == pytest.approx(3 * t**2 - 2 * t**3)
    heights, edges, _ = display.histogram_.get_data()
    assert list(heights) == [1, 0.5, 0, 0, 0, 0, 0, 0, 0, 0.01]
    assert list(edges) == list(np.arange(-0.5, 10))
    (ticks,) = (line for line in ax.lines if line.get_marker() == "|")
    assert list(ticks.get_xdata()) == [9]
    assert legend_of(ax) == ["Histogram (1 off the axis)", "ControlPointRelevance"]


@pytest.mark.parametrize("decimals", [0, 3])
def test_every_value_is_in_a_bin_or_counted_as_beyond(decimals, ax):
    y = (20 * np.random.default_rng(0).standard_cauchy(2000)).round(decimals)
    display = RelevanceDisplay.from_estimator(HIGH, y, ax=ax)
    low, high = ax.get_xlim()
    assert display.n_beyond == np.sum((y < low) | (y > high)) > 0
    assert display.counts.sum() + display.n_beyond == 2000


def test_a_second_relevance_widens_the_axis_and_both_lines_span_it(ax):
    for relevance in (HIGH, ControlPointRelevance([(100, 0), (120, 1)])):
        assert RelevanceDisplay.from_estimator(relevance, ax=ax).histogram_ is None
    low, high = ax.get_xlim()
    assert -10 < low < 0 < 119 < high < 140
    for line in ax.lines:
        assert line.get_xdata()[0] < low < high < line.get_xdata()[-1]


@pytest.mark.parametrize("relevance", [KDERelevance(), SigmoidRelevance("high")])
def test_an_outlier_does_not_stretch_the_axis(relevance, ax):
    y = np.r_[np.random.default_rng(0).normal(size=200), 1e9]
    RelevanceDisplay.from_estimator(relevance.fit(y), y, ax=ax)
    assert 4 < np.ptp(ax.get_xlim()) < 20


def test_a_narrow_spike_is_drawn_at_its_full_height(ax):
    spike = ControlPointRelevance([(3.3333, 0), (3.3334, 1), (3.3335, 0)])
    display = RelevanceDisplay.from_estimator(spike, limits=(0, 10), ax=ax)
    assert display.line_.get_ydata().max() == 1


def test_a_function_is_not_asked_for_values_where_it_is_undefined(ax):
    y = np.linspace(0.1, 1, 20)
    display = RelevanceDisplay.from_estimator(
        FunctionRelevance(np.sqrt).fit(y), y, ax=ax
    )
    assert np.interp(0.25, *display.line_.get_data()) == pytest.approx(0.5, abs=1e-4)


def test_weights_without_values_are_refused():
    with pytest.raises(ValueError, match="y is None"):
        RelevanceDisplay.from_estimator(HIGH, sample_weight=[1, 2])


def test_the_ser_curve_is_a_staircase_and_later_curves_stay_in_view(ax):
    y, y_pred = [10, 5, 0], [8, 1, 3]
    line = SERCurveDisplay.from_predictions(y, y_pred, relevance=HIGH, ax=ax).line_
    corners = [[0, 29], [0, 20], [0.5, 20], [0.5, 4], [1, 4]]
    assert line.get_path().vertices.tolist() == corners
    SERCurveDisplay.from_predictions(
        y, y_pred, relevance=HIGH, sample_weight=[10, 1, 1], name="heavy", ax=ax
    )
    assert legend_of(ax) == ["SERA = 12.00", "heavy (SERA = 48.00)"]
    assert ax.get_ylim()[0] == 0 < 65 < ax.get_ylim()[1]


def test_a_thinned_curve_keeps_its_area_and_its_cliffs(ax):
    rng = np.random.default_rng(0)
    y, errors = rng.uniform(0, 10, 50_000), rng.normal(size=50_000)
    y[0], errors[0] = 5, 200
    display = SERCurveDisplay.from_predictions(y, y + errors, relevance=HIGH, ax=ax)
    x, height = display.line_.get_data()
    assert len(x) < len(y) / 3
    area = HIGH.transform(y) @ errors**2
    assert np.diff(x) @ height[1:] == pytest.approx(area, rel=1e-3)
    assert x[np.argmin(np.diff(height))] == 0.5


@pytest.mark.parametrize(
    ("kind", "points", "area"),
    [
        # The hit counts 2, the false alarm 1.125 and the miss 0.5, of 4 attainable.
        ("pr", [(0.625, 2.5 / 3.625), (0.5, 2 / 3.125), (0.5, 1), (0, 1)], 0.586),
        ("roc", [(0, 0), (0, 0.5), (1, 0.5), (1, 0.625)], 0.5),
    ],
)
def test_the_utility_curve_encloses_the_area_that_it_states(kind, points, area, ax):
    display = UtilityCurveDisplay.from_predictions(
        [10, 10, 0], [10, 0, 5], utility=Utility(HIGH), kind=kind, ax=ax
    )
    assert display.line_.get_xydata() == pytest.approx(np.array(points))
    x, y = display.line_.get_path().vertices.T
    assert abs(np.diff(x) @ (y[1:] + y[:-1]) / 2) == pytest.approx(area, abs=1e-3)
    assert legend_of(ax) == [f"area = {area:.3f}"]
    assert ("recall" in ax.get_xlabel()) == (kind == "pr")


def test_a_curve_without_events_warns_once(ax):
    with pytest.warns(UndefinedMetricWarning) as caught:
        UtilityCurveDisplay.from_predictions(
            [0, 1], [0, 9], utility=Utility(HIGH), ax=ax
        )
    assert len(caught) == 1


def test_cost_ratio_lines_bands_and_mark(ax):
    utility = Utility(HIGH, max_benefit=4, max_cost=8)
    display = CostRatioDisplay.from_predictions(TARGET, MODELS, utility=utility, ax=ax)
    assert [line.get_xydata().tolist() for line in display.lines_] == [
        [[0, 10], [3, 10 - 3 * 8]],
        [[0, 4], [3, 4 - 3 * 4]],
        [[0, 0], [3, -3 * 15]],
    ]
    bands = [line.get_xydata().tolist() for line in ax.lines if line.get_alpha()]
    assert bands == [[[0, 10], [1.5, -2]], [[1.5, -2], [3, -8]]]
    assert list(ax.lines[-1].get_xdata()) == [2, 2]
    labels = [
        "bold (best below 1.5)",
        "shy (best above 1.5)",
        "bad",
        "This utility (2)",
    ]
    assert legend_of(ax) == labels


def test_miss_weight_lines(ax):
    display = CostRatioDisplay.from_predictions(
        TARGET, MODELS, utility=Utility(HIGH), parameter="miss_weight", ax=ax
    )
    assert display.lines_[0].get_xydata().tolist() == [[0, 10 - 16], [1, 10]]
    assert display.lines_[1].get_xydata().tolist() == [[0, 4 - 2], [1, 4 - 6]]
    assert display.ranges_ == [("shy", 0, 0.4), ("bold", 0.4, 1)]


def test_a_far_change_of_winner_is_stated_but_does_not_stretch_the_axis(ax):
    # 100 − 50.5r against 0 − 50r.
    y = alarms(100, 0, 100, 200)
    predictions = {"bold": alarms(100, 101, 100, 200), "mute": 0 * y}
    utility = Utility(HIGH, max_benefit=0)
    CostRatioDisplay.from_predictions(y, predictions, utility=utility, ax=ax)
    assert ax.get_xlim() == (0, 1.5)
    assert legend_of(ax) == ["bold (best below 200)", "mute (best above 200)"]


def test_bad_choices_are_refused():
    utility = Utility(HIGH)
    with pytest.raises(ValueError, match="kind must be one of 'pr', 'roc'"):
        UtilityCurveDisplay.from_predictions(
            TARGET, TARGET, utility=utility, kind="det"
        )
    with pytest.raises(ValueError, match="parameter must be one of"):
        CostRatioDisplay.from_predictions(
            TARGET, MODELS, utility=utility, parameter="m"
        )
    with pytest.raises(ValueError, match="must lie between 0 and 1"):
        CostRatioDisplay.from_predictions(
            TARGET, MODELS, utility=utility, parameter="miss_weight", limits=(0, 2)
        )
