"""Absurd sizes are refused by name, before memory is asked for."""

import pytest

from tests.capped import check_under_cap

SETUP = """
import itertools
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeavePOut
from skutility import *

y = np.random.default_rng(0).lognormal(size=200)
utility = Utility().fit(y)

def study(cv, **options):
    return compare_estimators({"a": Ridge()}, {"d": (y[:, None], y)}, cv=cv, **options)

def compare(n_models, n):
    models = dict.fromkeys(range(n_models), y)
    compare_predictions(y, models, utility=utility, n_resamples=n)
"""
FITS = "folds of cv) is", "1,000,000"
CALLS = {
    "compare(2, 10**12)": ("n_resamples is", "1,000,000"),
    "compare(2, 10**400)": ("n_resamples is", "1,000,000"),
    "compare(2000, 10**6)": ("models is", "1,000,000,000"),
    "RepeatedTargetStratifiedKFold(5, 10**9)": ("n_repeats is", "10,000"),
    "TargetStratifiedGroupKFold(10**9)": ("n_splits is", "1,000"),
    "RepeatedTargetStratifiedKFold(10**9).split(y, y)": ("n_splits=", "n_samples=200"),
    "study(10**9)": FITS,
    "study(KFold(10**9))": FITS,
    "study(LeavePOut(50))": FITS,
    "study(itertools.repeat(([0], [1])))": FITS,
    "study(np.split(np.arange(10**5), 2) for _ in itertools.count())": (
        "splits of cv is",
        "25,000,000",
    ),
    "study(2, n_jobs=10**9)": ("n_jobs is", "1,024"),
    "study(2).to_latex(decimals=10**12)": ("decimals is", "324"),
}


@pytest.mark.slow
def test_absurd_sizes_are_refused_under_a_cap_on_memory():
    words = {call: (name, f"{limit}.") for call, (name, limit) in CALLS.items()}
    check_under_cap(SETUP, refused=words)
