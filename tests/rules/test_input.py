"""Tables are taken as they are, and bad input is refused with its cause."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

from skutility import CustomUtility, UtilityRuleRegressor
from tests.common import with_checks
from tests.rules.cases import fitted, messy, steps


def expected_failures(estimator):
    return {"check_supervised_y_2d": "A column of y is accepted without a warning."}


# Several checks use targets that are constant, or of a few values with none rare.
@pytest.mark.filterwarnings("ignore:The target (is constant|has no outliers)")
@with_checks(
    [UtilityRuleRegressor(max_rules=2, cv=2)], expected_failed_checks=expected_failures
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


COLUMNS, Y = messy(80)
CONTAINERS = {
    "categories": lambda c: pd.DataFrame(c).astype({"soil": "category"}),
    "nullable": lambda c: pd.DataFrame(c).convert_dtypes(),
    "objects": lambda c: pd.DataFrame(c, dtype=object, index=np.arange(80)[::-1]),
    "polars": pl.DataFrame,
    "polars categories": lambda c: pl.DataFrame(c).cast({"soil": pl.Categorical}),
    "arrow": pa.table,
}


@pytest.fixture(scope="module")
def on_pandas():
    return fitted(pd.DataFrame(COLUMNS), Y, max_rules=5)


@pytest.mark.parametrize("make", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_rules(make, on_pandas):
    model = fitted(make(COLUMNS), Y, max_rules=5)
    assert model.export_text() == on_pandas.export_text()
    assert model.feature_names_in_.tolist() == [*COLUMNS]
    expected = on_pandas.predict(pd.DataFrame(COLUMNS))
    assert on_pandas.predict(make(COLUMNS)).tolist() == expected.tolist()


def test_mixed_lists_decimals_and_sparse_matrices_are_read():
    rows = [["a", Decimal(1)], ["b", Decimal(1)], ["b", Decimal("2.5")]] * 10
    assert fitted(rows, [1, 5, 9] * 10).predict(rows[:3]).tolist() == [1, 5, 9]
    X, y = steps(60)
    assert fitted(sparse.coo_matrix(X), y).rules_ == fitted(X, y).rules_


def test_being_missing_can_be_the_whole_rule():
    x = np.r_[np.arange(20.0), [np.nan] * 10]
    model = fitted(pd.DataFrame({"gauge": x}), [1] * 20 + [7] * 10)
    assert [*map(str, model.rules_)] == [
        "if gauge is not missing then predict 1",
        "if gauge is missing then predict 7",
    ]
    new = pd.DataFrame({"gauge": [None, 1e9, -np.inf]})
    assert model.predict(new).tolist() == [7, 1, 1]
    assert model.predict(pd.DataFrame({"gauge": [None]})) == [7]


def test_categories_are_grouped_and_a_new_one_goes_with_the_unlisted():
    soil = pd.DataFrame({"soil": [*"abcde"] * 8 + [f"rare {i}" for i in range(80)]})
    model = fitted(soil, [9, 1, 1, 9, 1] * 8 + [1] * 80)
    assert {*map(str, model.rules_)} == {
        "if soil in {a, d} then predict 9",
        "if soil not in {a, d} then predict 1",
    }
    new = pd.DataFrame({"soil": ["d", "new", None]})
    assert model.predict(new).tolist() == [9, 1, 1]


def test_a_flag_is_asked_whether_it_is_true():
    model = fitted(
        pd.DataFrame({"thaw": [True] * 20 + [False] * 9}), [5] * 20 + [1] * 9
    )
    texts = {str(rule.conditions[0]) for rule in model.rules_}
    assert texts == {"thaw is True", "thaw is not True"}


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_do_not_matter_nor_do_empty_constant_and_infinite_columns(scale):
    X, y = steps(100)
    X = np.c_[
        X * scale, np.full((100, 2), [np.nan, 1]), np.resize([-np.inf, np.inf], 100)
    ]
    assert fitted(X, y * scale).predict(X) / scale == pytest.approx(y)


@pytest.mark.parametrize("x", [[-np.inf, 3], [3, np.inf], [-np.inf, np.inf]])
def test_infinite_values_can_be_split_off(x):
    X, y = np.repeat(x, 10)[:, None], [1] * 10 + [5] * 10
    assert fitted(X, y).predict(X).tolist() == y


def test_the_one_useful_column_of_many_is_found():
    X = np.random.default_rng(0).integers(0, 2, size=(60, 150))
    model = fitted(X, X[:, 140], max_rules=2)
    assert str(model.rules_[0]) == "if x140 <= 0 then predict 0"


@pytest.mark.parametrize("n", [1, 30])
def test_a_constant_target_gives_a_warning_and_itself(n):
    with pytest.warns(UserWarning, match="The target is constant"):
        model = UtilityRuleRegressor().fit(np.arange(n)[:, None], [3.14159] * n)
    assert model.predict([[5]]) == [3.14159]


X, TARGET = steps(30)
DATES = pd.DataFrame({"day": pd.date_range("2020", periods=30)})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_rules": 0}, "max_rules must be an integer of at least 1"),
        ({"max_rules": 10**9}, "max_rules is 1,000,000,000, which is past the limit"),
        ({"max_depth": 1.5}, "max_depth must be an integer"),
        ({"min_samples_leaf": 0}, "min_samples_leaf must be an integer"),
        ({"cv": 1}, "cv, unless a splitter or None, must be"),
        ({"cv": []}, "cv gave no splits"),
        ({"cv": [([0], [1])], "weights": [0] + [1] * 29}, "positive sample_weight"),
        ({"choices": "whole"}, "choices must be None"),
        ({"utility": abs}, "goes into CustomUtility"),
        ({"utility": CustomUtility(lambda y, p: y * np.nan)}, "NaN|finite"),
        ({"weights": -TARGET}, "sample_weight must not be negative"),
        ({"X": X[:5]}, "X has 5 and y has 30"),
        ({"X": DATES}, "Column 'day' of X holds values of type Timestamp"),
        ({"X": sparse.csr_matrix((30, 10**8))}, "The size of X is 3,000,000,000"),
        ({"y": np.c_[TARGET, TARGET]}, "y must be one column"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        fitted(**{"X": X, "y": TARGET} | options)


def test_columns_that_changed_since_fit_are_refused():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1]})
    model = fitted(frame, TARGET)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["b", "a"]])
    with pytest.raises(ValueError, match="same order"):
        model.predict(pa.table({"b": X[:, 1], "a": X[:, 0]}))
    with pytest.raises(ValueError, match="'b' of X held numbers in fit, but now"):
        model.predict(frame.astype({"b": str}))


def test_a_failed_fit_leaves_no_rules_behind():
    model = fitted(X, TARGET)
    with pytest.raises(ValueError, match="y must be finite"):
        model.fit(X, TARGET * np.nan)
    with pytest.raises(NotFittedError):
        model.export_text()
