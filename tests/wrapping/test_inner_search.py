"""A search inside the wrapper runs once, and the folds refit its winner."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skutility import AsymmetricCost, DistributionRegressor, make_utility_scorer
from tests.regressor.data import Spy
from tests.wrapping.cases import USER, X, Y, routing_off_and_on

NESTS = {
    "alone": lambda model: model,
    "pipeline": lambda model: make_pipeline(StandardScaler(), model),
    "target transform": lambda model: TransformedTargetRegressor(
        model, transformer=StandardScaler()
    ),
}


def spy_search(spy=None, **options):
    Spy.fits.clear()
    return GridSearchCV(spy or Spy(), {"knob": [0, 1, 2]}, cv=2, **options)


@routing_off_and_on
@pytest.mark.parametrize("nest", NESTS.values(), ids=NESTS)
def test_the_search_runs_once(nest, routing):
    with config_context(enable_metadata_routing=routing):
        DistributionRegressor(nest(spy_search())).fit(X, Y)
    assert [len(fit["y"]) for fit in Spy.fits] == [60] * 6 + [120] + [80] * 3


def test_each_fold_fits_the_steps_before_the_search():
    DistributionRegressor(NESTS["pipeline"](spy_search())).fit(X, Y)
    for fit in Spy.fits[-3:]:
        assert_allclose(fit["X"].mean(axis=0), 0, atol=1e-12)


@pytest.mark.parametrize("nest", NESTS.values(), ids=NESTS)
def test_the_result_is_that_of_wrapping_the_winner(nest):
    search = GridSearchCV(Ridge(), {"alpha": [1e6, 30, 1e4]}, cv=2)
    inside, winner = (
        DistributionRegressor(nest(model)).fit(X, Y).predict_interval(X)
        for model in (search, Ridge(30))
    )
    assert_allclose(inside, winner)


def test_the_rounds_for_a_censored_target_share_one_search():
    model = DistributionRegressor(spy_search(), method="forecast")
    model.fit(np.c_[Y.clip(max=3) + X[:, 2]], Y.clip(max=3), censored=Y > 3)
    assert sum(len(fit["y"]) == 60 for fit in Spy.fits) == 2 * 6
    assert hasattr(model.estimator_, "cv_results_")


def test_the_winner_gets_its_own_metadata_but_not_the_scorers():
    with config_context(enable_metadata_routing=True):
        scorer = make_utility_scorer(AsymmetricCost(under="margin"))
        search = spy_search(Spy().set_fit_request(tag="label"), scoring=scorer)
        DistributionRegressor(search).fit(X, Y, label=Y, margin=USER)
    assert len(Spy.fits) == 10
    assert all((fit["tag"] == fit["y"]).all() for fit in Spy.fits)
