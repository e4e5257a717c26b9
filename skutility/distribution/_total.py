"""The distribution of each group's sum, by simulating the copula.

Plain draws would miss the tails and rare events, so this is importance sampling: in
each draw, the shock and the own term of one row in the group are spread more widely
than they should be, and the draw's weight makes up for it.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.special import ndtri

from skutility._input import Floats, Indices
from skutility.distribution._copula import outcomes_at, pieces
from skutility.distribution._distribution import Distribution, unchecked
from skutility.distribution._levels import EDGES, LEVELS

# Rows times draws, which take a few seconds. The fewest draws still estimate a
# probability of 0.05 to within 0.01. More than the most would be lost in keeping only
# the quantiles at LEVELS.
_BUDGET, _FEWEST_DRAWS, _MOST_DRAWS = 2 * 10**7, 1000, 20_000
# So widened, one draw in a hundred passes the level 1 − 10⁻⁶, and the middle of the
# distribution loses only a third of its draws.
_WIDER = 2.0
# The multiples of these irrational numbers fill the unit square evenly.
_STRIDES = (5**0.5 - 1) / 2, 2**0.5 - 1
# The weight of an outcome that is possible, but was never drawn.
_UNDRAWN = 1e-30


def totals(
    parts: Iterable[Distribution],
    sizes: Indices,
    correlation: float,
    rng: np.random.Generator,
) -> Iterator[Distribution]:
    """Yield the sums of groups with ``sizes`` rows, which stand group by group."""
    ends, groups = sizes.cumsum(), np.repeat(np.arange(len(sizes)), sizes)
    size, left = sizes[groups, None], ends[groups] - np.arange(len(groups)) - 1
    n_draws = int(np.clip(_BUDGET // len(groups), _FEWEST_DRAWS, _MOST_DRAWS))
    # Totals are never combined, so all groups can share one stratified set of draws.
    strides = np.outer([1 / n_draws, *_STRIDES], np.arange(n_draws))
    points = (rng.random((3, 1)) + strides) % 1
    widths = np.where([correlation > 0, correlation < 1], _WIDER, 1.0)
    shock, wide = widths[:, None] * ndtri(points[:2].clip(_UNDRAWN))
    shock_weights, carried = 1 / _density_ratio(shock, widths[0]), 0.0
    for rows, piece in pieces(parts, n_draws):
        own = rng.standard_normal((len(piece), n_draws))
        chosen = (points[2] * size[rows]).astype(np.intp) == left[rows, None]
        np.copyto(own, wide, where=chosen)
        terms = np.hstack(
            [
                outcomes_at(piece, shock, own, correlation),
                _density_ratio(own, widths[1]),
                _mean_and_range(piece),
            ]
        )
        # A group's rows may lie in several pieces.
        terms[0] += carried
        *whole, rest = np.split(terms, np.flatnonzero(left[rows] == 0) + 1)
        carried = rest.sum(axis=0)
        if whole:
            sums = np.array([group.sum(axis=0) for group in whole])
            draws, ratios = np.hsplit(sums[:, :-3], 2)
            weights = shock_weights / ratios
            weights /= weights.sum(axis=1, keepdims=True)
            kept = _with_extremes(*_at_levels(draws, weights), draws, weights)
            yield _with_mean(*kept, *sums[:, -3:].T)


def _mean_and_range(distribution: Distribution) -> Floats:
    """Return each row's mean, and the least and the most that it can be."""
    possible = np.where(distribution.weights > 0, distribution.outcomes, np.nan)
    ends = np.nanmin(possible, axis=1), np.nanmax(possible, axis=1)
    return np.column_stack([distribution.mean(), *ends])


def _density_ratio(scores: Floats, width: float) -> Floats:
    """Return how much likelier normal scores become by widening them."""
    return np.exp(scores**2 * ((1 - width**-2) / 2)) / width


def _at_levels(draws: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Reduce weighted draws to their quantiles at ``LEVELS``, and their probabilities.

    A value that several levels share is a point mass, and keeps its exact probability.
    """
    outcomes, below, up_to = np.empty((3, len(draws), len(LEVELS)))
    total = np.zeros(draws.shape[1] + 1)
    for row, order in enumerate(draws.argsort(axis=1)):
        values = draws[row].take(order)
        total[1:] = weights[row].take(order).cumsum()
        kept = outcomes[row] = values[total[1:].searchsorted(LEVELS)]
        below[row] = total[values.searchsorted(kept, "left")]
        up_to[row] = total[values.searchsorted(kept, "right")]
    tied = np.zeros((len(draws), len(EDGES)), dtype=bool)
    tied[:, 1:-1] = np.diff(outcomes) == 0
    # Between two quantiles, the edge is that of a point mass on either side, if any.
    edges = EDGES[1:-1].clip(up_to[:, :-1], below[:, 1:])
    edges = np.where(tied[:, :-2], up_to[:, :-1], edges)
    edges = np.where(tied[:, 2:], below[:, 1:], edges)
    edges = np.where(tied[:, 1:-1], EDGES[1:-1], edges)
    return outcomes, np.diff(np.sort(edges).clip(0, 1), prepend=0, append=1)


def _with_extremes(
    outcomes: Floats, masses: Floats, draws: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Add the outermost draws, to carry what lies beyond the levels into the mean."""
    probabilities = []
    for side, sign in (0, -1), (-1, 1):
        beyond = (sign * (draws - outcomes[:, [side]])).clip(0)
        reach = beyond.max(axis=1)
        excess = np.einsum("rm,rm->r", weights, beyond)
        probabilities.append(excess / np.where(reach > 0, reach, 1) + _UNDRAWN)
    outcomes = np.c_[draws.min(axis=1), outcomes, draws.max(axis=1)]
    return outcomes, np.c_[probabilities[0], masses, probabilities[1]]


def _with_mean(
    outcomes: Floats, weights: Floats, mean: Floats, least: Floats, most: Floats
) -> Distribution:
    """Make the means exact, by one factor on the weights on each side of them.

    A shift would leave no zero at zero, and no count whole. Where no draw lies beyond
    the mean, the least or the most that the total can be carries it.
    """
    np.copyto(outcomes[:, 0], least, where=outcomes[:, 0] >= mean)
    np.copyto(outcomes[:, -1], most, where=outcomes[:, -1] <= mean)
    gaps = outcomes - mean[:, None]
    up, down = (np.einsum("rm,rm->r", weights, g.clip(0)) ** 0.5 for g in (gaps, -gaps))
    factor = np.divide(down, up, out=np.ones(len(up)), where=(up > 0) & (down > 0))
    weights = weights * factor[:, None] ** np.sign(gaps)
    return unchecked(outcomes, weights / weights.sum(axis=1, keepdims=True))
