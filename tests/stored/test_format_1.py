"""Regressors of format 1 open, and answer as they did.

``data/format_1_sklearn_*.pkl.gz`` were written by ``stored/format_1.py``, and are never
written again. Under any other scikit-learn, the release in git's history writes one.
"""

import io
import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from tests.stored.format_1 import answers, models, rows
from tests.stored.releases import load_stored, private_names

NAMES = [name for name, _, _ in models()]
FORESTS = [name for name in NAMES if name.startswith("forest")]
X, Y = rows(600, 1)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return load_stored(1, tmp_path_factory.mktemp("release"))


@pytest.mark.parametrize("name", sorted(set(NAMES) - set(FORESTS)))
def test_a_tabulated_model_answers_as_it_did(stored, name):
    model, form, expected = stored[name]
    found = answers(model, X[form])
    assert found.keys() == expected.keys()
    for method, values in expected.items():
        assert_allclose(found[method], values, rtol=1e-12, atol=1e-14, err_msg=method)


@pytest.mark.parametrize("name", FORESTS)
def test_a_forest_earns_and_promises_what_it_did(stored, name):
    model, form, expected = stored[name]
    found = answers(model, X[form])
    now, before = (model.utility_(Y, a["predict"]) for a in (found, expected))
    attainable = model.utility_(Y, Y).mean()
    assert now.mean() >= before.mean() - 0.002 * attainable
    assert_allclose(
        found["predict_utility"], expected["predict_utility"], atol=0.05 * attainable
    )


@pytest.mark.parametrize("name", NAMES)
def test_an_old_model_can_be_stored_again(stored, name):
    model, form, _ = stored[name]
    joblib.dump(model, file := io.BytesIO())
    again = joblib.load(io.BytesIO(file.getvalue()))
    assert_array_equal(again.predict(X[form][:40]), model.predict(X[form][:40]))


def test_old_models_are_stored_again_with_public_names_only(stored):
    assert not private_names(stored)


@pytest.mark.parametrize("name", ["ridge", "forest"])
def test_what_an_old_model_lacks_comes_with_a_new_fit(stored, name):
    model, form, _ = stored[name]
    for method in "predict_distribution", "predict_interval":
        with pytest.raises(NotFittedError, match="Fit it again"):
            getattr(model, method)(X[form])
    for fresh in clone(model), pickle.loads(pickle.dumps(model)):
        assert np.ptp(fresh.fit(X[form], Y).predict_interval(X[form]), axis=1).all()
