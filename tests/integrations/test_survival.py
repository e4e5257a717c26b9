"""Scores of censored rows agree with those of scikit-survival."""

import numpy as np
import pytest
from sksurv.metrics import brier_score, integrated_brier_score
from sksurv.util import Surv

from skutility import Distribution, crps
from skutility.plot import ReliabilityDisplay
from tests.lives import lives, true_outcomes

X, Y, CENSORED, _ = lives(3000)
STATED, RECORDS = Distribution(true_outcomes(X)), Surv.from_arrays(~CENSORED, Y)


@pytest.mark.parametrize("limit", [50, 150])
def test_the_brier_score_is_the_same(limit):
    _, (expected,) = brier_score(RECORDS, RECORDS, STATED.exceedance(limit), limit)
    found = ReliabilityDisplay.from_predictions(
        Y, STATED, limit=limit, censored=CENSORED
    )
    assert found.brier_score == pytest.approx(expected)


def test_the_crps_is_about_the_integral_of_the_brier_score():
    times = np.linspace(Y.min(), 200, 200)
    survival = np.transpose([STATED.exceedance(time) for time in times])
    expected = integrated_brier_score(RECORDS, RECORDS, survival, times) * np.ptp(times)
    assert crps(Y, STATED, censored=CENSORED) == pytest.approx(expected, rel=0.03)
