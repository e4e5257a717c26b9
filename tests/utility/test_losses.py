import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone

from skutility import (
    BoxplotRelevance,
    ControlPointRelevance,
    FunctionRelevance,
    KDERelevance,
    SigmoidRelevance,
    Utility,
)
from tests.common import (
    V_SHAPE,
    case_relevance,
    every_case,
    every_learned,
    every_loss,
    every_relevance,
    heavy_tailed,
    waves,
)

seeds = st.integers(0, 10_000)

TRUE = [10, 10, 0, 10, 10, 5, 50, 0]
PREDICTED = [10, 0, 10, -10, 5, -5, 10, 0]


def test_the_worked_cases_of_the_range_loss():
    utility = Utility(V_SHAPE, miss_weight=0.75, max_benefit=2, max_cost=4)
    assert_allclose(utility(TRUE, PREDICTED), [2, -3, -1, -4, -0.75, -0.5, 2, 0])


def test_the_worked_cases_of_the_bounded_loss():
    utility = Utility(V_SHAPE, loss="bounded", miss_weight=0.75)
    expected = [1, -0.375, -0.125, -1, 0.28125, -1 / 3, -1, 0]
    assert_allclose(utility(TRUE, PREDICTED), expected)


@every_case
def test_the_bounded_loss_equals_ubas(case):
    expected = case["bounded"]
    utility = Utility(
        case_relevance(case), loss="bounded", miss_weight=expected["miss_weight"]
    )
    values = utility.fit(case["y_true"])(case["y_true"], case["y_pred"])
    assert_allclose(values, expected["utility"], 0, 1e-9)


@every_relevance
@settings(max_examples=5)
@given(seed=seeds)
def test_the_range_loss_equals_a_search_of_the_interval(relevance, seed):
    y, pred = heavy_tailed(seed)
    utility = Utility(relevance, miss_weight=0.3).fit(y)
    y, pred, phi = y[:12], pred[:12], utility.relevance_.transform
    loss = np.array(
        [np.ptp(phi(np.linspace(a, b, 20_000))) for a, b in zip(y, pred, strict=True)]
    )
    assert_allclose(utility.benefit(y, pred), phi(y) * (1 - loss), atol=3e-4)
    cost = (0.3 * phi(y) + 0.7 * phi(pred)) * loss
    assert_allclose(utility.cost(y, pred), cost, atol=3e-4)


@every_relevance
@every_loss
@settings(max_examples=8)
@given(seed=seeds, m=st.floats(0, 1), b=st.floats(0.1, 9), c=st.floats(0, 9))
def test_utility_is_bounded_and_best_at_the_truth(relevance, loss, seed, m, b, c):
    y, pred = heavy_tailed(seed)
    utility = Utility(relevance, loss=loss, miss_weight=m, max_benefit=b, max_cost=c)
    values = utility.fit(y)(y, pred)
    assert_allclose(values, utility.benefit(y, pred) - utility.cost(y, pred))
    assert -c - 1e-12 <= values.min()
    assert (values <= utility(y, y)).all()
    assert_allclose(utility(y, y), b * utility.relevance_.transform(y))


@every_learned
@every_loss
@pytest.mark.parametrize(("scale", "shift"), [(1.8, 32), (1e150, 0), (1e-150, 0)])
def test_utility_does_not_depend_on_the_units(relevance, loss, scale, shift):
    y, pred = heavy_tailed(3)
    utility = Utility(relevance, loss=loss)
    expected = utility.fit(y)(y, pred)
    y, pred = y * scale + shift, pred * scale + shift
    assert_allclose(utility.fit(y)(y, pred), expected, atol=1e-8)


def mirrored(relevance):
    params = relevance.get_params()
    if "points" in params:
        points = np.array(params["points"])
        return ControlPointRelevance(points * [-1, 1, -1][: points.shape[1]])
    if "func" in params:
        return FunctionRelevance(lambda y: waves(-y), domain=params["domain"])
    swapped = {"high": "low", "low": "high", "both": "both"}[params["extremes"]]
    return clone(relevance).set_params(extremes=swapped)


@every_relevance
@every_loss
@settings(max_examples=5)
@given(seed=seeds)
def test_mirroring_everything_changes_nothing(relevance, loss, seed):
    train, (y, pred) = heavy_tailed(seed)[0], heavy_tailed(seed + 1)
    utility = Utility(relevance, loss=loss, miss_weight=0.7).fit(train)
    mirror = Utility(mirrored(relevance), loss=loss, miss_weight=0.7).fit(-train)
    assert_allclose(mirror(-y, -pred), utility(y, pred), atol=1e-5)


def test_a_value_on_a_valley_belongs_to_the_bump_on_its_right():
    relevance = ControlPointRelevance([(0, 1), (4, 0.5), (10, 1)])
    benefit = Utility(relevance, loss="bounded").benefit([4, 4, 4], [3.9, 4, 7])
    assert_allclose(benefit, [0, 0.5, 0.5 * (1 - 3 / 12)])


@pytest.mark.parametrize("n", [15, 40, 200, 5000])
@pytest.mark.parametrize("seed", range(4))
def test_isolated_points_do_not_make_narrow_bumps(n, seed):
    y = np.random.default_rng(seed).lognormal(0, 1.5, n)
    utility = Utility(KDERelevance(), loss="bounded").fit(y)
    top, width = np.sort(y)[-2:], utility.relevance_.bandwidth_
    for pred in top - width / 2, top + width / 2:
        assert (utility(top, pred) > 0.6 * utility(top, top)).all()


def test_a_level_that_is_only_approached_is_reached_within_a_hundredth():
    relevance = SigmoidRelevance("high", centers=10, decay=1, precision=0.01)
    utility = Utility(relevance, loss="bounded").fit([-1, 0, 11])
    # The valley is at 0 and the peak at 20, so the bump is 40 wide.
    assert_allclose(utility.benefit([100], [110]), 1 - 10 / 40)


def test_the_bounded_loss_refuses_a_relevance_without_bumps():
    with pytest.raises(ValueError, match="constant"):
        Utility(ControlPointRelevance([(0, 1), (1, 1)]), loss="bounded")([0], [1])


def test_the_users_loss_serves_for_benefit_and_cost():
    utility = Utility(V_SHAPE, loss=lambda y, pred: np.abs(y - pred) / 20)
    assert_allclose(utility([10], [5]), 0.75 - 0.75 * 0.25)
    with pytest.raises(ValueError, match=r"loss function <lambda>.*\[0, 1\]"):
        utility([10], [50])


def test_the_default_relevance_is_the_box_plot():
    y, pred = heavy_tailed(0)
    assert_allclose(
        Utility().fit(y)(y, pred), Utility(BoxplotRelevance()).fit(y)(y, pred)
    )


@pytest.mark.parametrize("at", [0, 2])
def test_a_step_serves_the_range_loss_but_not_the_bounded_one(at):
    step, (y, _) = FunctionRelevance(lambda y: y > at), heavy_tailed(0)
    assert_allclose(Utility(step).fit(y)([3, 3], [4, -1]), [1, -0.5])
    with pytest.raises(ValueError, match="jumps at"):
        Utility(step, loss="bounded").fit(y)
