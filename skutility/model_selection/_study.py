"""Cross-validate several estimators on several data sets."""

import copy
import numbers
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import FitFailedWarning
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from skutility._input import (
    Floats,
    Indices,
    as_table,
    as_target,
    as_text,
    check_integer,
    check_jobs,
    check_lengths,
    take_columns,
    take_rows,
    warn,
)
from skutility._wrapping import tags_of, unfitted_copy
from skutility.model_selection._datasets import (
    CrossValidation,
    Dataset,
    check_datasets,
    check_named,
)
from skutility.model_selection._measures import (
    Measure,
    Metric,
    Metrics,
    check_metrics,
    make_measure,
)
from skutility.model_selection._predictions import naming
from skutility.model_selection._study_report import (
    EstimatorComparison,
    Failure,
    failure_lines,
)
from skutility.utility import Utility, UtilityLike, check_utility, payoff_of

_MAX_SEED = np.iinfo(np.int32).max


class _Fold(NamedTuple):
    """What all estimators share in one fold. Without measures, there is an error."""

    train: Indices
    test: Indices
    measures: dict[str, Measure]
    error: str | None
    seed: tuple[int, int] | None


class _Outcome(NamedTuple):
    """The metrics that could be computed for one fit, and why the others could not."""

    values: dict[str, float]
    errors: list[str]


def compare_estimators(
    estimators: Mapping[Any, BaseEstimator],
    datasets: Mapping[Any, tuple[Any, ...]],
    *,
    utility: UtilityLike | None = None,
    cv: CrossValidation = 5,
    metrics: Metrics = None,
    n_jobs: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    verbose: int = 0,
) -> EstimatorComparison:
    """Cross-validate estimators on several data sets, and test their differences.

    All estimators get the same folds. In each fold, one utility is fitted on the
    original training target and scores all of them, so an estimator that resamples or
    has its own utility cannot change how it is scored. The tests follow Demšar (2006);
    :class:`EstimatorComparison` describes them.

    Read more in the :doc:`guide </studies>`.

    Parameters
    ----------
    estimators : dict of regressors
        By name. Each is cloned for every fit. One that takes a precomputed kernel gets
        the columns of the training rows.
    datasets : dict of (X, y) or (X, y, groups)
        By name. X keeps its type, so a data frame reaches the estimators as a data
        frame. The groups go to ``cv`` only.
    utility : utility, default=None
        None is ``Utility()``. It is fitted anew in each fold, unless it is wrapped in
        ``FrozenEstimator``. It is used only for scoring: an estimator that should
        maximise it needs it as a parameter too.
    cv : int, splitter or list of (train, test), default=5
        A number is a shuffled :class:`TargetStratifiedKFold`, or for a data set with
        groups a :class:`TargetStratifiedGroupKFold`.
    metrics : list, or dict by column name, default=None
        What to measure beside ``mean_utility``. For a ``Utility``, None is
        ``utility_ratio``, ``utility_precision``, ``utility_recall`` and
        ``utility_fbeta`` with ``zero_division=0``, and ``sera``. Each is one of:

        - A name or a function that :func:`make_utility_scorer` takes, with any options
          in a ``functools.partial``. Costs and errors are not negated.
        - A scorer of scikit-learn or its name, such as ``"r2"``.
        - A function ``func(y_true, y_pred)``, which gets the fold's utility if it has
          a parameter ``utility``. Higher is better, unless its name ends in
          ``_error``, ``_loss`` or ``_deviance``.
    n_jobs : int, default=None
        How many fits joblib runs at once; -1 uses all cores.
    random_state : int, RandomState instance or None, default=None
        Seeds the folds if ``cv`` is a number, and each ``random_state`` in the
        estimators that is None.
    verbose : int, default=0
        Above 0, a line is printed for each finished fit.

    Returns
    -------
    EstimatorComparison
        Print it, or ask it for a data frame, ranks, tests or a LaTeX table.

    Warns
    -----
    FitFailedWarning
        If some fits, predictions or metrics raised an error. Their scores are NaN, the
        run goes on, and one warning comes at the end. The result's ``failures`` lists
        them. If there is no score at all, a ``ValueError`` is raised.

    See Also
    --------
    skutility.EstimatorComparison : The result, with its ranks, tests and tables.
    skutility.plot.RankDisplay : Draws the critical-difference diagram.
    skutility.compare_predictions : Compares models on one test set.

    Notes
    -----
    Invalid data, folds and metric names raise an error before the first fit. A worker
    process that is killed, for lack of memory for instance, ends the whole run.

    References
    ----------
    Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets.
    *Journal of Machine Learning Research*, 7, 1–30.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.linear_model import Ridge
    >>> from skutility.model_selection import compare_estimators
    >>> tables = np.random.default_rng(0).lognormal(size=(6, 200, 2))
    >>> datasets = {i: (X, X.sum(axis=1)) for i, X in enumerate(tables)}
    >>> estimators = {"mean": DummyRegressor(), "ridge": Ridge()}
    >>> study = compare_estimators(estimators, datasets, random_state=0)
    >>> study.mean_ranks()
    {'ridge': 1.0, 'mean': 2.0}
    >>> study.wilcoxon()[0].pvalue
    0.03125
    """
    _check_estimators(estimators)
    utility = Utility() if utility is None else utility
    columns = check_metrics(metrics, check_utility(utility))
    verbose = (
        verbose if isinstance(verbose, bool) else check_integer(verbose, "verbose", 0)
    )
    seed = int(check_random_state(random_state).randint(_MAX_SEED))
    if isinstance(random_state, numbers.Integral):
        # The folds are then those of the splitter with this very seed.
        seed = int(random_state)
    data, n_folds = check_datasets(datasets, cv, seed, len(estimators))
    # What would fail in every fold is refused now, and not after hours.
    for name, dataset in data.items():
        with naming(name, "data set"):
            measures = _measures(columns, utility, dataset.y)

    fit_seed = None if random_state is None else seed
    tasks = (
        delayed(_evaluate)(estimator, dataset.X, dataset.y, fold)
        for dataset in data.values()
        for fold in _folds(dataset, columns, utility, fit_seed)
        for estimator in estimators.values()
    )
    keys = [(d, e, f) for d in data for f in range(n_folds[d]) for e in estimators]
    scores = {
        d: {e: {c: np.full(n_folds[d], np.nan) for c in columns} for e in estimators}
        for d in data
    }
    failures, any_score, start = [], False, time.monotonic()
    n_jobs = check_jobs(n_jobs, len(keys))
    outcomes = zip(keys, _run(tasks, n_jobs, verbose), strict=True)
    for done, ((name, estimator, fold), outcome) in enumerate(outcomes, 1):
        for column, value in outcome.values.items():
            scores[name][estimator][column][fold], any_score = value, True
        failures += [Failure(name, estimator, fold, error) for error in outcome.errors]
        if verbose:
            where = f"{as_text(estimator)} on {as_text(name)}, fold {fold}"
            print(
                f"[{done}/{len(keys)}, {time.monotonic() - start:.0f} s]",
                f"Failed: {failures[-1]}" if outcome.errors else where,
                flush=True,
            )
    if not any_score:
        raise ValueError("\n".join(["Every fit failed:", *failure_lines(failures)[1:]]))
    if failures:
        warn("\n".join(failure_lines(failures)), FitFailedWarning)
    directions = {column: m.greater_is_better for column, m in measures.items()}
    return EstimatorComparison(scores, greater_is_better=directions, failures=failures)


def _check_estimators(estimators: Mapping[Any, BaseEstimator]) -> None:
    check_named(estimators, "estimators", "{'ridge': Ridge()}")
    for name, estimator in estimators.items():
        if isinstance(estimator, type) or not all(
            hasattr(estimator, method) for method in ("get_params", "fit", "predict")
        ):
            raise ValueError(
                f"estimators[{name!r}] must be an instance of a regressor, with "
                f"get_params, fit and predict; got {estimator!r}."
            )


def _measures(
    columns: dict[str, Metric], utility: UtilityLike, y: Floats
) -> dict[str, Measure]:
    if isinstance(utility, FrozenEstimator):
        fitted = copy.deepcopy(check_utility(utility))
    else:
        fitted = clone(utility).fit(y)
    for name, column in payoff_of(fitted).per_row.items():
        if column is None:
            raise ValueError(
                f"The utility needs {name} for each row, which a study can only read "
                f"from X. Name its column with per_row={{{name!r}: column}}."
            )
    return {column: make_measure(metric, fitted) for column, metric in columns.items()}


def _folds(
    dataset: Dataset, columns: dict[str, Metric], utility: UtilityLike, seed: int | None
) -> Iterator[_Fold]:
    """Yield the folds one by one: all at once, their rows could fill the memory."""
    for index, (train, test) in enumerate(dataset.splits()):
        measures, message = {}, None
        try:
            measures = _measures(columns, utility, dataset.y[train])
        except Exception as error:
            message = _describe("The utility's fit", error)
        fold_seed = None if seed is None else (seed, index)
        yield _Fold(train, test, measures, message, fold_seed)


def _run(tasks: Iterable[Any], n_jobs: int | None, verbose: int) -> Iterable[_Outcome]:
    """Return the outcomes in order, and for a verbose run as soon as each is known."""
    if not verbose:
        return Parallel(n_jobs)(tasks)
    try:
        parallel = Parallel(n_jobs, return_as="generator")
    except ValueError:
        # This backend returns everything at the end, so joblib must do the counting.
        parallel = Parallel(n_jobs, verbose=10)
    return parallel(tasks)


def _evaluate(estimator: BaseEstimator, X: Any, y: Floats, fold: _Fold) -> _Outcome:
    """Fit and measure one model. Errors become text, which any backend can carry."""
    if fold.error is not None:
        return _Outcome({}, [fold.error])
    step = "fit"
    try:
        model = _seeded(unfitted_copy(estimator), fold.seed)
        model.fit(_input_of(model, X, fold.train, fold.train), y[fold.train])
        step = "predict"
        y_pred = model.predict(_input_of(model, X, fold.test, fold.train))
        y_pred = as_target(y_pred, "y_pred")
        check_lengths(y_true=len(fold.test), y_pred=len(y_pred))
    except Exception as error:
        return _Outcome({}, [_describe(step, error)])
    # Taken again, because a model may have scaled its rows in place.
    X_test, outcome = take_rows(X, fold.test), _Outcome({}, [])
    for column, measure in fold.measures.items():
        try:
            outcome.values[column] = measure(X_test, y[fold.test], y_pred)
        except Exception as error:
            outcome.errors.append(_describe(column, error))
    return outcome


def _input_of(model: BaseEstimator, X: Any, rows: Indices, train: Indices) -> Any:
    """Return these rows; of a precomputed kernel, only the training rows' columns."""
    if not ((tags := tags_of(model)) and tags.input_tags.pairwise):
        return take_rows(X, rows)
    table = as_table(X)
    if table.shape[1:] != table.shape[:1]:
        raise ValueError(
            "The estimator takes a precomputed kernel or distances, so X must have a "
            f"column for each row; got shape {table.shape}."
        )
    return take_columns(take_rows(table, rows), train)


def _seeded(model: BaseEstimator, seed: tuple[int, int] | None) -> BaseEstimator:
    """Give each unset ``random_state`` a seed of its own, so that no two are twins."""
    if seed is not None:
        rng = np.random.default_rng(seed)
        for name, value in sorted(model.get_params().items()):
            if value is None and name.split("__")[-1] == "random_state":
                model.set_params(**{name: int(rng.integers(_MAX_SEED))})
    return model


def _describe(step: str, error: Exception) -> str:
    return f"{step} raised {type(error).__name__}: {error}"
