"""Each rule predicts the best action within ``action_bounds``."""

import numpy as np
import pytest

from skutility import CustomUtility
from tests.rules.cases import fitted, steps


@pytest.mark.parametrize("choices", [None, range(12)])
def test_rules_stay_within_the_limits(choices):
    X, y = steps(60)
    model = fitted(X, y, action_bounds=(2, 5), choices=choices, max_rules=3)
    assert model.predict(X).tolist() == y.clip(2, 5).tolist()


@pytest.mark.parametrize(("shelf", "order"), [(6, 0), (7.996, 7.996)])
def test_a_shelf_too_small_to_pay_the_fee_stays_empty(shelf, order):
    X, y = steps()
    utility = CustomUtility(lambda y, p: 2 * np.minimum(y, p) - p - 7 * (p > 0))
    found = fitted(
        X, y, utility=utility, action_bounds=(0, shelf), max_rules=3
    ).predict(X)
    assert found.tolist() == np.where(y == 9, order, 0).tolist()


def test_a_limit_by_row_is_refused():
    with pytest.raises(ValueError, match="action_bounds must be a number or None"):
        fitted(*steps(), action_bounds=(0, "shelf"))
