"""Precision-recall and ROC curves, from a cut that sweeps over φ(ŷ)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import auc

from skutility._input import Cases, Floats
from skutility.metrics._events import NO_EVENT
from skutility.metrics._options import check_options, undefined
from skutility.metrics._targets import Score, Utilities, per_target
from skutility.utility import Surface, UtilityLike, surface_of

_ONLY_EVENTS = "every true value is an event"


class _Sweep(NamedTuple):
    """Running totals as the cut falls, starting from an infinite cut with no alarm."""

    cuts: Floats
    hits: Floats
    false_alarms: Floats
    attainable: float

    @property
    def recall(self) -> Floats:
        return self.hits / (self.attainable or np.inf)

    @property
    def precision(self) -> Floats:
        alarms = self.hits + self.false_alarms
        return np.divide(self.hits, alarms, out=np.ones(len(alarms)), where=alarms > 0)

    @property
    def false_alarm_rate(self) -> Floats:
        return self.false_alarms / (self.false_alarms[-1] or np.inf)

    @property
    def why_no_roc(self) -> str | None:
        if not self.attainable:
            return NO_EVENT
        return None if self.false_alarms[-1] else _ONLY_EVENTS


def _sweep(cases: Cases, surface: Surface, threshold: float) -> _Sweep:
    phi_true = cases.each(lambda y, _: surface.curve(y))
    phi_pred = cases.each(lambda _, pred: surface.curve(pred))
    utility, event = cases.each(surface), phi_true >= threshold
    weights = np.ones(len(event)) if cases.weights is None else cases.weights
    counted = weights > 0
    negated_cuts, step = np.unique(-phi_pred[counted], return_inverse=True)

    def running(values: Floats) -> Floats:
        return np.r_[0.0, np.cumsum(np.bincount(step, (values * weights)[counted]))]

    return _Sweep(
        np.r_[np.inf, -negated_cuts],
        running(event * (surface.max_cost + utility)),
        running(~event * (surface.max_benefit - utility)),
        running(event * (surface.max_cost + surface.max_benefit * phi_true))[-1],
    )


def utility_pr_curve(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: UtilityLike,
    threshold: float = 0.8,
    sample_weight: ArrayLike | None = None,
) -> tuple[Floats, Floats, Floats]:
    """Return utility precision and recall for every cut-off on the relevance φ(ŷ).

    A prediction is an alarm if φ(ŷ) is at least the cut-off. An alarm on an event
    counts C + U as a hit, and one on another case counts B − U as a false alarm. U is a
    case's utility, φ the relevance, B ``max_benefit`` and C ``max_cost``. Precision is
    hits/(hits + false alarms). Recall is hits/Σ(C + B·φ(y)), summed over the events, so
    it reaches 1 only if all are predicted without loss. Without any event it is 0, with
    a warning.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted values, matched by position.
    utility : Utility
        Already fitted on the training target, unless it needs no ``fit``.
    threshold : float in [0, 1], default=0.8
        A true value is an event if its relevance is at least this.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    precision, recall : ndarray of shape (n_cuts + 1,)
        The values for alarms at φ(ŷ) ≥ each cut-off. As in ``precision_recall_curve``,
        a last point with precision 1 and recall 0 has no cut-off.
    cuts : ndarray of shape (n_cuts,)
        The distinct values of φ(ŷ), ascending.

    See Also
    --------
    skutility.utility_pr_auc : The area under this curve.
    skutility.plot.UtilityCurveDisplay : Draws it.

    Notes
    -----
    This recall counts only events with an alarm, so it reaches :func:`utility_recall`
    only once every event has one. Nor is :func:`utility_precision` a point on the
    curve: it compares what alarms earned with what correct alarms would earn, whereas
    the curve compares hits with false alarms.

    The curve is adapted from Ribeiro (2011). Ribeiro's R package uba ranks cases by U,
    which depends on the true value; here they are ranked by φ(ŷ).

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, utility_pr_curve
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> _, recall, cuts = utility_pr_curve([10, 10, 0], [10, 0, 5], utility=utility)
    >>> recall, cuts
    (array([0.625, 0.5  , 0.5  , 0.   ]), array([0. , 0.5, 1. ]))
    """
    check_options(threshold=threshold)
    surface = surface_of(utility, "utility_pr_curve")
    sweep = _sweep(Cases(y_true, y_pred, sample_weight), surface, threshold)
    if not sweep.attainable:
        undefined("Recall in utility_pr_curve", NO_EVENT)
    return sweep.precision[::-1], sweep.recall[::-1], sweep.cuts[:0:-1]


def utility_roc_curve(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: UtilityLike,
    threshold: float = 0.8,
    sample_weight: ArrayLike | None = None,
) -> tuple[Floats, Floats, Floats]:
    """Return the false alarm and hit rates for every cut-off on the relevance φ(ŷ).

    A prediction is an alarm if φ(ŷ) is at least the cut-off. An alarm on an event
    counts C + U as a hit, and one on another case counts B − U as a false alarm. U is a
    case's utility, φ the relevance, B ``max_benefit`` and C ``max_cost``. The hit rate
    is the recall of :func:`utility_pr_curve`. The false alarm rate is the false alarms
    divided by Σ(B − U) over all non-events, so it ends at 1. A rate that has no cases
    is 0, with a warning.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted values, matched by position.
    utility : Utility
        Already fitted on the training target, unless it needs no ``fit``.
    threshold : float in [0, 1], default=0.8
        A true value is an event if its relevance is at least this.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    false_alarm_rate, hit_rate : ndarray of shape (n_cuts,)
        The rates for alarms at φ(ŷ) ≥ each cut-off.
    cuts : ndarray of shape (n_cuts,)
        Infinity, then the distinct values of φ(ŷ), descending, as in ``roc_curve``.

    See Also
    --------
    skutility.utility_roc_auc : The area under this curve.
    skutility.plot.UtilityCurveDisplay : Draws it.

    Notes
    -----
    The curve is adapted from Ribeiro (2011). Ribeiro's R package uba ranks cases by U,
    which depends on the true value; here they are ranked by φ(ŷ).

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, utility_roc_curve
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> utility_roc_curve([10, 10, 0], [10, 0, 5], utility=utility)[:2]
    (array([0., 0., 1., 1.]), array([0.   , 0.5  , 0.5  , 0.625]))
    """
    check_options(threshold=threshold)
    surface = surface_of(utility, "utility_roc_curve")
    sweep = _sweep(Cases(y_true, y_pred, sample_weight), surface, threshold)
    if sweep.why_no_roc:
        undefined("A rate in utility_roc_curve", sweep.why_no_roc)
    return sweep.false_alarm_rate, sweep.recall, sweep.cuts


@per_target
def utility_pr_auc(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    threshold: float = 0.8,
    zero_division: str | float = "warn",
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the area under :func:`utility_pr_curve`.

    Each gain in recall counts at the precision of its cut-off, without interpolation,
    as in ``average_precision_score``.

    The area measures accuracy as well as ranking. Cases are ordered by their relevance
    φ(ŷ) and weighted by utility, so adding a constant to all predictions changes both
    the weights and the ties where φ is constant. For ranking alone, use scikit-learn's
    ``average_precision_score(y_true >= limit, y_pred)``.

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
        From 0 to 1; exact predictions give 1.

    See Also
    --------
    skutility.utility_pr_curve : The curve itself.
    skutility.utility_roc_auc : The area under the ROC curve.

    Notes
    -----
    The curve is adapted from Ribeiro (2011), and the area differs from that of the R
    package uba; see :func:`utility_pr_curve`.

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, utility_pr_auc
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> utility_pr_auc([10, 10, 0], [10, 0, 5], utility=utility)
    0.586...
    """
    check_options(threshold=threshold, zero_division=zero_division)
    surface = surface_of(utility, "utility_pr_auc")
    sweep = _sweep(Cases(y_true, y_pred, sample_weight), surface, threshold)
    if not sweep.attainable:
        return undefined("utility_pr_auc", NO_EVENT, zero_division)
    return float(np.sum(np.diff(sweep.recall) * sweep.precision[1:]))


@per_target
def utility_roc_auc(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    threshold: float = 0.8,
    zero_division: str | float = "warn",
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the area under :func:`utility_roc_curve`, by the trapezoid rule.

    The area measures accuracy as well as ranking. Cases are ordered by their relevance
    φ(ŷ) and weighted by utility, so adding a constant to all predictions changes both
    the weights and the ties where φ is constant. For ranking alone, use scikit-learn's
    ``roc_auc_score(y_true >= limit, y_pred)``.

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
        The result if no case or every case is an event; ``"warn"`` is 0 with a warning.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.

    Returns
    -------
    float
        From 0 to 1; exact predictions give 1.

    See Also
    --------
    skutility.utility_roc_curve : The curve itself.
    skutility.utility_pr_auc : The area under the precision-recall curve.

    Notes
    -----
    The curve is adapted from Ribeiro (2011), and the area differs from that of the R
    package uba; see :func:`utility_roc_curve`.

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, utility_roc_auc
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> utility_roc_auc([10, 10, 0], [10, 0, 5], utility=utility)
    0.5
    """
    check_options(threshold=threshold, zero_division=zero_division)
    surface = surface_of(utility, "utility_roc_auc")
    sweep = _sweep(Cases(y_true, y_pred, sample_weight), surface, threshold)
    if sweep.why_no_roc:
        return undefined("utility_roc_auc", sweep.why_no_roc, zero_division)
    return float(auc(sweep.false_alarm_rate, sweep.recall))
