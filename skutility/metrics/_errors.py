"""Ordinary errors, weighted by the relevance of the true value."""

import math

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Cases, Floats
from skutility.metrics._targets import Relevances, Score, per_target
from skutility.relevance import Curve
from skutility.utility import RelevanceSource, relevance_curve


def _error_and_relevance(cases: Cases, curve: Curve, power: int) -> list[float]:
    """Return Σ φ(y)·|y − ŷ|^power and Σ φ(y)."""

    def terms(y: Floats, pred: Floats) -> list[Floats]:
        phi = curve(y)
        return [phi * np.abs(y - pred) ** power, phi]

    return cases.sums(terms)


@per_target
def sera(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    relevance: Relevances,
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the squared error-relevance area of Ribeiro and Moniz (2020).

    The area under :func:`ser_curve` equals Σ φ(y)·(y − ŷ)² exactly, where φ is the
    relevance. This sum is returned, whereas the authors' R package IRon approximates
    the area on a grid of thresholds.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    relevance : relevance transformer or Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.

    Returns
    -------
    float
        Lower is better; the best is 0. It is also 0 if no case has any relevance.

    See Also
    --------
    skutility.ser_curve : The curve whose area this is.
    skutility.relevance_weighted_rmse : The same error in the target's units.
    skutility.mean_utility : Also charges for false alarms.

    Notes
    -----
    Errors on cases with φ(y) = 0 do not count, so SERA alone favours a model that
    always predicts an extreme.

    References
    ----------
    Ribeiro, R. P. and Moniz, N. (2020). Imbalanced regression and extreme value
    prediction. *Machine Learning*, 109, 1803–1835.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, sera
    >>> relevance = ControlPointRelevance([(0, 0), (10, 1)])
    >>> sera([10, 5, 0], [8, 1, 3], relevance=relevance)
    12.0
    """
    curve = relevance_curve(relevance, "sera")
    return _error_and_relevance(Cases(y_true, y_pred, sample_weight), curve, 2)[0]


def ser_curve(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    relevance: RelevanceSource,
    sample_weight: ArrayLike | None = None,
) -> tuple[Floats, Floats]:
    """Return the squared error of the cases at or above each level of relevance.

    The curve t → Σ (y − ŷ)² over φ(y) ≥ t is a step function, and every step is
    returned: ``errors[i]`` holds for ``thresholds[i - 1] < t <= thresholds[i]``.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted values, matched by position.
    relevance : relevance transformer or Utility
        Already fitted on the training target, unless it needs no ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    thresholds : ndarray of shape (n_thresholds,)
        0, the distinct values of φ(y), and 1, ascending.
    errors : ndarray of shape (n_thresholds,)
        The sum of squared errors at each threshold.

    See Also
    --------
    skutility.sera : The area under this curve.
    skutility.plot.SERCurveDisplay : Draws it.

    References
    ----------
    Ribeiro, R. P. and Moniz, N. (2020). Imbalanced regression and extreme value
    prediction. *Machine Learning*, 109, 1803–1835.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, ser_curve
    >>> relevance = ControlPointRelevance([(0, 0), (10, 1)])
    >>> ser_curve([10, 5, 0], [8, 1, 3], relevance=relevance)
    (array([0. , 0.5, 1. ]), array([29., 20.,  4.]))
    """
    curve = relevance_curve(relevance, "ser_curve")
    cases = Cases(y_true, y_pred, sample_weight)
    phi = cases.each(lambda y, _: curve(y))
    squared = cases.each(lambda y, pred: (y - pred) ** 2)
    if cases.weights is not None:
        phi, squared = (
            phi[cases.weights > 0],
            (squared * cases.weights)[cases.weights > 0],
        )
    thresholds, step = np.unique(np.r_[phi, 0.0, 1.0], return_inverse=True)
    per_step = np.bincount(step[:-2], squared, len(thresholds))
    return thresholds, np.cumsum(per_step[::-1], dtype=np.float64)[::-1]


@per_target
def relevance_weighted_mae(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    relevance: Relevances,
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the mean absolute error weighted by relevance: Σ φ(y)·abs(y − ŷ)/Σ φ(y).

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    relevance : relevance transformer or Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.

    Returns
    -------
    float
        Lower is better. It is 0 if no case has any relevance.

    See Also
    --------
    skutility.relevance_weighted_rmse : The same for squared errors.
    skutility.mean_utility : Also charges for false alarms.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, relevance_weighted_mae
    >>> relevance = ControlPointRelevance([(0, 0), (10, 1)])
    >>> relevance_weighted_mae([10, 5, 0], [8, 1, 3], relevance=relevance)
    2.666...
    """
    curve = relevance_curve(relevance, "relevance_weighted_mae")
    error, weight = _error_and_relevance(Cases(y_true, y_pred, sample_weight), curve, 1)
    return error / weight if weight else 0.0


@per_target
def relevance_weighted_rmse(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    relevance: Relevances,
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the RMSE weighted by relevance: the root of Σ φ(y)·(y − ŷ)²/Σ φ(y).

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    relevance : relevance transformer or Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.

    Returns
    -------
    float
        Lower is better. It is 0 if no case has any relevance.

    See Also
    --------
    skutility.relevance_weighted_mae : The same for absolute errors.
    skutility.sera : The weighted sum of squared errors.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, relevance_weighted_rmse
    >>> relevance = ControlPointRelevance([(0, 0), (10, 1)])
    >>> relevance_weighted_rmse([10, 5, 0], [8, 1, 3], relevance=relevance)
    2.828...
    """
    curve = relevance_curve(relevance, "relevance_weighted_rmse")
    error, weight = _error_and_relevance(Cases(y_true, y_pred, sample_weight), curve, 2)
    return math.sqrt(error / weight) if weight else 0.0
