"""The decision step against optima that are known."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeRegressor

from skutility import (
    ControlPointRelevance,
    CustomUtility,
    InterpolatedUtility,
    Utility,
    UtilityWeightedRegressor,
    mean_utility,
)
from tests.common import every_loss, every_relevance, newsvendor
from tests.regressor.data import Spy, linear, skewed

PROFIT = CustomUtility(newsvendor)
CRITICAL = norm.ppf(0.8)
FOREST = RandomForestRegressor(30, min_samples_leaf=10)


def wrap(estimator, **options):
    return UtilityWeightedRegressor(estimator, random_state=0, **options)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize(
    ("estimator", "decision", "scatter"),
    [
        (Ridge(), "residuals", 0.12),
        (Ridge(), "forecast", 0.12),
        (FOREST, "forest", 0.3),
        (ExtraTreesRegressor(30, min_samples_leaf=10), "forest", 0.3),
    ],
)
def test_a_newsvendor_orders_the_theoretical_quantile(estimator, decision, scatter):
    model = wrap(estimator, utility=PROFIT, decision=decision).fit(*linear(4000)[:2])
    X, y, mean, deviation = linear(2000, seed=1)
    z = (model.predict(X) - mean) / deviation
    assert z.mean() == pytest.approx(CRITICAL, abs=0.08)
    assert z.std() < scatter
    assert model.predict_utility(X).mean() == pytest.approx(
        model.score(X, y), rel=0.005
    )


def test_an_accurate_model_is_not_blurred_by_the_table():
    model = wrap(Ridge(1e-9), utility=PROFIT).fit(*linear(3000, 0, lambda X: 1e-3)[:2])
    X, _, mean, deviation = linear(500, 1, lambda X: 1e-3)
    assert rms((model.predict(X) - mean) / deviation - CRITICAL) < 0.15


def test_a_spread_that_a_feature_sets_is_followed():
    def spread(X):
        return np.where(X[:, 1] > 0, 10.0, 1.0)

    train, (X, _, mean, deviation) = linear(4000, 0, spread), linear(999, 1, spread)
    errors = {
        decision: rms(
            wrap(Ridge(), utility=PROFIT, decision=decision).fit(*train[:2]).predict(X)
            - (mean + CRITICAL * deviation)
        )
        for decision in ("residuals", "forecast")
    }
    assert errors["residuals"] < errors["forecast"] / 3


@pytest.mark.parametrize("bend", [lambda x: 20 * x**2, lambda x: 15.0 * (x > 0.3)])
def test_a_pattern_that_the_model_misses_moves_the_decision(bend):
    (X, y, *_), (X_test, _, mean, deviation) = linear(3000), linear(999, seed=1)
    model = wrap(Ridge(), utility=PROFIT).fit(X, y + bend(X[:, 2]))
    optimum = mean + bend(X_test[:, 2]) + CRITICAL * deviation
    assert rms(model.predict(X_test) - optimum) < 0.3 * deviation


def test_forecast_decisions_depend_on_the_forecast_alone():
    X, y = skewed(500)
    model = wrap(Spy(), decision="forecast").fit(X, y)
    # The spy reads only the sum of the last two columns.
    assert_array_equal(model.predict(X[:, [0, 2, 1]]), model.predict(X))


@every_loss
@pytest.mark.parametrize("estimator", [Ridge(), FOREST, DecisionTreeRegressor()])
def test_the_wrapper_earns_more_than_the_model_inside(estimator, loss):
    # With even stakes, plain Ridge is within 0.003 of the optimum on these data.
    utility = Utility(loss=loss, miss_weight=0.8)
    model = wrap(estimator, utility=utility).fit(*skewed(1500))
    X, y = skewed(4000, seed=1)
    plain = mean_utility(y, model.estimator_.predict(X), utility=model.utility_)
    assert model.score(X, y) > plain + 0.003
    assert model.predict_utility(X).mean() == pytest.approx(
        model.score(X, y), abs=0.025
    )


@every_relevance
def test_it_pays_with_every_relevance(relevance):
    X, y, *_ = linear(3600, spread=lambda X: 15.0)
    y = (y - 100) / 10
    model = wrap(Ridge(), utility=Utility(relevance, loss="bounded")).fit(
        X[:600], y[:600]
    )
    plain = mean_utility(
        y[600:], model.estimator_.predict(X[600:]), utility=model.utility_
    )
    assert model.score(X[600:], y[600:]) > plain


def test_an_interpolated_utility_decides_like_the_function_it_tabulates():
    grid = np.arange(40.0, 161)
    table = [(y, order, newsvendor(y, order)) for y in grid for order in grid]
    X, y, *_ = linear(400)
    tabulated, exact = (
        wrap(Ridge(), utility=utility).fit(X, y).predict(X)
        for utility in (InterpolatedUtility(table), PROFIT)
    )
    assert rms(tabulated - exact) < 0.5


@pytest.mark.parametrize("estimator", [Ridge(), FOREST, DecisionTreeRegressor()])
def test_among_ties_the_mean_is_predicted(estimator):
    X, y = skewed(300)
    indifferent = CustomUtility(lambda y, pred: y)
    model = wrap(estimator, utility=indifferent).fit(X, y)
    mean = model.distribution_.predict(X * 2)
    assert_allclose(model.predict(X * 2), mean, atol=0.01 * y.std())


def test_forecasts_far_from_any_relevant_value_stay():
    X, y, mean, _ = linear(1000)
    utility = Utility(ControlPointRelevance([(120, 0), (125, 1)]))
    model = wrap(Ridge(), utility=utility).fit(X, y)
    assert_allclose(model.predict(X)[mean < 95], model.estimator_.predict(X)[mean < 95])


@pytest.mark.parametrize("far", [-1e6, -8, 8, 1e6])
def test_forecasts_beyond_the_calibrated_range_are_not_clamped(far):
    model = wrap(Ridge(), utility=PROFIT).fit(*linear(1000)[:2])
    X = [[far, 0, 0]]
    assert model.predict(X) - model.estimator_.predict(X) == pytest.approx(4.2, abs=2)


def test_between_two_peaks_no_compromise_is_predicted():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=3000)
    y = 100.0 * (rng.uniform(size=3000) < x)
    near = CustomUtility(lambda y, pred: np.abs(y - pred) < 30)
    predicted = wrap(Ridge(), utility=near).fit(x[:, None], y).predict(x[:, None])
    assert np.abs(predicted - 50).min() > 19.9


def test_outcomes_respect_a_floor_on_which_many_rows_sit():
    X, y, *_ = linear(1000)
    cautious = CustomUtility(
        lambda demand, order: newsvendor(demand, order) - 3 * order
    )
    model = wrap(Ridge(), utility=cautious).fit(X, np.maximum(y - 100, 0))
    assert model.estimator_.predict(X).min() < 0 <= model.predict(X).min()


@pytest.mark.parametrize(
    "estimator", [DummyRegressor(), RandomForestRegressor(9, max_depth=1)]
)
def test_weights_shape_the_distribution(estimator):
    y = np.linspace(0, 1, 2000)
    model = wrap(estimator, utility=PROFIT).fit(
        np.zeros((2000, 1)), y, sample_weight=y**3
    )
    assert model.predict([[0]]) == pytest.approx(0.8**0.25, abs=0.03)


@pytest.mark.parametrize("estimator", [Ridge(), FOREST])
def test_rows_of_weight_zero_do_not_count(estimator):
    X, y = skewed(300)
    weights = np.resize([1, 0, 2], 300)
    clean, spoiled = (
        wrap(estimator).fit(X, target, sample_weight=weights).predict(X)
        for target in (y, np.where(weights, y, 1e3))
    )
    assert_allclose(spoiled, clean, atol=1e-6)


def test_columns_that_a_pipeline_drops_stay_unread():
    X, y = skewed(500)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "leak": y})
    kept = make_column_transformer((StandardScaler(), ["a", "b"]))
    model = wrap(make_pipeline(kept, Ridge())).fit(frame, y)
    assert_array_equal(model.predict(frame[["b", "a"]]), model.predict(frame))


@pytest.mark.parametrize("core", [Ridge(), FOREST])
def test_a_target_encoder_does_not_leak_into_the_decision(core):
    y, ids = skewed(600)[1], np.arange(600)[:, None] // 2
    model = wrap(make_pipeline(TargetEncoder(), core)).fit(ids, y)
    assert model.decision_ == "residuals"
    assert model.predict_utility(ids).mean() < 0.1


def test_rows_of_one_group_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 20)
    X, y = rng.normal(size=(60, 4))[groups], rng.normal(size=60)[groups]
    squared = CustomUtility(lambda y, pred: -((y - pred) ** 2))
    model = wrap(Ridge(), utility=squared).fit(X, y, groups=groups)
    assert -model.predict_utility(rng.normal(size=(200, 4))).mean() > 0.5 * y.var()


@pytest.mark.parametrize(
    ("estimator", "options", "expected"),
    [
        (FOREST, {}, "forest"),
        (make_pipeline(StandardScaler(), FOREST), {}, "forest"),
        (ExtraTreesRegressor(5, bootstrap=True), {}, "forest"),
        (ExtraTreesRegressor(5), {}, "residuals"),
        (FOREST, {"cv": TimeSeriesSplit(2)}, "residuals"),
        (Ridge(), {}, "residuals"),
    ],
)
def test_auto_suits_the_model(estimator, options, expected):
    assert wrap(estimator, **options).fit(*skewed()).decision_ == expected


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_groups_stay_together(cv):
    X, y = skewed(60)
    groups = np.arange(60) // 5
    Spy.fits.clear()
    wrap(Spy(), cv=cv).fit(np.c_[X, groups], y, groups=groups)
    assert [len(fit["y"]) for fit in Spy.fits] == [60, 40, 40, 40]
    for fit in Spy.fits:
        assert set(np.unique(fit["X"][:, -1], return_counts=True)[1]) == {5}


def test_a_time_series_split_trains_on_the_past_only():
    X, y = skewed(60)
    Spy.fits.clear()
    wrap(Spy(), cv=TimeSeriesSplit(2)).fit(X, y)
    assert [fit["y"].tolist() for fit in Spy.fits] == [
        y[:n].tolist() for n in (60, 20, 40)
    ]


def test_many_rows_need_one_fold_and_little_memory():
    X, y = skewed(200_000)
    Spy.fits.clear()
    model = wrap(Spy()).fit(X[:50_000], y[:50_000])
    assert [len(fit["y"]) for fit in Spy.fits] == [50_000, 33_334]
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 * y.nbytes


@pytest.mark.parametrize("estimator", [Ridge(), FOREST])
def test_a_prediction_does_not_depend_on_the_other_rows(estimator):
    model = wrap(estimator, utility=Utility(loss="bounded")).fit(*skewed(400))
    X = skewed(3000, seed=1)[0]
    assert_allclose(model.predict(X)[::-70], model.predict(X[::-70]), atol=1e-9)


def relative_error(y, pred):
    return -np.abs(y - pred) / y


def log_error(y, pred):
    return -(np.log(pred / y) ** 2)


@pytest.mark.parametrize("estimator", [Ridge(), FOREST])
@pytest.mark.parametrize("func", [relative_error, log_error])
def test_a_payoff_for_positive_values_sees_only_those(estimator, func):
    model = wrap(estimator, utility=CustomUtility(func)).fit(*skewed(1000))
    X, y = skewed(2000, seed=1)
    plain = func(y, model.estimator_.predict(X).clip(0.1)).mean()
    assert model.score(X, y) > plain
    assert model.predict(X).min() > 0 > model.predict_utility(X).max()


def test_outcomes_stop_only_where_the_payoff_is_undefined():
    X, y, *_ = linear(500)
    model = wrap(Ridge(), utility=CustomUtility(log_error)).fit(X, y)
    assert model.predict([[-2, 0, 0]]) == pytest.approx(40, abs=3)
    log_odds = CustomUtility(lambda y, pred: log_error(y / (1 - y), pred / (1 - pred)))
    assert (
        0.7 < wrap(Ridge(), utility=log_odds).fit(X, y / 150).predict([[9, 0, 0]]) < 1
    )


def test_one_wild_value_does_not_spoil_a_forests_decisions():
    (X, y), (X_test, y_test) = skewed(1000), skewed(3000, seed=1)
    y[0] = 1e4
    model = wrap(RandomForestRegressor(40)).fit(X, y)
    plain = mean_utility(
        y_test, model.estimator_.predict(X_test), utility=model.utility_
    )
    assert model.score(X_test, y_test) > plain
