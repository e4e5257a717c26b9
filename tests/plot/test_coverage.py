"""The picture of stated against observed coverage, and that of the correction."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skutility import Distribution, DistributionRegressor, UtilityWeightedRegressor
from skutility.plot import CoverageDisplay, DecisionDisplay
from tests.plot.figures import legend_of
from tests.regressor.data import skewed

X, Y = skewed(400)
SCORES = norm.ppf((np.arange(1000) + 0.5) / 1000)


@pytest.mark.parametrize("width", [0.5, 1, 2])
def test_the_curve_is_that_of_theory(width):
    outcomes = np.tile(width * SCORES, (1000, 1))
    display = CoverageDisplay.from_predictions(SCORES, outcomes)
    expected = 2 * norm.cdf(width * norm.ppf(0.5 + display.coverage / 2)) - 1
    assert_allclose(display.stated, display.coverage, atol=0.002)
    assert_allclose(display.observed, expected, atol=0.004)
    assert_array_equal(display.line_.get_xydata().T, [display.stated, display.observed])


def test_true_probabilities_of_counts_lie_on_the_diagonal():
    chances = Distribution([[0, 1, 2]] * 3, [7, 2, 1])
    display = CoverageDisplay.from_predictions(
        [0, 1, 2], chances, sample_weight=[7, 2, 1], name="_$a$"
    )
    assert_allclose(display.observed, display.stated)
    assert_allclose(display.stated[0], 0.7)
    assert len(legend_of(display.ax_)) == 2


def test_a_model_may_end_a_pipeline_and_must_have_a_distribution():
    model = make_pipeline(StandardScaler(), DistributionRegressor(Ridge())).fit(X, Y)
    expected = model[-1].predict_distribution(model[0].transform(X))
    assert_array_equal(
        CoverageDisplay.from_estimator(model, X, Y).observed,
        CoverageDisplay.from_predictions(Y, expected).observed,
    )
    with pytest.raises(ValueError, match="DistributionRegressor"):
        CoverageDisplay.from_estimator(Ridge().fit(X, Y), X, Y)


def test_the_correction_is_drawn_apart_from_the_decision():
    model = UtilityWeightedRegressor(Ridge()).fit(X, Y)
    display = DecisionDisplay.from_estimator(model, X, limits=(-9, 99))
    expected = [model.estimator_.predict(X), model.distribution_.predict(X)]
    assert_allclose(display.corrected_points_.get_xydata().T, expected)
    assert_allclose(display.decision, model.predict(X))
    assert "Corrected forecast" in legend_of(display.ax_)
