"""The picture of the stated against the observed chance of passing a limit."""

import io
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.linear_model import Ridge
from sklearn.metrics import brier_score_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skutility import Distribution
from skutility.plot import ReliabilityDisplay
from tests.metrics.models import Around
from tests.plot.figures import legend_of

RNG = np.random.default_rng(0)
CHANCE = RNG.uniform(size=300) ** 2
EVENT = RNG.uniform(size=300) < CHANCE


def draw(event, chance, **options):
    chance = np.asarray(chance)
    given = Distribution(np.tile([0, 1], (len(chance), 1)), np.c_[1 - chance, chance])
    return ReliabilityDisplay.from_predictions(event, given, **{"limit": 0} | options)


@pytest.mark.parametrize("bins", [5, np.linspace(0, 1, 6)])
def test_the_numbers_are_those_of_scikit_learn_and_scipy(bins, ax):
    display = draw(EVENT, CHANCE, bins=bins, ax=ax)
    observed, stated = calibration_curve(EVENT, CHANCE, n_bins=5, strategy="uniform")
    counts = np.histogram(CHANCE, 5, (0, 1))[0]
    assert_allclose(display.line_.get_xydata().T, [stated, observed])
    assert_allclose(display.count_line_.get_xydata().T, [stated, counts])
    tests = map(binomtest, np.rint(observed * counts).astype(int), counts)
    bars = np.array(display.bars_.get_segments())[..., 1]
    assert_allclose(bars, [test.proportion_ci() for test in tests])
    score, usual = (brier_score_loss(EVENT, p) for p in (CHANCE, [EVENT.mean()] * 300))
    assert_allclose(
        [display.brier_score, display.brier_skill], [score, 1 - score / usual]
    )


def test_rare_probabilities_stay_apart_and_stray_cases_join_a_neighbour(ax):
    chance = np.repeat([1e-5, 5e-4, 0.005, 0.02, 0.15, 0.25], [900, 90, 40, 20, 6, 6])
    display = draw(chance > 0.2, chance, ax=ax)
    assert_array_equal(display.counts, [900, 90, 40, 20, 12])
    assert_allclose(display.stated, [1e-5, 5e-4, 0.005, 0.02, 0.2])
    pixels = ax.transData.transform(np.c_[display.stated, display.stated])[:, 0]
    assert np.diff(pixels).min() > 0.01 * ax.bbox.width


def test_a_few_high_probabilities_are_not_lost_among_the_many_low_ones(ax):
    chance = np.repeat([0, 0.9], [500, 3])
    assert_array_equal(draw(chance > 0, chance, ax=ax).counts, [500, 3])


def test_a_probability_on_an_edge_is_in_one_bin_however_it_is_rounded(ax):
    chance = [0.3 - 1e-15, 0.3 + 1e-15, 0.25]
    assert_array_equal(draw([0, 1, 0], chance, bins=10, ax=ax).counts, [3])


def test_each_row_has_its_limit_and_a_value_on_it_counts_only_if_asked(ax):
    y, outcomes = [1, 1, 12, 10], np.add.outer([0, 0, 10, 10], [0, 1, 1, 1, 2, 2])
    for extremes, inclusive, sign, stated, observed in [
        ("high", False, ">", 2 / 6, 1 / 4),
        ("high", True, "≥", 5 / 6, 3 / 4),
        ("low", False, "<", 1 / 6, 1 / 4),
        ("low", True, "≤", 4 / 6, 3 / 4),
    ]:
        options = {"extremes": extremes, "inclusive": inclusive, "ax": ax}
        display = ReliabilityDisplay.from_predictions(
            y, outcomes, limit=[1, 1, 11, 11], **options
        )
        assert_allclose([display.stated, display.observed], [[stated], [observed]])
        assert legend_of(ax)[-1].startswith(f"y {sign} limit, Brier skill")


def test_weights_count_as_copies_but_add_no_evidence(ax):
    weights = np.arange(300) % 3
    found = draw(EVENT, CHANCE, bins=4, sample_weight=weights * 1e-200, ax=ax)
    copies = draw(EVENT.repeat(weights), CHANCE.repeat(weights), bins=4, ax=ax)
    for name in "stated", "observed", "brier_skill":
        assert_allclose(getattr(found, name), getattr(copies, name))
    assert found.counts.sum() == 200
    # Weights of 1, 1 and 4 are worth 6² / 18 = 2 cases.
    few = draw([0, 0, 0], [0.1] * 3, sample_weight=[1, 1, 4], ax=ax)
    assert_allclose(few.interval, [binomtest(0, 2).proportion_ci()])


def test_models_share_axes_names_stay_text_and_no_event_has_no_skill(ax):
    names = ["_hidden", r"<b>$x$ \$ $\oops$"]
    every = draw([1] * 50, [1.0] * 50, name=names[0], ax=ax)
    none = draw([0] * 500, [0.0] * 500, name=names[1], ax=ax)
    assert np.isnan([every.brier_skill, none.brier_skill]).all()
    assert every.line_.get_ls() != none.line_.get_ls()
    assert every.count_line_.axes is none.count_line_.axes
    assert ax.get_xlim()[1] > 1
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    texts = [text.strip() for text in ElementTree.fromstring(svg.getvalue()).itertext()]
    assert f"{names[0]} (y > 0 in every case)" in texts
    assert f"{names[1]} (y > 0 in no case)" in texts


def test_a_model_may_end_a_pipeline_and_gets_its_keywords(ax):
    X, y = np.zeros((2, 1)), [0, 9]
    model = make_pipeline(FunctionTransformer(np.exp), Around()).fit(X, y)
    display = ReliabilityDisplay.from_estimator(
        model, X, y, limit=4.5, exposure=[1, 2], bins=4, curve_kwargs={"c": "red"}
    )
    assert display.figure_ is plt.gcf()
    assert display.count_line_.get_color() == "red"
    assert_array_equal(display.plot(ax).line_.get_xydata(), [[0, 0], [0.5, 1]])
    assert legend_of(ax) == ["As stated", "Around (y > 4.5, Brier skill 0.500)"]
    with pytest.raises(ValueError, match="DistributionRegressor"):
        ReliabilityDisplay.from_estimator(Ridge().fit(X, y), X, y, limit=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limit": [1, 2]}, "limit must be one number, or one for each of the 300"),
        ({"limit": np.nan}, "limit must be finite"),
        ({"extremes": "both"}, "extremes"),
        ({"inclusive": "yes"}, "inclusive"),
        ({"bins": 0}, "bins"),
        ({"bins": 10**12}, "bins is .* past the limit"),
        ({"bins": [0.1, 0.5]}, "edges that rise from 0 to 1"),
        ({"sample_weight": -CHANCE}, "sample_weight"),
    ],
)
def test_bad_input_is_refused_before_a_figure_is_made(options, message):
    with pytest.raises(ValueError, match=message):
        draw(EVENT, CHANCE, **options)
    assert not plt.get_fignums()
