"""Every estimator is stored with the number of its format."""

import copy
import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge

import skutility as su
from skutility import sampling
from skutility._input import _stamp
from tests.common import newsvendor, waves
from tests.regressor.data import skewed

X, Y = skewed(120)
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
PUBLIC = [getattr(room, name) for room in (su, sampling) for name in room.__all__]
ESTIMATORS = [
    kind
    for kind in PUBLIC
    if isinstance(kind, type)
    and issubclass(kind, BaseEstimator)
    and kind not in (su.BaseRelevance, su.BaseUtility)
]


class Future:
    """A class that only a later release has."""


@pytest.fixture(scope="module", params=ESTIMATORS, ids=lambda kind: kind.__name__)
def fitted(request):
    estimator = request.param(*ARGUMENTS.get(request.param, []))
    if isinstance(estimator, su.BaseRelevance | su.BaseUtility):
        return estimator.fit(Y)
    return estimator.fit(X, Y)


def stored_in_format(number, thing, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_stamp, "FORMAT", number)
        return pickle.dumps(thing)


def test_the_stored_state_has_the_number_of_the_format(fitted):
    assert fitted.__getstate__()["_skutility_format"].number == 4


def test_the_stamp_is_no_attribute_of_the_estimator_or_its_copies(fitted):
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


def test_a_newer_format_is_refused_before_its_classes_are_missed(monkeypatch):
    utility = su.Utility().fit(Y)
    utility.part_ = Future()
    data = stored_in_format(5, utility, monkeypatch)
    monkeypatch.delattr(sys.modules[__name__], "Future")
    with pytest.raises(ValueError, match="Upgrade skutility"):
        pickle.loads(data)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_the_stamp_works_with_every_protocol(protocol):
    utility = su.AsymmetricCost(3).fit(Y)
    loaded = pickle.loads(pickle.dumps(utility, protocol))
    assert_array_equal(loaded(Y, np.flip(Y)), utility(Y, np.flip(Y)))
