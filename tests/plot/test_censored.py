"""The displays of calibration allow for censored rows."""

import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from skutility import DistributionRegressor
from skutility.plot import CoverageDisplay, ReliabilityDisplay
from tests.lives import lives, true_outcomes

X, Y, CENSORED, LIFE = lives(10_000)
TRUTH = true_outcomes(X)


def test_true_distributions_cover_as_they_state():
    display = CoverageDisplay.from_predictions(Y, TRUTH, censored=CENSORED)
    assert_allclose(display.observed, display.stated, atol=0.03)


def test_the_brier_score_is_that_of_the_true_values():
    found = ReliabilityDisplay.from_predictions(Y, TRUTH, limit=120, censored=CENSORED)
    expected = ReliabilityDisplay.from_predictions(LIFE, TRUTH, limit=120)
    assert found.brier_score == pytest.approx(expected.brier_score, rel=0.04)


def test_a_limit_past_the_end_of_follow_up_is_refused():
    with pytest.raises(ValueError, match="Choose a lower limit"):
        ReliabilityDisplay.from_predictions(Y, TRUTH, limit=215, censored=CENSORED)


@pytest.mark.parametrize(
    ("kind", "options"), [(CoverageDisplay, {}), (ReliabilityDisplay, {"limit": 100})]
)
def test_a_model_that_was_fitted_with_censored_needs_it_again(kind, options):
    X, y, censored, _ = lives(200)
    model = DistributionRegressor(Ridge()).fit(X, y, censored=censored)
    with pytest.raises(ValueError, match="needs censored="):
        kind.from_estimator(model, X, y, **options)
    options = options | {"censored": censored}
    expected = kind.from_predictions(y, model.predict_distribution(X), **options)
    assert_allclose(
        kind.from_estimator(model, X, y, **options).observed, expected.observed
    )
