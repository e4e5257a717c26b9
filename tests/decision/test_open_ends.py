"""The best action is found beyond the target's range, or its absence is reported."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from skutility import (
    CustomUtility,
    UtilityRuleRegressor,
    UtilityWeightedRegressor,
    allocate,
    best_prediction,
)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 1))
SIGNED = X[:, 0] + 0.5 * RNG.normal(size=300)
SALES = 100 + 10 * SIGNED


def position(y, size, caution=1 / 40):
    """The best size is the mean of y over ``caution``."""
    return y * size - caution * size**2 / 2


def wrap(payoff, **options):
    utility = payoff if isinstance(payoff, CustomUtility) else CustomUtility(payoff)
    return UtilityWeightedRegressor(Ridge(), utility=utility, **options)


@pytest.mark.parametrize("choices", [None, "integer"])
@pytest.mark.parametrize("y", [SIGNED, SALES, -SALES], ids=["both", "plus", "minus"])
def test_a_peak_far_outside_the_target_is_found(y, choices):
    model, rows = wrap(position, choices=choices).fit(X, y), np.r_[X[:20], [[9], [-6]]]
    expected = 40 * model.distribution_.predict(rows)
    # The peak is so flat that missing it by 2 loses a tenth of what a unit may earn.
    assert_allclose(model.predict(rows), expected, rtol=2e-3, atol=2)


def test_each_row_may_have_its_own_far_peak():
    utility = CustomUtility(position, per_row=["caution"])
    model = wrap(utility).fit(X, SIGNED, caution=np.ones(300))
    caution, mean = np.geomspace(1e-5, 1, 30), model.distribution_.predict(X[:30])
    found = model.predict(X[:30], caution=caution)
    assert_allclose(found, mean / caution, rtol=2e-3, atol=2e-3)
    found = best_prediction([[-1, 2], [-3, 1]], utility=utility, caution=0.01)
    assert_allclose(found, [50, -100], rtol=1e-4)


@pytest.mark.parametrize("kind", [UtilityRuleRegressor, wrap])
def test_a_discount_beyond_the_largest_sale_is_found(kind):
    def profit(y, order):
        return 5 * np.minimum(y, order) - np.where(order >= 400, 0.3, 2) * order

    model = wrap(profit) if kind is wrap else kind(utility=CustomUtility(profit))
    assert_allclose(model.fit(X, SALES).predict(X[:9]), 400)


def test_zero_stays_the_limit_of_a_target_of_one_sign():
    def loses_on_every_unit(y, order):
        return np.minimum(y, order) - 2 * order

    assert_array_equal(wrap(loses_on_every_unit).fit(X, SALES).predict(X[:9]), 0)
    assert best_prediction([[5, 9]], utility=CustomUtility(loses_on_every_unit)) == 0


def test_a_payoff_that_only_levels_off_has_a_best_action():
    assert best_prediction([[5, 9]], utility=CustomUtility(np.minimum)) == 9


def test_an_unbounded_payoff_is_refused_unless_something_limits_it():
    def salvage_over_cost(y, order):
        return 4 * np.minimum(y, order) + 0.1 * order

    utility = CustomUtility(salvage_over_cost)
    for call in (
        lambda: wrap(utility).fit(X, SALES),
        lambda: UtilityRuleRegressor(utility=utility).fit(X, SALES),
        lambda: best_prediction([[5, 9]], utility=utility),
        lambda: allocate([[5, 9]], utility=utility, budget=50, unit_cost=0),
    ):
        with pytest.raises(ValueError, match=r"rising .* \+infinity.*action_bounds"):
            call()
    assert wrap(utility, action_bounds=(0, 900)).fit(X, SALES).predict(X[:1]) == 900
    assert allocate([[5, 9]], utility=utility, budget=50) == 50
