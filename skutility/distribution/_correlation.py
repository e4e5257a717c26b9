"""Estimate the copula's correlation, by the method of moments on normal scores."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.optimize import brentq

from skutility._input import Floats, Indices
from skutility.distribution._copula import pieces, thresholds
from skutility.distribution._distribution import Distribution
from skutility.distribution._levels import LEVELS
from skutility.distribution._ranks import (
    mean_over,
    pit_interval,
    pit_intervals_of_outcomes,
)

# Terms of the series for a covariance. With one, a correlation of 0.3 between events
# of 1 in 100 would be taken for twice as much.
_TERMS = 6
# A normal score at which the density is 0.
_FAR = 40.0


class _NormalScores(NamedTuple):
    """Each row's normal ``score``, and its ``spread``: the slope of y on that score.

    A value with a probability of its own has the mean score of its levels. So the score
    is a function of the copula's, and ``terms`` are its coefficients in the orthonormal
    Hermite polynomials. The last of them stands for all the rest.
    """

    score: Floats
    spread: Floats
    terms: Floats


def fit_correlation(
    parts: Iterable[Distribution],
    y: Floats,
    censored_at: Floats,
    rows: Indices,
    groups: Any,
    weights: Floats,
) -> float | None:
    """Return the correlation within groups, or None if too few have several rows.

    ``parts``, ``y`` and ``censored_at`` describe distinct observations. ``rows`` picks
    one of them for each entry of ``groups`` and ``weights``.
    """
    scores = _normal_scores(parts, y, censored_at)
    return _match_moments(_NormalScores._make(f[rows] for f in scores), groups, weights)


def _normal_scores(
    parts: Iterable[Distribution], y: Floats, censored_at: Floats
) -> _NormalScores:
    found, y, censored = [], np.fmin(y, censored_at), ~np.isnan(censored_at)
    for rows, part in pieces(parts, len(LEVELS)):
        scores = mean_over(pit_intervals_of_outcomes(part), np.positive)
        weighted, centred = part.weights * scores, part.outcomes - part.mean()[:, None]
        variance, joint = (
            np.einsum("rm,rm->r", weighted, v) for v in (scores, centred)
        )
        spread = np.divide(joint, variance, out=np.zeros(len(part)), where=variance > 0)
        steps = np.nan_to_num(thresholds(part), posinf=_FAR, neginf=-_FAR)
        last, term = 0.0, np.diff(scores) * np.exp(-(steps**2) / 2) / np.sqrt(2 * np.pi)
        terms = []
        for k in range(1, _TERMS):
            terms.append(term.sum(axis=1) / np.sqrt(k))
            last, term = term, (steps * term - np.sqrt(k - 1) * last) / np.sqrt(k)
        rest = np.sqrt((variance - np.square(terms).sum(axis=0)).clip(0))
        seen = mean_over(pit_interval(part, y[rows], censored[rows]), np.positive)
        found.append(_NormalScores(seen, spread, np.array([*terms, rest]).T))
    return _NormalScores._make(map(np.concatenate, zip(*found, strict=True)))


def _match_moments(errors: _NormalScores, labels: Any, weights: Floats) -> float | None:
    """Return the correlation that gives pairs in a group their observed covariance.

    At a correlation ρ, two scores have the covariance Σ ρᵏ·aₖ·bₖ, where a and b are
    their terms (Mehler's formula), so ties and zeros do not weaken the estimate. Rows
    count by their spread, as they do in a total, and groups by their precision.
    """
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if np.sum(sizes > 1) < 2:
        return None
    if not errors.spread.any():
        return 0.0
    # Standardise, so that distributions that are all too narrow or all shifted do not
    # pass for a common shock.
    variance = np.square(errors.terms).sum(axis=1)
    scores = errors.score - variance * (weights @ errors.score) / (weights @ variance)
    scores *= np.sqrt(weights @ variance / (weights @ scores**2 or 1.0))
    shares = weights * errors.spread / errors.spread.max()

    def over_pairs(values: Floats) -> Floats:
        parts = shares * values
        return np.square(np.bincount(groups, parts)) - np.bincount(groups, parts**2)

    alone = np.bincount(groups, shares**2 * variance)
    kept = alone > 0
    seen, *series = (
        over_pairs(v)[kept] / alone[kept] for v in (scores, *errors.terms.T)
    )
    counts = np.bincount(groups, weights**2)[kept] / np.bincount(groups, weights)[kept]

    def excess(correlation: float) -> float:
        expected = correlation * polyval(correlation, series)
        return float(counts * series[0] @ ((seen - expected) / (1 + expected) ** 2))

    if excess(0.0) <= 0:
        return 0.0
    return 1.0 if excess(1.0) >= 0 else float(brentq(excess, 0, 1))
