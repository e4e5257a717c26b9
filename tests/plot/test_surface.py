import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from skutility import ControlPointRelevance, CustomUtility, Utility
from skutility.plot import UtilitySurfaceDisplay
from tests.plot.figures import legend_of

BOTH = ControlPointRelevance([(-10, 1), (0, 0), (10, 1)])
UTILITY = Utility(BOTH, miss_weight=0.75, max_benefit=2, max_cost=4)


def draw(y, y_pred, ax, utility=UTILITY, **options):
    return UtilitySurfaceDisplay.from_predictions(
        y, y_pred, utility=utility, ax=ax, **options
    )


def test_worked_cases_have_their_colour_on_the_screen(ax):
    display = UtilitySurfaceDisplay.from_utility(UTILITY, limits=(-20, 20), ax=ax)
    image = display.image_
    assert image.norm(0) == 0.5
    assert image.colorbar.ax.get_ylabel() == "Utility"
    for artist in ax.get_children():
        artist.set_visible(artist is image)
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]
    # A hit, a miss, a false alarm, confused extremes, and a plain right answer.
    cases = {(15, 15): 2, (15, 0): -3, (0, 15): -1, (15, -15): -4, (0, 0): 0}
    for place, value in cases.items():
        column, row = ax.transData.transform(place).astype(int)
        expected = image.cmap((value + 4) / 8, bytes=True)
        assert pixels[row, column].tolist() == pytest.approx(list(expected), abs=5)


def test_isometrics_join_points_of_equal_utility(ax):
    payoff = CustomUtility(lambda y, pred: y - 2 * pred)
    contours = UtilitySurfaceDisplay.from_utility(
        payoff, limits=(0, 10), ax=ax
    ).contours_
    assert 0 in contours.levels
    for level, segments in zip(contours.levels, contours.allsegs, strict=True):
        assert np.concatenate(segments) @ [1, -2] == pytest.approx(level, abs=0.02)


def test_a_level_surface_has_no_isometrics(ax):
    display = UtilitySurfaceDisplay.from_utility(UTILITY, limits=(20, 30), ax=ax)
    assert display.contours_ is None
    assert (display.image_.get_array() == 2).all()


def test_a_utility_without_a_relevance_needs_limits_or_data(ax):
    payoff = CustomUtility(lambda y, pred: -abs(np.log(y / pred)))
    with pytest.raises(ValueError, match=r"Pass limits=\(low, high\)"):
        UtilitySurfaceDisplay.from_utility(payoff)
    draw([0.01, 2, 5], [1, 2, 3], ax, payoff)
    assert ax.get_xlim() == ax.get_ylim() == (0.01, 5)


def test_cases_beyond_the_limits_sit_on_the_edge_and_are_counted(ax):
    display = draw([1, 99, 3], [2, 4, -1e9], ax, limits=(-9, 9), name="a")
    assert display.points_.get_xydata().tolist() == [[1, 2]]
    assert display.edge_points_.get_xydata().tolist() == [[9, 4], [3, -9]]
    assert legend_of(ax) == ["a", "2 off the axes"]


def test_thinning_keeps_the_rare_cases_and_the_spread_of_the_others(ax):
    rng = np.random.default_rng(0)
    y = np.r_[rng.uniform(-1, 1, 20_000), np.linspace(8, 12, 30)]
    y_pred = np.r_[np.sort(rng.normal(size=20_000)), np.zeros(30)]
    display = draw(y, y_pred, ax, name="a")
    x, height = display.points_.get_data()
    assert 950 < len(x) <= 1000
    assert np.sum(x >= 8) == 30
    assert (height.mean(), height.std()) == pytest.approx((0, 1), abs=0.1)
    assert legend_of(ax) == [f"a ({len(x):,} of 20,030)"]
    assert len(display.plot(ax, max_points=None).points_.get_xdata()) == 20_030
    with pytest.raises(ValueError, match="max_points must be an integer"):
        display.plot(ax, max_points=0.5)


def test_displays_share_one_surface_and_refuse_another(ax):
    first = draw([-20, 20], [0, 5], ax, colorbar=False)
    assert first.image_.colorbar is None
    ax.set_xlim(0, 5)
    assert draw([1, 2], [3, 4], ax).image_ is first.image_
    draw([1, 2], [5, 6], ax)
    assert len(ax.images) == len(ax.child_axes) == 1
    with pytest.raises(ValueError, match="another utility surface"):
        draw([1, 2], [3, 4], ax, Utility(BOTH))
