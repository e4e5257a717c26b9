"""A scorer with prices from X, in scikit-learn's other tools."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV

from skutility import (
    AsymmetricCost,
    CustomUtility,
    make_utility_scorer,
    mean_utility,
)

X = pd.DataFrame({"size": np.arange(40.0) % 5, "price": np.arange(1.0, 41)})
Y = 10 * X["size"] + X["price"]
COST = AsymmetricCost(under="price", over="price")


def earned(model, shuffled, y):
    return mean_utility(y, model.predict(shuffled), utility=COST, price=X["price"])


def test_prices_by_keyword_give_the_importance_in_true_money():
    model = LinearRegression().fit(X, Y)
    found = permutation_importance(
        model, X, Y, scoring=earned, n_repeats=40, random_state=0
    )
    # The model is exact, so a row that gets another's cell errs by their difference.
    expected = [
        np.mean(X["price"] @ np.abs(np.subtract.outer(part, part))) / len(X)
        for part in (X.to_numpy() * [10, 1]).T
    ]
    assert found.importances_mean == pytest.approx(expected, rel=0.06)


def test_prices_by_keyword_give_none_to_a_price_that_the_model_ignores():
    model = DummyRegressor(strategy="constant", constant=0).fit(X, Y)
    right, wrong = (
        permutation_importance(model, X, Y, scoring=s, random_state=0).importances_mean
        for s in (earned, make_utility_scorer(COST))
    )
    assert right.tolist() == [0, 0]
    assert wrong[1] < -50


def priced(y, pred, price):
    return -price * np.abs(y - pred)


@pytest.mark.parametrize("per_row", [{"price": "price"}, {"price": 1}, ["price"]])
def test_early_stopping_on_binned_prices_is_refused(per_row):
    scorer = make_utility_scorer(CustomUtility(priced, per_row=per_row))
    model = HistGradientBoostingRegressor(max_iter=1, scoring=scorer)
    with pytest.raises(ValueError, match=r"only the bins of X\. Use scoring='loss'"):
        model.set_params(early_stopping=True).fit(X, Y)
    model.set_params(early_stopping=False).fit(X, Y)
    expected = priced(Y, model.predict(X), X["price"]).mean()
    assert make_utility_scorer(COST)(model, X, Y) == pytest.approx(expected)


@pytest.mark.skipif(
    sklearn.__version__.startswith("1.6"), reason="It gives scorers no weights."
)
def test_a_search_with_several_scorers_asks_by_a_private_name_and_gives_weights(
    monkeypatch,
):
    scorer, rows = make_utility_scorer(COST), np.arange(40)
    search = GridSearchCV(
        DummyRegressor(strategy="constant"),
        {"constant": [0]},
        scoring={"cost": scorer, "r2": "r2"},
        cv=[(rows, rows)],
        refit=False,
    )
    results = search.fit(X, Y, sample_weight=rows).cv_results_
    expected = -np.average(X["price"] * Y, weights=rows)
    assert results["mean_test_cost"] == pytest.approx([expected])
    # Once scikit-learn does without the method, it is to go.
    monkeypatch.delattr(type(scorer), "_accept_sample_weight")
    with pytest.raises(AttributeError, match="_accept_sample_weight"):
        search.fit(X, Y, sample_weight=rows)
