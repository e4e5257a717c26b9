"""glum's formulas leave columns out, and its constraints have their own name."""

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor
from numpy.testing import assert_array_equal

from skutility import DistributionRegressor

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(400, 2)), columns=["a", "b"])
Y = (3 * X.a + X.b + 2 * X.b.abs() + 0.5 * RNG.normal(size=400)).to_numpy()


def test_a_column_outside_the_formula_is_never_read():
    frame = X.assign(kind=pd.Categorical(RNG.choice(list("uvw"), 400)), later=Y)
    glm = GeneralizedLinearRegressor(formula="a + b + kind", drop_first=True)
    model = DistributionRegressor(glm).fit(frame, Y)
    assert_array_equal(model.predict(frame), model.predict(frame.assign(later=np.nan)))
    assert 0.6 < model.correction_ < 0.9


def test_a_monotonic_constraint_holds():
    glm = GeneralizedLinearRegressor(
        formula="a + b", monotonic_constraints={"b": "increasing"}
    )
    model = DistributionRegressor(glm).fit(X, Y)
    line = pd.DataFrame({"a": 0.0, "b": np.linspace(-1.5, 1.5, 9)})
    assert model.method_ == "forecast"
    assert np.diff(model.predict(line)).min() > 0
