"""Exponential smoothing of actual against expected values, at several half-lives.

Each half-life is an expert that proposes a correction, and "no change" is one more.
The experts are averaged with exponential weights, by their recent loss (Cesa-Bianchi
and Lugosi 2006). Errors that are alike in neighbouring rows flatter a quick expert,
though they may have died away by the next forecast. So each expert is mainly judged by
the correction that it proposed some rows earlier.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from skutility._input import Floats
from skutility._persistence import storable
from skutility._statistics import SerialDependence

# The half-lives are 1 to 2,187 batches.
_DECAY = 0.5 ** (1 / 3.0 ** np.arange(8))
# The prior log odds of "no change" against any three other experts together.
_LOG_ODDS_OF_NO_CHANGE = 2.0
# The share of an expert's loss that is remembered after one more independent batch.
_LOSS_MEMORY = 0.93
# The loss is Student's t with these degrees of freedom, so one outlier proves little.
_DEGREES_OF_FREEDOM = 10
# No expert falls further behind than this, so each can soon take over after a change.
_MAX_LOSS = 12
# Each row's size is blended with this share of the batch's mean one, or else rows that
# were expected to be near 0 would veto any correction of the others.
_POOLED_SIZE = 0.3
# A batch's in-sample loss counts only if its effective number of rows exceeds this.
_MIN_EFFECTIVE_ROWS = 4
# The dispersion is itself smoothed. One batch counts as at most four times the current
# value, and the variance of a batch is at least half that of independent rows.
_DISPERSION_MEMORY, _MAX_DISPERSION_RATIO, _MIN_VARIANCE_INFLATION = 0.9, 4, 0.5


class Batch(NamedTuple):
    """Rows in time order, whose ``errors`` are actual less expected values.

    A correction adds a multiple of one of the ``regressors``, of shape (n_regressors,
    n_rows), to the expected value. ``variance`` is each error's expected square.
    """

    errors: Floats
    regressors: Floats
    variance: Floats

    def errors_by_expert(self, sums: Floats) -> Floats:
        """Return the errors that each expert leaves, beginning with "no change"."""
        corrections = _coefficients(sums)[..., None] * self.regressors[:, None]
        corrections = corrections.reshape(-1, len(self.errors))
        return np.vstack([self.errors, self.errors - corrections])

    def loss_by_expert(self, sums: Floats, variance_of_total: float) -> Floats:
        """Return each expert's negative log likelihood, up to a constant."""
        # A ratio of sums is the least squares fit under these weights.
        size = np.abs(self.regressors[0])
        size = size + _POOLED_SIZE * (size.mean() or 1.0)
        weights = size.sum() / size / variance_of_total
        squares = self.errors_by_expert(sums) ** 2 @ weights
        # With several rows, the scatter that no expert explains tells their variance.
        unexplained = squares.min() if len(self.errors) > 1 else 0.0
        freedom = _DEGREES_OF_FREEDOM + unexplained
        return (freedom + 1) / 2 * np.log1p((squares - unexplained) / freedom)


@storable
@dataclass(frozen=True)
class Smoother:
    """The running sums of all experts, and their losses.

    ``sums`` has a column for each half-life, with the discounted sum of the errors and
    then that of each regressor. ``lagged_sums`` is their state at least one lag and one
    batch ago, and ``checkpoint`` the state that will take its place.

    ``lasting_loss`` is that of the lagged sums. ``prompt_loss`` is that of the sums one
    batch ago, and ``own_loss`` that of the latest batch under its own sums; these two
    count only until the lagged sums have caught up. ``dispersion`` is how many times
    more the total error of a batch varies than the training rows suggested.
    """

    sums: Floats
    checkpoint: Floats
    lagged_sums: Floats
    lasting_loss: Floats
    prompt_loss: Floats
    own_loss: Floats
    rows_since_checkpoint: int = 0
    dispersion: float = 1.0

    @classmethod
    def start(cls, n_regressors: int) -> Self:
        sums = np.zeros((1 + n_regressors, len(_DECAY)))
        loss = np.zeros(1 + n_regressors * len(_DECAY))
        return cls(sums, sums, sums, loss, loss, loss)

    def correction(self) -> Floats:
        """Return the coefficient of each regressor."""
        return _average(self.sums, self.lasting_loss + self.prompt_loss + self.own_loss)

    def lagged_correction(self, later: Self) -> Floats:
        """Return coefficients that had not seen a batch, weighted by the loss on it."""
        return _average(self.lagged_sums, later.lasting_loss)

    def after(self, batch: Batch, dependence: SerialDependence) -> Self:
        """Return the state after one more batch."""
        n_rows, lag = len(batch.errors), dependence.lag
        totals = np.r_[batch.errors.sum(), batch.regressors.sum(axis=1)]
        sums = _DECAY * self.sums + totals[:, None]
        dependent_rows = min(n_rows, dependence.autocorrelation_time)
        inflation = dependent_rows * self.dispersion
        variance_of_total = inflation * batch.variance.sum()
        # A batch that is shorter than the lag is only a part of one piece of evidence.
        share = min(n_rows / lag, 1)
        lagged, prompt, own = (
            share * batch.loss_by_expert(state, variance_of_total)
            for state in (self.lagged_sums, self.sums, sums)
        )
        lasting = _LOSS_MEMORY**share * self.lasting_loss + lagged

        left = _weights(lasting) @ batch.errors_by_expert(self.lagged_sums).sum(axis=1)
        ratio = min(left**2 / variance_of_total, _MAX_DISPERSION_RATIO)
        new_inflation = inflation * (ratio + _DISPERSION_MEMORY * (1 - ratio))
        new_inflation = min(max(new_inflation, _MIN_VARIANCE_INFLATION), n_rows)

        # One period alone, such as a holiday, must not pass for a lasting change.
        independent_rows = n_rows / max(inflation, dependent_rows)
        new = replace(
            self,
            sums=sums,
            lasting_loss=(lasting - lasting.min()).clip(max=_MAX_LOSS),
            prompt_loss=(1 - share) * self.prompt_loss + (n_rows < lag) * prompt,
            own_loss=max(1 - _MIN_EFFECTIVE_ROWS / independent_rows, 0) * own,
            rows_since_checkpoint=self.rows_since_checkpoint + n_rows,
            dispersion=new_inflation / dependent_rows,
        )
        if new.rows_since_checkpoint < lag:
            return new
        lagged_sums = sums if n_rows >= lag else self.checkpoint
        return replace(
            new, checkpoint=sums, lagged_sums=lagged_sums, rows_since_checkpoint=0
        )


def _coefficients(sums: Floats) -> Floats:
    """Return what each expert proposes: its sum of errors over that of a regressor."""
    errors, regressors = sums[0], sums[1:]
    zeros = np.zeros(regressors.shape)
    return np.divide(errors, regressors, out=zeros, where=regressors != 0)


def _weights(loss: Floats) -> Floats:
    penalty = np.full(len(loss), _LOG_ODDS_OF_NO_CHANGE + np.log((len(loss) - 1) / 3))
    penalty[0] = 0
    return softmax(-loss - penalty)


def _average(sums: Floats, loss: Floats) -> Floats:
    weights = _weights(loss)[1:].reshape(-1, len(_DECAY))
    return (weights * _coefficients(sums)).sum(axis=1)
