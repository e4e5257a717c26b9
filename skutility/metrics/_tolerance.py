"""Precision, recall and F-measure of relevant values, counted within a tolerance."""

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Cases, Floats
from skutility.metrics._events import NO_ALARM, NO_EVENT, f_measure
from skutility.metrics._options import check_options, undefined
from skutility.metrics._targets import Relevances, Score, per_target
from skutility.relevance import Curve
from skutility.utility import relevance_curve


def _precision_and_recall(
    cases: Cases, curve: Curve, tolerance: float, threshold: float, sharpness: float
) -> tuple[float | None, float | None]:
    """Return both in one pass; None stands for a division by zero."""
    check_options(tolerance=tolerance, sharpness=sharpness)

    def terms(y: Floats, pred: Floats) -> list[Floats]:
        slack = 1 - np.minimum(np.abs(y - pred), tolerance) / tolerance
        accuracy = -np.expm1(-sharpness * slack**2)
        weights = [phi * (phi >= threshold) for phi in (curve(pred), curve(y))]
        return [term for weight in weights for term in (weight * accuracy, weight)]

    right_alarms, alarms, caught_events, events = cases.sums(terms)
    return (
        right_alarms / alarms if alarms else None,
        caught_events / events if events else None,
    )


@per_target
def tolerance_precision(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    relevance: Relevances,
    tolerance: float,
    threshold: float = 0.8,
    sharpness: float = 1e4,
    zero_division: str | float = "warn",
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the share of alarms that lie within a tolerance of the truth.

    This is Σ α·φ(ŷ)/Σ φ(ŷ) over the cases with relevance φ(ŷ) ≥ ``threshold`` (Torgo
    and Ribeiro 2009). The accuracy α is defined in :func:`tolerance_recall`.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    relevance : relevance transformer or Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    tolerance : float
        An error of this size or more, in the target's units, is wrong. It must be above
        0.
    threshold : float in [0, 1], default=0.8
        A true value is an event, and a prediction is an alarm, if its relevance is at
        least this.
    sharpness : float, default=1e4
        How abruptly accuracy falls to 0 at the tolerance. The default is nearly a step.
    zero_division : "warn", 0, 1 or nan, default="warn"
        The result if there is no alarm; ``"warn"`` is 0 with a warning.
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
    skutility.tolerance_recall : The same over the events.
    skutility.tolerance_fbeta : Combines precision and recall.
    skutility.utility_precision : Counts utility, and needs no tolerance.

    Notes
    -----
    An error of exactly the tolerance counts as wrong. For whole numbers that may be off
    by 1, pass ``tolerance=1.5``.

    References
    ----------
    Torgo, L. and Ribeiro, R. P. (2009). Precision and recall for regression. *Discovery
    Science, Lecture Notes in Computer Science*, 5808, 332–346.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, tolerance_precision
    >>> relevance = ControlPointRelevance([(0, 0), (10, 1)])
    >>> y_true, y_pred = [20, 20, 20, 20], [21, 30, 0, 0]
    >>> tolerance_precision(y_true, y_pred, relevance=relevance, tolerance=2)
    0.5
    """
    check_options(threshold=threshold, zero_division=zero_division)
    curve = relevance_curve(relevance, "tolerance_precision")
    cases = Cases(y_true, y_pred, sample_weight)
    precision, _ = _precision_and_recall(cases, curve, tolerance, threshold, sharpness)
    if precision is None:
        return undefined("tolerance_precision", NO_ALARM, zero_division)
    return precision


@per_target
def tolerance_recall(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    relevance: Relevances,
    tolerance: float,
    threshold: float = 0.8,
    sharpness: float = 1e4,
    zero_division: str | float = "warn",
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the share of events that are predicted within a tolerance.

    This is Σ α·φ(y)/Σ φ(y) over the cases with relevance φ(y) ≥ ``threshold`` (Torgo
    and Ribeiro 2009). With the error L = abs(y − ŷ), t = ``tolerance`` and
    k = ``sharpness``, the accuracy α is 1 − exp(−k·(L − t)²/t²) if L ≤ t, and else 0.
    The definition follows the package resreg 0.2, and is not checked against the
    paper's text.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    relevance : relevance transformer or Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    tolerance : float
        An error of this size or more, in the target's units, is wrong. It must be above
        0.
    threshold : float in [0, 1], default=0.8
        A true value is an event if its relevance is at least this.
    sharpness : float, default=1e4
        How abruptly accuracy falls to 0 at the tolerance. The default is nearly a step.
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
    skutility.tolerance_precision : The same over the alarms.
    skutility.tolerance_fbeta : Combines precision and recall.
    skutility.utility_recall : Counts utility, and needs no tolerance.

    Notes
    -----
    An error of exactly the tolerance counts as wrong. For whole numbers that may be off
    by 1, pass ``tolerance=1.5``.

    References
    ----------
    Torgo, L. and Ribeiro, R. P. (2009). Precision and recall for regression. *Discovery
    Science, Lecture Notes in Computer Science*, 5808, 332–346.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, tolerance_recall
    >>> relevance = ControlPointRelevance([(0, 0), (10, 1)])
    >>> y_true, y_pred = [20, 20, 20, 20], [21, 30, 0, 0]
    >>> tolerance_recall(y_true, y_pred, relevance=relevance, tolerance=2)
    0.25
    """
    check_options(threshold=threshold, zero_division=zero_division)
    curve = relevance_curve(relevance, "tolerance_recall")
    cases = Cases(y_true, y_pred, sample_weight)
    _, recall = _precision_and_recall(cases, curve, tolerance, threshold, sharpness)
    if recall is None:
        return undefined("tolerance_recall", NO_EVENT, zero_division)
    return recall


@per_target
def tolerance_fbeta(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    relevance: Relevances,
    tolerance: float,
    beta: float = 1.0,
    threshold: float = 0.8,
    sharpness: float = 1e4,
    zero_division: str | float = "warn",
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the F-measure of :func:`tolerance_precision` and :func:`tolerance_recall`.

    This is (1 + β²)·P·R/(β²·P + R) (Torgo and Ribeiro 2009). As in ``fbeta_score``,
    events without any alarm, or alarms without any event, give 0.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    relevance : relevance transformer or Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    tolerance : float
        An error of this size or more, in the target's units, is wrong. It must be above
        0.
    beta : float, default=1.0
        How many times recall matters more than precision.
    threshold : float in [0, 1], default=0.8
        A true value is an event, and a prediction is an alarm, if its relevance is at
        least this.
    sharpness : float, default=1e4
        How abruptly accuracy falls to 0 at the tolerance. The default is nearly a step.
    zero_division : "warn", 0, 1 or nan, default="warn"
        The result if there is neither event nor alarm; ``"warn"`` is 0 with a warning.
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
    skutility.tolerance_recall : Defines the accuracy within a tolerance.
    skutility.utility_fbeta : Counts utility, and needs no tolerance.

    Notes
    -----
    An error of exactly the tolerance counts as wrong. For whole numbers that may be off
    by 1, pass ``tolerance=1.5``.

    References
    ----------
    Torgo, L. and Ribeiro, R. P. (2009). Precision and recall for regression. *Discovery
    Science, Lecture Notes in Computer Science*, 5808, 332–346.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, tolerance_fbeta
    >>> relevance = ControlPointRelevance([(0, 0), (10, 1)])
    >>> y_true, y_pred = [20, 20, 20, 20], [21, 30, 0, 0]
    >>> tolerance_fbeta(y_true, y_pred, relevance=relevance, tolerance=2)
    0.333...
    """
    check_options(beta=beta, threshold=threshold, zero_division=zero_division)
    curve = relevance_curve(relevance, "tolerance_fbeta")
    cases = Cases(y_true, y_pred, sample_weight)
    precision, recall = _precision_and_recall(
        cases, curve, tolerance, threshold, sharpness
    )
    return f_measure("tolerance_fbeta", precision, recall, beta, zero_division)
