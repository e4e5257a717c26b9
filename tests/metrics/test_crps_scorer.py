"""The scorer of distributions, in scikit-learn's tools."""

import pickle

import numpy as np
import pytest
from scipy.stats import norm
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skutility import (
    AsymmetricCost,
    BoxplotRelevance,
    ControlPointRelevance,
    DistributionRegressor,
    UtilityWeightedRegressor,
    crps,
    make_crps_scorer,
)
from tests.metrics.models import ROWS, YEARS, Around, X, Y

ALL = [(ROWS, ROWS)]


def test_a_search_over_a_pipeline_takes_several_and_can_be_scored_itself():
    # The narrow outcomes all lie under 49.
    high = ControlPointRelevance([(49, 0), (51, 1)])
    scoring = {"all": make_crps_scorer(), "high": make_crps_scorer(high), "r2": "r2"}
    model = make_pipeline(FunctionTransformer(np.negative), Around())
    grid = {"around__distance": [20, 2]}
    search = GridSearchCV(model, grid, scoring=scoring, refit="all", cv=ALL).fit(-X, Y)
    assert search.cv_results_["mean_test_all"] == pytest.approx([-10, -1])
    # Above 50 lie 1, ..., 10 units of ten rows; the rise adds 3/16 at its middle.
    assert search.cv_results_["mean_test_high"] == pytest.approx(
        [-(55 + 3 / 16) / 4 / 40, 0]
    )
    search = pickle.loads(pickle.dumps(search))
    assert search.score(-X, Y) == -1
    assert scoring["all"](FrozenEstimator(search), -X, Y) == -1
    assert repr(scoring["all"]) == "make_crps_scorer()"


@pytest.mark.parametrize("name", ["exposure", "years"])
def test_weights_and_exposure_come_by_routing_also_under_an_alias(name):
    with config_context(enable_metadata_routing=True):
        scorer = make_crps_scorer().set_score_request(sample_weight=True)
        if name == "years":
            scorer.set_score_request(exposure=name)
        params = {name: YEARS, "sample_weight": ROWS}
        found = cross_validate(Around(), X, Y, cv=ALL, scoring=scorer, params=params)
    assert found["test_score"] == pytest.approx(-np.average(YEARS, weights=ROWS))


@pytest.mark.parametrize(
    "model",
    [
        DistributionRegressor(Ridge(), cv=2),
        UtilityWeightedRegressor(Ridge(), utility=AsymmetricCost(3, 1), cv=2),
    ],
)
def test_exposure_reaches_a_wrapper_at_the_end_of_a_pipeline(model):
    y = (Y + np.sin(ROWS)) * YEARS
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            make_pipeline(FunctionTransformer(np.negative), model),
            *(X, y),
            cv=ALL,
            scoring={"crps": make_crps_scorer()},
            params={"exposure": YEARS},
            return_estimator=True,
        )
    given = found["estimator"][0][-1].predict_distribution(-X, exposure=YEARS)
    assert found["test_crps"] == pytest.approx(-crps(y, given))


def test_the_relevance_is_checked_at_once_and_copied():
    with pytest.raises(NotFittedError):
        make_crps_scorer(BoxplotRelevance())
    with pytest.raises(ValueError, match="crps needs a relevance"):
        make_crps_scorer(AsymmetricCost(1, 2))
    relevance = ControlPointRelevance([(-9, 0), (-8, 1)])
    scorer = make_crps_scorer(relevance)
    relevance.set_params(points=[(98, 0), (99, 1)])
    assert scorer(Around(), X, Y) == pytest.approx(-1)


class Foreign(Around):
    def predict_distribution(self, X):
        return norm(X[:, 0])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (make_pipeline(Ridge()), "Ridge has no predict_distribution. Wrap it in Distr"),
        (UtilityWeightedRegressor(Ridge(), decision=None), "decision=None"),
        (TransformedTargetRegressor(Around()), "inside DistributionRegressor"),
        (GridSearchCV(Around(), {}, refit=False), "refit=False"),
        (GridSearchCV(Around(), {}), "not fitted"),
        (DistributionRegressor(Ridge()), "not fitted"),
        (Foreign(), "must give a Distribution"),
    ],
)
def test_a_model_without_a_distribution_is_told_why(model, message):
    with pytest.raises(ValueError, match=message):
        make_crps_scorer()(model, X, Y)
