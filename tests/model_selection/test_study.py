"""What compare_estimators fits and measures."""

import pickle
from functools import partial

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, mean_absolute_error, r2_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import ExtraTreeRegressor

import skutility as su
from skutility import TargetStratifiedKFold, Utility, compare_estimators
from tests.model_selection.studies import AS_PREDICTED, Column
from tests.regressor.data import skewed

DATA = {"one": skewed(120), "two": skewed(90, seed=1)}
X, Y = DATA["one"]
MODELS = {"ridge": Ridge(), "tree": ExtraTreeRegressor(random_state=0)}
TRAIN, TEST = np.arange(60), np.arange(60, 120)
PRED = Ridge(0.1).fit(X[TRAIN], Y[TRAIN]).predict(X[TEST])
FITTED = Utility().fit(Y[TRAIN])


def run(estimators=MODELS, datasets=DATA, **options):
    options = {"cv": 3, "random_state": 0} | options
    return compare_estimators(estimators, datasets, **options)


def one_fold(metric, **options):
    """Return a metric's value for PRED, and whether higher is better."""
    options |= {"cv": [(TRAIN, TEST)], "metrics": {"m": metric}}
    study = run({"a": Ridge(0.1)}, {"d": (X, Y)}, **options)
    return study.scores["d"]["a"]["m"].item(), study.greater_is_better["m"]


class Picky(Ridge):
    def fit(self, X, y):
        if len(y) == 60:
            raise RuntimeError("not <these> rows")
        return super().fit(X, y)


def test_the_scores_are_those_of_a_loop_with_a_utility_from_each_training_fold():
    utility, rows = Utility(loss="bounded"), []
    for name, (X, y) in DATA.items():
        for label, model in MODELS.items():
            cv = TargetStratifiedKFold(3, shuffle=True, random_state=0)
            for fold, (train, test) in enumerate(cv.split(X, y)):
                pred = clone(model).fit(X[train], y[train]).predict(X[test])
                earned = clone(utility).fit(y[train])(y[test], pred)
                rows.append((name, label, fold, earned.mean()))
    expected = pd.DataFrame(
        rows, columns=["dataset", "estimator", "fold", "mean_utility"]
    )
    study = pickle.loads(pickle.dumps(run(utility=utility, metrics=[])))
    assert_frame_equal(study.to_frame(), expected)
    assert not hasattr(utility, "relevance_")
    assert not hasattr(MODELS["ridge"], "coef_")


def test_the_default_metrics_suit_the_utility():
    assert list(run().to_frame())[3:] == [
        *("mean_utility", "utility_ratio", "utility_precision", "utility_recall"),
        *("utility_fbeta", "sera"),
    ]
    assert list(run(utility=AS_PREDICTED).to_frame())[3:] == ["mean_utility"]


def test_a_frozen_utility_is_not_fitted_again():
    other = Utility().fit(Y / 2)
    value, _ = one_fold("mean", utility=FrozenEstimator(other))
    assert value == pytest.approx(other(Y[TEST], PRED).mean())


@pytest.mark.parametrize(
    ("short", "func", "keyword", "greater"),
    [
        ("total", su.total_utility, "utility", True),
        ("recall", su.utility_recall, "utility", True),
        ("roc_auc", su.utility_roc_auc, "utility", True),
        ("cost", su.total_cost, "utility", False),
        ("sera", su.sera, "relevance", False),
        ("mae", su.relevance_weighted_mae, "relevance", False),
        ("rmse", su.relevance_weighted_rmse, "relevance", False),
    ],
)
def test_a_metric_keeps_its_sign_and_knows_its_direction(short, func, keyword, greater):
    expected = pytest.approx(func(Y[TEST], PRED, **{keyword: FITTED}))
    for metric in short, func, func.__name__:
        assert one_fold(metric) == (expected, greater)


def test_options_own_functions_and_scikit_learns_scorers_are_metrics():
    y, options = Y[TEST], {"beta": 2, "threshold": 0.3}
    for metric, value, greater in [
        (
            partial(su.utility_fbeta, **options),
            su.utility_fbeta(y, PRED, utility=FITTED, **options),
            True,
        ),
        (lambda y, pred, utility: utility(y, pred).min(), FITTED(y, PRED).min(), True),
        (mean_absolute_error, np.abs(y - PRED).mean(), False),
        ("r2", r2_score(y, PRED), True),
        (make_scorer(r2_score), r2_score(y, PRED), True),
        (lambda estimator, X, y: X.sum(), X[TEST].sum(), True),
    ]:
        assert one_fold(metric) == (pytest.approx(value), greater)


@pytest.mark.parametrize(
    "form",
    [
        lambda X: pd.DataFrame(X, index=np.arange(len(X))[::-1]),
        pl.DataFrame,
        lambda X: pa.table(dict(zip("abc", X.T, strict=True))),
        np.ndarray.tolist,
        sparse.coo_matrix,
    ],
)
def test_every_container_gives_the_same_scores(form):
    found, expected = (
        run({"a": KNeighborsRegressor()}, {"d": (x, Y)}) for x in (form(X), X)
    )
    assert_frame_equal(found.to_frame(), expected.to_frame())


def test_groups_stay_whole():
    groups = np.arange(120) // 10
    sizes = {"rows": lambda y, pred: len(y), "seen": lambda y, pred: len(set(pred))}
    study = run({"a": Column()}, {"d": (groups[:, None], Y, groups)}, metrics=sizes)
    scores = study.scores["d"]["a"]
    assert_allclose(scores["rows"], 10 * scores["seen"])


def test_estimators_share_folds_that_are_not_seeded_or_can_be_read_only_once():
    twins, data = {"a": Ridge(), "b": Ridge()}, {"d": (X, Y), "e": (X, Y)}
    for cv in 3, KFold(3, shuffle=True), KFold(3).split(X):
        scores = run(twins, data, cv=cv, random_state=None).scores["e"]
        assert_allclose(scores["a"]["sera"], scores["b"]["sera"])


def test_unset_seeds_are_set_and_differ_within_an_ensemble():
    trees = [(name, ExtraTreeRegressor()) for name in "ab"]
    models = {"one": VotingRegressor(trees[:1]), "two": VotingRegressor(trees)}
    first, second = run(models), run(models)
    assert_frame_equal(first.to_frame(), second.to_frame())
    one, two = first.scores["one"].values()
    assert (one["sera"] != two["sera"]).all()
    assert trees[0][1].random_state is None


def test_a_failed_fit_is_named_and_the_rest_is_kept(capsys):
    message = "picky on two, fold 0: fit raised RuntimeError: not <these> rows"
    with pytest.warns(FitFailedWarning, match=message):
        study = run(MODELS | {"picky": Picky()}, verbose=1)
    assert [f[:3] for f in study.failures] == [("two", "picky", i) for i in range(3)]
    frame = study.to_frame()
    assert frame["sera"].isna().tolist() == [False] * 15 + [True] * 3
    assert_frame_equal(
        frame.query("estimator != 'picky'").reset_index(drop=True), run().to_frame()
    )
    assert message in str(study)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 18
    assert lines[0].startswith("[1/18")
    assert lines[0].endswith("ridge on one, fold 0")
    assert message in lines[11]


def test_a_failed_metric_loses_only_its_column():
    with pytest.warns(FitFailedWarning, match="bad raised ZeroDivisionError"):
        frame = run(metrics={"bad": lambda y, pred: 1 / 0}).to_frame()
    assert frame["bad"].isna().all()
    assert frame["mean_utility"].notna().all()


def test_a_fold_whose_utility_cannot_be_fitted_loses_only_that_fold():
    y = np.r_[np.zeros(119), 5]
    with pytest.warns(FitFailedWarning, match="fold 2: The utility's fit raised"):
        study = run({"a": Ridge()}, {"d": (X, y)}, cv=KFold(3))
    assert np.isnan(study.scores["d"]["a"]["sera"]).tolist() == [False, False, True]


def test_if_everything_fails_that_is_an_error():
    with pytest.raises(
        ValueError, match=r"(?s)Every fit failed.*y_pred must be finite"
    ):
        run({"a": Column()}, {"d": (X * np.nan, Y)})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimators": [Ridge()]}, "estimators must be a mapping"),
        ({"estimators": {"a": Ridge}}, r"estimators\['a'\] must be an instance"),
        ({"datasets": {}}, "datasets is empty"),
        ({"datasets": (X, Y)}, "datasets must be a mapping"),
        ({"datasets": {"d": X}}, r"'d': it must be \(X, y\)"),
        ({"datasets": {"d": (None, Y)}}, "'d': X must be an array"),
        ({"datasets": DATA | {"d": (X, Y[1:])}}, "'d': X and y must have the same"),
        ({"datasets": DATA | {"d": (X, Y * np.nan)}}, "'d': y must be finite"),
        ({"datasets": DATA | {"d": (X, Y * 0)}}, "(?s)constant.*data set 'd'"),
        ({"cv": 100}, "'two': Cannot have number of splits"),
        ({"cv": 2.5}, "cv must be an integer"),
        ({"cv": "five"}, "cv must be a number of folds"),
        ({"cv": []}, "cv gave no folds"),
        ({"cv": [(TRAIN, TEST)]}, "'two': cv gave test rows that do not fit"),
        ({"cv": [(TRAIN, [])]}, "test rows, not empty"),
        ({"metrics": ["recal"]}, "metric must be one of"),
        ({"metrics": [3]}, "names or functions"),
        ({"metrics": {"fold": "sera"}}, "'fold' is taken"),
        ({"metrics": ["sera", su.sera]}, "'sera' is taken"),
        ({"metrics": "sera", "utility": AS_PREDICTED}, "sera needs a relevance"),
        ({"utility": Utility(max_cost=-1)}, "max_cost must be"),
        ({"utility": len}, "utility must be a Utility"),
        ({"verbose": "yes"}, "verbose must be"),
    ],
)
def test_bad_input_is_refused_before_any_fit(options, message, capsys):
    with pytest.raises(ValueError, match=message):
        run(**{"verbose": 1} | options)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("backend", ["loky", "threading"])
@pytest.mark.slow
def test_joblib_gives_the_serial_results(backend):
    with joblib.parallel_config(backend=backend):
        assert_frame_equal(run(n_jobs=2, verbose=1).to_frame(), run().to_frame())


@pytest.mark.slow
def test_a_dask_cluster_gives_the_serial_results_and_failures():
    distributed = pytest.importorskip("distributed")
    models = MODELS | {"random": ExtraTreeRegressor(), "bad": Ridge(alpha=-1)}
    with pytest.warns(FitFailedWarning):
        serial = run(models)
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
        with joblib.parallel_config(backend="dask"), pytest.warns(FitFailedWarning):
            remote = run(models, n_jobs=2, verbose=1)
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(tasks.values()) >= 2
    assert_frame_equal(remote.to_frame(), serial.to_frame())
    assert remote.failures == serial.failures
