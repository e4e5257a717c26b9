"""Impute the values of a target that are only known to be at least what was recorded.

This is iterative imputation in the manner of Buckley and James (1979), with a quantile
in place of their conditional mean. Each censored value is replaced by a quantile of
what lies above it, in the row's out-of-fold distribution. Each row keeps the level of
its quantile, and the levels are spread evenly, so nothing is random. The model is
fitted again until the imputed values converge.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from skutility._cross_fitting import CrossFitter
from skutility._input import Floats, Indices, Mask, as_mask, limit_generator, warn
from skutility._residual_model import fit_residual_model
from skutility._wrapping import Training, check_score_gets
from skutility.distribution import (
    Parameters,
    mean_deviation,
    pit_interval,
    quantiles_at,
)

# Past this share, the answer would be the model's assumptions and little else.
_MAX_CENSORED = 0.9
# The imputations have converged when they move y by under this share of its mean
# deviation. The moves are summed within quartiles of the imputed value, so that a rise
# in one and a fall in another do not cancel.
_TOLERANCE, _STRATA, _MAX_ROUNDS = 0.02, 4, 24
# No imputation passes this level of what lies above its value. The far tail is the
# least known, and a few values from it would set the mean.
_MAX_LEVEL = 0.95
# Its multiples modulo 1 are a low-discrepancy sequence, which needs no seed.
_INVERSE_GOLDEN_RATIO = (5**0.5 - 1) / 2


def impute_censored(
    training: Training,
    censored: ArrayLike | None,
    bounds: tuple[float, float],
    n_jobs: int | None,
    report: Callable[[str], None],
) -> Training:
    """Return the training rows with a likely true value for each censored one."""
    mask = as_mask(censored, "censored", len(training.y)) & (training.case_weights > 0)
    if not mask.any():
        return training
    _check_enough_exact(training, mask)
    check_score_gets({"censored": None}, training.rows.X)
    is_generator = isinstance(training.cv, Iterator)
    cv = [*limit_generator(training.cv)] if is_generator else training.cv
    # Copies of a row get one level, so that they stay copies.
    rows = np.flatnonzero(mask)
    rank = np.unique(training.first_copy[rows], return_inverse=True)[1]
    levels = np.minimum((0.5 + _INVERSE_GOLDEN_RATIO * rank) % 1, _MAX_LEVEL)
    training = replace(training, cv=cv, censored_at=np.where(mask, training.y, np.nan))
    # One search chooses the model for all rounds; the final fit then searches again.
    as_given = training
    if training.has_search:
        training = training.after_search(training.fit_all())

    shares = training.case_weights[rows] / training.case_weights.sum()
    corrections, reversals, last_totals = False, 0, np.zeros(_STRATA)
    for count in range(1, _MAX_ROUNDS + 1):
        report(f"imputing the censored values, round {count}")
        fitter = CrossFitter(training, n_jobs)
        imputed, size = _impute_once(fitter, rows, levels, bounds, corrections)
        current, y = training.y[rows], training.y.copy()
        moves = shares * ((imputed - current) / size).clip(-3, 3)
        strata = np.array_split(moves[np.argsort(imputed + current)], _STRATA)
        totals = np.array([stratum.sum() for stratum in strata])
        # Kesten's rule: each change of direction shortens the steps, which ends cycles.
        reversals += bool(totals @ last_totals < 0)
        y[rows] += (imputed - current) / (1 + reversals)
        converged = np.abs(totals).sum() / (1 + reversals) < _TOLERANCE
        training, last_totals = replace(training, y=y), totals
        if converged and corrections:
            break
        # Where nearly all is censored, corrections would only memorise the imputations.
        # So they start once the wrapped model has carried its own trend there.
        corrections = corrections or converged or count >= _MAX_ROUNDS * 2 // 3
    else:
        warn(
            f"The censored values were still moving after {_MAX_ROUNDS} rounds, so "
            "forecasts may be too low. The upper tail has too few exact values."
        )
    return replace(as_given, y=training.y)


def _check_enough_exact(training: Training, mask: Mask) -> None:
    share = np.average(mask, weights=training.case_weights)
    exact = training.y[~mask & (training.case_weights > 0)]
    meaning = "censored is True where y is only known to be at least its value."
    if share > _MAX_CENSORED:
        raise ValueError(
            f"{share:.0%} of the rows are censored, and at most {_MAX_CENSORED:.0%} "
            f"may be. {meaning}"
        )
    if not np.ptp(exact):
        raise ValueError(
            "The rows that are not censored all have the same y, so its distribution "
            f"cannot be estimated. {meaning}"
        )


def _impute_once(
    fitter: CrossFitter,
    rows: Indices,
    levels: Floats,
    bounds: tuple[float, float],
    corrections: bool,
) -> tuple[Floats, Floats]:
    """Return a quantile from above each recorded value, and the row's error size."""
    # Relocated distributions would feed their unseen tail back into the next round.
    fit = fit_residual_model(
        fitter,
        bounds,
        method="residuals",
        blocked=False,
        corrections=corrections,
        relocate=False,
    )
    training, parameters, index = (
        fitter.training,
        fit.parameters,
        fit.data.index_of_row[rows],
    )
    # Rows that no fold held out make do with the final model.
    if len(missing := np.flatnonzero(index < 0)):
        blocks = fit.model.predict(fitter.model, training.rows.take(rows[missing]))
        index[missing] = len(parameters) + np.arange(len(missing))
        parameters = Parameters.concatenate(
            [parameters, *(b.parameters for b in blocks)]
        )
    recorded, (imputed, size) = training.censored_at[rows], np.empty((2, len(rows)))
    for part, distribution in fit.model.family.in_blocks(parameters.take(index)):
        above = (1 - pit_interval(distribution, recorded[part])[0]).clip(0)
        level = 1 - above * (1 - levels[part])
        imputed[part] = quantiles_at(distribution, level[:, None])[:, 0]
        size[part] = mean_deviation(distribution)
    return np.maximum(imputed, recorded), size + np.finfo(float).tiny
