"""The search for the prediction of highest expected utility, for many rows at once."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, blocks
from skutility.utility import Payoff

# Payoffs computed in one call, and outcomes held at once.
_PAYOFFS_PER_CALL = 48_000
_OUTCOMES_PER_BLOCK = 32_000
# Expected utilities this close, relative to their size, differ only by rounding.
_TIE = 1e-12


class Effort(NamedTuple):
    """How many candidates are outcomes, how many are evenly spaced, and the zooms.

    Where expected utility is level around the anchor, the next improvement may be far
    away and tiny. A gain under ``slack`` × the range of values is not worth the move.
    """

    ranked: int
    even: int
    zooms: int
    slack: float


QUICK = Effort(ranked=16, even=8, zooms=2, slack=5e-4)
THOROUGH = Effort(ranked=64, even=32, zooms=6, slack=0.0)


class Choice(NamedTuple):
    """Each row's best prediction, its expected utility, and the stretch that ties."""

    best: Floats
    value: Floats
    tied_from: Floats
    tied_to: Floats


def search(
    outcomes: Floats,
    weights: Floats,
    payoff: Payoff,
    anchor: Floats,
    landmarks: Floats,
    effort: Effort = QUICK,
) -> Choice:
    """Maximise each row's expected utility; ties go to the value nearest its anchor.

    ``outcomes`` is sorted along each row, and each row of ``weights`` sums to 1.
    ``landmarks`` are candidates that all rows share.
    """
    weights = np.broadcast_to(weights, outcomes.shape)
    found = [
        _search_block(
            outcomes[rows], weights[rows], payoff, anchor[rows, None], landmarks, effort
        )
        for rows in blocks(len(outcomes), _OUTCOMES_PER_BLOCK // outcomes.shape[1])
    ]
    return Choice(*(np.concatenate(column) for column in zip(*found, strict=True)))


def _expected(
    outcomes: Floats, weights: Floats, payoff: Payoff, candidates: Floats
) -> Floats:
    result = np.zeros(candidates.shape)
    columns_per_call = max(1, _PAYOFFS_PER_CALL // candidates.shape[1])
    for rows in blocks(len(outcomes), columns_per_call // outcomes.shape[1]):
        for columns in blocks(outcomes.shape[1], columns_per_call):
            values = payoff(outcomes[rows, None, columns], candidates[rows, :, None])
            result[rows] += np.einsum("rcm,rm->rc", values, weights[rows, columns])
    return result


def _search_block(
    outcomes: Floats,
    weights: Floats,
    payoff: Payoff,
    anchor: Floats,
    landmarks: Floats,
    effort: Effort,
) -> Choice:
    n_rows, n_outcomes = outcomes.shape
    ranks = np.linspace(0, n_outcomes - 1, min(effort.ranked, n_outcomes)).round()
    candidates = np.c_[
        anchor,
        outcomes[:, ranks.astype(np.intp)],
        _between(outcomes[:, :1], outcomes[:, -1:], effort.even),
        np.broadcast_to(landmarks, (n_rows, len(landmarks))),
    ]
    values = _expected(outcomes, weights, payoff, candidates)
    tolerance = _TIE * np.abs(values).max(axis=1, keepdims=True)

    def leader() -> tuple[Floats, Floats, np.ndarray]:
        top = values.max(axis=1, keepdims=True)
        tied = values >= top - tolerance
        distance = np.where(tied, np.abs(candidates - anchor), np.inf)
        best = np.take_along_axis(candidates, distance.argmin(axis=1)[:, None], axis=1)
        return best, top, tied

    for _ in range(effort.zooms):
        best, _top, _tied = leader()
        left, right = _neighbours(candidates, best)
        # Payoffs often have a corner where ŷ equals an outcome, so try those too.
        closer = np.c_[
            _between(left, best, 2),
            _between(best, right, 2),
            *_neighbours(outcomes, best),
        ]
        candidates = np.c_[candidates, closer]
        values = np.c_[values, _expected(outcomes, weights, payoff, closer)]
    level = np.abs(values - values[:, :1]) <= tolerance
    on_plateau = (level & (candidates != anchor)).any(axis=1)
    gain = values.max(axis=1) - values[:, 0]
    stays = on_plateau & (gain <= effort.slack * np.ptp(values, axis=1))
    values[stays[:, None] & ~level] = -np.inf
    best, top, tied = leader()
    tied_to = _end_of_tie(candidates, tied, best)
    return Choice(
        best[:, 0], top[:, 0], -_end_of_tie(-candidates, tied, -best), tied_to
    )


def _between(low: Floats, high: Floats, count: int) -> Floats:
    return low + (high - low) * (np.arange(1, count + 1) / (count + 1))


def _neighbours(values: Floats, center: Floats) -> tuple[Floats, Floats]:
    """Return each row's nearest value on either side, or else the centre."""
    # Two formulas can give one candidate twice, a rounding error apart.
    gap = 1e-15 * np.abs(center) + 1e-12 * np.ptp(values, axis=1, keepdims=True)
    left = np.where(values < center - gap, values, -np.inf).max(axis=1, keepdims=True)
    right = np.where(values > center + gap, values, np.inf).min(axis=1, keepdims=True)
    return np.where(np.isinf(left), center, left), np.where(
        np.isinf(right), center, right
    )


def _end_of_tie(candidates: Floats, tied: np.ndarray, best: Floats) -> Floats:
    """Return how far the tie runs to the right; infinitely, if no candidate ends it."""
    worse = np.where(~tied & (candidates > best), candidates, np.inf).min(axis=1)
    end = np.where(candidates < worse[:, None], candidates, -np.inf).max(axis=1)
    stretch = np.where(tied, candidates, np.inf).min(axis=1) < end
    return np.where(np.isinf(worse) & stretch, np.inf, end)
