"""Weights and groups reach the estimators inside ensembles and other wrappers."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

from skutility import DistributionRegressor, UtilityWeightedRegressor
from tests.regressor.data import Spy
from tests.wrapping.cases import X, Y, check_weights_arrive, routing_off_and_on

INNER = DistributionRegressor(Spy(), method="forecast", cv=2)
MEMBERS = [("a", Ridge()), ("b", Ridge(50))]


@routing_off_and_on
@pytest.mark.parametrize(
    "ensemble", [StackingRegressor(MEMBERS, cv=2), VotingRegressor(MEMBERS)]
)
def test_weights_reach_a_stack_and_a_vote(ensemble, routing):
    check_weights_arrive(ensemble, "sample_weight", routing)


@routing_off_and_on
@pytest.mark.parametrize(
    "estimator",
    [
        INNER,
        make_pipeline("passthrough", INNER),
        GridSearchCV(INNER, {"estimator": [Spy()]}, cv=GroupKFold(2)),
    ],
    ids=["alone", "pipeline", "search"],
)
def test_a_nested_wrapper_never_splits_a_group(estimator, routing):
    Spy.fits.clear()
    groups = np.arange(40) % 8
    model = UtilityWeightedRegressor(estimator, decision=None, weighting=0)
    with config_context(enable_metadata_routing=routing):
        model.fit(np.c_[X[:40], groups], Y[:40], groups=groups)
    assert len(Spy.fits) >= 3
    for fit in Spy.fits:
        assert set(np.unique(fit["X"][:, -1], return_counts=True)[1]) == {5}


@pytest.mark.parametrize("Wrapper", [DistributionRegressor, UtilityWeightedRegressor])
def test_no_cv_is_five_folds(Wrapper):
    none, five = (Wrapper(Ridge(), cv=cv).fit(X[:40], Y[:40]) for cv in (None, 5))
    assert np.array_equal(none.predict_interval(X), five.predict_interval(X))
