"""Models and distributions of format 2 open, and answer as they did.

``data/format_2_sklearn_*.pkl.gz`` were written by ``stored/format_2.py``, and are never
written again. Under any other scikit-learn, the release in git's history writes one.
"""

import copy
import io
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from joblib.externals.loky import ProcessPoolExecutor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skutility._input import FeatureReader
from tests.stored.format_2 import LEVELS, answers, cases
from tests.stored.releases import load_stored, private_names

CASES = {name: case for name, *case in cases()}
ASKED = {name: (X, keywords) for name, (*_, X, keywords) in CASES.items()}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return load_stored(2, tmp_path_factory.mktemp("release"))


def assert_same(found, expected):
    """Compare all answers. Today's search may improve a few decisions very slightly."""
    assert found.keys() == expected.keys()
    improved = False
    if "predict_utility" in expected:
        gain = found["predict_utility"] - expected["predict_utility"]
        improved = gain > 1e-9
        assert improved.mean() < 0.1
        assert gain.max() <= 0.01 * expected["predict_utility"].std() + 1e-9
    for method, values in expected.items():
        # An action that ties with the old one may differ within the search's precision.
        rtol = 1e-5 if method == "predict" and "predict_utility" in expected else 1e-12
        same = np.isclose(found[method], values, rtol=rtol, atol=1e-14)
        decided = method in ("predict", "predict_utility")
        assert (same | improved if decided else same).all(), method


def through_pickle(model):
    return pickle.loads(pickle.dumps(model))


def through_joblib(model):
    joblib.dump(model, file := io.BytesIO())
    return joblib.load(io.BytesIO(file.getvalue()))


def test_every_stored_object_is_tried(stored):
    assert stored.keys() == {*CASES, "distribution"}


@pytest.mark.parametrize("name", CASES)
def test_an_old_model_gives_its_quantiles_and_nearly_always_its_decisions(stored, name):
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


def test_old_models_are_stored_again_with_public_names_only(stored):
    assert not private_names(stored)


@pytest.mark.parametrize("name", CASES)
def test_an_old_model_has_all_of_todays_parameters(stored, name):
    assert stored[name][0].get_params().keys() == CASES[name][0].get_params().keys()


@pytest.mark.parametrize("name", ["alone", "native"])
def test_an_old_model_that_is_fitted_again_is_a_new_one(stored, name):
    new, X, y, _, X_new, _ = CASES[name]
    expected = answers(clone(new).set_params(cv=5).fit(X, y), X_new, {})
    for old in clone(stored[name][0]), copy.deepcopy(stored[name][0]):
        assert_same(answers(old.fit(X, y), X_new, {}), expected)


@pytest.mark.slow
def test_an_old_model_answers_in_another_process(stored):
    with ProcessPoolExecutor(1) as worker:
        for name in "point mass", "native", "time":
            (model, expected), (X, _) = stored[name], ASKED[name]
            found = worker.submit(model.predict_quantiles, X, LEVELS).result()
            assert_allclose(found, expected["quantiles"], rtol=1e-12, atol=1e-14)


def test_an_old_reader_takes_numeric_categories_as_numbers():
    frame = pd.DataFrame({"size": pd.Categorical([10, 25, None])})
    assert_array_equal(FeatureReader([0], {}).read(frame), [[10], [25], [np.nan]])


def test_an_old_estimate_must_be_fitted_again_to_be_updated(stored):
    (model, expected), (X, _) = stored["residuals"], ASKED["residuals"]
    with pytest.raises(NotFittedError, match="Fit it again"):
        model.update(X, X[:, 0])
    assert_same(answers(model, X, {}), expected)
