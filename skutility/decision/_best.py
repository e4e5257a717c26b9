"""The best prediction, for users who already have each row's distribution."""

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, as_floats, blocks, check_weight_values
from skutility.decision._search import THOROUGH, search
from skutility.utility import Surface, UtilityLike, payoff_of


def best_prediction(
    outcomes: ArrayLike, *, utility: UtilityLike, weights: ArrayLike | None = None
) -> Floats:
    """Return, for each row of possible outcomes, the value of highest expected utility.

    Use it with draws from a Bayesian model, the members of an ensemble, or quantiles
    at evenly spaced levels. The search covers the range of a row's outcomes and the
    utility's knots: it tries about a hundred values, then zooms in on the best. Among
    equally good values, the one nearest the row's mean wins.

    Parameters
    ----------
    outcomes : array-like of shape (n_samples, n_outcomes)
        Values that y may take in each row, in any order.
    utility : Utility, CustomUtility or InterpolatedUtility
        Fitted on the training target, unless it needs no data.
    weights : array-like of shape (n_outcomes,) or (n_samples, n_outcomes), default=None
        Each outcome's probability, on any scale; None makes them equal.

    Returns
    -------
    ndarray of shape (n_samples,)
        The prediction for each row.

    Examples
    --------
    Goods sell for 5 and cost 1, so it pays to stock for the high demand:

    >>> import numpy as np
    >>> from skutility import CustomUtility, best_prediction
    >>> profit = CustomUtility(lambda y, order: 5 * np.minimum(y, order) - order)
    >>> best_prediction([[10, 20, 60], [5, 6, 7]], utility=profit)
    array([60.,  7.])
    """
    payoff = payoff_of(utility)
    values = as_floats(outcomes, "outcomes")
    if values.ndim != 2:
        raise ValueError(
            "outcomes must have shape (n_samples, n_outcomes); got shape "
            f"{values.shape}. For a single row, pass [outcomes]."
        )
    all_weights = _check_weights(weights, values.shape)
    landmarks = payoff.knots
    if isinstance(payoff, Surface):
        landmarks = np.union1d(landmarks, payoff.curve.turning_points)
    result = np.empty(len(values))
    for rows in blocks(len(values), 500_000 // values.shape[1]):
        share = all_weights[rows] / all_weights[rows].sum(axis=1, keepdims=True)
        # An impossible outcome, such as padding, must not widen the search.
        likeliest = np.take_along_axis(values[rows], share.argmax(axis=1)[:, None], 1)
        block = np.where(share > 0, values[rows], likeliest)
        order = np.argsort(block, axis=1)
        block, share = (np.take_along_axis(a, order, axis=1) for a in (block, share))
        mean = (block * share).sum(axis=1).clip(block[:, 0], block[:, -1])
        result[rows] = search(block, share, payoff, mean, landmarks, THOROUGH).best
    return result


def _check_weights(weights: ArrayLike | None, shape: tuple[int, ...]) -> Floats:
    if weights is None:
        return np.broadcast_to(1.0, shape)
    values = as_floats(weights, "weights")
    if values.shape not in (shape, shape[1:]):
        raise ValueError(
            f"weights must have shape {shape[1:]} or {shape}, like outcomes; got shape "
            f"{values.shape}."
        )
    check_weight_values(values, "weights")
    if not values.any(axis=-1).all():
        raise ValueError(
            "weights must hold a positive weight in every row, but all are zero in row "
            f"{np.argmin(values.any(axis=-1))}."
        )
    return np.broadcast_to(values, shape)
