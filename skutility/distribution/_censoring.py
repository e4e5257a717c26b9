"""Complete a target that is in part only known to be at least its value.

This is iterative single imputation, in the manner of Buckley and James (1979), with a
quantile in place of their conditional mean. Each censored value is replaced by a
quantile of what lies above it, in a distribution made without its row. Each row keeps
its level of that quantile, and the levels are spread evenly, so nothing is random. The
model is fitted again until the imputed values settle.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, Indices, Mask, as_mask, limit_generator, warn
from skutility._wrapping import Training, check_score_gets, steps_ignore_target
from skutility.distribution._cross_fit import CrossFit
from skutility.distribution._distribution import mean_deviation, quantiles_at
from skutility.distribution._estimate import Estimate
from skutility.distribution._features import Features
from skutility.distribution._ranks import cell_of

# Past this share, the answer would be the law's assumptions and little else.
_MOST_CENSORED = 0.9
# The draws have settled when they move y by under this share of the errors' size. That
# is summed over strata of their height, so that a rise and a fall do not cancel.
_SETTLED, _STRATA, _MAX_ROUNDS = 0.02, 4, 24
# No draw passes this level of what lies above its value. The far tail is the least
# known, and a few draws from it would set the mean.
_LUCKIEST = 0.95
# Its multiples spread evenly over any stretch of rows, with no seed.
_GOLDEN = (5**0.5 - 1) / 2


def completed(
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
    _check_enough(training, mask)
    check_score_gets({"censored": None}, training.rows.X)
    once = isinstance(training.cv, Iterator)
    cv = [*limit_generator(training.cv)] if once else training.cv
    # Copies of a row get one draw, so that they stay copies.
    rows = np.flatnonzero(mask)
    keys = training.originals[rows]
    luck = (0.5 + _GOLDEN * np.unique(keys, return_inverse=True)[1]) % 1
    luck = np.minimum(luck, _LUCKIEST)
    training = replace(training, cv=cv, least=np.where(mask, training.y, np.nan))
    # One search chooses the model for all rounds; the final fit then searches again.
    as_given = training
    if training.searches:
        training = training.after_search(training.fit_all())
    corrected, shares = False, training.case_weights[rows] / training.case_weights.sum()
    reversals, last_totals = 0, np.zeros(_STRATA)
    for count in range(1, _MAX_ROUNDS + 1):
        report(f"completing the censored values, round {count}")
        draws, size = _drawn(training, rows, luck, bounds, n_jobs, corrected)
        current, y = training.y[rows], training.y.copy()
        moves = shares * ((draws - current) / size).clip(-3, 3)
        strata = np.array_split(moves[np.argsort(draws + current)], _STRATA)
        totals = np.array([stratum.sum() for stratum in strata])
        # Kesten's rule: each change of direction shortens the steps, so jitter ends.
        reversals += bool(totals @ last_totals < 0)
        y[rows] += (draws - current) / (1 + reversals)
        settled = np.abs(totals).sum() / (1 + reversals) < _SETTLED
        training, last_totals = replace(training, y=y), totals
        if settled and corrected:
            break
        # Where nearly all is censored, corrections would only learn the draws by heart.
        # So the wrapped model first carries its own trend there.
        corrected = corrected or settled or count >= _MAX_ROUNDS * 2 // 3
    else:
        warn(
            f"The censored values were still moving after {_MAX_ROUNDS} rounds, so "
            "forecasts may be too low. Too few rows show how far y goes."
        )
    return replace(as_given, y=training.y)


def _check_enough(training: Training, mask: Mask) -> None:
    share = np.average(mask, weights=training.case_weights)
    seen = training.y[~mask & (training.case_weights > 0)]
    if share > _MOST_CENSORED or not np.ptp(seen):
        raise ValueError(
            f"{share:.0%} of the rows are censored, and the others have "
            f"{len(np.unique(seen))} distinct value(s), which cannot tell how far y "
            f"goes. At most {_MOST_CENSORED:.0%} may be censored. The mask is True "
            "where y is only known to be at least its value."
        )


def _drawn(
    training: Training,
    rows: Indices,
    luck: Floats,
    bounds: tuple[float, float],
    n_jobs: int | None,
    corrected: bool,
) -> tuple[Floats, Floats]:
    """Return a draw from above each row's least value, and the size of its errors."""
    folds = CrossFit(training, None, n_jobs, 0, lambda _: None)
    unseen, model = folds.by_cv(), folds.model
    free = corrected and steps_ignore_target(model, training.rows.X, training.y)
    features = Features.fit(model, training, free)
    # Relocated distributions would feed their unseen tail back into the next round.
    source, held_out, found = Estimate.fit(
        model,
        training,
        [unseen],
        bounds,
        features,
        False,
        corrected=corrected,
        relocated=False,
    )
    case = np.full(len(training.y), -1)
    case[training.originals[held_out]] = np.arange(len(held_out))
    case = case[training.originals[rows]]
    places = found[case]
    # Rows that no fold held out make do with the final model.
    if len(rest := np.flatnonzero(case < 0)):
        located = source.locate(model, training.rows.take(rows[rest]))
        places[rest] = np.vstack([part.places for part in located])
    least, draws, size = training.least[rows], np.empty(len(rows)), np.empty(len(rows))
    for part, stated in source.family.in_blocks(places):
        under = cell_of(stated, least[part])[0]
        levels = 1 - (1 - under).clip(0) * (1 - luck[part])
        draws[part] = quantiles_at(stated, levels[:, None])[:, 0]
        size[part] = mean_deviation(stated)
    return np.maximum(draws, least), size + np.finfo(float).tiny
