"""Objects and helpers that the tests of several rooms share."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from skutility import (
    BoxplotRelevance,
    ControlPointRelevance,
    FunctionRelevance,
    KDERelevance,
    SigmoidRelevance,
)

CASES = json.loads((Path(__file__).parent / "data" / "cases.json").read_text("utf-8"))
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)

V_SHAPE = ControlPointRelevance([(-10, 1), (0, 0), (10, 1)])


def case_relevance(case):
    if "points" in case:
        return ControlPointRelevance(case["points"])
    return BoxplotRelevance(case["extremes"], coef=case.get("coef", 1.5))


def waves(y):
    return (0.5 + 0.5 * np.sin(2 * y)) * y**2 / (1 + y**2)


def newsvendor(demand, order):
    return 5 * np.minimum(demand, order) - order


def priced_newsvendor(demand, order, price):
    return price * np.minimum(demand, order) - order


LEARNED = {
    "boxplot": BoxplotRelevance("both"),
    "boxplot high": BoxplotRelevance("high"),
    "boxplot low": BoxplotRelevance("low"),
    "adjusted": BoxplotRelevance("both", adjusted=True),
    "sigmoid": SigmoidRelevance("both"),
    "sigmoid high": SigmoidRelevance("high"),
    "kde": KDERelevance(),
    "kde low": KDERelevance("low"),
}
RELEVANCES = LEARNED | {
    "rough kde": KDERelevance(bandwidth=0.03),
    "points": ControlPointRelevance([(-4, 1), (0, 0), (1, 0.3), (3, 0.7), (5, 0.1)]),
    "slopes": ControlPointRelevance([(-3, 0, 0.1), (0, 0.5, 0.3), (3, 1, 0)]),
    "function": FunctionRelevance(waves),
    "function with domain": FunctionRelevance(waves, domain=(-5, 5)),
}
every_learned = pytest.mark.parametrize("relevance", LEARNED.values(), ids=LEARNED)
every_relevance = pytest.mark.parametrize(
    "relevance", RELEVANCES.values(), ids=RELEVANCES
)
every_loss = pytest.mark.parametrize("loss", ["range", "bounded"])


def heavy_tailed(seed, n=120):
    """Return a target and predictions of it."""
    rng = np.random.default_rng(seed)
    y = rng.standard_t(3, n)
    return y, y + rng.normal(0, 1.5, n)


def with_checks(estimators, **options):
    """Apply ``parametrize_with_checks``, whose generator in 1.6 pytest refuses."""
    mark = parametrize_with_checks(estimators, **options)
    checks = list(mark.args[1])
    assert len(checks) >= 36 * len(estimators), "scikit-learn skipped its real checks"
    return pytest.mark.parametrize(mark.args[0], checks, **mark.kwargs)
