"""What is printed is the model, and is short."""

import math
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context

from skutility.rules._digits import shortest
from tests.rules.cases import fitted, follow, messy, steps


@pytest.mark.parametrize("seed", range(3))
def test_following_the_text_gives_one_rule_and_the_models_prediction(seed):
    columns, y = messy(150, seed)
    X = pd.DataFrame(columns)
    model = fitted(X, y, max_rules=16, min_samples_leaf=2)
    text = model.export_text()
    new = pd.DataFrame(messy(200, 9, ("clay", "peat", "missing", "a, b", None))[0])
    new.loc[::7, "level"] = np.nan
    new = new.astype({"thaw": object})
    new.loc[::11, "thaw"] = None
    # Rows exactly on each threshold.
    conditions = [c for rule in model.rules_ for c in rule.conditions]
    for row, condition in enumerate(conditions):
        if getattr(condition, "high", None) is not None:
            new.loc[row, condition.feature] = condition.high
    for rows in X, new:
        pairs = zip(model.apply(rows), model.predict(rows), strict=True)
        assert follow(text, rows) == [[pair] for pair in pairs]
    assert np.bincount(model.apply(X)).tolist() == [r.n_rows for r in model.rules_]
    for rule in model.rules_:
        assert len({c.feature for c in rule.conditions}) == len(rule.conditions)
    assert pickle.loads(pickle.dumps(model)).export_text() == text


def test_conditions_on_one_column_become_one_range():
    x = np.arange(0.37, 30, 0.5)
    y = np.where((x > 10) & (x < 20), 7.25, 2)
    assert fitted(pd.DataFrame({"rain": x}), y).export_text() == (
        "0: if rain <= 10 then predict 2  [20 rows, mean utility 0.00]\n"
        "1: if 10 < rain <= 20 then predict 7.25  [20 rows, mean utility 0.00]\n"
        "2: if rain > 20 then predict 2  [20 rows, mean utility 0.00]\n"
        "Where missing, take rain as 13."
    )


@pytest.mark.parametrize(
    ("low", "high", "near", "expected"),
    [
        (0.1234, 0.1301, 0.125, 0.13),
        (3, 4, 3.5, 3),
        (-0.2, 5, 4, 0),
        (-7.5, -7, -7.2, -7.2),
        (120, 1800, 150, 1000),
        (120, 480, 290, 300),
        (1e-300, 2e-300, 1.5e-300, 1e-300),
        (0.1, math.nextafter(0.1, 1), 0.1, 0.1),
        (-math.inf, -3, -5, -10),
        (3.3, math.inf, 3.3, 10),
    ],
)
def test_a_threshold_is_the_shortest_number_in_its_gap(low, high, near, expected):
    found = shortest(np.float64(low), np.float64(high), near)
    assert found == expected


def test_a_float32_column_is_cut_where_it_reads_as_cut():
    X = np.repeat(np.float32([0.1, 0.11, 0.2]), 10)[:, None]
    y = np.repeat([1, 5, 5], 10)
    model = fitted(X, y)
    assert str(model.rules_[0]) == "if x0 <= 0.1 then predict 1"
    assert model.predict(X).tolist() == y.tolist()


def test_a_rule_reports_its_rows_and_their_weighted_mean_utility():
    X, y = steps(noise=1)
    weights = np.arange(len(y)) % 4
    model = fitted(X, y, weights, max_rules=3)
    for number, rule in enumerate(model.rules_):
        rows = (model.apply(X) == number) & (weights > 0)
        error = y[rows] - rule.prediction
        cost = np.average(np.maximum(3 * error, -error), weights=weights[rows])
        assert (rule.n_rows, rule.mean_utility) == (rows.sum(), pytest.approx(-cost))
        assert len(repr(rule.prediction)) <= 5


def test_names_and_categories_stay_text_in_print_and_in_a_notebook():
    name, label = "<script>$a$\n&", "</td><b>'x'"
    X = pd.DataFrame({name: [label] * 10 + ["b", "c"] * 10})
    model = fitted(X, [9] * 10 + [1] * 20)
    assert len(model.export_text().splitlines()) == 2
    html = model.rules_._repr_html_()
    page = ElementTree.fromstring(html)
    assert "mathjax_ignore" in page.get("class")
    cells = {row[1].text: row[2].text for row in page.find("table/tbody")}
    assert cells[f'<script>$a$\\n& is "{label}"'] == "9"
    assert model._repr_mimebundle_()["text/html"].endswith(html)
    assert model._repr_mimebundle_()["text/plain"] == repr(model)
    with config_context(display="text"):
        assert "text/html" not in model._repr_mimebundle_()


def test_a_single_rule_has_no_condition():
    model = fitted([[0]] * 4, [1, 2, 3, 10], choices=[2])
    assert model.export_text() == "0: always predict 2  [4 rows, mean utility -7.00]"
