"""Absurd sizes are refused by name, before memory is asked for."""

import os
import subprocess
import sys

import pytest

SETUP = """
import itertools, resource
import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeavePOut
from skutility import *

pages = int(open("/proc/self/statm").read().split()[0])
cap = pages * resource.getpagesize() + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
y = np.random.default_rng(0).lognormal(size=200)
utility = Utility().fit(y)

def study(cv):
    return compare_estimators({"a": Ridge()}, {"d": (y[:, None], y)}, cv=cv)

def compare(n_models, n):
    models = dict.fromkeys(range(n_models), y)
    compare_predictions(y, models, utility=utility, n_resamples=n)

for line in open(0):
    try:
        print(type(eval(line)))
    except ValueError as error:
        print(error)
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
    "study(2).to_latex(decimals=10**12)": ("decimals is", "324"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's.")
def test_absurd_sizes_are_refused_under_a_cap_on_memory():
    done = subprocess.run(
        [sys.executable, "-c", SETUP],
        input="\n".join(CALLS),
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"},
        check=False,
    )
    assert done.returncode == 0, done.stderr
    for (name, limit), said in zip(
        CALLS.values(), done.stdout.splitlines(), strict=True
    ):
        assert name in said
        assert f"{limit}." in said
