"""DistributionRegressor as an estimator, alone and inside the wrapper."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

from skutility import (
    DistributionRegressor,
    UtilityWeightedRegressor,
    best_prediction,
    crps,
    expected_utility,
)
from tests.common import with_checks
from tests.regressor.data import linear, skewed

X, Y = skewed(400)


def expected_failures(_):
    reason = "Folds and bootstraps can part repeated rows, but no weighted row."
    return {
        "check_supervised_y_2d": "A column of y is accepted without a warning.",
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": reason,
    }


@with_checks(
    [DistributionRegressor(Ridge()), DistributionRegressor(Ridge(), method="forecast")],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.fixture(scope="module", params=[Ridge(), RandomForestRegressor(10)])
def wrapper(request):
    return UtilityWeightedRegressor(request.param, random_state=0).fit(X, Y)


def test_every_method_reads_the_same_distribution(wrapper):
    alone = DistributionRegressor(wrapper.estimator, random_state=0).fit(X, Y)
    found = alone.predict_distribution(X)
    assert_allclose(wrapper.distribution_.predict(X), found.mean(), rtol=1e-12)
    assert wrapper.distribution_.estimator_ is wrapper.estimator_
    for model in alone, wrapper:
        assert_array_equal(model.predict_distribution(X).outcomes, found.outcomes)
        assert_array_equal(model.predict_quantiles(X, 0.3), found.quantile(0.3))
        assert_array_equal(model.predict_interval(X, 0.8), found.quantile([0.1, 0.9]))


def test_the_wrapper_decides_as_the_public_parts_do(wrapper):
    found, options = wrapper.predict_distribution(X), {"utility": wrapper.utility_}
    promised = wrapper.predict_utility(X)
    assert_allclose(promised, expected_utility(found, wrapper.predict(X), **options))
    best = expected_utility(found, best_prediction(found, **options), **options)
    assert_allclose(promised.mean(), best.mean(), rtol=0.01)


def test_the_correction_is_the_share_of_error_that_the_residual_models_removed():
    X, y, *_ = linear(3000)
    assert DistributionRegressor(Ridge()).fit(X, y).correction_ < 0.01
    # The bend has a variance of 15² / 12, beside the noise's 25.
    bent = y + 15 * np.abs(X[:, 1])
    found = DistributionRegressor(Ridge()).fit(X, bent).correction_
    assert_allclose(found, 18.75 / 43.75, atol=0.05)
    blind = DistributionRegressor(Ridge(), method="forecast").fit(X, bent)
    assert blind.correction_ < 0.01


def test_a_distribution_takes_a_kilobyte_a_row_and_is_built_only_if_asked_for(wrapper):
    assert len(pickle.dumps(wrapper.predict_distribution(X))) < 1100 * len(X)
    many = np.tile(X, (250, 1))
    for method in wrapper.predict, wrapper.predict_interval:
        tracemalloc.start()
        method(many)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 300 * len(many)


def test_a_search_can_choose_by_crps():
    X, y, *_ = linear(1500, spread=lambda X: 1 + 9 * (X[:, 1] > 0))
    search = GridSearchCV(
        DistributionRegressor(Ridge()),
        {"method": ["forecast", "residuals"]},
        scoring=lambda model, X, y: -crps(y, model.predict_distribution(X)),
        cv=2,
    )
    assert search.fit(X, y).best_params_ == {"method": "residuals"}


@pytest.mark.parametrize(
    ("name", "value"),
    [("method", None), ("method", "forest"), ("method", "native"), ("bounds", (3, 1))],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        DistributionRegressor(Ridge(), **{name: value}).fit(X, Y)


@pytest.mark.parametrize("kind", [DistributionRegressor, UtilityWeightedRegressor])
def test_it_must_be_fitted_first(kind):
    with pytest.raises(NotFittedError):
        kind(Ridge()).predict_interval(X)
