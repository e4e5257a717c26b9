"""The score of a whole distribution."""

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import as_target, as_weights, check_lengths
from skutility.distribution import Distribution, as_distribution, row_blocks


def crps(
    y_true: ArrayLike,
    distribution: Distribution | ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the mean continuous ranked probability score.

    This is ``E|X − y| − E|X − X′|/2``, where X and X′ are independent draws from a
    row's distribution. It rewards distributions that are both narrow and honest. For
    a single outcome it is the absolute error.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true values.
    distribution : Distribution or array-like of shape (n_samples, n_outcomes)
        What was predicted; the outcomes of an array are equally likely.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    float
        In the units of y. Lower is better; the best is 0.

    Examples
    --------
    >>> from skutility import Distribution, crps
    >>> crps([1], Distribution([[0, 4]]))
    1.0
    """
    y, given = as_target(y_true, "y_true"), as_distribution(distribution)
    check_lengths(y_true=len(y), distribution=len(given))
    scores = np.empty(len(y))
    for rows in row_blocks(given):
        error, weights = given.outcomes[rows] - y[rows, None], given.weights[rows]
        # The score is twice the mean quantile loss, which needs no pairs of outcomes.
        levels = np.cumsum(weights, axis=1) - weights / 2
        scores[rows] = 2 * (weights * error * ((error > 0) - levels)).sum(axis=1)
    return float(np.average(scores, weights=as_weights(sample_weight, len(y))))
