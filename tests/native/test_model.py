"""A model's own distribution comes through as the model states it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.linear_model import ARDRegression, BayesianRidge, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from skutility import (
    AsymmetricCost,
    Distribution,
    DistributionRegressor,
    UtilityWeightedRegressor,
)
from tests.regressor.data import Spy, skewed
from tests.wrapping.cases import LEVELS, X, Y, claims, native


def normal_quantiles(fitted, X):
    mean, deviation = fitted.predict(X, return_std=True)
    return stats.norm(mean[:, None], deviation[:, None]).ppf(LEVELS)


PROCESS = GaussianProcessRegressor(RBF(2) + WhiteKernel(0.5), optimizer=None)
SCALED = make_pipeline(StandardScaler(), BayesianRidge())


@pytest.mark.parametrize(
    "estimator", [BayesianRidge(), ARDRegression(), PROCESS, SCALED]
)
def test_a_stated_deviation_gives_normal_quantiles(estimator):
    model = native(estimator).fit(X, Y)
    expected = normal_quantiles(model.estimator_, X)
    assert_allclose(model.predict_quantiles(X, LEVELS), expected, atol=1e-12)
    assert_allclose(model.predict(X), model.estimator_.predict(X), atol=1e-12)
    assert (model.method_, model.correction_) == ("native", 0)


@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(SCALED, {"bayesianridge__tol": [1e-3, 1]}, cv=2),
        GridSearchCV(
            make_pipeline(StandardScaler(), Ridge()), {"ridge": [BayesianRidge()]}, cv=2
        ),
        FrozenEstimator(make_pipeline(StandardScaler(), BayesianRidge()).fit(X, Y)),
    ],
    ids=["search", "swapped in", "frozen"],
)
def test_the_distribution_is_found_inside(estimator):
    plain = make_pipeline(StandardScaler(), BayesianRidge()).fit(X, Y)
    found = native(estimator).fit(X, Y).predict_quantiles(X, LEVELS)
    assert_allclose(found, normal_quantiles(plain, X), atol=0.01)


@pytest.mark.parametrize("container", [np.ndarray.tolist, pd.DataFrame, pl.DataFrame])
def test_any_container_and_any_number_of_rows(container):
    many, _ = skewed(4100, seed=1)
    model = pickle.loads(pickle.dumps(native(SCALED).fit(container(X), Y)))
    expected = normal_quantiles(model.estimator_, container(many))
    found = model.predict_distribution(container(many)).quantile(LEVELS)
    assert_allclose(found, expected, atol=1e-12)
    assert_allclose(model.predict_quantiles(container(many[:1]), LEVELS), expected[:1])


@pytest.mark.parametrize("estimator", [BayesianRidge(), ARDRegression(), PROCESS])
@pytest.mark.parametrize(
    "container",
    [
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        pl.DataFrame,
    ],
    ids=["pandas", "nullable", "polars"],
)
def test_a_frame_of_mixed_dtypes_equals_its_numbers(estimator, container):
    frame, numbers = container({"a": X[:, 0], "b": X[:, 1] > 0}), X[:, :2].copy()
    numbers[:, 1] = X[:, 1] > 0
    model = native(estimator).fit(frame, Y)
    expected = normal_quantiles(clone(estimator).fit(numbers, Y), numbers)
    assert_allclose(model.predict_quantiles(frame, LEVELS), expected)


def test_the_order_of_columns_is_still_checked():
    frame = pd.DataFrame(X, columns=list("abc"))
    with pytest.raises(ValueError, match="feature names should match"):
        native(BayesianRidge()).fit(frame, Y).predict(frame[list("cba")])


@pytest.mark.parametrize(
    ("func", "inverse", "order"), [(np.log, np.exp, 1), (np.negative, np.negative, -1)]
)
def test_quantiles_pass_through_a_target_transformer(func, inverse, order):
    inner = normal_quantiles(BayesianRidge().fit(X, func(Y)), X)
    model = TransformedTargetRegressor(BayesianRidge(), func=func, inverse_func=inverse)
    levels = LEVELS if order > 0 else [1 - level for level in LEVELS]
    assert_allclose(
        native(model).fit(X, Y).predict_quantiles(X, levels), inverse(inner)
    )


def test_a_tail_that_the_transformer_cannot_undo_is_cut_off():
    y = 3 + 0.5 * np.random.default_rng(0).normal(size=len(X))
    inner = normal_quantiles(BayesianRidge().fit(X, y**2), X)
    model = TransformedTargetRegressor(
        BayesianRidge(), func=np.square, inverse_func=np.sqrt
    )
    fitted = native(model).fit(X, y)
    assert_allclose(fitted.predict_quantiles(X, LEVELS[1:]), np.sqrt(inner[:, 1:]))
    assert (fitted.predict_quantiles(X, 0) < np.sqrt(inner[:, 1])).all()


def test_outcomes_stay_within_the_bounds_and_on_the_grid():
    counts = Y.round().clip(0, 4)
    model = native(BayesianRidge(), bounds=(0, 4.5)).fit(X, counts)
    expected = normal_quantiles(model.estimator_, X).round().clip(0, 4)
    assert_array_equal(model.predict_quantiles(X, LEVELS), expected)


def test_the_decision_under_unequal_costs_is_the_models_quantile():
    costs = AsymmetricCost(under=3, over=1)
    model = UtilityWeightedRegressor(BayesianRidge(), utility=costs, decision="native")
    predicted = model.fit(X, Y).predict(X)
    assert_allclose(predicted, normal_quantiles(model.estimator_, X)[:, 3], atol=1e-3)
    assert model.decision_ == "native"


@pytest.mark.parametrize("shared_noise", [False, True], ids=["counts", "noisy rate"])
def test_each_exposure_gets_its_own_spread(shared_noise):
    features, exposure, y, mean = claims(30, shared_noise)
    # Old releases of BayesianRidge take the weights' scale for that of the noise.
    share = exposure / exposure.mean()
    model = native(BayesianRidge()).fit(features, y, exposure=share)
    low, high = model.predict_interval(features, 0.9, exposure=share).T
    true = 2 * stats.norm.ppf(0.95) * (exposure if shared_noise else np.sqrt(mean))
    for value in 1, 4, 16:
        rows = exposure == value
        assert (high - low)[rows].mean() == pytest.approx(true[rows].mean(), rel=0.08)


def test_after_one_exposure_others_count_as_sums_of_independent_parts():
    model = native(BayesianRidge()).fit(X, Y, exposure=2)
    short, long = (np.diff(model.predict_interval(X, exposure=e)) for e in (2, 18))
    assert_allclose(long, 3 * short)


def test_a_rare_event_keeps_its_probability_in_a_short_exposure():
    features, exposure, y, mean = claims(0.05)
    model = native(DistributionRegressor(Ridge(), method="forecast"))
    found = model.fit(features, y, exposure=exposure).predict_distribution(
        features, exposure=exposure
    )
    assert set(np.unique(found.outcomes)) <= set(range(100))
    short = exposure == 1
    assert found[short].mean().mean() == pytest.approx(mean[short].mean(), rel=0.15)


class Stating(Spy):
    """States what ``knob`` makes of its forecast."""

    def predict(self, X):
        return sparse.csr_matrix(X)[:, 0].toarray().ravel()

    def predict_distribution(self, X):
        return self.knob(self.predict(X))


def around(forecast):
    return forecast[:, None] + [9, -9, 1]


@pytest.mark.parametrize(
    ("state", "shifts"),
    [
        (lambda mean: Distribution(around(mean), [6, 1, 3]), [-9, -9, 9, 9, 9]),
        (around, [-9, -9, 1, 9, 9]),
        (lambda mean: stats.t(3, mean, 2), stats.t(3, 0, 2).ppf(LEVELS)),
    ],
    ids=["Distribution", "array", "scipy"],
)
@pytest.mark.parametrize("container", [np.asarray, sparse.coo_matrix])
def test_auto_takes_predict_distribution_in_one_fit(state, shifts, container):
    Spy.fits.clear()
    model = DistributionRegressor(Stating(state)).fit(container(X), Y)
    assert (model.method_, len(Spy.fits)) == ("native", 1)
    assert_allclose(model.predict_quantiles(container(X), LEVELS), X[:, :1] + shifts)


@pytest.mark.parametrize("state", [lambda mean: (mean, mean), lambda mean: {}, abs])
def test_a_distribution_that_cannot_be_read_is_refused_or_passed_over(state):
    with pytest.raises(ValueError, match="cannot read the distribution of Stating"):
        native(Stating(state)).fit(X, Y)
    assert DistributionRegressor(Stating(state), cv=2).fit(X, Y).method_ == "residuals"


@pytest.mark.parametrize(
    "estimator",
    [Spy(), make_pipeline(StandardScaler(), Spy()), GridSearchCV(Spy(), {"knob": [1]})],
)
def test_a_model_with_none_is_refused_before_it_is_fitted(estimator):
    Spy.fits.clear()
    with pytest.raises(ValueError, match=r"method='native' needs.*Spy\(\) has none"):
        native(estimator).fit(X, Y)
    with pytest.raises(ValueError, match="use decision='residuals'"):
        UtilityWeightedRegressor(estimator, decision="native").fit(X, Y)
    assert not Spy.fits


def test_a_search_that_chooses_a_model_with_none_is_refused_at_fit():
    search = GridSearchCV(SCALED, {"bayesianridge": [Ridge()]}, cv=2)
    with pytest.raises(ValueError, match="the search chose Ridge"):
        native(search).fit(X, Y)


@pytest.mark.parametrize(
    "estimator",
    [DummyRegressor(), GaussianProcessRegressor(RBF(10), alpha=0.5, optimizer=None)],
)
def test_a_distribution_that_leaves_out_the_noise_gets_a_warning(estimator):
    with pytest.warns(UserWarning, match="90% intervals of .* cover only"):
        native(estimator).fit(X, Y)


@pytest.mark.parametrize("method", ["native", "forecast"])
def test_xgboosts_quantiles_are_read_after_load_model(method, tmp_path):
    options = {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.5, 0.9]}
    saved = XGBRegressor(n_estimators=5, max_depth=2, n_jobs=1, **options)
    saved.fit(X[:60], Y[:60]).save_model(tmp_path / "model.json")
    (loaded := XGBRegressor()).load_model(tmp_path / "model.json")
    before, after = (
        DistributionRegressor(FrozenEstimator(booster), method=method)
        .fit(X[60:], Y[60:])
        .predict_interval(X)
        for booster in (saved, loaded)
    )
    assert_allclose(after, before)
