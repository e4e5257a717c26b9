import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from skutility import CustomUtility, InterpolatedUtility, Utility, best_prediction
from tests.common import V_SHAPE, every_loss, every_relevance, heavy_tailed, newsvendor

PROFIT = CustomUtility(newsvendor)


@every_relevance
@every_loss
def test_no_value_on_a_fine_grid_is_better(relevance, loss):
    rng = np.random.default_rng(0)
    utility = Utility(relevance, loss=loss).fit(heavy_tailed(0)[0])
    outcomes = rng.normal(rng.normal(0, 2, (6, 1)), 1, (6, 25))
    weights = rng.dirichlet(np.ones(25), 6)
    best = best_prediction(outcomes, utility=utility, weights=weights)
    for row, weight, found in zip(outcomes, weights, best, strict=True):
        grid = np.r_[found, np.linspace(row.min(), row.max(), 1000)]
        values = utility(np.tile(row, len(grid)), np.repeat(grid, 25))
        expected = values.reshape(-1, 25) @ weight
        assert expected[0] >= expected.max() - 1e-3


def test_a_newsvendor_orders_the_critical_quantile():
    demand = norm.ppf((np.arange(5001) + 0.5) / 5001, [[100], [50]], [[10], [1]])
    assert_allclose(
        best_prediction(demand, utility=PROFIT),
        norm.ppf(0.8, [100, 50], [10, 1]),
        atol=0.01,
    )


def test_squared_error_gives_the_weighted_mean():
    utility = CustomUtility(lambda y, pred: -((y - pred) ** 2))
    best = best_prediction([[0, 1, 10]], utility=utility, weights=[2, 1, 1])
    assert_allclose(best, 2.75)


def test_ties_go_to_the_value_nearest_the_mean():
    assert_allclose(best_prediction([[20, 30, 70]], utility=Utility(V_SHAPE)), 40)
    within_five = CustomUtility(lambda y, pred: np.abs(y - pred) <= 5)
    assert_allclose(best_prediction([[0, 0, 90]], utility=within_five), 5, atol=0.01)


def test_an_interpolated_utility_may_prefer_one_of_its_own_points():
    table = [(y, pred, -abs(pred - 7)) for y in (0, 9) for pred in (0, 7, 9)]
    assert best_prediction([[1, 2]], utility=InterpolatedUtility(table)) == 7


def test_weights_equal_repeats_and_rows_are_independent():
    outcomes = np.random.default_rng(1).normal(20, 5, (30_000, 3))
    weighted = best_prediction(outcomes, utility=PROFIT, weights=[9, 1, 0])
    assert_array_equal(weighted, outcomes[:, 0])
    repeated = np.repeat(outcomes[-5:], [9, 1, 0], axis=1)
    assert_array_equal(best_prediction(repeated, utility=PROFIT), weighted[-5:])


@pytest.mark.parametrize(
    ("outcomes", "weights", "message"),
    [
        ([1, 2], None, r"pass \[outcomes\]"),
        ([[1, 2], [3, np.nan]], None, r"outcomes.*position \(1, 1\)"),
        ([[1, 2], [3]], None, "equal length"),
        ([[]], None, "empty"),
        ([[1, 2]], [1, 2, 3], "weights must have shape"),
        ([[1, 2]], [1, -1], "negative"),
        ([[1, 2], [3, 4]], [[1, 1], [0, 0]], "row 1"),
    ],
)
def test_bad_input_is_refused(outcomes, weights, message):
    with pytest.raises(ValueError, match=message):
        best_prediction(outcomes, utility=PROFIT, weights=weights)
