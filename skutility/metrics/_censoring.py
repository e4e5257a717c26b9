"""Score censored outcomes, by inverse probability of censoring weighting.

A row whose outcome is known stands in for the rows like it that were censored earlier
(Graf, Schmoor, Sauerbrei and Schumacher 1999). This assumes that censoring depends
neither on y nor on the features. Past a horizon too few rows are followed, so outcomes
and predictions are both cut off there.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, as_mask, as_target, as_weights, check_lengths
from skutility._wrapping import fitted_layers
from skutility.distribution import Distribution, unchecked

# The horizon is where the probability of still being followed falls under this. So no
# row stands for more than ten.
_MIN_FOLLOWED = 0.1


class ScoredRows(NamedTuple):
    """Outcomes up to the ``horizon``, and weights that are 0 where they are unknown."""

    y: Floats
    weights: Floats | None
    horizon: float

    def cut_off(self, distribution: Distribution) -> Distribution:
        check_lengths(y_true=len(self.y), distribution=len(distribution))
        if self.horizon == np.inf:
            return distribution
        outcomes = np.minimum(distribution.outcomes, self.horizon)
        return unchecked(outcomes, distribution.weights)


def scored_rows(
    y_true: ArrayLike,
    censored: ArrayLike | None,
    sample_weight: ArrayLike | None,
    max_horizon: float = np.inf,
) -> ScoredRows:
    """Return what a score should average over. The weights keep their sum."""
    y = as_target(y_true, "y_true")
    mask, given = (
        as_mask(censored, "censored", len(y)),
        as_weights(sample_weight, len(y)),
    )
    weights = np.ones(len(y)) if given is None else given
    if not weights[mask].any():
        return ScoredRows(y, given, np.inf)
    # The Kaplan–Meier estimate of being followed past each value, which SciPy has only
    # without weights. "At least 5" does not tell whether y is 5, so it leaves first.
    values, position = np.unique(y, return_inverse=True)
    leaving = np.bincount(position, weights * mask)
    at_risk = np.bincount(position, weights)[::-1].cumsum()[::-1]
    followed = np.cumprod(1 - leaving / at_risk.clip(np.finfo(float).tiny))
    horizon = min(values[followed < _MIN_FOLLOWED].min(initial=np.inf), max_horizon)
    if horizon < max_horizon and not weights[~mask & (y < horizon)].any():
        raise ValueError(
            "No exact value lies in the range in which enough rows are followed, so "
            "these rows cannot be scored. censored is True where y is only known to "
            "be at least its value."
        )
    # A row that reaches the horizon need only have been followed up to it.
    steps = np.minimum(position + 1, values.searchsorted(horizon))
    known = ~mask | (y >= horizon)
    weights = weights * known / np.r_[1, followed][steps]
    return ScoredRows(np.minimum(y, horizon), weights, float(horizon))


def check_censored_is_given(model: Any, censored: ArrayLike | None) -> None:
    """Refuse to take all rows for exact, if the model was fitted on censored ones."""
    if censored is None and any(
        getattr(layer, "_censored_", False)
        for layer in fitted_layers(model, same_units=True)
    ):
        raise ValueError(
            "This model was fitted with censored, so it needs censored= to be scored "
            "as well. Pass censored=False if all these rows are exact. In a search, a "
            "cross-validation or a pipeline, that takes metadata routing."
        )
