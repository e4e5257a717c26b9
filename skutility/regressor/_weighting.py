"""Row weights from a utility, and the check that they earn more than none."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from skutility._input import Floats, check_jobs
from skutility._wrapping import Training
from skutility.decision import Allowed
from skutility.distribution import quantiles
from skutility.utility import Payoff, RowValues, Surface, cases_for, take_values


def row_weights(
    y: Floats,
    payoff: Payoff,
    strength: float,
    user_weights: Floats | None,
    values: RowValues,
) -> Floats | None:
    """Return (1 − λ) + λ·φ(y) times the user's weights, with the user's total."""
    if strength == 0:
        return user_weights
    given = np.ones(len(y)) if user_weights is None else user_weights
    weights = given * ((1 - strength) + strength * _stakes(y, payoff, given, values))
    if not weights.any():
        raise ValueError(
            "weighting=1 leaves every row a weight of zero, because no value of y has "
            "any relevance. Check the relevance, or lower weighting."
        )
    return weights * (given.sum() / weights.sum())


def _stakes(y: Floats, payoff: Payoff, weights: Floats, values: RowValues) -> Floats:
    """Return φ or, without one, what an exact prediction gains over the median."""
    if isinstance(payoff, Surface):
        return payoff.curve(y)
    typical = np.full(len(y), quantiles(y, weights, np.array([0.5]))[0])
    cases = cases_for(payoff, y, typical, None, values)
    gain = cases.each(
        lambda a, b, **row: payoff(a, a, **row) - payoff(a, b, **row)
    ).clip(0)
    return gain / (gain[weights > 0].max() or 1.0)


def fit_weighted_if_better(
    training: Training,
    payoff: Payoff,
    values: RowValues,
    allowed: Allowed,
    n_jobs: int | None,
) -> tuple[Any, bool]:
    """Fit with the utility's weights if they earn more out of fold; tell if they do.

    They help where misses are dear, and often do harm under even stakes.
    """
    plain = replace(training, weights=training.user_weights)
    model, splits = plain.fit_all(), training.splits()
    jobs = [
        delayed(candidate.after_search(model).fit_fold)(split, False)
        for candidate in (plain, training)
        for split in splits
    ]
    folds = Parallel(check_jobs(n_jobs, len(jobs)))(jobs)
    forecasts = np.concatenate([fold.forecast for fold in folds]).reshape(2, -1)
    known = ~np.isnan(forecasts).any(axis=0)
    rows = np.concatenate([split.test for split in splits])[known]
    y, own, limits = training.y[rows], take_values(values, rows), allowed.take(rows)
    without, weighted = (
        payoff.trial(y, limits.nearest(forecast), **own)
        for forecast in forecasts[:, known]
    )
    # Where the payoff of a forecast is undefined, its row counts for neither model.
    with np.errstate(invalid="ignore"):
        better = bool(np.nansum(training.case_weights[rows] * (weighted - without)) > 0)
    return training.fit_all() if better else model, better
