"""Learn the copula's correlation from how the rows of each group erred together."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.optimize import brentq

from skutility._input import Floats, Indices
from skutility._wrapping import Training
from skutility.distribution._copula import pieces, thresholds
from skutility.distribution._distribution import Distribution
from skutility.distribution._evidence import Cases
from skutility.distribution._levels import LEVELS
from skutility.distribution._ranks import cell_of, mean_over, own_cells
from skutility.distribution._source import Family, Source

# Terms of the series for a covariance. With one, a correlation of 0.3 between events
# of 1 in 100 would be taken for twice as much.
_TERMS = 6
# Another package's distributions may be slow, so only so many rows are asked for. Many
# groups tell more than large ones, but each keeps at least the second number of rows.
_ASKED_ROWS, _ROWS_IN_GROUP = 10_000, 20
# A normal score at which the density is 0.
_FAR = 40.0


class _Errors(NamedTuple):
    """Each row's normal ``score``, and its ``spread``: the slope of y on that score.

    A value with a probability of its own has the mean score of its cell. So the score
    is a function of the copula's, and ``terms`` are its coefficients in the orthonormal
    Hermite polynomials. The last of them stands for all the rest.
    """

    score: Floats
    spread: Floats
    terms: Floats


def correlation_of(source: Source, model: Any, training: Training) -> float | None:
    """Return what the source has learned, or else what the training rows show."""
    if training.groups is None or hasattr(source, "correlation"):
        return getattr(source, "correlation", None)
    rows = np.flatnonzero(training.case_weights)
    rows = rows[_sample(training.groups[rows])]
    if not len(rows):
        return None
    located = source.locate(model, training.rows.take(rows))
    parts = (source.family(part.places) for part in located)
    errors = _errors(parts, training.y[rows], training.least[rows])
    return _correlation(errors, training.groups[rows], training.case_weights[rows])


def _sample(labels: Any) -> Indices:
    """Choose rows at random, each with others of its group."""
    rng = np.random.default_rng(0)
    names, groups = np.unique(labels, return_inverse=True)
    groups = rng.permutation(len(names))[groups]
    rows = np.lexsort([rng.random(len(groups)), groups])
    groups, several = groups[rows], np.bincount(groups) > 1
    most = max(_ASKED_ROWS // max(several.sum(), 1), _ROWS_IN_GROUP)
    place = np.arange(len(rows)) - groups.searchsorted(groups)
    return np.sort(rows[several[groups] & (place < most)][:_ASKED_ROWS])


def held_out_correlation(
    training: Training,
    cases: Cases,
    exposure: Floats,
    family: Family,
    places: Floats,
) -> float | None:
    """Return the correlation of held-out errors; ``places`` are those of the cases."""
    if training.groups is None:
        return None
    # Copies of a row are one case, but may lie in several groups, as zeros do.
    keys = np.unique(training.originals + 1j * exposure, return_inverse=True)[1]
    case_of = np.full(len(keys), -1)
    case_of[keys[cases.rows]] = np.arange(len(cases.y))
    rows = np.flatnonzero((case_of[keys] >= 0) & (training.case_weights > 0))
    case, weights = case_of[keys[rows]], training.case_weights[rows]
    # Cases may be a sample, in which a row with copies is likelier to be.
    weights = weights * cases.weights[case] / np.bincount(case, weights)[case]
    parts = (part for _, part in family.in_blocks(places))
    errors = _errors(parts, cases.y, cases.least)
    errors = _Errors._make(field[case] for field in errors)
    return _correlation(errors, training.groups[rows], weights)


def _errors(parts: Iterable[Distribution], y: Floats, least: Floats) -> _Errors:
    found, y, censored = [], np.fmin(y, least), ~np.isnan(least)
    for rows, part in pieces(parts, len(LEVELS)):
        scores = mean_over(own_cells(part), np.positive)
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
        seen = mean_over(cell_of(part, y[rows], censored[rows]), np.positive)
        found.append(_Errors(seen, spread, np.array([*terms, rest]).T))
    return _Errors._make(map(np.concatenate, zip(*found, strict=True)))


def _correlation(errors: _Errors, labels: Any, weights: Floats) -> float | None:
    """Return the correlation under which pairs in a group agree as much as they did.

    At a correlation ρ, two scores have the covariance Σ ρᵏ·aₖ·bₖ, where a and b are
    their terms (Mehler's formula), so ties and zeros do not weaken the estimate. Rows
    count by their spread, as they do in a total, and groups by their precision.
    """
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if np.sum(sizes > 1) < 2:
        return None
    if not errors.spread.any():
        return 0.0
    # Distributions that are all too narrow, or of the wrong skew, tell of no shock.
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
