"""Each part of a model that has no seed gets one of its own."""

import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeRegressor

from skutility import UtilityWeightedRegressor
from tests.wrapping.cases import X, Y

TREE = ExtraTreeRegressor(max_depth=3)
FIVE = VotingRegressor([(name, TREE) for name in "abcde"])


def fitted(estimator, seed=0):
    model = UtilityWeightedRegressor(
        estimator, weighting=0, decision=None, random_state=seed
    )
    return model.fit(X, Y).estimator_


def test_five_random_trees_stay_five_trees():
    assert len({tuple(tree.predict(X)) for tree in fitted(FIVE).estimators_}) == 5
    assert_array_equal(fitted(FIVE).predict(X), fitted(FIVE).predict(X))
    assert (fitted(FIVE).predict(X) != fitted(FIVE, seed=1).predict(X)).any()
    assert TREE.random_state is None


def test_a_seed_that_the_user_set_is_kept():
    assert fitted(ExtraTreeRegressor(random_state=7)).random_state == 7


def test_models_that_a_search_swaps_in_are_seeded_too():
    search = GridSearchCV(make_pipeline(Ridge()), {"ridge": [FIVE]}, cv=2)
    first, second = fitted(search), fitted(search)
    assert_array_equal(first.predict(X), second.predict(X))
    assert (
        len({tree.random_state for tree in first.best_estimator_[0].estimators_}) == 5
    )
    assert TREE.random_state is None


@pytest.mark.parametrize("cv", [KFold(2, shuffle=True), ShuffleSplit(2)])
def test_a_wrapped_searchs_folds_are_seeded(cv):
    search = GridSearchCV(Ridge(), {}, cv=cv)
    assert fitted(search).best_score_ == fitted(search).best_score_
    assert cv.random_state is None
