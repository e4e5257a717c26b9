"""Optuna's search is no router."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna_integration import OptunaSearchCV
from sklearn import config_context
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skutility import UtilityWeightedRegressor
from skutility._wrapping import has_sampler
from skutility.sampling import WERCS
from tests.regressor.data import Spy
from tests.wrapping.cases import (
    X,
    Y,
    check_weights_arrive,
    native,
    routing_off_and_on,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning",
    "ignore:`optuna.terminator`:FutureWarning",
)


def searched(estimator, name, cv=2):
    space = {name: FloatDistribution(1, 100)}
    return OptunaSearchCV(estimator, space, n_trials=2, cv=cv, random_state=0)


@routing_off_and_on
def test_weights_arrive_wherever_the_search_stands(routing):
    check_weights_arrive(searched(Ridge(), "alpha"), "sample_weight", routing)
    inside = make_pipeline(StandardScaler(), searched(Ridge(), "alpha"))
    check_weights_arrive(inside, "optunasearchcv__sample_weight", routing)
    outside = searched(make_pipeline(StandardScaler(), Ridge()), "ridge__alpha")
    check_weights_arrive(outside, "ridge__sample_weight", routing)


@routing_off_and_on
@pytest.mark.parametrize("weighting", [0, 0.5])
def test_groups_reach_its_folds(weighting, routing):
    Spy.fits.clear()
    groups, search = np.arange(120) // 10, searched(Spy(), "knob", GroupKFold(2))
    with config_context(enable_metadata_routing=routing):
        model = UtilityWeightedRegressor(search, weighting=weighting, cv=2)
        model.fit(X, Y, groups=groups)
    # Two trials on two folds, the winner on all rows, and again on the wrapper's folds.
    assert len(Spy.fits) == 2 * 2 + 1 + 2
    for fit in Spy.fits:
        assert set(np.bincount(groups[np.isin(Y, fit["y"])])) <= {0, 10}


@pytest.mark.filterwarnings("ignore:Choices for a categorical distribution")
def test_a_sampler_among_its_choices_is_seen():
    pipeline = make_pipeline("passthrough", Ridge())
    for step, expected in (WERCS(), True), (StandardScaler(), False):
        space = {"passthrough": CategoricalDistribution([step])}
        assert has_sampler(OptunaSearchCV(pipeline, space)) is expected


def test_its_best_model_gives_the_native_distribution():
    model = native(searched(BayesianRidge(), "lambda_2")).fit(X, Y)
    best = model.estimator_.best_estimator_
    assert_allclose(model.predict_quantiles(X, 0.5), best.predict(X))
