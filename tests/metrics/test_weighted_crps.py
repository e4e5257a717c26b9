"""With a relevance, the CRPS is the integral that defines it."""

import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from scipy.integrate import quad
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skutility import (
    AsymmetricCost,
    BoxplotRelevance,
    ControlPointRelevance,
    Distribution,
    FunctionRelevance,
    KDERelevance,
    SigmoidRelevance,
    Utility,
    crps,
)

TRAIN = np.r_[-9, np.linspace(-2, 3, 30), 8, 12]
Y, OUTCOMES = np.array([4.0, -20]), np.array([[-7.0, 0.3, 2, 15], [-1, -1, 6, 40]])
WEIGHTS = np.array([[0.1, 0.5, 0.3, 0.1], [0.25, 0.25, 0.5, 0]])
HIGH = ControlPointRelevance([(1, 0), (3, 1)])


def by_definition(area):
    """Sum the squared steps of F(z) − 1[y ≤ z], given φ's area between two values."""
    return np.mean(
        [
            sum(
                (weights[row <= a].sum() - (y <= a)) ** 2 * area(a, b)
                for a, b in pairwise(np.unique(np.r_[row, y]))
            )
            for y, row, weights in zip(Y, OUTCOMES, WEIGHTS, strict=True)
        ]
    )


def score(relevance, scale=1, shift=0):
    given = Distribution(OUTCOMES * scale + shift, WEIGHTS)
    return crps(Y * scale + shift, given, relevance=relevance)


@pytest.mark.parametrize(
    "relevance",
    [
        BoxplotRelevance(),
        SigmoidRelevance(),
        KDERelevance(bandwidth=1),
        ControlPointRelevance([(-5, 1), (0, 0.1), (2, 0.6), (9, 0)]),
        FunctionRelevance(lambda z: np.sin(z) ** 2),
        FunctionRelevance(lambda z: np.sqrt(z / 9), domain=(0, 9)),
    ],
    ids=lambda relevance: type(relevance).__name__,
)
def test_it_is_a_numerical_integral_for_every_kind_of_relevance(relevance):
    relevance.fit(TRAIN)

    def area(a, b):
        middles = a + (b - a) * (np.arange(20_000) + 0.5) / 20_000
        return (b - a) * relevance.transform(middles).mean()

    assert score(relevance) == pytest.approx(by_definition(area), rel=1e-6)


def stairs(z):
    return np.floor(z.clip(0, 10)) / 10


@pytest.mark.parametrize(
    ("func", "primitive"),
    [
        (lambda z: z > np.e, lambda z: max(z, np.e)),
        (lambda z: z >= 2, lambda z: max(z, 2)),
        (lambda z: (z > 5) & (z < 5.01), lambda z: np.clip(z, 5, 5.01)),
        (stairs, lambda z: np.maximum(z - np.arange(1, 11), 0).sum() / 10),
        (
            lambda z: 1 / (1 + np.exp(-1e4 * z)),
            lambda z: np.logaddexp(0, 1e4 * z) / 1e4,
        ),
        (np.ones_like, float),
    ],
)
@pytest.mark.parametrize("domain", [None, (-3, 11)])
def test_steps_and_steep_rises_are_exact(func, primitive, domain):
    expected = by_definition(lambda a, b: primitive(b) - primitive(a))
    assert score(FunctionRelevance(func, domain=domain)) == pytest.approx(
        expected, 1e-9
    )


def test_two_steps_that_lie_symmetrically_among_the_nodes_are_found():
    two = FunctionRelevance(lambda z: (z > 0.15) / 2 + (z > 0.7) / 2, domain=(-9, 9))
    assert crps([0], [[1]], relevance=two) == pytest.approx(0.575, rel=1e-9)


def test_a_function_in_single_precision_ends_within_its_rounding():
    rough = FunctionRelevance(lambda z: np.float32(np.exp(-z)), domain=(0, 5))
    expected = quad(lambda z: np.exp(-z), 1, 4)[0]
    assert crps([1], [[4]], relevance=rough) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("scale", "shift"), [(1e150, 0), (1e-150, 0), (2**-8, 1e9)])
def test_it_is_in_the_units_of_y(scale, shift):
    moved = ControlPointRelevance([(scale + shift, 0), (3 * scale + shift, 1)])
    assert score(moved, scale, shift) / scale == pytest.approx(score(HIGH), rel=1e-4)


def test_far_outcomes_count_by_their_relevance_and_spoil_no_other_row():
    low = ControlPointRelevance([(1, 1), (3, 0)])
    assert crps([0], [[1e18]], relevance=low) == pytest.approx(2)
    assert crps([0], [[1e18]], relevance=HIGH) == pytest.approx(1e18)
    assert crps([-5], [[-1e18, 0]], relevance=HIGH) == 0
    found = crps([0, 0], [[-1e18], [9]], relevance=low, sample_weight=[0, 1])
    assert found == pytest.approx(2)
    bell = FunctionRelevance(lambda z: 1 / (1 + z**2))
    assert crps([0], [[1e15]], relevance=bell) == pytest.approx(np.pi / 2, rel=1e-9)


def test_a_function_sees_only_what_lies_between_the_values():
    root = FunctionRelevance(np.sqrt)
    assert crps([0], [[1]], relevance=root) == pytest.approx(2 / 3, rel=1e-9)
    assert crps([1], [[1]], relevance=root) == 0


def test_many_rows_need_little_memory():
    y = np.linspace(3, 9, 4000)
    given = Distribution(y[:, None] + np.linspace(0, np.pi, 150))
    tracemalloc.start()
    found = crps(y, given, relevance=HIGH)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(crps(y, given))
    assert peak < 2 * given.outcomes.nbytes


def test_a_utility_lends_its_relevance_and_others_are_refused():
    assert score(FrozenEstimator(Utility(HIGH))) == score(HIGH)
    with pytest.raises(NotFittedError):
        score(BoxplotRelevance())
    with pytest.raises(ValueError, match="crps needs a relevance"):
        score(AsymmetricCost(1, 2))
    with pytest.raises(ValueError, match=r"values in \[0, 1\]"):
        score(FunctionRelevance(np.abs))
