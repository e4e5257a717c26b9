"""A stake that a scaler has changed is refused, and an honest one is not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import preprocessing
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from skutility import CustomUtility, UtilityRuleRegressor, UtilityWeightedRegressor

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=40), "price": RNG.uniform(2, 9, 40)})
Y = 10 + X.a + RNG.normal(size=40)
PROFIT = CustomUtility(
    lambda y, order, price: price * np.minimum(y, order) - order,
    per_row={"price": "price"},
)


def wrapper():
    return UtilityWeightedRegressor(Ridge(), utility=PROFIT, decision=None, weighting=0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "scaler",
    [
        preprocessing.StandardScaler(),
        preprocessing.StandardScaler(with_mean=False),
        preprocessing.StandardScaler(with_std=False),
        preprocessing.MinMaxScaler(),
        preprocessing.MinMaxScaler((-1, 1)),
        preprocessing.MaxAbsScaler(),
        preprocessing.RobustScaler(),
        preprocessing.PowerTransformer(),
        preprocessing.QuantileTransformer(n_quantiles=9),
        preprocessing.QuantileTransformer(n_quantiles=9, output_distribution="normal"),
    ],
)
def test_a_scaled_stake_is_refused(scaler, dtype):
    scaler.set_output(transform="pandas")
    for model in wrapper(), UtilityRuleRegressor(utility=PROFIT):
        with pytest.raises(ValueError, match=r"'price'.*scaled.*scaler inside"):
            make_pipeline(scaler, model).fit(X.astype(dtype), Y)


@pytest.mark.parametrize(
    "values",
    [[0, 1], [-1, 1], [-1, 0, 0, 1], [1], [0], [0.5, 2.5], [-0.5, 0.5], [0.3, 0.8, 1]],
)
def test_flags_and_other_honest_stakes_are_taken(values):
    wrapper().fit(X.assign(price=np.resize(values, 40)), Y)


def test_a_keyword_vouches_for_a_column_that_runs_from_zero_to_one():
    shares = X.assign(price=np.linspace(0, 1, 40))
    with pytest.raises(ValueError, match="pass them to fit as price="):
        wrapper().fit(shares, Y)
    model = wrapper().fit(shares, Y, price=shares.price)
    assert_array_equal(
        model.score(shares, Y), model.score(shares, Y, price=shares.price)
    )
