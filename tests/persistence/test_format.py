"""Every estimator is stored as plain data, with the number of its format."""

import copy
import dataclasses
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

import skutility as su
from skutility import sampling
from skutility._persistence import _estimator, _plain_data
from tests.common import newsvendor, waves
from tests.regressor.data import skewed
from tests.stored.format_2 import answers
from tests.stored.format_3 import cases
from tests.stored.releases import ROOT, private_names

X, Y = skewed(120)
CASES = cases()
ARGUMENTS = {
    su.AlarmUtility: [2.0],
    su.AsymmetricCost: [3],
    su.ControlPointRelevance: [[(0, 0), (9, 1)]],
    su.CustomUtility: [newsvendor],
    su.DistributionRegressor: [Ridge()],
    su.FunctionRelevance: [waves],
    su.InterpolatedUtility: [[(0, 0, 0), (9, 0, -5), (9, 9, 5)]],
    su.UtilityWeightedRegressor: [Ridge()],
}
PUBLIC = [getattr(module, name) for module in (su, sampling) for name in module.__all__]
ESTIMATORS = [
    kind
    for kind in PUBLIC
    if isinstance(kind, type)
    and issubclass(kind, BaseEstimator)
    and kind not in (su.BaseRelevance, su.BaseUtility)
]


@pytest.fixture(scope="module", params=ESTIMATORS, ids=lambda kind: kind.__name__)
def fitted(request):
    estimator = request.param(*ARGUMENTS.get(request.param, []))
    if isinstance(estimator, su.BaseRelevance | su.BaseUtility):
        return estimator.fit(Y)
    return estimator.fit(X, Y)


def stored_in_format(number, thing, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_estimator, "FORMAT", number)
        return pickle.dumps(thing)


def test_the_stored_state_has_the_number_of_the_format(fitted):
    assert fitted.__getstate__()["_skutility_format"] == 4


def test_the_number_is_no_attribute_of_the_estimator_or_its_copies(fitted):
    names = set(vars(fitted))
    copies = (
        pickle.loads(pickle.dumps(fitted)),
        copy.copy(fitted),
        copy.deepcopy(fitted),
    )
    for estimator in fitted, *copies:
        assert set(vars(estimator)) == names


def test_a_newer_format_is_refused_with_both_numbers(fitted, monkeypatch):
    data = stored_in_format(17, fitted, monkeypatch)
    with pytest.raises(ValueError, match=r"format 17.* up to 4\. Upgrade skutility"):
        pickle.loads(data)


def test_a_pickle_names_only_public_classes(fitted):
    assert not private_names(fitted)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", CASES)
def test_a_model_of_any_kind_is_stored_whole(name):
    case = CASES[name]
    model = clone(case.model).fit(case.X, case.y, **case.fit_params or {})
    if case.later_rows:
        model.update(*case.later_rows)
    assert not private_names(model)
    before, after = (
        answers(m, case.X_new, case.keywords or {})
        for m in (model, pickle.loads(pickle.dumps(model)))
    )
    np.testing.assert_equal(after, before)


def test_a_fitted_search_names_its_scorers_by_a_public_path():
    scoring = {
        "u": su.make_utility_scorer(su.Utility().fit(Y)),
        "c": su.make_crps_scorer(),
    }
    search = GridSearchCV(
        su.DistributionRegressor(Ridge()), {}, scoring=scoring, cv=2, refit="u"
    )
    assert not private_names(search.fit(X, Y))


def test_keys_become_text_and_come_back_as_they_were():
    value = {"a": [{False: (1, None), 2.5: "x"}]}
    data = _plain_data.to_plain_data(value)
    assert json.loads(json.dumps(data))["a"][0].keys() == data["a"][0].keys()
    assert repr(_plain_data.from_plain_data(data)) == repr(value)


def fields_of(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    return list(getattr(cls, "_fields", []))


def test_the_stored_names_are_those_of_format_4():
    """A change here needs a migration, unless it adds a class or a defaulted field."""
    path = ROOT / "tests" / "data" / "format_4_fields.json"
    today = {name: fields_of(cls) for name, cls in _plain_data._STORABLE.items()}
    assert today == json.loads(path.read_text("utf-8"))


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_storing_works_with_every_protocol(protocol):
    utility = su.AsymmetricCost(3).fit(Y)
    loaded = pickle.loads(pickle.dumps(utility, protocol))
    assert_array_equal(loaded(Y, np.flip(Y)), utility(Y, np.flip(Y)))
