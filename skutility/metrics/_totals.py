"""Sums and shares of utility."""

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Cases
from skutility.metrics._targets import Score, Utilities, per_target
from skutility.utility import (
    Payoff,
    Surface,
    cases_for,
    payoff_of,
    surface_of,
)

# Values of any size and sign, and the first whole numbers, at which a payoff is tried.
_SIZES = np.geomspace(1e-6, 1e12, 5000)
_PROBES = np.r_[-_SIZES, _SIZES, :1000]


def _total(cases: Cases, payoff: Payoff) -> float:
    return cases.sums(lambda y, pred, **row: [payoff(y, pred, **row)])[0]


@per_target
def total_utility(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
    **row_values: ArrayLike,
) -> Score:
    """Return the sum of the cases' utilities: total benefit minus total cost.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    utility : utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.
    **row_values : float or array-like of shape (n_samples,)
        Per-row values that the utility needs, such as prices, by name.

    Returns
    -------
    float
        Higher is better.

    See Also
    --------
    skutility.mean_utility : The same per case.
    skutility.total_benefit : The benefit alone.
    skutility.total_cost : The cost alone.

    References
    ----------
    Torgo, L. and Ribeiro, R. P. (2007). Utility-based regression. *Knowledge Discovery
    in Databases: PKDD 2007*, 597–604.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, total_utility
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> total_utility([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    1.5
    """
    payoff = payoff_of(utility)
    return _total(cases_for(payoff, y_true, y_pred, sample_weight, row_values), payoff)


@per_target
def total_benefit(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the sum of the cases' benefits, Σ φ(y)·B·(1 − L_B).

    The symbols are defined in :class:`~skutility.Utility`.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    utility : Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.

    Returns
    -------
    float
        Higher is better.

    See Also
    --------
    skutility.total_cost : The sum of the costs.
    skutility.total_utility : Benefit minus cost.

    References
    ----------
    Torgo, L. and Ribeiro, R. P. (2007). Utility-based regression. *Knowledge Discovery
    in Databases: PKDD 2007*, 597–604.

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


@per_target
def total_cost(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the sum of the cases' costs, Σ (m·φ(y) + (1 − m)·φ(ŷ))·C·L_C.

    The symbols are defined in :class:`~skutility.Utility`.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    utility : Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.

    Returns
    -------
    float
        Lower is better; the best is 0.

    See Also
    --------
    skutility.total_benefit : The sum of the benefits.
    skutility.compare_predictions : Splits the cost into misses and false alarms.

    References
    ----------
    Torgo, L. and Ribeiro, R. P. (2007). Utility-based regression. *Knowledge Discovery
    in Databases: PKDD 2007*, 597–604.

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


@per_target
def mean_utility(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
    **row_values: ArrayLike,
) -> Score:
    """Return the total utility per case.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    utility : utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.
    **row_values : float or array-like of shape (n_samples,)
        Per-row values that the utility needs, such as prices, by name.

    Returns
    -------
    float
        Higher is better.

    See Also
    --------
    skutility.utility_ratio : Utility as a share of what exact predictions earn.
    skutility.make_utility_scorer : Makes a scorer for model selection.
    skutility.compare_predictions : Compares models, with confidence intervals.

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, mean_utility
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> mean_utility([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    0.375
    """
    payoff = payoff_of(utility)
    cases = cases_for(payoff, y_true, y_pred, sample_weight, row_values)
    return _total(cases, payoff) / cases.total_weight


@per_target
def normalized_utility(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
) -> Score:
    """Return the mean utility mapped from [−C, B] to [0, 1]: (mean + C)/(B + C).

    B is the utility's ``max_benefit``, and C its ``max_cost``.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    utility : Utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.

    Returns
    -------
    float
        Higher is better. It is 1 only if every case is fully relevant and predicted
        without loss.

    See Also
    --------
    skutility.mean_utility : The same before rescaling.
    skutility.utility_ratio : A scale on which exact predictions score 1.

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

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


@per_target
def utility_ratio(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
    **row_values: ArrayLike,
) -> Score:
    """Return the share of attainable utility that was earned: ΣU(y, ŷ)/ΣU(y, y).

    If nothing was attainable, as in a fold without a relevant case, the result is 1 if
    nothing was lost either, and otherwise 0, in the manner of ``r2_score``. A pure
    cost, under which exact predictions never earn anything, raises an error.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    utility : utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.
    **row_values : float or array-like of shape (n_samples,)
        Per-row values that the utility needs, such as prices, by name.

    Returns
    -------
    float
        Higher is better; exact predictions give 1. Below 0, costs exceed benefits.

    See Also
    --------
    skutility.utility_skill : Measures from a baseline, so it also suits pure costs.
    skutility.mean_utility : The utility per case.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility, utility_ratio
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> utility_ratio([10, 10, 10, 0], [10, 10, 0, 0], utility=utility)
    0.5
    """
    payoff = payoff_of(utility)
    cases = cases_for(payoff, y_true, y_pred, sample_weight, row_values)
    earned, attainable = cases.sums(
        lambda y, pred, **row: [payoff(y, pred, **row), payoff(y, y, **row)]
    )
    if attainable < 0:
        raise ValueError(
            "utility_ratio needs a utility that rewards exact predictions, but these "
            f"would earn {attainable:g} in all. Use utility_skill or mean_utility."
        )
    if not attainable:
        refuse_pure_cost(payoff, np.ravel(y_pred)[:: 1 + len(cases) // len(_PROBES)])
    return earned / attainable if attainable else float(earned >= 0)


def refuse_pure_cost(payoff: Payoff, also: ArrayLike = ()) -> None:
    """Refuse a payoff under which errors cost, and no exact prediction earns."""
    values = np.r_[_PROBES, payoff.knots, np.asarray(also, dtype=np.float64)]
    row = {name: np.ones(1) for name in payoff.per_row}
    try:
        exact, wrong = (payoff.trial(values, p, **row) for p in (values, values[::-1]))
    except (ValueError, ArithmeticError, LookupError):
        return
    if not isinstance(payoff, Surface) and (wrong < 0).any() and not (exact > 0).any():
        raise ValueError(
            "utility_ratio needs a utility that rewards exact predictions, but this is "
            "a pure cost, of which no share can be earned. Use utility_skill, which "
            "is the scorers' 'skill'."
        )
