"""Distributions from quantile-forest, NGBoost and skpro, against their own answers."""

import numpy as np
import pandas as pd
import pytest
from ngboost import NGBRegressor, distns
from numpy.testing import assert_allclose, assert_array_equal
from quantile_forest import ExtraTreesQuantileRegressor, RandomForestQuantileRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from skpro.metrics import CRPS
from skpro.model_selection import GridSearchCV as SkproSearch
from skpro.regression.bootstrap import BootstrapRegressor
from skpro.regression.compose import Pipeline as SkproPipeline
from skpro.regression.residual import ResidualDouble

from skutility import AsymmetricCost, UtilityWeightedRegressor
from tests.wrapping.cases import LEVELS, USER, X, Y, claims, native, weights_at

FRAME = pd.DataFrame(X, np.random.default_rng(0).permutation(len(X)), list("abc"))


def forest(Forest=RandomForestQuantileRegressor, **options):
    return Forest(10, min_samples_leaf=10, max_samples_leaf=None, **options)


def ngboost(Dist=distns.Normal, n_estimators=10):
    return NGBRegressor(
        Dist, n_estimators=n_estimators, learning_rate=0.1, verbose=False
    )


def own_quantiles(model, X):
    if hasattr(model, "pred_dist"):
        return np.column_stack([model.pred_dist(X).ppf(level) for level in LEVELS])
    if hasattr(model, "predict_quantiles"):
        return model.predict_quantiles(X, alpha=LEVELS).to_numpy()
    return model.predict(X, quantiles=LEVELS)


MODELS = {
    "forest": forest(),
    "extra trees": forest(ExtraTreesQuantileRegressor),
    "ngboost": ngboost(),
    "skpro": ResidualDouble(Ridge()),
}
every_model = pytest.mark.parametrize("estimator", MODELS.values(), ids=MODELS)


@every_model
@pytest.mark.parametrize("features", [X, FRAME], ids=["array", "frame"])
@pytest.mark.parametrize("weights", [None, USER], ids=["unweighted", "weighted"])
def test_quantiles_are_the_packages_own(estimator, features, weights):
    model = native(estimator).fit(features, Y, weights)
    expected = own_quantiles(model.estimator_, features)
    assert_allclose(model.predict_quantiles(features, LEVELS), expected)
    assert_allclose(model.predict_quantiles(features[:1], LEVELS), expected[:1])


@every_model
def test_bounds_cut_them_off_and_decisions_follow_them(estimator):
    bounds, costs = (Y.min(), Y.max()), AsymmetricCost(under=3, over=1)
    model = UtilityWeightedRegressor(
        estimator, utility=costs, decision="native", bounds=bounds, random_state=0
    )
    predicted = model.fit(FRAME, Y).predict(FRAME)
    expected = own_quantiles(model.estimator_, FRAME).clip(*bounds)
    assert_allclose(model.predict_quantiles(FRAME, LEVELS), expected)
    assert_allclose(predicted, expected[:, 3], atol=1e-3)


@every_model
def test_the_steps_of_a_pipeline_come_first(estimator):
    model = native(make_pipeline(StandardScaler(), estimator)).fit(FRAME, Y)
    (_, scaler), (_, core) = model.estimator_.steps
    expected = own_quantiles(core, scaler.transform(FRAME))
    assert_allclose(model.predict_quantiles(FRAME, LEVELS), expected)


@pytest.mark.parametrize(
    "search",
    [
        GridSearchCV(forest(), {"max_depth": [1, 3]}, cv=2),
        GridSearchCV(ngboost(), {"n_estimators": [1, 5]}, cv=2),
        SkproSearch(
            SkproPipeline(
                [("scale", StandardScaler()), ("m", ResidualDouble(Ridge()))]
            ),
            cv=KFold(2),
            param_grid={"m__estimator__alpha": [1, 100]},
            scoring=CRPS(),
        ),
    ],
    ids=["forest", "ngboost", "skpro"],
)
def test_a_search_gives_those_of_its_best_model(search):
    model = native(search).fit(FRAME, Y)
    expected = own_quantiles(model.estimator_.best_estimator_, FRAME)
    assert_allclose(model.predict_quantiles(FRAME, LEVELS), expected)


@every_model
def test_the_held_out_errors_of_these_models_work_too(estimator):
    model = UtilityWeightedRegressor(estimator, cv=2, random_state=0).fit(FRAME, Y)
    assert model.decision_ == "residuals"
    assert model.score(FRAME, Y) > 0


# Not the extra trees: their wide leaves mix rates, whose spread grows in proportion.
@pytest.mark.parametrize("name", ["forest", "ngboost", "skpro"])
def test_the_spread_of_counts_grows_as_the_root_of_the_exposure(name):
    features, exposure, y, mean = claims(30, n=1500)
    model = native(MODELS[name]).fit(features, y, exposure=exposure)
    low, median, high = model.predict_quantiles(
        features, [0.1, 0.5, 0.9], exposure=exposure
    ).T
    short, long = ((high - low)[exposure == value].mean() for value in (1, 16))
    assert long / short == pytest.approx(4, rel=0.15)
    assert median.mean() == pytest.approx(mean.mean(), rel=0.02)


@pytest.mark.parametrize(
    "name", ["LogNormal", "Exponential", "Gamma", "Laplace", "T", "Cauchy", "Poisson"]
)
def test_ngboost_may_state_any_distribution_with_quantiles(name):
    y = Y.round() if name == "Poisson" else Y
    model = UtilityWeightedRegressor(ngboost(getattr(distns, name)), decision="native")
    assert np.isfinite(model.fit(X, y).predict(X)).all()
    expected = own_quantiles(model.estimator_, X)
    assert_allclose(model.predict_quantiles(X, LEVELS), expected)


def test_one_without_quantiles_is_refused_at_fit():
    with pytest.raises(ValueError, match=r"cannot read.*LogitNormal.*ppf"):
        native(ngboost(distns.LogitNormal)).fit(X, Y / (1 + Y))


def test_ngboost_gets_weights_and_a_seed():
    model = UtilityWeightedRegressor(
        NGBRegressor(n_estimators=5, minibatch_frac=0.5, verbose=False),
        weighting=0.8,
        decision=None,
        random_state=0,
    )
    assert_array_equal(model.fit(X, Y).predict(X), model.fit(X, Y).predict(X))
    model.set_params(estimator=ngboost().set_params(random_state=0))
    plain = ngboost().set_params(random_state=0)
    plain.fit(X, Y, sample_weight=weights_at(0.8))
    assert_allclose(model.fit(X, Y).predict(X), plain.predict(X), rtol=0.02)


def test_a_forest_may_predict_several_levels_and_take_keywords():
    model = native(forest(default_quantiles=[0.1, 0.9])).fit(X, Y)
    expected = model.estimator_.predict(X, quantiles=LEVELS, interpolation="lower")
    assert_allclose(model.predict_quantiles(X, LEVELS, interpolation="lower"), expected)


@pytest.mark.parametrize(
    "estimator", [MODELS["skpro"], BootstrapRegressor(Ridge(), 5, random_state=0)]
)
@pytest.mark.parametrize("method", ["native", "auto"])
@pytest.mark.filterwarnings("ignore:The 90% intervals")
def test_a_repeated_index_changes_nothing(estimator, method):
    plain, repeated = (
        native(estimator).set_params(method=method, cv=2).fit(f, Y).predict_interval(f)
        for f in (FRAME, FRAME.set_axis(np.arange(len(Y)) // 3))
    )
    assert_allclose(repeated, plain)


def test_a_repeated_index_may_pass_through_a_pipeline():
    scaler = StandardScaler().set_output(transform="pandas")
    model = native(make_pipeline(scaler, MODELS["skpro"]))
    repeated = FRAME.set_axis(np.arange(len(Y)) // 3)
    expected = own_quantiles(
        model.fit(repeated, Y).estimator_[-1], (FRAME - X.mean(0)) / X.std(0)
    )
    assert_allclose(model.predict_quantiles(repeated, LEVELS), expected)
