import io
from itertools import combinations

import numpy as np
import pytest
from matplotlib import rc_context

from skutility.model_selection import alike_runs
from skutility.plot import RankDisplay
from tests.model_selection.studies import study_of

# a and b take turns to win, as do c and d, far behind.
TURNS = np.arange(1, 13) * (-1) ** np.arange(12)
STUDY = study_of(np.c_[100 + TURNS, np.full(12, 100), TURNS / 7, np.zeros(12)])


def test_bars_join_the_estimators_that_do_not_differ(ax):
    display = RankDisplay.from_comparison(STUDY, ax=ax)
    assert display.groups == [["a", "b"], ["c", "d"]]
    assert [line.get_xdata()[0] for line in display.lines_] == [1.5, 1.5, 3.5, 3.5]
    assert [list(bar.get_xdata()) for bar in display.bars_] == [[1.5] * 2, [3.5] * 2]
    assert RankDisplay.from_comparison(STUDY, alpha=1e-4).groups == [list("abcd")]


def test_the_bars_are_all_longest_runs_without_a_different_pair():
    rng = np.random.default_rng(0)
    for _ in range(100):
        different = {pair for pair in combinations(range(6), 2) if rng.random() < 0.25}
        runs = [set(range(a, b + 1)) for a, b in combinations(range(6), 2)]
        alike = [run for run in runs if not any({*pair} <= run for pair in different)]
        longest = [sorted(run) for run in alike if not any(run < o for o in alike)]
        assert alike_runs(range(6), different) == longest


@pytest.mark.parametrize("n", [1, 2, 15])
def test_names_fit_in_the_figure_and_do_not_overlap(n):
    ranks = {f"a fairly long name {i}": i + 1 for i in range(n)}
    display = RankDisplay(mean_ranks=ranks).plot()
    display.figure_.canvas.draw()
    boxes = [text.get_window_extent() for text in display.labels_]
    assert all(display.figure_.bbox.count_contains(box.corners()) == 4 for box in boxes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_names_stay_text(ax):
    RankDisplay(mean_ranks={r"$\nope$": 1, None: 2}).plot(ax)
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    assert r">$\nope$ (1.00)<" in svg.getvalue()
    assert ">None (2.00)<" in svg.getvalue()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: RankDisplay.from_comparison(STUDY, alpha=5), "alpha must be"),
        (lambda: RankDisplay.from_comparison(STUDY, metric="r2"), "metric must be"),
        (lambda: RankDisplay.from_comparison({}), "result of compare_estimators"),
        (RankDisplay(mean_ranks={}).plot, "mean_ranks must map"),
        (RankDisplay(mean_ranks={"a": np.nan}).plot, "must be a finite number"),
        (RankDisplay(mean_ranks={"a": 1}, groups=[["b"]]).plot, "'b', which has no"),
    ],
)
def test_bad_input_is_refused(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
