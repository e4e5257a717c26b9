"""Precision, recall and F-measure of relevant values, counted in utility."""

from numpy.typing import ArrayLike

from skutility._input import Cases, Floats
from skutility.metrics._options import check_options, undefined
from skutility.metrics._targets import Score, Utilities, per_target
from skutility.utility import Surface, surface_of

NO_ALARM = "no prediction has a relevance of at least the threshold"
NO_EVENT = "no true value has a relevance of at least the threshold"


def _precision_and_recall(
    cases: Cases, surface: Surface, threshold: float
) -> tuple[float | None, float | None]:
    """Return both in one pass; None stands for a division by zero."""

    def terms(y: Floats, pred: Floats) -> list[Floats]:
        parts = surface.parts(y, pred)
        earned = surface.max_cost + parts.utility
        return [
            (phi >= threshold) * term
            for phi in (parts.phi_pred, parts.phi_true)
            for term in (earned, surface.max_cost + surface.max_benefit * phi)
        ]

    on_alarms, promised, on_events, attainable = cases.sums(terms)
    return (
        on_alarms / promised if promised else None,
        on_events / attainable if attainable else None,
    )


def f_measure(
    name: str,
    precision: float | None,
    recall: float | None,
    beta: float,
    zero_division: str | float,
) -> float:
    """Return (1 + β²)·P·R/(β²·P + R); None stands for a division by zero."""
    if precision is None and recall is None:
        return undefined(name, f"{NO_EVENT}, nor any prediction", zero_division)
    if not precision or not recall:
        return 0.0
    return float((1 + beta**2) * precision * recall / (beta**2 * precision + recall))


@per_target
def utility_precision(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    threshold: float = 0.8,
    zero_division: str | float = "warn",
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the utility earned on alarms, relative to what correct alarms would earn.

    This is Σ(C + U)/Σ(C + B·φ(ŷ)) over the alarms, the cases with φ(ŷ) ≥ ``threshold``
    (Ribeiro 2011). U is a case's utility, φ the relevance, B ``max_benefit`` and C
    ``max_cost``.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    utility : Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    threshold : float in [0, 1], default=0.8
        A true value is an event, and a prediction is an alarm, if its relevance is at
        least this.
    zero_division : "warn", 0, 1 or nan, default="warn"
        The result if there is no alarm; ``"warn"`` is 0 with a warning.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.

    Returns
    -------
    float
        Higher is better; exact predictions give 1. It can slightly exceed 1, if true
        values are more relevant than their predictions and the loss is small.

    See Also
    --------
    skutility.utility_recall : The same over the events.
    skutility.utility_fbeta : Combines precision and recall.
    skutility.alarm_table : Plain counts of hits and false alarms.

    Notes
    -----
    With B = C = 1 and the bounded loss, it equals the measure in Ribeiro's R package
    uba, whose default threshold is 1. A false alarm usually costs less than C, so
    precision can be above 0 even in a fold without any event.

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, utility_precision
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> utility_precision([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    1.0
    """
    check_options(threshold=threshold, zero_division=zero_division)
    surface = surface_of(utility, "utility_precision")
    cases = Cases(y_true, y_pred, sample_weight)
    precision, _ = _precision_and_recall(cases, surface, threshold)
    if precision is None:
        return undefined("utility_precision", NO_ALARM, zero_division)
    return precision


@per_target
def utility_recall(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    threshold: float = 0.8,
    zero_division: str | float = "warn",
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the utility earned on events, relative to what exact predictions earn.

    This is Σ(C + U)/Σ(C + B·φ(y)) over the events, the cases with φ(y) ≥ ``threshold``
    (Ribeiro 2011). U is a case's utility, φ the relevance, B ``max_benefit`` and C
    ``max_cost``.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    utility : Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    threshold : float in [0, 1], default=0.8
        A true value is an event if its relevance is at least this.
    zero_division : "warn", 0, 1 or nan, default="warn"
        The result if there is no event; ``"warn"`` is 0 with a warning.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.

    Returns
    -------
    float
        From 0 to 1; higher is better.

    See Also
    --------
    skutility.utility_precision : The same over the alarms.
    skutility.utility_fbeta : Combines precision and recall.
    skutility.alarm_table : Gives the plain hit rate.

    Notes
    -----
    This is not the hit rate. A miss usually costs less than C, so even a model that
    never raises an alarm scores above 0.

    With B = C = 1 and the bounded loss, it equals the measure in Ribeiro's R package
    uba, whose default threshold is 1.

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, utility_recall
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> utility_recall([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    0.75
    """
    check_options(threshold=threshold, zero_division=zero_division)
    surface = surface_of(utility, "utility_recall")
    cases = Cases(y_true, y_pred, sample_weight)
    _, recall = _precision_and_recall(cases, surface, threshold)
    if recall is None:
        return undefined("utility_recall", NO_EVENT, zero_division)
    return recall


@per_target
def utility_fbeta(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    beta: float = 1.0,
    threshold: float = 0.8,
    zero_division: str | float = "warn",
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the F-measure of utility precision P and recall R.

    This is (1 + β²)·P·R/(β²·P + R). As in ``fbeta_score``, events without any alarm,
    or alarms without any event, give 0.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    utility : Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    beta : float, default=1.0
        How many times recall matters more than precision.
    threshold : float in [0, 1], default=0.8
        A true value is an event, and a prediction is an alarm, if its relevance is at
        least this.
    zero_division : "warn", 0, 1 or nan, default="warn"
        The result if there is neither event nor alarm; ``"warn"`` is 0 with a warning.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.

    Returns
    -------
    float
        Higher is better; exact predictions give 1.

    See Also
    --------
    skutility.utility_precision : Defines P.
    skutility.utility_recall : Defines R.
    skutility.utility_pr_auc : Summarises all thresholds for an alarm.

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, utility_fbeta
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> utility_fbeta([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    0.857...
    """
    check_options(beta=beta, threshold=threshold, zero_division=zero_division)
    surface = surface_of(utility, "utility_fbeta")
    cases = Cases(y_true, y_pred, sample_weight)
    precision, recall = _precision_and_recall(cases, surface, threshold)
    return f_measure("utility_fbeta", precision, recall, beta, zero_division)
