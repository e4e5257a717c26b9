"""Comparisons under pure costs, and under a row's own values."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

from skutility import (
    AsymmetricCost,
    CustomUtility,
    compare_estimators,
    compare_predictions,
)

COST = AsymmetricCost("margin", 2)


def test_predictions_are_compared_with_each_rows_values():
    result = compare_predictions(
        [10, 10, 10],
        {"low": [9, 9, 9], "high": [11, 11, 11]},
        utility=COST,
        sample_weight=[1, 0, 2],
        margin=[1, 50, 4],
    )
    totals = {name: row["total_utility"] for name, row in result.scores.items()}
    assert totals == {"high": -6, "low": -9}
    assert "ratio" not in str(result)
    with pytest.raises(ValueError, match="pass margin= by keyword"):
        compare_predictions([10], {"low": [9]}, utility=COST)


def test_a_study_reads_each_rows_values_from_its_column():
    X = pd.DataFrame({"margin": np.arange(20.0)}, index=np.arange(20)[::-1])
    given = (
        {"zero": DummyRegressor(strategy="constant", constant=0)},
        {"d": (X, X.margin)},
    )
    cv = [(np.arange(17), np.arange(17, 20))]
    frame = compare_estimators(*given, utility=COST, cv=cv).to_frame()
    assert frame["mean_utility"].item() == pytest.approx(-(17**2 + 18**2 + 19**2) / 3)
    with pytest.raises(ValueError, match=r"per_row=\{'price': column\}"):
        compare_estimators(*given, utility=CustomUtility(np.minimum, per_row=["price"]))
