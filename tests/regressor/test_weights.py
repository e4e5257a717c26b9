"""Weights and other fit parameters arrive, with metadata routing off and on."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skutility import (
    BoxplotRelevance,
    ControlPointRelevance,
    CustomUtility,
    Utility,
    UtilityWeightedRegressor,
)
from tests.common import newsvendor
from tests.regressor.data import Spy, UnweightedSpy, skewed

X, Y = skewed(100)
ALARMS = Utility(ControlPointRelevance([(0, 0), (2, 1)]), miss_weight=0.95)
USER = np.resize([1.0, 2, 3], 100)


@pytest.fixture(autouse=True, params=[False, True], ids=["routing off", "routing on"])
def routing(request):
    Spy.fits.clear()
    with config_context(enable_metadata_routing=request.param):
        yield request.param


def expected_weights(strength, user=None):
    given = np.ones(100) if user is None else user
    phi = BoxplotRelevance().fit(Y, sample_weight=user).transform(Y)
    weights = given * (1 - strength + strength * phi)
    return weights * given.sum() / weights.sum()


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def transformed(model):
    return TransformedTargetRegressor(model, func=np.positive, inverse_func=np.positive)


def searched(model, name="knob", cv=2):
    return GridSearchCV(model, {name: [0, 1]}, cv=cv)


NESTS = {
    "bare": lambda spy: spy,
    "pipeline": scaled,
    "target transform": transformed,
    "search": searched,
    "all three": lambda spy: scaled(
        searched(transformed(scaled(spy)), "regressor__spy__knob")
    ),
}


@pytest.mark.parametrize("nest", NESTS.values(), ids=NESTS)
@pytest.mark.parametrize(("strength", "user"), [(0.7, None), (0.7, USER), (0, USER)])
def test_weights_reach_every_fit_of_the_final_regressor(nest, strength, user):
    UtilityWeightedRegressor(nest(Spy()), weighting=strength, cv=2).fit(X, Y, user)
    expected = dict(zip(Y, expected_weights(strength, user), strict=True))
    assert len(Spy.fits) >= 3
    for fit in Spy.fits:
        assert_allclose(fit["sample_weight"], [expected[y] for y in fit["y"]])


def test_no_weights_are_added_at_zero():
    UtilityWeightedRegressor(scaled(Spy()), weighting=0).fit(X, Y)
    assert [fit["sample_weight"] for fit in Spy.fits] == [None] * 4


def test_a_model_without_weights_gets_a_seeded_resample():
    model = UtilityWeightedRegressor(
        scaled(UnweightedSpy()), weighting=0.9, decision=None, random_state=0
    )
    first, second = (model.fit(X, Y, USER).estimator_[-1].seen_["y"] for _ in "ab")
    assert_array_equal(first, second)
    counts = (first == Y[:, None]).sum(axis=1)
    assert np.abs(counts - expected_weights(0.9, USER) * 100 / USER.sum()).max() < 1


def test_a_resample_never_holds_rows_of_its_test_fold():
    splits = [(np.arange(60), np.arange(60, 100))]
    UtilityWeightedRegressor(UnweightedSpy(), weighting=0.9, cv=splits).fit(X, Y)
    assert set(Spy.fits[1]["y"]) < set(Y[:60])


def test_an_ensemble_feels_the_weights_one_way_or_the_other():
    ensemble = VotingRegressor([("spy", Spy())])
    UtilityWeightedRegressor(ensemble, weighting=1, decision=None).fit(X, Y)
    (fit,) = Spy.fits
    mean = np.average(fit["y"], weights=fit["sample_weight"])
    assert mean == pytest.approx(np.average(Y, weights=expected_weights(1)), rel=0.1)
    assert mean > 2 * Y.mean()


@pytest.mark.parametrize(
    ("estimator", "decision"), [(Ridge(), "auto"), (KNeighborsRegressor(), None)]
)
def test_auto_adds_no_weights_to_a_decision_step_or_by_resampling(estimator, decision):
    model = UtilityWeightedRegressor(estimator, utility=ALARMS, decision=decision)
    assert model.fit(X, Y).weighting_ == 0


@pytest.mark.parametrize(("miss_weight", "expected"), [(0.95, 0.5), (0.05, 0)])
def test_auto_keeps_the_weights_only_where_they_earn_more(miss_weight, expected):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    y = X[:, 0] + rng.normal(size=1000)
    utility = Utility(ALARMS.relevance, miss_weight=miss_weight, max_cost=10)
    auto, stated = (
        UtilityWeightedRegressor(
            scaled(Ridge()), utility=utility, weighting=weighting, decision=None
        ).fit(X, y)
        for weighting in ("auto", expected)
    )
    assert auto.weighting_ == expected
    assert_allclose(auto.predict(X), stated.predict(X))


def test_without_relevance_a_rows_stake_is_its_weight():
    utility = CustomUtility(newsvendor)
    model = UtilityWeightedRegressor(Spy(), utility=utility, weighting=1, decision=None)
    model.fit(X[:3], [0, 10, 20])
    # Ordering the median, 10, loses 10 on the first row and 40 on the last.
    assert_allclose(Spy.fits[0]["sample_weight"], [0.6, 0, 2.4])


def test_weights_that_cannot_act_are_refused():
    frozen = FrozenEstimator(Ridge().fit(X, Y))
    with pytest.raises(ValueError, match="FrozenEstimator"):
        UtilityWeightedRegressor(frozen, weighting=0.5).fit(X, Y)
    nowhere = FrozenEstimator(Utility(ControlPointRelevance([(1e3, 0), (2e3, 1)])))
    with (
        pytest.warns(UserWarning, match="flat"),
        pytest.raises(ValueError, match="weight of zero"),
    ):
        UtilityWeightedRegressor(Ridge(), utility=nowhere, weighting=1).fit(X, Y)


def test_the_models_own_parameters_are_passed_and_cut_to_each_fold(routing):
    spy = Spy().set_fit_request(tag="label") if routing else Spy()
    for estimator, name in (spy, "tag"), (scaled(spy), "spy__tag"):
        Spy.fits.clear()
        model = UtilityWeightedRegressor(estimator, weighting=0.5)
        model.fit(X, Y, **{"label" if routing else name: Y.tolist()})
        assert len(Spy.fits) == 4
        assert all(fit["tag"] == fit["y"].tolist() for fit in Spy.fits)


def test_an_unknown_parameter_is_not_dropped():
    with pytest.raises(TypeError, match="colour"):
        UtilityWeightedRegressor(Spy()).fit(X, Y, colour="red")


def test_groups_reach_a_wrapped_search():
    groups = np.arange(100) // 10
    search = scaled(searched(Spy(), cv=GroupKFold(2)))
    UtilityWeightedRegressor(search, cv=2).fit(X, Y, groups=groups)
    for fit in Spy.fits:
        assert set(np.bincount(groups[np.isin(Y, fit["y"])])) <= {0, 10}


def test_weights_from_an_outer_loop_arrive(routing):
    model = UtilityWeightedRegressor(Spy(), utility=CustomUtility(newsvendor), cv=2)
    if routing:
        model.set_score_request(sample_weight=True)
    cross_validate(model, X, Y, cv=2, params={"sample_weight": Y}, error_score="raise")
    assert len(Spy.fits) == 6
    assert all((fit["sample_weight"] == fit["y"]).all() for fit in Spy.fits)


def test_a_step_that_asks_for_weights_gets_the_users_own():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        model = UtilityWeightedRegressor(make_pipeline(scaler, Spy()), weighting=0.7)
        model.fit(X, Y, USER)
    assert_allclose(model.estimator_[0].mean_, np.average(X, axis=0, weights=USER))
    assert_allclose(Spy.fits[0]["sample_weight"], expected_weights(0.7, USER))


def test_integer_weights_equal_repeated_rows_without_a_decision():
    model = UtilityWeightedRegressor(Ridge(), weighting=0.5, decision=None)
    rows = np.repeat(np.arange(100), USER.astype(int))
    assert_allclose(
        model.fit(X, Y, USER).predict(X), model.fit(X[rows], Y[rows]).predict(X)
    )


def test_weights_reach_the_models_that_a_search_swaps_in():
    search = GridSearchCV(scaled(Ridge()), {"ridge": [Spy(1), Spy(2)]}, cv=2)
    UtilityWeightedRegressor(search, weighting=0.5, decision=None).fit(X, Y)
    assert len(Spy.fits) == 5
    assert_allclose(Spy.fits[-1]["sample_weight"], expected_weights(0.5))


def test_a_search_that_needs_a_resample_warns():
    search = GridSearchCV(scaled(Ridge()), {"ridge": [Spy(), UnweightedSpy()]}, cv=2)
    model = UtilityWeightedRegressor(search, decision=None)
    assert model.fit(X, Y).weighting_ == 0
    with pytest.warns(UserWarning, match="Put the search around"):
        model.set_params(weighting=0.5).fit(X, Y)


def test_utility_weights_do_not_reach_a_wrapped_searchs_scorer():
    model = UtilityWeightedRegressor(searched(Spy()), weighting=0.5, decision=None).fit(
        X, Y
    )
    assert model.estimator_.best_score_ == searched(Spy()).fit(X, Y).best_score_


def test_auto_spares_an_ensemble_whose_member_takes_no_weights():
    ensemble = VotingRegressor([("a", Ridge()), ("b", KNeighborsRegressor())])
    assert UtilityWeightedRegressor(ensemble, decision=None).fit(X, Y).weighting_ == 0
