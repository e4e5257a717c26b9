"""Models and distributions of format 2 open, and answer as they did.

``data/format_2_sklearn_*.pkl.gz`` were written by ``stored_format_2.py``, and are never
written again. Under any other scikit-learn, the release in git's history writes one.
"""

import copy
import io
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from joblib.externals.loky import ProcessPoolExecutor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skutility._input import FeatureReader
from tests.releases import ROOT, load_stored
from tests.stored_format_2 import LEVELS, answers, cases

CASES = {name: case for name, *case in cases()}
ASKED = {name: (X, keywords) for name, (*_, X, keywords) in CASES.items()}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return load_stored(2, tmp_path_factory.mktemp("release"))


def assert_same(found, expected):
    """Decisions may come from today's search, if they expect no less."""
    assert found.keys() == expected.keys()
    better = False
    if "predict_utility" in expected:
        better = found["predict_utility"] > expected["predict_utility"]
    for method, values in expected.items():
        # An action that ties with the old one may differ within the search's precision.
        rtol = 1e-5 if method == "predict" and "predict_utility" in expected else 1e-12
        same = np.isclose(found[method], values, rtol=rtol, atol=1e-14)
        assert (same | better if method.startswith("predict") else same).all(), method


def through_pickle(model):
    return pickle.loads(pickle.dumps(model))


def through_joblib(model):
    joblib.dump(model, file := io.BytesIO())
    return joblib.load(io.BytesIO(file.getvalue()))


def test_every_stored_object_is_tried(stored):
    assert stored.keys() == {*CASES, "distribution"}


@pytest.mark.parametrize("name", CASES)
def test_an_old_model_answers_as_it_did(stored, name):
    model, expected = stored[name]
    assert_same(answers(model, *ASKED[name]), expected)


def test_an_old_distribution_gives_the_quantiles_that_it_gave(stored):
    distribution, expected = stored["distribution"]
    assert_array_equal(distribution.quantile(LEVELS), expected)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("again", [through_pickle, through_joblib, copy.deepcopy])
def test_an_old_model_can_be_stored_again(stored, name, again):
    model, expected = stored[name]
    assert_same(answers(again(model), *ASKED[name]), expected)


def test_old_classes_are_stored_again_under_their_old_names(stored):
    assert b"skutility._stored" not in pickle.dumps(stored)


@pytest.mark.parametrize("name", CASES)
def test_an_old_model_has_all_of_todays_parameters(stored, name):
    assert stored[name][0].get_params().keys() == CASES[name][0].get_params().keys()


@pytest.mark.parametrize("name", ["alone", "native"])
def test_an_old_model_that_is_fitted_again_is_a_new_one(stored, name):
    new, X, y, _, X_new, _ = CASES[name]
    expected = answers(clone(new).set_params(cv=5).fit(X, y), X_new, {})
    for old in clone(stored[name][0]), copy.deepcopy(stored[name][0]):
        assert_same(answers(old.fit(X, y), X_new, {}), expected)


def test_an_old_model_answers_in_another_process(stored):
    with ProcessPoolExecutor(1) as worker:
        for name in "point mass", "native", "time":
            (model, expected), (X, _) = stored[name], ASKED[name]
            found = worker.submit(model.predict_quantiles, X, LEVELS).result()
            assert_allclose(found, expected["quantiles"], rtol=1e-12, atol=1e-14)


def test_an_old_name_is_found_before_the_package_is_imported(stored):
    # A source names a module that is gone before it names any that exists.
    data = pickle.dumps(stored["residuals"][0]._source_)
    code = "import pickle, sys; pickle.load(sys.stdin.buffer)"
    subprocess.run([sys.executable, "-c", code], input=data, cwd=ROOT, check=True)


def test_an_old_reader_takes_numeric_categories_as_numbers():
    frame = pd.DataFrame({"size": pd.Categorical([10, 25, None])})
    assert_array_equal(FeatureReader([0], {}).read(frame), [[10], [25], [np.nan]])


def test_an_old_estimate_must_be_fitted_again_to_be_updated(stored):
    (model, expected), (X, _) = stored["residuals"], ASKED["residuals"]
    with pytest.raises(NotFittedError, match="Fit it again"):
        model.update(X, X[:, 0])
    assert_same(answers(model, X, {}), expected)
