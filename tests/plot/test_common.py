"""What holds for every display."""

import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skutility import ControlPointRelevance, CustomUtility, Utility
from skutility.plot import (
    CostRatioDisplay,
    DecisionDisplay,
    RelevanceDisplay,
    SERCurveDisplay,
    UtilityCurveDisplay,
    UtilitySurfaceDisplay,
)
from tests.input_table import FAULTS, FORMS, whole_numbers
from tests.plot.figures import drawn, legend_of

Y, PRED = whole_numbers()
UTILITY = Utility(ControlPointRelevance([(15, 0), (40, 1)]))


def relevance(y, pred, utility=UTILITY, name="a", **options):
    return RelevanceDisplay.from_estimator(utility, y, name=name, **options)


def surface(y, pred, utility=UTILITY, name="a", **options):
    return UtilitySurfaceDisplay.from_predictions(
        y, pred, utility=utility, name=name, **options
    )


def cost_ratio(y, pred, utility=UTILITY, name="a", **options):
    return CostRatioDisplay.from_predictions(
        y, {name: pred}, utility=utility, **options
    )


def ser(y, pred, utility=UTILITY, name="a", **options):
    return SERCurveDisplay.from_predictions(
        y, pred, relevance=utility, name=name, **options
    )


def ranking(y, pred, utility=UTILITY, name="a", **options):
    return UtilityCurveDisplay.from_predictions(
        y, pred, utility=utility, name=name, **options
    )


def decision(y, pred, utility=None, name="a", **options):
    return DecisionDisplay.from_predictions(y, pred, name=name, **options)


DISPLAYS = [relevance, surface, cost_ratio, ser, ranking, decision]
every_display = pytest.mark.parametrize("draw", DISPLAYS)


@every_display
def test_it_makes_labelled_axes_or_draws_on_the_given_ones(draw, ax):
    display = draw(Y, PRED)
    assert display.figure_ is plt.gcf()
    first = drawn(display)
    assert display.plot(ax) is display
    assert (display.ax_, display.figure_) == (ax, ax.figure)
    assert drawn(display) == first
    assert len(plt.get_fignums()) == 1
    assert "" not in (ax.get_xlabel(), ax.get_ylabel())
    with pytest.raises(ValueError, match="ax must be one matplotlib Axes; got list"):
        draw(Y, PRED, ax=[ax, ax])


@every_display
def test_two_on_one_axes_differ_in_more_than_colour_and_names_stay_text(draw, ax):
    names = ["_hidden", r"<b>$x$ \$ $\oops$"]
    for name in names:
        draw(Y, PRED, name=name, ax=ax)
    first, second = (
        next(line for line in ax.lines if word in line.get_label())
        for word in ("hidden", "oops")
    )
    assert first.get_color() != second.get_color()
    assert (first.get_ls(), first.get_marker()) != (
        second.get_ls(),
        second.get_marker(),
    )
    assert sum("Histogram" in text or "This" in text for text in legend_of(ax)) <= 1
    ax.legend()
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    texts = [text.strip() for text in ElementTree.fromstring(svg.getvalue()).itertext()]
    for name in names:
        assert any(text.startswith(name) for text in texts)


@every_display
def test_the_users_style_wins_under_any_alias(draw, ax):
    option = "point_kwargs" if draw in (surface, decision) else "curve_kwargs"
    draw(Y, PRED, ax=ax, **{option: {"c": "red", "lw": 7, "label": "mine"}})
    (line,) = (line for line in ax.lines if line.get_label() == "mine")
    assert (line.get_color(), line.get_linewidth()) == ("red", 7)


@every_display
@pytest.mark.parametrize("form", ["uint8", "column", "shuffled index", "polars frame"])
def test_other_forms_of_input_draw_the_same(draw, form, ax):
    display = draw(FORMS[form](Y), FORMS[form](PRED), FrozenEstimator(UTILITY), ax=ax)
    assert drawn(display) == drawn(draw(Y, PRED, ax=Figure().subplots()))


@every_display
def test_bad_input_is_refused_before_a_figure_is_made(draw):
    for spoil, message in FAULTS.values():
        with pytest.raises(ValueError, match=message):
            draw(spoil(Y), PRED)
        if draw is not relevance:
            with pytest.raises(ValueError, match=message):
                draw(Y, spoil(PRED))
    if draw is not relevance:
        with pytest.raises(ValueError, match="same length"):
            draw(Y, PRED[1:])
    if draw is not decision:
        with pytest.raises(NotFittedError):
            draw(Y, PRED, Utility())
    if draw not in (decision, surface):
        with pytest.raises(ValueError, match="needs a relevance"):
            draw(Y, PRED, CustomUtility(np.subtract))
    assert not plt.get_fignums()


@pytest.mark.parametrize("draw", [relevance, surface, cost_ratio, decision])
def test_limits_are_obeyed_or_refused(draw, ax):
    draw(Y, PRED, limits=(10, 30), ax=ax)
    assert ax.get_xlim() == (10, 30)
    for limits in [(3, 3), (1, 2, 3), (0, np.inf)]:
        with pytest.raises(ValueError, match="limits must be"):
            draw(Y, PRED, limits=limits)


@pytest.mark.parametrize(("scale", "shift"), [(1e150, 0), (1e-150, 0), (1e-3, 1e9)])
@pytest.mark.parametrize("draw", [relevance, surface, ser, decision])
def test_extreme_units_render_in_the_same_view(draw, scale, shift, ax):
    y, pred = (Y + 0.5) * scale + shift, PRED * scale + shift
    draw(y, pred, Utility().fit(y), ax=ax).figure_.savefig(io.BytesIO(), format="raw")
    if draw is not ser:
        plain = draw(Y + 0.5, PRED, Utility().fit(Y + 0.5), ax=Figure().subplots())
        limits = (np.array(ax.get_xlim()) - shift) / scale
        assert limits == pytest.approx(plain.ax_.get_xlim(), abs=0.01)


@pytest.mark.parametrize("draw", [relevance, surface, decision])
@pytest.mark.parametrize("y", [[50.0], [0.0] * 95 + [1.0, 2, 3, 40, 50]], ids=len)
def test_one_value_or_mostly_one_value_is_in_view(draw, y, ax):
    draw(y, y, ax=ax)
    low, high = ax.get_xlim()
    assert low <= min(y) <= max(y) <= high


@every_display
def test_a_million_heavy_tailed_cases_give_a_light_legible_figure(draw, ax):
    rng = np.random.default_rng(0)
    y = rng.lognormal(2, 2, 1_000_000)
    draw(y, y * rng.lognormal(0, 0.5, len(y)), ax=ax)
    assert 0 < sum(len(line.get_xdata()) for line in ax.lines) <= 16_000
    if draw in (relevance, surface, decision):
        # φ rises from 15 to 40, and the largest value is near 1e5.
        assert 40 < ax.get_xlim()[1] < 250
        assert any("off the ax" in text for text in legend_of(ax))


@pytest.mark.slow
def test_without_matplotlib_it_imports_and_says_what_to_install():
    code = (
        "import sys; sys.modules['matplotlib'] = sys.modules['pandas'] = None\n"
        "import skutility.plot\n"
        "skutility.plot.DecisionDisplay.from_predictions([1, 2], [1, 3])"
    )
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    )
    assert result.stderr.splitlines()[-1] == (
        "ImportError: skutility.plot needs matplotlib: pip install matplotlib."
    )
