import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skutility import BoxplotRelevance, CustomUtility, Utility, UtilityWeightedRegressor
from tests.common import newsvendor
from tests.input_table import every_bad_weight, every_fault, every_form, whole_numbers
from tests.regressor.data import Spy, skewed

Y, NOISY = whole_numbers()
X = NOISY[:, None]


def wrap(estimator=None, **options):
    estimator = Ridge() if estimator is None else estimator
    return UtilityWeightedRegressor(estimator, **{"random_state": 0, **options})


@every_form
def test_every_form_of_the_target_gives_the_same_model(form):
    expected = wrap(weighting=0.5).fit(X, Y, Y + 1)
    model = wrap(weighting=0.5).fit(X, form(Y), form(Y + 1))
    assert_array_equal(model.predict(X), expected.predict(X))
    assert model.score(X, form(Y)) == expected.score(X, Y)


@every_fault
def test_a_bad_target_is_refused(spoil, message):
    with pytest.raises(ValueError, match=message):
        wrap().fit(X, spoil(Y))


@every_bad_weight
def test_bad_weights_are_refused(make_weights, message):
    with pytest.raises(ValueError, match=message):
        wrap().fit(X, Y, make_weights(len(Y)))


def test_lengths_must_agree():
    with pytest.raises(ValueError, match="X has 60 and y has 59"):
        wrap().fit(X, Y[1:])
    with pytest.raises(ValueError, match="groups has 2"):
        wrap().fit(X, Y, groups=[1, 2])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("estimator", Ridge),
        ("estimator", LogisticRegression()),
        ("utility", BoxplotRelevance()),
        ("weighting", 1.5),
        ("weighting", np.nan),
        ("weighting", "balanced"),
        ("decision", "median"),
        ("decision", "forest"),
        ("cv", 1),
        ("cv", "prefit"),
        ("cv", []),
        ("n_jobs", 0),
        ("verbose", -1),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        wrap(**{name: value}).fit(X, Y)


def test_a_model_that_predicts_nan_is_named():
    with pytest.raises(ValueError, match="wrapped model's prediction"):
        wrap(Spy()).fit(np.where(X > 50, np.nan, X), Y)


@pytest.mark.parametrize("n", [1, 20])
@pytest.mark.parametrize(
    ("utility", "worth"), [(None, 0), (CustomUtility(newsvendor), 12)]
)
def test_with_a_constant_target_it_warns_and_is_the_plain_model(n, utility, worth):
    with pytest.warns(UserWarning, match="constant"):
        model = wrap(utility=utility, weighting=0.5).fit(X[:n], np.full(n, 3))
    assert_allclose(model.predict(X), 3)
    assert_allclose(model.predict_utility(X), worth)
    assert model.score(X[:2], [3, 3]) == pytest.approx(worth)


@pytest.mark.parametrize("estimator", [Ridge(), RandomForestRegressor(3)])
@pytest.mark.parametrize(
    "y", [[1, 2], [1, 2, 9], np.r_[np.zeros(59), 5], np.arange(60) % 2]
)
def test_few_rows_or_few_values_are_enough(estimator, y):
    model = wrap(estimator, utility=Utility(BoxplotRelevance("high"), loss="bounded"))
    assert np.isfinite(model.fit(X[: len(y)], y).predict(X)).all()


def test_a_perfect_model_is_left_perfect():
    model = wrap(Spy(), utility=Utility(loss="bounded")).fit(Y[:, None], Y)
    assert_allclose(model.predict(X), NOISY, atol=1e-8 * Y.mean())


def test_the_warning_about_no_outliers_comes_once():
    with pytest.warns(UserWarning, match="no outliers") as caught:
        wrap().fit(X, np.linspace(0, 1, 60))
    assert len(caught) == 1


@pytest.mark.parametrize(("scale", "shift"), [(2.0**498, 0), (2.0**-498, 0), (1, 1e9)])
def test_a_change_of_units_changes_no_decision(scale, shift):
    X, y = skewed()
    # For a target of one sign, zero has a meaning, which a shift would take away.
    y = y - 2 if shift else y
    model = wrap(utility=Utility(loss="bounded"))
    expected = model.fit(X, y).predict(X)
    moved = model.fit(X, y * scale + shift).predict(X)
    assert_allclose((moved - shift) / scale, expected, atol=1e-3 if shift else 1e-9)


def test_pandas_output_changes_nothing():
    X, y = skewed()
    model = wrap(make_pipeline(StandardScaler(), Ridge()), weighting=0.5)
    expected = model.fit(X, y).predict(X)
    with config_context(transform_output="pandas"):
        assert_allclose(model.fit(X, y).predict(X), expected)


def test_a_second_fit_leaves_nothing_of_the_first():
    X_other, y_other = skewed()
    model = wrap().fit(pd.DataFrame(X_other, columns=[*"abc"]), y_other).fit(X, Y)
    assert not hasattr(model, "feature_names_in_")
    assert_array_equal(model.predict(X), wrap().fit(X, Y).predict(X))


def test_random_state_also_seeds_the_wrapped_model():
    first, same, other = (
        wrap(RandomForestRegressor(5), random_state=seed).fit(X, Y).predict(X)
        for seed in (0, 0, 1)
    )
    assert_array_equal(first, same)
    assert (first != other).any()


def test_only_a_frozen_utility_is_kept_as_it_is():
    utility = Utility().fit(Y * 2)
    kept, refitted = (
        clone(wrap(utility=given)).fit(X, Y).utility_(Y, NOISY)
        for given in (FrozenEstimator(utility), utility)
    )
    assert_array_equal(kept, utility(Y, NOISY))
    assert_array_equal(refitted, Utility().fit(Y)(Y, NOISY))


def test_predict_utility_needs_the_decision_step():
    assert hasattr(wrap(), "predict_utility")
    assert not hasattr(wrap(decision=None), "predict_utility")


def test_verbose_reports_progress(capsys):
    wrap().fit(X, Y)
    assert capsys.readouterr().out == ""
    wrap(verbose=1).fit(X, Y)
    assert "3 fold(s)" in capsys.readouterr().out


def test_random_state_also_seeds_the_models_in_a_grid():
    grid = {"ridge": [RandomForestRegressor(3)]}
    model = wrap(GridSearchCV(make_pipeline(Ridge()), grid, cv=2), decision=None)
    assert_array_equal(model.fit(X, Y).predict(X), model.fit(X, Y).predict(X))
    assert grid["ridge"][0].random_state is None


def test_a_frozen_utility_on_another_scale_warns():
    frozen = FrozenEstimator(Utility().fit(Y + 1000))
    with pytest.warns(UserWarning, match="flat"):
        wrap(utility=frozen).fit(X, Y)


@pytest.mark.parametrize("labels", [["a", "b", None], [1.0, 2.0, np.nan]])
def test_missing_groups_are_refused(labels):
    with pytest.raises(ValueError, match="groups must hold labels"):
        wrap().fit(X, Y, groups=labels * 20)
