"""No score takes a censored value for an exact one."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skutility import (
    AsymmetricCost,
    DistributionRegressor,
    UtilityWeightedRegressor,
    crps,
    make_crps_scorer,
    make_utility_scorer,
)
from tests.lives import lives, true_outcomes

X, Y, CENSORED, _ = lives(300)
COST = AsymmetricCost()


def test_later_rows_take_over_the_weight_of_a_censored_one():
    # The row at 2 hands half of its weight to each later row: (1 + 1.5·3 + 1.5·5) / 4.
    assert crps([1, 2, 3, 5], [[0]] * 4, censored=[0, 1, 0, 0]) == pytest.approx(3.25)


def test_a_value_that_is_at_least_3_may_be_3():
    assert crps([3, 3, 5], [[0]] * 3, censored=[1, 0, 0]) == pytest.approx(4)


def test_outcomes_and_predictions_are_cut_off_where_follow_up_ends():
    assert crps([1, 4, 4], [[1], [90], [3]], censored=[0, 1, 1]) == pytest.approx(1 / 3)


def test_weights_count_like_copies():
    counts, given = np.arange(300) % 3, true_outcomes(X)
    y, outcomes, censored = (v.repeat(counts, axis=0) for v in (Y, given, CENSORED))
    assert crps(Y, given, censored=CENSORED, sample_weight=counts) == pytest.approx(
        crps(y, outcomes, censored=censored)
    )


def test_the_score_is_that_of_the_true_values_up_to_the_horizon():
    X, y, censored, life = lives(20_000)
    # A tenth of the ends, which are uniform from 20 to 220, lie past 200.
    expected = crps(life.clip(max=200), true_outcomes(X).clip(max=200))
    found = crps(y, true_outcomes(X), censored=censored)
    assert found == pytest.approx(expected, rel=0.03)


def test_rows_that_are_all_censored_are_refused():
    with pytest.raises(ValueError, match="No exact value"):
        crps([1, 2], [[0]] * 2, censored=True)


@pytest.fixture(scope="module")
def model():
    return UtilityWeightedRegressor(Ridge(), utility=COST).fit(X, Y, censored=CENSORED)


@pytest.mark.parametrize(
    "score",
    [
        UtilityWeightedRegressor.score,
        lambda model, X, y, **params: model.distribution_.score(X, y, **params),
        lambda model, X, y, **params: make_crps_scorer()(
            make_pipeline(model), X, y, **params
        ),
        make_utility_scorer(COST),
    ],
)
def test_a_model_that_was_fitted_with_censored_needs_it_to_be_scored(model, score):
    with pytest.raises(ValueError, match="needs censored="):
        score(model, X, Y)
    assert score(model, X, Y, censored=False) == score(model, X, Y, censored=0 * Y)
    assert score(model, X, Y, censored=CENSORED) > score(model, X, Y, censored=False)


def test_score_and_the_scorers_agree(model):
    params, stated = {"censored": CENSORED}, model.predict_distribution(X)
    assert model.score(X, Y, **params) == make_utility_scorer(COST)(
        model, X, Y, **params
    )
    assert make_crps_scorer()(model, X, Y, **params) == -crps(Y, stated, **params)


@pytest.mark.parametrize(
    "scoring", [None, make_crps_scorer(), make_utility_scorer(COST)]
)
def test_a_search_prefers_a_model_to_a_constant(scoring):
    wrapper = DistributionRegressor(Ridge(), method="forecast", cv=2)
    grid = {"estimator": [DummyRegressor(), Ridge()]}
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(wrapper, grid, scoring=scoring, cv=2, refit=False)
        assert search.fit(X, Y, censored=CENSORED).best_index_ == 1
