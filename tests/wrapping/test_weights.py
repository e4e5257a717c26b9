"""Weights reach models that know little of routing, and land on their own rows."""

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostRegressor, BaggingRegressor
from sklearn.linear_model import LassoCV, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skutility import ControlPointRelevance, UtilityWeightedRegressor
from skutility.sampling import WERCS
from tests.regressor.data import Spy
from tests.wrapping.cases import (
    USER,
    X,
    Y,
    check_weights_arrive,
    routing_off_and_on,
    weights_at,
)


def weighted(estimator):
    return UtilityWeightedRegressor(estimator, weighting=0.8, decision=None)


@routing_off_and_on
@pytest.mark.parametrize(
    "core",
    [RidgeCV(), LassoCV(cv=2), AdaBoostRegressor(n_estimators=2, random_state=0)],
)
def test_weights_reach_a_core_with_routing_of_its_own_or_none(core, routing):
    # From scikit-learn 1.10 on, a scaler would take the user's weights unasked.
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
    pipeline = make_pipeline(scaler, core)
    name = f"{type(core).__name__.lower()}__sample_weight"
    check_weights_arrive(pipeline, name, routing)


def test_a_step_that_asks_for_weights_gets_the_users_own_before_any_core():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        fitted = weighted(make_pipeline(scaler, RidgeCV())).fit(X, Y, USER).estimator_
    assert_allclose(fitted[0].mean_, np.average(X, axis=0, weights=USER))
    plain = RidgeCV().fit(fitted[0].transform(X), Y, weights_at(0.8, USER))
    assert_allclose(fitted[1].coef_, plain.coef_)


@pytest.mark.parametrize("Core", [RidgeCV, LassoCV])
def test_groups_and_weights_reach_a_core_that_splits_by_group(Core):
    groups = np.arange(len(Y)) // 10
    splits = list(GroupKFold(2).split(X, Y, groups))
    plain = Core(cv=splits).fit(X, Y, weights_at(0.8, USER))
    with config_context(enable_metadata_routing=True):
        model = weighted(make_pipeline("passthrough", Core(cv=GroupKFold(2))))
        assert_allclose(model.fit(X, Y, USER, groups).predict(X), plain.predict(X))


@routing_off_and_on
@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error", ["r2"]])
@pytest.mark.parametrize(
    "core", [RidgeCV(), TransformedTargetRegressor(Ridge())], ids=["router", "nested"]
)
def test_a_searchs_scorer_never_gets_a_utilitys_weights(core, scoring, routing):
    several = isinstance(scoring, list)
    search = GridSearchCV(core, {}, cv=2, scoring=scoring, refit="r2" * several or True)
    with config_context(enable_metadata_routing=routing):
        fitted = weighted(search).fit(X, Y).estimator_
    expected = cross_val_score(
        core,
        X,
        Y,
        cv=KFold(2),
        scoring="r2" if several else scoring,
        params={"sample_weight": weights_at(0.8)},
    )
    assert fitted.best_score_ == pytest.approx(expected.mean())
    assert fitted.scoring == scoring
    assert np.isfinite(fitted.score(X, Y))


SAMPLER = WERCS(ControlPointRelevance([(1, 0), (3, 1)]))


@routing_off_and_on
@pytest.mark.parametrize(
    "grid",
    [
        {"passthrough": [SAMPLER]},
        [{"passthrough": ("passthrough",)}, {"passthrough": (SAMPLER,)}],
        {"steps": [[("sampler", SAMPLER), ("spy", Spy())]]},
    ],
    ids=["step", "second grid", "list of steps"],
)
def test_weights_do_not_pass_a_sampler_that_a_search_swaps_in(grid, routing):
    Spy.fits.clear()
    search = GridSearchCV(make_sampling_pipeline("passthrough", Spy()), grid, cv=2)
    with (
        config_context(enable_metadata_routing=routing),
        pytest.warns(UserWarning, match="weighted resample"),
    ):
        weighted(search).fit(X, Y)
    assert {fit["sample_weight"] for fit in Spy.fits} == {None}
    assert Spy.fits[-1]["y"].mean() > 1.2 * Y.mean()


def blind(y, forecast):
    return forecast - y, np.ones(len(y))


def weighing(y, forecast, weight):
    return weight * (forecast - y), weight


def lightgbm(objective=None):
    return LGBMRegressor(n_estimators=3, objective=objective, n_jobs=1, verbose=-1)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
class TestCustomObjective:
    @pytest.mark.parametrize(
        "estimator",
        [
            lightgbm(blind),
            make_pipeline(StandardScaler(), lightgbm(blind)),
            BaggingRegressor(lightgbm(blind), 2),
            GridSearchCV(lightgbm(), {"objective": ["l2", blind]}, cv=2),
        ],
        ids=["alone", "pipeline", "ensemble", "grid"],
    )
    def test_one_that_takes_no_weights_gets_a_warning(self, estimator):
        with pytest.warns(UserWarning, match="no effect on LGBMRegressor"):
            weighted(estimator).fit(X, Y)

    def test_the_warning_is_true(self):
        plain, given = (lightgbm(blind).fit(X, Y, w).predict(X) for w in (None, USER))
        assert_allclose(plain, given)

    def test_there_is_no_warning_where_nothing_is_lost(self):
        check_weights_arrive(lightgbm(weighing), "sample_weight", routing=False)
        weighted(lightgbm(blind)).set_params(weighting=0).fit(X, Y)
