"""Row weights from a utility."""

import numpy as np

from skutility._input import Floats
from skutility.distribution import quantiles
from skutility.utility import Payoff, RowValues, Surface, cases_for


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
