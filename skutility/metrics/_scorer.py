"""Metrics as scorers for scikit-learn's model selection."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

from skutility._input import check_flag, check_number
from skutility.metrics._errors import (
    relevance_weighted_mae,
    relevance_weighted_rmse,
    sera,
)
from skutility.metrics._events import utility_fbeta, utility_precision, utility_recall
from skutility.metrics._options import check_options
from skutility.metrics._ranking import utility_pr_auc, utility_roc_auc
from skutility.metrics._row_scorer import RowScorer
from skutility.metrics._skill import utility_skill
from skutility.metrics._targets import Relevances
from skutility.metrics._tolerance import (
    tolerance_fbeta,
    tolerance_precision,
    tolerance_recall,
)
from skutility.metrics._totals import (
    mean_utility,
    normalized_utility,
    refuse_pure_cost,
    total_benefit,
    total_cost,
    total_utility,
    utility_ratio,
)
from skutility.utility import payoff_of, relevance_curve, surface_of

_METRICS: dict[str, Callable[..., float]] = {
    "mean": mean_utility,
    "total": total_utility,
    "benefit": total_benefit,
    "cost": total_cost,
    "normalized": normalized_utility,
    "ratio": utility_ratio,
    "skill": utility_skill,
    "precision": utility_precision,
    "recall": utility_recall,
    "fbeta": utility_fbeta,
    "pr_auc": utility_pr_auc,
    "roc_auc": utility_roc_auc,
    "sera": sera,
    "mae": relevance_weighted_mae,
    "rmse": relevance_weighted_rmse,
    "tolerance_precision": tolerance_precision,
    "tolerance_recall": tolerance_recall,
    "tolerance_fbeta": tolerance_fbeta,
}
_FOR_ANY_PAYOFF = (mean_utility, total_utility, utility_ratio, utility_skill)
_ERRORS = (sera, relevance_weighted_mae, relevance_weighted_rmse)
# Values for each row cannot be the same in every fold.
_NO_OPTIONS = ("sample_weight", "row_values")


def make_utility_scorer(
    utility: Relevances,
    metric: str | Callable[..., float] = "mean",
    *,
    exposure: bool = False,
    **options: Any,
) -> Any:
    """Make a scorer for ``GridSearchCV``, ``cross_val_score`` and their like.

    The arguments are validated immediately, because a search turns an error in its
    scorer into NaN scores and still picks a "best" candidate.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    utility : utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``. The scorer
        keeps its own copy. For the errors and the tolerance measures a relevance is
        enough.
    metric : str or function, default="mean"
        ``"mean"``, ``"total"``, ``"benefit"``, ``"cost"``, ``"normalized"``,
        ``"ratio"``, ``"skill"``, ``"precision"``, ``"recall"``, ``"fbeta"``,
        ``"pr_auc"``, ``"roc_auc"``, ``"sera"``, ``"mae"``, ``"rmse"``,
        ``"tolerance_precision"``, ``"tolerance_recall"`` or ``"tolerance_fbeta"``; or
        a metric function, or its name. The mean ranks models as the total does, and can
        be compared between folds of different sizes.
    exposure : bool, default=False
        Whether to request ``exposure`` under metadata routing, and pass it to the
        model's ``predict``.
    **options
        Options of the metric, such as ``threshold``, ``beta`` or ``baseline``.

    Returns
    -------
    scorer : callable
        ``scorer(estimator, X, y)``, for use like those of ``make_scorer``. Higher is
        always better: cost and errors are negated. It reads a utility's per-row values,
        such as prices, from X, or requests them under metadata routing. It requests
        ``censored`` too, and treats it as :func:`crps` does.

    See Also
    --------
    skutility.mean_utility : The default metric.
    skutility.make_crps_scorer : A scorer of predictive distributions.
    skutility.TargetStratifiedKFold : Folds that each get their share of rare values.

    Notes
    -----
    A scorer that reads per-row values from X needs X as it is. It raises an error in
    the early stopping of ``HistGradientBoostingRegressor``, which passes binned
    features. In ``permutation_importance`` it would silently score with the shuffled
    prices. There, pass your own ``scoring`` function that gives the true prices to the
    metric by keyword:
    ``mean_utility(y, model.predict(X), utility=utility, price=prices)``.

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
    parameters = inspect.signature(func).parameters
    keyword = "relevance" if "relevance" in parameters else "utility"
    check_flag(exposure, "exposure")
    for one in utility if isinstance(utility, list | tuple) else [utility]:
        if keyword == "relevance":
            relevance_curve(one, func.__name__)
        elif func not in _FOR_ANY_PAYOFF:
            surface_of(one, func.__name__)
        else:
            payoff_of(one)
        if func is utility_ratio:
            refuse_pure_cost(payoff_of(one))
    known = set(parameters) - {"y_true", "y_pred", keyword, *_NO_OPTIONS}
    if unknown := sorted(set(options) - known):
        raise ValueError(
            f"{func.__name__} has no option {unknown[0]!r}; its options are: "
            f"{', '.join(sorted(known)) or 'none'}."
        )
    if "tolerance" in known and "tolerance" not in options:
        raise ValueError(f"{func.__name__} needs tolerance=, in the target's units.")
    if options.pop("multioutput", "uniform_average") != "uniform_average":
        raise ValueError("A scorer gives one number: multioutput must be its default.")
    if options.get("baseline") is not None:
        check_number(options["baseline"], "A scorer's baseline")
    check_options(**{k: v for k, v in options.items() if k != "baseline"})
    options[keyword] = copy.deepcopy(utility)
    greater_is_better = func not in (total_cost, *_ERRORS)
    return RowScorer(func, 1 if greater_is_better else -1, options, exposure)


def _find_metric(metric: Any) -> Callable[..., float]:
    for short_name, func in _METRICS.items():
        if metric in (short_name, func.__name__, func):
            return func
    raise ValueError(
        f"metric must be one of {', '.join(map(repr, _METRICS))}; got {metric!r}."
    )
