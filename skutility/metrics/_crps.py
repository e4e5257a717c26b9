"""The score of a whole distribution."""

import numpy as np
from numpy.typing import ArrayLike

from skutility.distribution import Distribution, as_distribution, row_blocks
from skutility.metrics._censoring import scored_rows
from skutility.relevance import antiderivative
from skutility.utility import RelevanceSource, relevance_curve


def crps(
    y_true: ArrayLike,
    distribution: Distribution | ArrayLike,
    *,
    relevance: RelevanceSource | None = None,
    sample_weight: ArrayLike | None = None,
    censored: ArrayLike | None = None,
) -> float:
    """Return the mean continuous ranked probability score.

    This is ``E|X − y| − E|X − X′|/2``, where X and X′ are independent draws from a
    row's distribution. It is a proper scoring rule (Gneiting and Raftery 2007), so it
    rewards distributions that are both sharp and calibrated. For a point prediction it
    is the absolute error.

    With a relevance φ it is the threshold-weighted CRPS of Gneiting and Ranjan (2011),
    ``∫ φ(z)·(F(z) − 1[y ≤ z])² dz``, where F is the row's cdf. It emphasises the values
    where φ is high, and is still proper: weighting the cases by φ(y) instead would
    reward a model for exaggerating.

    Read more in the :doc:`guide </distributions>`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true values.
    distribution : Distribution or array-like of shape (n_samples, n_outcomes)
        The predictive distributions. An array holds equally likely outcomes for each
        row.
    relevance : relevance transformer or Utility, default=None
        Already fitted on the training target, unless it needs no ``fit``. None is
        φ = 1.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    censored : array-like of bool, of shape (n_samples,), default=None
        True where y is right-censored (only a lower bound). The other rows then get
        inverse probability of censoring weights (Graf et al. 1999), which assume that
        censoring does not depend on the features. True and predicted values are capped
        at the point where the Kaplan–Meier probability of being uncensored falls below
        0.1. See :doc:`/censoring`.

    Returns
    -------
    float
        In the units of y. Lower is better; the best is 0.

    See Also
    --------
    skutility.make_crps_scorer : Makes a scorer for model selection.
    skutility.plot.CoverageDisplay : Checks the coverage of prediction intervals.

    References
    ----------
    Gneiting, T. and Raftery, A. E. (2007). Strictly proper scoring rules, prediction,
    and estimation. *Journal of the American Statistical Association*, 102, 359–378.

    Gneiting, T. and Ranjan, R. (2011). Comparing density forecasts using threshold- and
    quantile-weighted scoring rules. *Journal of Business and Economic Statistics*, 29,
    411–422.

    Graf, E., Schmoor, C., Sauerbrei, W. and Schumacher, M. (1999). Assessment and
    comparison of prognostic classification schemes for survival data. *Statistics in
    Medicine*, 18, 2529–2545.

    Examples
    --------
    >>> from skutility import Distribution, crps
    >>> crps([1], Distribution([[0, 4]]))
    1.0

    The squared difference is ¼ from 0 to 4, and here only the last unit counts:

    >>> from skutility import FunctionRelevance
    >>> round(crps([1], [[0, 4]], relevance=FunctionRelevance(lambda z: z > 3)), 9)
    0.25
    """
    curve = None if relevance is None else relevance_curve(relevance, "crps")
    y, case_weights, _ = scored = scored_rows(y_true, censored, sample_weight)
    given, scores = scored.cut_off(as_distribution(distribution)), np.empty(len(y))
    for rows in row_blocks(given):
        values = np.c_[y[rows], given.outcomes[rows]]
        if curve is not None:
            # The weighted score is the plain one, on an axis that φ has stretched.
            values = antiderivative(curve, values)
        error, weights = values[:, 1:] - values[:, :1], given.weights[rows]
        # The score is twice the mean quantile loss, which needs no pairs of outcomes.
        levels = np.cumsum(weights, axis=1) - weights / 2
        scores[rows] = 2 * (weights * error * ((error > 0) - levels)).sum(axis=1)
    return float(np.average(scores, weights=case_weights))
