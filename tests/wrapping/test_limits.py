"""Absurd sizes are cheap or refused by name, under a cap on memory."""

import numpy as np
import pytest
from joblib import parallel_config
from joblib.parallel import ThreadingBackend
from sklearn.linear_model import Ridge

from skutility import Distribution, DistributionRegressor, UtilityWeightedRegressor
from tests.capped import check_under_cap
from tests.wrapping.cases import X, Y

SETUP = """
import itertools
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeaveOneOut, LeavePOut
from sklearn.model_selection import ShuffleSplit, TimeSeriesSplit
from skutility import Distribution, UtilityWeightedRegressor

X = np.random.default_rng(0).normal(size=(200_000, 1))
y = np.exp(X[:, 0])

def fit(n=200_000, **options):
    model = UtilityWeightedRegressor(Ridge(), decision="forecast", **options)
    return model.fit(X[:n], y[:n])

def endless(n):
    return (np.split(np.arange(n), 2) for _ in itertools.count())

class Uncounted:
    def split(self, X, y, groups):
        return endless(len(y))

model, rows = fit(100), Distribution(np.ones((2000, 3)))
"""
SPLITS = "splits of cv is"


@pytest.mark.slow
def test_absurd_sizes_are_cheap_or_refused_under_a_cap_on_memory():
    check_under_cap(
        SETUP,
        refused={
            "fit(100, cv=KFold(10**9))": (SPLITS, "20,000."),
            "fit(100, cv=LeavePOut(50))": (SPLITS, "20,000."),
            "fit(cv=LeaveOneOut())": (SPLITS, "5,000."),
            "fit(cv=ShuffleSplit(4000))": (SPLITS, "500."),
            "fit(cv=TimeSeriesSplit(4000))": (SPLITS, "500."),
            "fit(cv=endless(200_000))": (SPLITS, "25,000,000."),
            "fit(cv=Uncounted())": (SPLITS, "25,000,000."),
            "fit(100, cv=endless(100))": (SPLITS, "20,000."),
            "fit(n_jobs=10**9)": ("n_jobs is", "1,024."),
            "rows.sample(10**6)": ("size times", "1,000,000,000."),
            "rows[0].sample(10**9)": ("size is", "10,000,000."),
            "rows.quantile(np.zeros(10**6))": ("q times", "1,000,000,000."),
            "model.predict_quantiles(X, np.zeros(10**4))": ("quantiles times",),
        },
        cheap=[
            "fit(cv=10**9)",
            "fit(100, cv=10**400)",
            "fit(2000, cv=LeaveOneOut())",
            "rows.sample(10_000)",
        ],
    )


def test_no_more_workers_are_started_than_there_are_fits():
    asked = []

    class Counting(ThreadingBackend):
        def configure(self, n_jobs=1, **options):
            asked.append(n_jobs)
            return super().configure(2, **options)

    with parallel_config(backend=Counting()):
        DistributionRegressor(Ridge(), method="forecast", n_jobs=1000).fit(X, Y)
    assert asked == [4]


@pytest.mark.parametrize("huge", [10**400, -(10**5000)], ids=["1e400", "-1e5000"])
def test_an_integer_beyond_the_floats_is_refused_by_name(huge):
    with pytest.raises(ValueError, match="weighting must be a finite number"):
        UtilityWeightedRegressor(Ridge(), weighting=huge).fit(X, Y)
    with pytest.raises(ValueError, match=r"outcomes must be finite.*position 1"):
        Distribution([[1], [huge]])


def test_a_bound_beyond_the_floats_is_an_open_side():
    closed, opened = (
        DistributionRegressor(Ridge(), bounds=(0, high), random_state=0).fit(X, Y)
        for high in (10**400, None)
    )
    assert np.array_equal(closed.predict(X), opened.predict(X))
