"""The metrics of a study, each as a scorer of one fold's stored predictions."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from skutility import metrics as our_metrics
from skutility._input import Floats
from skutility.metrics import (
    make_utility_scorer,
    utility_fbeta,
    utility_precision,
    utility_recall,
)
from skutility.utility import BaseUtility, Utility

Metric: TypeAlias = str | Callable[..., float]
Metrics: TypeAlias = Metric | Iterable[Metric] | Mapping[str, Metric] | None

MAIN_METRIC = "mean_utility"
KEYS = ("dataset", "estimator", "fold")
# A fold without an alarm or an event is common, and not worth a warning each time.
_WITH_RELEVANCE = (
    "utility_ratio",
    partial(utility_precision, zero_division=0),
    partial(utility_recall, zero_division=0),
    partial(utility_fbeta, zero_division=0),
    "sera",
)
# What make_utility_scorer negates, by its short name and by its function's.
_NEGATED = (
    *("cost", "sera", "mae", "rmse"),
    *("total_cost", "relevance_weighted_mae", "relevance_weighted_rmse"),
)
# scikit-learn's convention for the names of functions whose lowest value is the best.
_LOSS_ENDINGS = ("_error", "_loss", "_deviance")
# scikit-learn has these names too, for classifiers.
_OURS_FIRST = {"precision", "recall", "roc_auc"}


class _Stored(RegressorMixin, BaseEstimator):
    """Stands in for a model, so that many scorers need one call of its predict."""

    def __init__(self, y_pred: Floats) -> None:
        self.y_pred = y_pred

    def predict(self, X: Any) -> Floats:
        return self.y_pred.copy()


class Measure(NamedTuple):
    """A metric under one fold's utility, with the metric's own sign."""

    scorer: Callable[[BaseEstimator, Any, Floats], float]
    greater_is_better: bool = True

    def __call__(self, X: Any, y: Floats, y_pred: Floats) -> float:
        score = float(self.scorer(_Stored(y_pred), X, y.copy()))
        return score if self.greater_is_better else 0.0 - score


def check_metrics(metrics: Metrics, utility: BaseUtility) -> dict[str, Metric]:
    """Return the metrics by the names of their columns, the mean utility first."""
    if metrics is None:
        metrics = _WITH_RELEVANCE if isinstance(utility, Utility) else ()
    elif isinstance(metrics, str) or not isinstance(metrics, Iterable):
        metrics = [metrics]
    if isinstance(metrics, Mapping):
        pairs = list(metrics.items())
    else:
        pairs = [(_name(metric), metric) for metric in metrics]
    columns: dict[str, Metric] = {MAIN_METRIC: MAIN_METRIC}
    for column, metric in pairs:
        if not (isinstance(metric, str) or callable(metric)):
            raise ValueError(f"metrics must hold names or functions; got {metric!r}.")
        if column == MAIN_METRIC and _name(metric) in ("mean", MAIN_METRIC):
            continue
        if not isinstance(column, str) or column in (*columns, *KEYS, ""):
            raise ValueError(
                f"Each of metrics needs a column of its own, and {column!r} is taken "
                "or is not a name. Pass a dict of metrics by their columns' names."
            )
        columns[column] = metric
    return columns


def _name(metric: Metric) -> str:
    if isinstance(metric, str):
        return metric
    return getattr(
        metric.func if isinstance(metric, partial) else metric, "__name__", ""
    )


def make_measure(metric: Metric, utility: BaseUtility) -> Measure:
    """Bind a metric to a fitted utility, or say why it does not suit it."""
    if isinstance(metric, str) and metric in set(get_scorer_names()) - _OURS_FIRST:
        return Measure(get_scorer(metric))
    func, options = metric, {}
    if isinstance(metric, partial):
        func, options = metric.func, metric.keywords
    if isinstance(metric, str) or _is_ours(func):
        scorer = make_utility_scorer(utility, func, **options)
        return Measure(scorer, _name(metric) not in _NEGATED)
    parameters = inspect.signature(metric).parameters
    if next(iter(parameters), None) == "estimator":
        return Measure(metric)
    if "utility" in parameters and "utility" not in options:
        metric = partial(metric, utility=utility)
    greater_is_better = not _name(func).endswith(_LOSS_ENDINGS)
    return Measure(partial(_score, metric, greater_is_better), greater_is_better)


def _is_ours(func: object) -> bool:
    return any(func is getattr(our_metrics, name) for name in our_metrics.__all__)


def _score(
    func: Callable[..., float], as_it_is: bool, model: _Stored, X: Any, y: Floats
) -> float:
    value = func(y, model.predict(X))
    return value if as_it_is else -value
