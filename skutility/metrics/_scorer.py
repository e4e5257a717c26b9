"""Metrics as scorers for scikit-learn's model selection."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

from sklearn.metrics import make_scorer

from skutility.metrics._errors import (
    relevance_weighted_mae,
    relevance_weighted_rmse,
    sera,
)
from skutility.metrics._events import utility_fbeta, utility_precision, utility_recall
from skutility.metrics._options import check_options
from skutility.metrics._ranking import utility_pr_auc, utility_roc_auc
from skutility.metrics._totals import (
    mean_utility,
    normalized_utility,
    total_benefit,
    total_cost,
    total_utility,
    utility_ratio,
)
from skutility.utility import UtilityLike, payoff_of, relevance_curve, surface_of

_METRICS: dict[str, Callable[..., float]] = {
    "mean": mean_utility,
    "total": total_utility,
    "benefit": total_benefit,
    "cost": total_cost,
    "normalized": normalized_utility,
    "ratio": utility_ratio,
    "precision": utility_precision,
    "recall": utility_recall,
    "fbeta": utility_fbeta,
    "pr_auc": utility_pr_auc,
    "roc_auc": utility_roc_auc,
    "sera": sera,
    "mae": relevance_weighted_mae,
    "rmse": relevance_weighted_rmse,
}
_FOR_ANY_PAYOFF = (mean_utility, total_utility, utility_ratio)
_ERRORS = (sera, relevance_weighted_mae, relevance_weighted_rmse)


def make_utility_scorer(
    utility: UtilityLike, metric: str | Callable[..., float] = "mean", **options: Any
) -> Any:
    """Make a scorer for ``GridSearchCV``, ``cross_val_score`` and their like.

    Everything is checked at once, because a search turns an error in its scorer into
    NaN scores and still picks a "best" candidate.

    Parameters
    ----------
    utility : Utility, CustomUtility or InterpolatedUtility
        Fitted on the training target, unless it needs no data. The scorer keeps its
        own copy. For ``"sera"``, ``"mae"`` and ``"rmse"`` a relevance is enough.
    metric : str or function, default="mean"
        ``"mean"``, ``"total"``, ``"benefit"``, ``"cost"``, ``"normalized"``,
        ``"ratio"``, ``"precision"``, ``"recall"``, ``"fbeta"``, ``"pr_auc"``,
        ``"roc_auc"``, ``"sera"``, ``"mae"`` or ``"rmse"``; or one of skutility's metric
        functions, or its name. The mean ranks models as the total does, and can be
        compared between folds of different sizes.
    **options
        ``threshold``, ``beta`` or ``zero_division``, where the metric takes them.

    Returns
    -------
    scorer : callable
        What ``sklearn.metrics.make_scorer`` returns. Higher is always better: cost and
        errors are negated.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from skutility import ControlPointRelevance, Utility, make_utility_scorer
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> X, y = [[0], [0]], [0, 10]
    >>> always_zero = DummyRegressor(strategy="constant", constant=0).fit(X, y)
    >>> make_utility_scorer(utility, "cost")(always_zero, X, y)
    -0.5
    """
    func = _find_metric(metric)
    if func in _ERRORS:
        relevance_curve(utility, func.__name__)
    elif func in _FOR_ANY_PAYOFF:
        payoff_of(utility)
    else:
        surface_of(utility, func.__name__)
    keyword = "relevance" if func in _ERRORS else "utility"
    known = set(inspect.signature(func).parameters)
    known -= {"y_true", "y_pred", "sample_weight", keyword}
    if unknown := sorted(set(options) - known):
        raise ValueError(
            f"{func.__name__} has no option {unknown[0]!r}; its options are: "
            f"{', '.join(sorted(known)) or 'none'}."
        )
    check_options(**options)
    return make_scorer(
        func,
        greater_is_better=func not in (total_cost, *_ERRORS),
        **{keyword: copy.deepcopy(utility)},
        **options,
    )


def _find_metric(metric: Any) -> Callable[..., float]:
    for short_name, func in _METRICS.items():
        if metric in (short_name, func.__name__, func):
            return func
    raise ValueError(
        f"metric must be one of {', '.join(map(repr, _METRICS))}; got {metric!r}."
    )
