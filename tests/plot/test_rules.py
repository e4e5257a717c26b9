import io
from itertools import combinations

import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.text import Annotation
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from skutility import UtilityRuleRegressor
from skutility.plot import RuleDisplay
from tests.rules.cases import fitted, messy, steps


def test_each_prediction_stands_beside_its_conditions_the_highest_first(ax):
    display = RuleDisplay.from_estimator(make_pipeline(fitted(*steps())), ax=ax)
    assert display.points_.get_xdata().tolist() == [9, 5, 1]
    texts = ["x0 > 6 and x1 > 4", "x0 > 6 and x1 <= 4", "x0 <= 6"]
    assert [text.get_text() for text in display.labels_] == texts
    assert [t.xy[1] for t in display.labels_] == display.points_.get_ydata().tolist()
    assert (display.ax_, display.figure_) == (ax, ax.figure)


@pytest.mark.parametrize("n", [1, 12])
def test_all_text_fits_in_the_figure_and_none_overlaps(n):
    columns, y = messy(100)
    X = pd.DataFrame(columns).add_prefix("a fairly long name of ")
    display = RuleDisplay.from_estimator(fitted(X, y, max_rules=n))
    display.figure_.canvas.draw()
    texts = [t for t in display.ax_.findobj(Annotation) if t.get_text()]
    boxes = [text.get_window_extent() for text in texts]
    assert all(display.figure_.bbox.count_contains(box.corners()) == 4 for box in boxes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_names_stay_text(ax):
    model = fitted(pd.DataFrame({r"$\nope$": range(20)}), [1] * 11 + [2] * 9)
    RuleDisplay.from_estimator(model, ax=ax)
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    assert r">$\nope$ &gt; 10<" in svg.getvalue()
    assert r"take $\nope$ as" in svg.getvalue()


def test_bad_input_is_refused():
    with pytest.raises(NotFittedError):
        RuleDisplay.from_estimator(UtilityRuleRegressor())
    with pytest.raises(ValueError, match="must be a UtilityRuleRegressor; got Ridge"):
        RuleDisplay.from_estimator(Ridge().fit(*steps()))
    with pytest.raises(ValueError, match="rules must be the rules_"):
        RuleDisplay(rules=["if a then b"]).plot()
