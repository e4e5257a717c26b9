"""Routing and weights behave under every supported release of scikit-learn."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.linear_model import BayesianRidge, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import skutility as su
from tests.wrapping.cases import USER, X, Y, native

DAYS = np.linspace(1, 30, len(Y))
COST = su.AsymmetricCost(3)
AUTO_REQUESTS = "enable_metadata_auto_requests" in sklearn.get_config()


@pytest.fixture(autouse=True)
def _routing():
    with config_context(enable_metadata_routing=True):
        yield


def wrap(estimator, **options):
    return su.UtilityWeightedRegressor(estimator, utility=COST, **options)


@pytest.mark.parametrize("weights", [None, USER])
@pytest.mark.parametrize("core", [Ridge(), RidgeCV()])
def test_exposure_weights_do_not_reach_a_scaler(core, weights):
    scaler = StandardScaler()
    scaler = scaler if AUTO_REQUESTS else scaler.set_fit_request(sample_weight=True)
    steps = make_column_transformer((scaler, [0, 1, 2]))
    model = wrap(make_pipeline(steps, core), decision=None, weighting=0)
    fitted = model.fit(X, Y, weights, exposure=DAYS).estimator_
    mean = fitted[0].named_transformers_["standardscaler"].mean_
    assert_allclose(mean, np.average(X, axis=0, weights=weights))


@pytest.mark.skipif(not AUTO_REQUESTS, reason="This release requests nothing unasked.")
@pytest.mark.parametrize(
    ("model", "scoring"),
    [
        (wrap(Ridge(), decision="forecast"), None),
        (su.DistributionRegressor(Ridge(), method="forecast"), None),
        (su.UtilityRuleRegressor(utility=COST, cv=None, random_state=0), None),
        (su.DistributionRegressor(Ridge(), method="forecast"), su.make_crps_scorer()),
        (Ridge(), su.make_utility_scorer(COST, exposure=True)),
        (Ridge(), su.make_utility_scorer(COST)),
    ],
)
def test_scores_are_weighted_without_a_request_as_ridges_are(model, scoring):
    train, test = np.arange(80), np.arange(80, 120)
    options = {"cv": [(train, test)], "scoring": scoring, "error_score": "raise"}
    found = cross_val_score(model, X, Y, params={"sample_weight": USER}, **options)
    model = sklearn.clone(model).fit(X[train], Y[train], sample_weight=USER[train])
    score = scoring or type(model).score
    assert found == pytest.approx(
        score(model, X[test], Y[test], sample_weight=USER[test])
    )


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (wrap(Ridge(), decision=None, action_bounds=(0, "shelf")), "shelf"),
        (
            make_pipeline(FunctionTransformer(), wrap(Ridge(), decision=None)),
            "exposure",
        ),
    ],
)
def test_a_search_scores_with_a_rows_keywords_or_says_how(model, name):
    def best_score(scoring):
        search = GridSearchCV(model, {}, cv=2, scoring=scoring)
        return search.fit(X, Y, **{name: DAYS}).best_score_

    scorer = su.make_utility_scorer(COST, exposure=True)
    expected = best_score(scorer.set_score_request(**{name: True}))
    assert np.isfinite(expected)
    if sklearn.__version__.startswith(("1.6", "1.7")):
        with pytest.raises(ValueError, match=f"pass {name} on to score.*a scorer"):
            best_score(None)
    else:
        assert best_score(None) == pytest.approx(expected)


def test_native_intervals_do_not_grow_with_the_scale_of_the_weights():
    light, heavy = (
        np.diff(native(BayesianRidge()).fit(X, Y, scale * USER).predict_interval(X))
        for scale in (1, 100)
    )
    assert_allclose(heavy, light, rtol=0.05)


def test_random_state_does_not_move_native_intervals_with_an_exposure():
    rng = np.random.default_rng(0)
    rows, days = rng.normal(size=(5000, 1)), rng.uniform(1, 9, 5000)
    y = days * (5 + rows[:, 0]) + days**0.7 * rng.normal(size=5000)
    first, second = (
        native(BayesianRidge())
        .set_params(random_state=seed)
        .fit(rows, y, exposure=days)
        .predict_interval(rows[:9], exposure=days[:9])
        for seed in (0, 1)
    )
    assert_allclose(first, second, rtol=1e-12)
