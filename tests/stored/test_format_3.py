"""Models of format 3 open, and give exactly the answers that they gave."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from tests.stored.format_2 import answers
from tests.stored.format_3 import cases
from tests.stored.releases import load_stored, private_names

CASES = cases()


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return load_stored(3, tmp_path_factory.mktemp("release"))


def test_every_stored_object_is_tried(stored):
    assert stored.keys() == CASES.keys()


@pytest.mark.parametrize("name", CASES)
def test_an_old_model_answers_as_it_did_also_when_stored_again(stored, name):
    (model, expected), case = stored[name], CASES[name]
    assert model.get_params().keys() == case.model.get_params().keys()
    data = pickle.dumps(model)
    assert not private_names(model)
    for loaded in model, pickle.loads(data):
        found = answers(loaded, case.X_new, case.keywords or {})
        assert found.keys() == expected.keys()
        for method, values in expected.items():
            assert_allclose(found[method], values, 1e-9, 1e-12, err_msg=method)


def test_an_old_model_keeps_the_exact_maximiser_and_the_users_unit(stored):
    model = stored["bounded loss"][0]
    assert model.max_regret == model.max_regret_ == clone(model).max_regret == 0
    assert stored["exposure"][0].exposure_unit_ == 1


@pytest.mark.parametrize("name", ["updated", "updated, native", "grid"])
def test_an_old_model_can_go_on_with_updates(stored, name):
    model, X = copy.deepcopy(stored[name][0]), CASES[name].X_new
    before = model.distribution_.predict(X)
    after = model.update(X, np.round(2 * before + 10)).distribution_.predict(X)
    assert after.mean() > before.mean() + 3
