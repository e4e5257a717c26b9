"""Sums and shares of utility."""

from numpy.typing import ArrayLike

from skutility._input import Cases
from skutility.utility import Payoff, UtilityLike, payoff_of, surface_of


def _total(cases: Cases, payoff: Payoff) -> float:
    return cases.sums(lambda y, pred: [payoff(y, pred)])[0]


def total_utility(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: UtilityLike,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the sum of the cases' utilities: total benefit minus total cost.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted values, matched by position.
    utility : Utility, CustomUtility or InterpolatedUtility
        Fitted on the training target, unless it needs no data.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    float
        Higher is better.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, total_utility
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> total_utility([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    1.5
    """
    return _total(Cases(y_true, y_pred, sample_weight), payoff_of(utility))


def total_benefit(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: UtilityLike,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the sum of the cases' benefits, Σ φ(y)·B·(1 − L_B).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted values, matched by position.
    utility : Utility
        Fitted on the training target, unless it needs no data.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    float
        Higher is better.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, total_benefit
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> total_benefit([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    2.0
    """
    parts = surface_of(utility, "total_benefit").parts
    cases = Cases(y_true, y_pred, sample_weight)
    return cases.sums(lambda y, pred: [parts(y, pred).benefit])[0]


def total_cost(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: UtilityLike,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the sum of the cases' costs, Σ (m·φ(y) + (1 − m)·φ(ŷ))·C·L_C.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted values, matched by position.
    utility : Utility
        Fitted on the training target, unless it needs no data.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    float
        Lower is better; the best is 0.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, total_cost
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> total_cost([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    0.5
    """
    parts = surface_of(utility, "total_cost").parts
    cases = Cases(y_true, y_pred, sample_weight)
    return cases.sums(lambda y, pred: [parts(y, pred).cost])[0]


def mean_utility(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: UtilityLike,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the total utility per case.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted values, matched by position.
    utility : Utility, CustomUtility or InterpolatedUtility
        Fitted on the training target, unless it needs no data.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    float
        Higher is better.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, mean_utility
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> mean_utility([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    0.375
    """
    cases = Cases(y_true, y_pred, sample_weight)
    return _total(cases, payoff_of(utility)) / cases.total_weight


def normalized_utility(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: UtilityLike,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the mean utility mapped from [−C, B] to [0, 1]: (mean + C)/(B + C).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted values, matched by position.
    utility : Utility
        Fitted on the training target, unless it needs no data.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    float
        Higher is better. It is 1 only if every case is fully relevant and hit.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, normalized_utility
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> normalized_utility([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    0.6875
    """
    surface = surface_of(utility, "normalized_utility")
    cases = Cases(y_true, y_pred, sample_weight)
    mean = _total(cases, surface) / cases.total_weight
    return (mean + surface.max_cost) / (surface.max_benefit + surface.max_cost)


def utility_ratio(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: UtilityLike,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the share of attainable utility that was earned: ΣU(y, ŷ)/ΣU(y, y).

    If nothing was attainable, as in a fold without a relevant case, the result is 1 if
    nothing was lost either, and otherwise 0, in the manner of ``r2_score``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted values, matched by position.
    utility : Utility, CustomUtility or InterpolatedUtility
        Fitted on the training target, unless it needs no data.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    float
        Higher is better; exact predictions give 1. Below 0, costs exceed benefits.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, utility_ratio
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> utility_ratio([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    0.5
    """
    payoff = payoff_of(utility)
    cases = Cases(y_true, y_pred, sample_weight)
    earned, attainable = cases.sums(lambda y, pred: [payoff(y, pred), payoff(y, y)])
    if attainable < 0:
        raise ValueError(
            "utility_ratio needs a utility that rewards exact predictions, but these "
            f"would earn {attainable:g} in all. Use total_utility or mean_utility."
        )
    return earned / attainable if attainable else float(earned >= 0)
