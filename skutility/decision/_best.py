"""Decisions for users who already have each row's distribution."""

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, as_row_values
from skutility.decision._allowed import Allowed, Choices, RowBounds
from skutility.decision._open_ends import check_bounded
from skutility.decision._problem import DecisionProblem
from skutility.decision._search import THOROUGH, Search
from skutility.distribution import Distribution, as_distribution, row_blocks
from skutility.utility import (
    UtilityLike,
    payoff_of,
    row_values as values_for,
    take_values,
)


def best_prediction(
    outcomes: Distribution | ArrayLike,
    *,
    utility: UtilityLike,
    weights: ArrayLike | None = None,
    choices: Choices = None,
    bounds: RowBounds | None = None,
    **row_values: ArrayLike,
) -> Floats:
    """Return, for each row of possible outcomes, the value of highest expected utility.

    The search tries about two hundred values, the utility's knots and both sides of the
    payoff's jumps, and then splits each gap that may hide a better one. Among equally
    good values, the one nearest the row's mean wins.

    Read more in the :doc:`guide </distributions>`.

    Parameters
    ----------
    outcomes : Distribution or array-like of shape (n_samples, n_outcomes)
        Values that y may take in each row, in any order: draws from a Bayesian model,
        the members of an ensemble, or quantiles at evenly spaced levels.
    utility : utility
        Fitted on the training target, unless it needs no data.
    weights : array-like of shape (n_outcomes,) or (n_samples, n_outcomes), default=None
        For an array, each outcome's probability, on any scale; None makes them equal.
    choices : "integer" or list of float, default=None
        The actions that exist; a list need not be in the units of y.
    bounds : (low, high), default=None
        The range that is searched, and in which the result lies. Each end is a number,
        or an array-like with one for each row. None or an infinite value leaves a side
        open. An open side is searched as far as the row's outcomes, and further while
        the expected utility rises, but not past 0 if the outcomes have one sign. Give
        an end if a fee or a discount may make an action beyond the outcomes pay.
    **row_values : float or array-like of shape (n_samples,)
        The values that the utility needs for each row.

    Returns
    -------
    ndarray of shape (n_samples,)
        The prediction for each row.

    See Also
    --------
    expected_utility : What given predictions are expected to earn.
    allocate : The best actions under one budget for all rows.

    Notes
    -----
    A value that is good only in isolation is found if it is 0, a round number or one of
    the row's values. So state packs with ``choices``, and not by a penalty on other
    values. Up to 256 choices are all tried; a longer list is searched like a range.

    Examples
    --------
    Goods sell for 5 and cost 1, so it pays to stock for the high demand:

    >>> import numpy as np
    >>> from skutility import CustomUtility, best_prediction
    >>> profit = CustomUtility(lambda y, order: 5 * np.minimum(y, order) - order)
    >>> best_prediction([[10, 20, 60], [5, 6, 7]], utility=profit)
    array([60.,  7.])
    >>> best_prediction([[10, 20, 60], [5, 6, 7]], utility=profit, choices=[0, 12, 24])
    array([24., 12.])
    >>> best_prediction([[10, 20, 60], [5, 6, 7]], utility=profit, bounds=(0, [50, 4]))
    array([50.,  4.])
    """
    payoff, distribution = payoff_of(utility), as_distribution(outcomes, weights)
    values = values_for(payoff, row_values, len(distribution))
    allowed = Allowed.of(choices).within(bounds, "bounds", len(distribution))
    search = Search.plan(payoff, allowed, extent(distribution), values)
    return check_bounded(search(distribution, payoff, values, THOROUGH))


def extent(distribution: Distribution) -> Floats:
    """Return a sample of all rows' outcomes that holds the lowest and the highest."""
    return distribution.quantile([0, 0.25, 0.5, 0.75, 1]).ravel()


def expected_utility(
    distribution: Distribution | ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: UtilityLike,
    **row_values: ArrayLike,
) -> Floats:
    """Return the utility that each row's prediction earns on average.

    Read more in the :doc:`guide </distributions>`.

    Parameters
    ----------
    distribution : Distribution or array-like of shape (n_samples, n_outcomes)
        What y may be in each row; the outcomes of an array are equally likely.
    y_pred : float or array-like of shape (n_samples,)
        One prediction, or one for each row.
    utility : utility
        Fitted on the training target, unless it needs no data.
    **row_values : float or array-like of shape (n_samples,)
        The values that the utility needs for each row.

    Returns
    -------
    ndarray of shape (n_samples,)
        Higher is better.

    See Also
    --------
    best_prediction : The prediction that maximises this.
    mean_utility : What predictions really earned.

    Examples
    --------
    >>> from skutility import AsymmetricCost, Distribution, expected_utility
    >>> demand = Distribution([[10, 20]], weights=[3, 1])
    >>> expected_utility(demand, [12], utility=AsymmetricCost(under=4))
    array([-9.5])
    """
    payoff, given = payoff_of(utility), as_distribution(distribution)
    values = values_for(payoff, row_values, len(given))
    actions = as_row_values(y_pred, "y_pred", len(given)).astype(np.float64)
    return np.concatenate(
        [
            DecisionProblem.of(
                given[rows], payoff, take_values(values, rows)
            ).expected_utility(actions[rows])
            for rows in row_blocks(given)
        ]
    )
