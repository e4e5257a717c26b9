"""The regressor inside scikit-learn's tools, and around other people's models."""

import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    StackingRegressor,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

from skutility import (
    Utility,
    UtilityWeightedRegressor,
    make_utility_scorer,
    mean_utility,
)
from skutility.sampling import WERCS
from tests.common import with_checks
from tests.regressor.data import skewed

X, Y = skewed(300)
X_TEST, Y_TEST = skewed(1000, seed=1)
FOREST = RandomForestRegressor(10, min_samples_leaf=3)


def expected_failures(regressor):
    failures = {"check_supervised_y_2d": "A column of y is accepted without a warning."}
    if regressor.decision is not None:
        reason = "Folds and bootstraps can part repeated rows, but no weighted row."
        for kind in "dense", "sparse":
            failures[f"check_sample_weight_equivalence_on_{kind}_data"] = reason
    return failures


# The checks' targets are mostly class labels, about which the relevance rightly warns.
@pytest.mark.filterwarnings("ignore:The target (has no outliers|is constant)")
@with_checks(
    [
        UtilityWeightedRegressor(Ridge()),
        UtilityWeightedRegressor(Ridge(tol=1e-12), decision=None),
        UtilityWeightedRegressor(RandomForestRegressor(3)),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


MODELS = {
    "ridge": Ridge(),
    "svr": SVR(),
    "neighbours": KNeighborsRegressor(10),
    "gaussian process": GaussianProcessRegressor(alpha=1.0, normalize_y=True),
    "lightgbm": LGBMRegressor(n_estimators=20, n_jobs=1, verbose=-1),
    "xgboost": XGBRegressor(n_estimators=10, max_depth=2, n_jobs=1),
    "pipeline": make_pipeline(StandardScaler(), Ridge()),
    "forest in a pipeline": make_pipeline(StandardScaler(), FOREST),
    "log target": TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp),
    "search": GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=2),
    "stack": StackingRegressor([("ridge", Ridge())], cv=2),
    "sampler": make_sampling_pipeline(WERCS(), Ridge()),
}


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("estimator", MODELS.values(), ids=MODELS)
def test_it_works_around(estimator, routing):
    with config_context(enable_metadata_routing=routing):
        model = UtilityWeightedRegressor(estimator, weighting=0.5, cv=3, random_state=0)
        score = model.fit(X, Y).score(X_TEST, Y_TEST)
        unweighted = clone(model).set_params(weighting=0, decision=None).fit(X, Y)
        assert model.estimator_.predict(X).mean() > unweighted.predict(X).mean() + 0.02
        assert score > 0.03
        assert pickle.loads(pickle.dumps(model)).score(X_TEST, Y_TEST) == score


def mixed_frame():
    kind = np.resize(["a", "b", None, "c"], 300)
    frame = pd.DataFrame(
        {
            "x": np.where(X[:, 2] > 1, np.nan, X[:, 0]),
            "count": pd.array(np.where(X[:, 2] < -1, None, X[:, 1] > 0), "Int64"),
            "kind": pd.Categorical(kind),
        },
        index=np.arange(300)[::-1],
    )
    return frame, Y * np.where(kind == "b", 3, 1)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        HistGradientBoostingRegressor(max_iter=5),
        MODELS["lightgbm"],
        clone(MODELS["xgboost"]).set_params(enable_categorical=True),
    ],
)
def test_categories_and_missing_values_pass_through(estimator, routing):
    frame, y = mixed_frame()
    before = frame.copy()
    with config_context(enable_metadata_routing=routing):
        model = UtilityWeightedRegressor(estimator, weighting=0.5, cv=3, random_state=0)
        predicted = model.fit(frame, y).predict(frame)
    assert predicted[frame.kind == "b"].mean() > predicted[frame.kind == "a"].mean()
    assert list(model.feature_names_in_) == list(frame)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("estimator", [Ridge(solver="lsqr", tol=1e-14), FOREST])
@pytest.mark.parametrize(
    "container",
    [
        np.ndarray.tolist,
        sparse.coo_matrix,
        sparse.csc_array,
        pd.DataFrame,
        pl.DataFrame,
    ],
)
def test_every_container_of_features_gives_the_same_predictions(estimator, container):
    model = UtilityWeightedRegressor(estimator, random_state=0)
    # A forest grows other trees on sparse input, so both sides are fitted on it.
    reference = (
        sparse.csr_matrix(X)
        if sparse.issparse(container(X)) and estimator is FOREST
        else X
    )
    expected = model.fit(reference, Y).predict(X)
    assert_allclose(
        model.fit(container(X), Y).predict(container(X)), expected, atol=1e-6
    )


def test_text_goes_to_the_model_untouched():
    texts = [f"{'storm' if y > 2 else 'calm'} day{i % 7}" for i, y in enumerate(Y)]
    model = UtilityWeightedRegressor(make_pipeline(CountVectorizer(), Ridge()))
    storm, calm = model.fit(texts, Y).predict(["storm", "calm"])
    assert storm > 2 > calm


def test_a_precomputed_kernel_is_cut_on_both_axes():
    options = {"decision": "forecast", "random_state": 0}
    direct = UtilityWeightedRegressor(KernelRidge(), **options)
    kernel = UtilityWeightedRegressor(KernelRidge(kernel="precomputed"), **options)
    assert_allclose(
        cross_val_score(kernel, X @ X.T, Y, cv=2), cross_val_score(direct, X, Y, cv=2)
    )


def test_a_frozen_model_is_calibrated_without_refitting():
    fitted = Ridge().fit(X, Y)
    model = UtilityWeightedRegressor(FrozenEstimator(fitted), random_state=0)
    model.fit(X_TEST, Y_TEST)
    assert_array_equal(model.estimator_.predict(X), fitted.predict(X))
    assert model.score(X, Y) > mean_utility(
        Y, fitted.predict(X), utility=model.utility_
    )


def test_an_error_in_an_inner_fold_says_where_it_happened():
    encoder = make_column_transformer((OneHotEncoder(), [0]))
    with pytest.raises(ValueError, match=r"(?s)unknown categories.*inner folds"):
        UtilityWeightedRegressor(make_pipeline(encoder, Ridge())).fit(X, Y)


def test_cross_val_score_is_utility_learned_on_each_training_fold():
    model = UtilityWeightedRegressor(Ridge(), random_state=0)
    expected = [
        mean_utility(
            Y[test],
            clone(model).fit(X[train], Y[train]).predict(X[test]),
            utility=Utility().fit(Y[train]),
        )
        for train, test in KFold(3).split(X)
    ]
    assert_allclose(cross_val_score(model, X, Y, cv=3), expected)


def search(**options):
    model = UtilityWeightedRegressor(Ridge(), decision="forecast", random_state=0)
    grid = {"utilityweightedregressor__decision": [None, "forecast"]}
    return GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2, **options)


@pytest.mark.slow
def test_a_parallel_search_with_several_metrics_equals_a_serial_one():
    utility = Utility(loss="bounded").fit(Y)
    scoring = {name: make_utility_scorer(utility, name) for name in ("mean", "sera")}
    serial, parallel = (
        search(scoring=scoring, refit="mean", n_jobs=n_jobs).fit(X, Y).cv_results_
        for n_jobs in (1, 2)
    )
    for name in "mean_test_mean", "mean_test_sera":
        assert np.ptp(serial[name]) > 0
        assert_allclose(parallel[name], serial[name])


def test_nested_cross_validation_runs():
    assert (cross_val_score(search(), X_TEST, Y_TEST, cv=2) > 0.03).all()


def test_several_targets_go_through_multi_output():
    model = UtilityWeightedRegressor(Ridge(), random_state=0)
    both = MultiOutputRegressor(model).fit(X, np.c_[Y, Y**2]).predict(X)
    assert_allclose(both[:, 1], model.fit(X, Y**2).predict(X))


@pytest.mark.slow
def test_a_dask_cluster_gives_the_serial_results():
    distributed = pytest.importorskip("distributed")
    model = UtilityWeightedRegressor(Ridge(), weighting=0.5, n_jobs=2, random_state=0)
    scorer = make_utility_scorer(Utility(loss="bounded").fit(Y))

    def run():
        scores = cross_val_score(model, X, Y, cv=2, scoring=scorer, n_jobs=2)
        return np.r_[scores, clone(model).fit(X, Y).predict(X)]

    with joblib.parallel_config(backend="sequential"):
        serial = run()
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        with joblib.parallel_config(backend="dask"):
            remote = run()
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(tasks.values()) >= 4
    assert_allclose(remote, serial, rtol=1e-12)
