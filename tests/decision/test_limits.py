"""Large sizes are cheap, or else refused by name before memory is asked for."""

import os
import subprocess
import sys

import pytest

SETUP = """
import resource
import numpy as np
from sklearn.linear_model import Ridge
from skutility import *

pages = int(open("/proc/self/statm").read().split()[0])
cap = pages * resource.getpagesize() + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
rng = np.random.default_rng(0)
sales = rng.normal(50, 10, (100, 30))
profit = CustomUtility(lambda y, p: 5 * np.minimum(y, p) - 2 * p)
zigzag = ControlPointRelevance(np.c_[np.arange(100_000) / 1000, rng.random(100_000)])

def ring(n):
    places = 50 + 50j + 20 * np.exp(2j * np.pi * np.arange(n) / n)
    return InterpolatedUtility(np.c_[places.real, places.imag, rng.random(n)])

def fit(**options):
    model = UtilityWeightedRegressor(Ridge(), decision="forecast", **options)
    return model.fit(sales[:20, :1], sales[:20, 1]).predict(sales[:, :1])

for line in open(0):
    try:
        print(eval(line).shape)
    except ValueError as error:
        print(error)
"""
DONE = "(100,)"
TOO_MANY = "choices is 1,000,000,000,000, which is past the limit of 10,000,000."
CALLS = {
    "best_prediction(sales[:5], utility=Utility(zigzag))": "(5,)",
    "fit(utility=ring(1000))": DONE,
    "fit(utility=ring(20_000))": "hull is 20,000, which is past the limit of 5,000.",
    "InterpolatedUtility(rng.random((200_001, 3))).fit([0])": "limit of 200,000.",
    "best_prediction(sales, utility=profit, choices=range(10**6))": DONE,
    "best_prediction(sales, utility=profit, choices=range(10**12))": TOO_MANY,
    "fit(utility=profit, choices=range(10**12))": TOO_MANY,
    "fit(utility=profit, choices='integer', bounds=(0, 1e300))": DONE,
    "allocate(sales * 1e12, utility=profit, budget=1e15, choices='integer')": DONE,
}


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's.")
@pytest.mark.slow
def test_large_sizes_work_or_are_refused_under_a_cap_on_memory():
    done = subprocess.run(
        [sys.executable, "-c", SETUP],
        input="\n".join(CALLS),
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"},
        check=False,
    )
    assert done.returncode == 0, done.stderr
    for expected, said in zip(CALLS.values(), done.stdout.splitlines(), strict=True):
        assert expected in said
