"""Row weights from a utility, and the check that they earn more than none."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from skutility._input import Floats, check_jobs
from skutility._statistics import weighted_quantiles
from skutility._wrapping import Training
from skutility.decision import Goal
from skutility.utility import Surface, cases_for


def with_utility_weights(training: Training, goal: Goal, weighting: float) -> Training:
    """Multiply the user's weights by (1 − λ) + λ·φ(y), and keep their total."""
    if weighting == 0:
        return training
    y, given = training.y, training.user_weights
    given = np.ones(len(y)) if given is None else given
    weights = given * ((1 - weighting) + weighting * _relevance(y, given, goal))
    if not weights.any():
        raise ValueError(
            "weighting=1 leaves every row a weight of zero, because no value of y has "
            "any relevance. Check the relevance, or lower weighting."
        )
    return replace(training, weights=weights * (given.sum() / weights.sum()))


def _relevance(y: Floats, weights: Floats, goal: Goal) -> Floats:
    """Return φ or, without one, what an exact prediction gains over the median."""
    if isinstance(payoff := goal.payoff, Surface):
        return payoff.curve(y)
    median = np.full(len(y), weighted_quantiles(y, weights, np.array([0.5]))[0])
    cases = cases_for(payoff, y, median, None, goal.values)
    gain = cases.each(lambda a, b, **row: payoff(a, a, **row) - payoff(a, b, **row))
    gain = gain.clip(0)
    return gain / (gain[weights > 0].max() or 1.0)


def fit_without_decision(
    training: Training, goal: Goal, test_weights: bool, n_jobs: int | None
) -> tuple[Any, bool]:
    """Return the fitted model, and whether the utility's weights were kept.

    They help where misses are costly, and often do harm where both errors cost alike.
    So with ``test_weights``, they are kept only if they earn more out of fold.
    """
    training.check_weights()
    if not test_weights or training.weights is training.user_weights:
        return training.fit_all(), True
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
    payoff, values, allowed = goal.take(rows)
    without, weighted = (
        payoff.trial(training.y[rows], allowed.nearest(forecast), **values)
        for forecast in forecasts[:, known]
    )
    # Where the payoff of a forecast is undefined, its row counts for neither model.
    with np.errstate(invalid="ignore"):
        better = bool(np.nansum(training.case_weights[rows] * (weighted - without)) > 0)
    return training.fit_all() if better else model, better
