"""CatBoost knows nothing of routing, and cannot always be cloned."""

import numpy as np
import pytest
from catboost import CatBoostRegressor, Pool
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

from skutility import (
    AsymmetricCost,
    BoxplotRelevance,
    DistributionRegressor,
    UtilityWeightedRegressor,
    compare_estimators,
)
from skutility.sampling import RandomSampler, ResampledBaggingRegressor
from tests.wrapping.cases import (
    X,
    Y,
    check_weights_arrive,
    many_levels,
    routing_off_and_on,
    weights_at,
)


def catboost(**options):
    return CatBoostRegressor(
        iterations=5, depth=2, verbose=0, thread_count=1, **options
    )


SCALED = make_pipeline(StandardScaler(), catboost())
STEP = "catboostregressor__sample_weight"


@routing_off_and_on
@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (catboost(), "sample_weight"),
        (SCALED, STEP),
        (TransformedTargetRegressor(SCALED, transformer=StandardScaler()), STEP),
        (GridSearchCV(SCALED, {"catboostregressor__depth": [1, 2]}, cv=2), STEP),
    ],
    ids=["alone", "pipeline", "target transform", "search of a pipeline"],
)
def test_weights_arrive(estimator, name, routing):
    check_weights_arrive(estimator, name, routing)


@routing_off_and_on
@pytest.mark.parametrize("scoring", [None, "r2"])
def test_a_search_is_fitted_with_weights_and_scored_without(scoring, routing):
    search = GridSearchCV(catboost(), {"depth": [3]}, cv=2, scoring=scoring)
    model = UtilityWeightedRegressor(search, weighting=0.8, cv=2)
    with config_context(enable_metadata_routing=routing):
        assert model.fit(X, Y).score(X, Y) > 0
    weights, plain = weights_at(0.8), catboost().set_params(depth=3)
    plain.fit(X, Y, sample_weight=weights)
    assert_allclose(model.estimator_.predict(X), plain.predict(X))
    plain.fit(X[60:], Y[60:], sample_weight=weights[60:])
    (score,) = model.estimator_.cv_results_["split0_test_score"]
    assert score == pytest.approx(plain.score(X[:60], Y[:60]))


def test_a_list_of_categorical_columns_needs_no_clone():
    frame, y = many_levels(200, seed=0)
    given = catboost(cat_features=["level"])
    model = UtilityWeightedRegressor(given, cv=2, random_state=0).fit(frame, y)
    assert not given.is_fitted()
    assert_allclose(model.estimator_.predict(frame), given.fit(frame, y).predict(frame))


@pytest.mark.parametrize("nest", [lambda model: model, make_pipeline])
def test_categorical_columns_work_in_a_study_and_in_bagging(nest):
    frame, y = many_levels(200, seed=0)
    given = catboost(cat_features=["level"])
    sampler = RandomSampler(BoxplotRelevance(extremes="high"))
    bagging = ResampledBaggingRegressor(
        nest(given), sampler=sampler, n_estimators=2, random_state=0
    )
    models = {"bagging": bagging, "plain": nest(given)}
    study = compare_estimators(
        models, {"d": (frame, y)}, utility=AsymmetricCost(), cv=KFold(2)
    )
    assert not given.is_fitted()
    for name, model in models.items():
        errors = model.fit(frame[100:], y[100:]).predict(frame[:100]) - y[:100]
        score = study.scores["d"][name]["mean_utility"][0]
        assert score == pytest.approx(-np.abs(errors).mean())


def test_a_pool_for_validation_is_passed_whole():
    model = DistributionRegressor(catboost(), cv=2).fit(X, Y, eval_set=Pool(X, Y))
    assert np.isfinite(model.predict(X)).all()
    assert "validation" in model.estimator_.get_evals_result()


def test_an_ignored_feature_is_never_read():
    model = DistributionRegressor(catboost(ignored_features=[3])).fit(np.c_[X, Y], Y)
    assert_allclose(model.predict(np.c_[X, Y]), model.predict(np.c_[X, 0 * Y]))


def decided(loss, decision):
    estimator = make_pipeline(StandardScaler(), catboost(**loss))
    costs = AsymmetricCost(under=9, over=1)
    model = UtilityWeightedRegressor(estimator, utility=costs, decision=decision)
    return model.fit(X, Y)


UNCERTAIN = {"loss_function": "RMSEWithUncertainty"}
QUANTILES = {"objective": "MultiQuantile:alpha=0.9,0.05,0.3"}


def test_a_stated_variance_gives_normal_quantiles():
    model = decided(UNCERTAIN, "native")
    mean, variance = model.estimator_.predict(X).T
    assert_allclose(model.distribution_.predict(X), mean)
    assert_allclose(model.predict(X), norm.ppf(0.9, mean, variance**0.5), atol=1e-3)


def test_several_quantiles_are_read_at_their_levels():
    model = decided(QUANTILES, "native")
    own = np.sort(model.estimator_.predict(X))
    assert_allclose(model.predict_distribution(X).quantile([0.05, 0.3, 0.9]), own)
    assert_allclose(model.predict(X[:1]), own[:1, 2], atol=1e-3)


@pytest.mark.parametrize("loss", [UNCERTAIN, QUANTILES])
def test_both_losses_work_by_default(loss):
    assert np.mean(decided(loss, "auto").predict(X) >= Y) == pytest.approx(
        0.9, abs=0.06
    )


def test_a_model_that_saw_the_rows_is_refused_frozen_or_continued():
    X, noise = np.split(np.random.default_rng(0).normal(size=(400, 5)), [3], axis=1)
    Y, other = X[:, 0] + noise.T
    first = catboost().set_params(iterations=100, depth=6, learning_rate=0.3).fit(X, Y)
    for estimator, params in (
        (FrozenEstimator(first), {}),
        (catboost(), {"init_model": first}),
    ):
        with pytest.raises(ValueError, match="rows that it has not seen"):
            DistributionRegressor(estimator, cv=2).fit(X, Y, **params)
        DistributionRegressor(estimator, cv=2).fit(X[:, [0, 2, 1]], other, **params)


def test_a_validation_set_is_scored_on_rates():
    model, days = (
        UtilityWeightedRegressor(catboost(), decision=None),
        np.full(len(Y), 30),
    )
    with pytest.raises(ValueError, match="eval_exposure=1"):
        model.fit(X, Y, exposure=days, eval_set=Pool(X, Y), eval_exposure=days)
    for rows, exposure in ((X, Y), days), (Pool(X, Y / days), 1):
        model.fit(X, Y, exposure=days, eval_set=rows, eval_exposure=exposure)
        core, unit = model.estimator_, model.exposure_unit_
        assert unit == (1 if isinstance(rows, Pool) else 30)
        error = np.sqrt(np.mean((Y / days * unit - core.predict(X)) ** 2))
        assert core.best_score_["validation"]["RMSE"] == pytest.approx(error, rel=1e-4)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_validation_rows_with_categories_are_weighted_by_their_exposure(n_jobs):
    (frame, y), days = many_levels(200, seed=0), np.geomspace(0.01, 30, 200)
    model = DistributionRegressor(catboost(cat_features=["level"]), cv=2, n_jobs=n_jobs)
    model.fit(frame, y, exposure=days, eval_set=(frame, y), eval_exposure=days)
    core = model.estimator_
    squares = (y / days * model.exposure_unit_ - core.predict(frame)) ** 2
    found = core.best_score_["validation"]["RMSE"]
    assert found**2 == pytest.approx(np.average(squares, weights=days), rel=1e-4)


def test_years_and_days_give_the_same_forecast():
    years = np.linspace(0.1, 1, len(Y))
    model = DistributionRegressor(catboost(loss_function="Poisson"), cv=2)
    in_years, in_days = (
        model.fit(X, Y.round(), exposure=e).predict(X, exposure=e)
        for e in (years, 365 * years)
    )
    assert_allclose(in_days, in_years, rtol=1e-4)


@pytest.mark.parametrize("loss", [UNCERTAIN, QUANTILES])
def test_several_outputs_work_inside_a_target_transformer(loss):
    inner = TransformedTargetRegressor(catboost(**loss), transformer=PowerTransformer())
    model = DistributionRegressor(make_pipeline(StandardScaler(), inner)).fit(X, Y)
    low, high = model.predict_interval(X).T
    assert np.mean((low <= Y) & (high >= Y)) == pytest.approx(0.9, abs=0.07)
