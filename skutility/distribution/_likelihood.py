"""Fit the law to held-out cases, by penalised maximum likelihood.

P(y ≤ v) = logistic(g((h(v) − h(centre)) / σ − δ)). Both h and g are rising splines,
and δ and log σ are linear in given terms. A case counts by the probability of its
*cell*, the values that would have been recorded as its y: a step of the grid, all
beyond a limit or a censored value, or a hair.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from skutility._input import Floats, Mask
from skutility.distribution._evidence import tamed
from skutility.distribution._law import Law
from skutility.distribution._levels import EDGES, LEVELS, quantiles
from skutility.distribution._shape import Shape

# g has one slope at 0, and another for each tail from this many σ on.
_TAIL = 5.0
# The log slopes of g that make ε about normal. Errors in logarithms are drawn towards
# them, since a logistic tail would soon rule the mean. So are errors whose tail
# censoring hides, where it would overstate the high quantiles.
_NORMAL = np.log([1.9, 0.94, 1.9])
# Where censoring hides the upper tail of a positive target, it is taken to be lighter
# than a log-normal's, as a Weibull's is. Otherwise that unseen tail inflates the mean.
_LIGHTER_TAIL = 0.7
_LEAST_INDEX = 2.0
# The knots of h, and how far neighbouring log slopes of h or g differ a priori.
_KNOTS, _SMOOTHNESS = 10, 0.3
# More cases than this, on the limits or between them, add only time.
_MAX_CASES = 6000
# About how many of the splines' parameters a few dozen cases set.
_SPLINE_DOUBT = 6
# The cases on which the law is tried as it will be used.
_CHECKED = 300


class Sample(NamedTuple):
    """Cases for the law. The terms have a column for each case, and give δ and log σ.

    ``center`` is the ``mean`` without its pull towards a grid. ``offset`` is a known
    part of log σ. A coefficient of the terms is expected to be about as large as 1.
    """

    y: Floats
    mean: Floats
    center: Floats
    weights: Floats
    location_terms: Floats
    spread_terms: Floats
    offset: Floats
    censored: Mask

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample._make(column[..., rows] for column in self)


class FittedLaw(NamedTuple):
    """The law, and the coefficients of δ and of log σ."""

    law: Law
    location: Floats
    spread: Floats


def fit_law(
    sample: Sample, shape: Shape, n_cases: float, likelihood_share: float
) -> FittedLaw:
    """Fit the law to a sample that is worth ``n_cases``.

    A new row's δ will follow from its mean, except for the ``likelihood_share``.
    """
    likelihood = _Likelihood(_thinned(sample, shape, n_cases), shape)
    curvature = likelihood.penalty + likelihood.information()
    # Whitening by a rough curvature lets the optimiser finish in a few dozen steps.
    white = np.linalg.inv(np.linalg.cholesky(curvature)).T

    def whitened(x: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood.loss((white @ x).clip(-20, 20))
        return value, gradient @ white

    options = {"maxiter": 200, "gtol": 0.02, "ftol": 1e-9, "maxcor": 30}
    start = np.zeros(len(white))
    found = minimize(whitened, start, jac=True, method="L-BFGS-B", options=options)
    h, g, location, spread = likelihood.split((white @ found.x).clip(-20, 20))

    if shape.scale.power == 0:
        # In logarithms the tail is Pareto's. With too low an index, the last quantile
        # would make up the whole mean, and all others would have to give way.
        end, few = -int(shape.scale.unit > 0), likelihood.sample
        wide = np.exp(np.quantile(spread @ few.spread_terms + few.offset, 0.95))
        g[end] = max(g[end], _LEAST_INDEX * wide * likelihood.typical / h[end])

    levels = np.r_[LEVELS, EDGES.clip(LEVELS[0] / 2, 1 - LEVELS[0] / 2)]
    fine = np.sinh(np.linspace(-9, 9, 4001))
    errors = np.interp(logit(levels), g @ _g_basis(fine)[0], fine)
    # With few cases the law itself is in doubt, so it widens as Student's t does.
    freedom = max(n_cases - 1, 4)
    tails = np.minimum(levels, 1 - levels).clip(max=0.499)
    errors *= stats.t.ppf(tails, freedom) / stats.norm.ppf(tails)
    # The second term is for the splines, which a few dozen cases fit too closely.
    errors *= np.sqrt(1 + 2 / freedom + (_SPLINE_DOUBT / max(freedom, 15)) ** 2)

    # h goes on with its outer slopes, as far as a forecast can sensibly lie.
    knots = likelihood.knots
    far = np.ptp(knots) * np.geomspace(1e3, 1e30, 10)
    wide = np.r_[knots[0] - far[::-1], knots, knots[-1] + far]
    heights = h @ _ramps(wide, knots) / likelihood.typical
    inner, edges = np.split(errors, [len(LEVELS)])
    law = Law(shape, wide, heights, inner, edges)
    widening = _widening(law, likelihood.sample, location, spread)
    return FittedLaw(law, location, spread + (1 - likelihood_share) ** 2 * widening)


def _widening(law: Law, sample: Sample, location: Floats, spread: Floats) -> Floats:
    """Return what is added to the coefficients of log σ, to cover a centre's bias.

    The likelihood is free to choose δ, but a new row's follows from its mean. Where the
    likeliest δ gives another mean than the centre, the difference is one more error.
    """
    weights = np.cumsum(sample.weights)
    few = sample.take(weights.searchsorted(np.linspace(0, weights[-1], _CHECKED)))
    sigma = np.exp(spread @ few.spread_terms + few.offset)
    start = law.h(few.center) / sigma
    mean = law.mean_at(start + location @ few.location_terms, sigma)
    bias = (law.h(mean) - law.h(few.mean)) / sigma
    terms, widening = few.spread_terms, np.log1p(bias**2 / law.variance) / 2
    gram = terms @ terms.T + np.eye(len(terms))
    return np.linalg.solve(gram, terms @ widening).astype(np.float64)


def _thinned(sample: Sample, shape: Shape, n_cases: float) -> Sample:
    """Keep enough cases on the limits and between them, with weights to make up."""
    limited = (sample.y <= shape.low) | (sample.y >= shape.high)
    weights, rows = sample.weights * (n_cases / sample.weights.sum()), []
    for kind in limited, ~limited:
        order = np.random.RandomState(0).permutation(np.flatnonzero(kind))
        rows.append(order[:_MAX_CASES])
        weights[kind] *= max(len(order) / _MAX_CASES, 1)
    return sample._replace(weights=weights).take(np.concatenate(rows))


class _Likelihood:
    """The loss in θ: the log slopes of h and of g, then the terms' coefficients."""

    def __init__(self, sample: Sample, shape: Shape) -> None:
        y, weights, scale = sample.y, sample.weights, shape.scale
        self.sample, self.opens = sample, np.array([y <= shape.low, y >= shape.high])
        on_limits = np.array([*map(np.any, self.opens)])
        self.opens[1] |= sample.censored
        limited = self.opens[0] | self.opens[1]
        self.inside = limited if limited.all() else ~limited
        middle, usual = scale(sample.center), np.exp(sample.offset)
        errors = tamed((scale(y) - middle) / usual)
        typical = np.average(np.abs(errors), weights=weights * self.inside)
        self.typical = max(0.7 * typical, 1e-10 * np.abs(scale(y)).max())
        grid = shape.grid
        low, high = (grid.moved(y, half) if grid else y for half in (-0.5, 0.5))
        hair = 1e-4 * self.typical
        cells = np.array([scale(low) - hair, scale(high) + hair])
        cells += middle + errors * usual - scale(y)
        # The open side of a cell on a limit is never used, and need only be finite.
        self.cells = np.where(self.opens, cells[::-1], cells)
        self.knots = _knots(scale(y), weights, self.inside, on_limits, self.typical)
        start = _ramps(middle, self.knots)
        sides = [_ramps(side, self.knots) - start for side in self.cells]
        self.ramps = np.hstack(sides) / self.typical
        self.usual_g = _NORMAL * (scale.power == 0 or sample.censored.any())
        if scale.power < 1 and scale.unit > 0 and sample.censored.any():
            self.usual_g[-1] += _LIGHTER_TAIL

        self.ends = np.cumsum([len(start), 3, len(sample.location_terms)])
        self.penalty = np.eye(self.ends[-1] + len(sample.spread_terms))
        for first, last in (0, self.ends[0]), self.ends[:2]:
            steps = np.diff(np.eye(last - first), axis=0) / _SMOOTHNESS
            self.penalty[first:last, first:last] = steps.T @ steps + 1

    def split(self, theta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        log_h, log_g, location, spread = np.split(theta, self.ends)
        return np.exp(log_h), np.exp(log_g + self.usual_g), location, spread

    def loss(self, theta: Floats) -> tuple[float, Floats]:
        """Return the penalised negative log-likelihood, and its gradient."""
        *_, weights, location_terms, spread_terms, offset, _ = self.sample
        h, g, location, spread = self.split(theta)
        sigma = np.exp(spread @ spread_terms + offset)
        distance = (h @ self.ramps).reshape(2, -1) / sigma
        areas, slopes = _g_basis((distance - location @ location_terms).ravel())
        low, high = np.where(self.opens, [[-1e3], [1e3]], (g @ areas).reshape(2, -1))
        # logistic(b) − logistic(a) = logistic(b) · logistic(−a) · (1 − exp(a − b))
        gap = -np.expm1(np.minimum(low - high, -1e-100))
        logs = log_expit(high) + log_expit(-low) + np.log(gap)
        odds = 1 / gap - 1
        by_g = np.array([expit(low) + odds, -expit(-high) - odds])
        by_g *= weights * ~self.opens
        by_distance = by_g * (g @ slopes).reshape(2, -1)
        gradient = np.r_[
            h * (self.ramps @ (by_distance / sigma).ravel()),
            g * (areas @ by_g.ravel()),
            -location_terms @ by_distance.sum(axis=0),
            -spread_terms @ (by_distance * distance).sum(axis=0),
        ]
        pull = self.penalty @ theta
        return theta @ pull / 2 - weights @ logs, gradient + pull

    def information(self) -> Floats:
        """Return Fisher's information at θ = 0, roughly.

        A case tells through its place in the logistic, whose information is ⅓, and
        through the slopes there.
        """
        y, *_, weights, location_terms, spread_terms, offset, _ = self.sample
        parts = (self.ramps[:, : len(y)] * np.exp(-offset)).clip(-3, 3)
        distance, knots = parts.sum(axis=0), self.knots[:, None]
        areas, slopes = _g_basis(distance)
        own = (knots[:-1] <= self.cells[0]) & (self.cells[0] < knots[1:])
        place = np.vstack([parts, areas, -location_terms, -spread_terms * distance])
        slope = np.vstack([own, slopes, 0 * location_terms, -spread_terms])
        # A case on a limit tells the less, the more of them there are.
        share = np.average(self.inside, weights=weights)
        weights = weights * np.where(self.inside, 1, share)
        return (place * weights) @ place.T / 3 + (slope * weights) @ slope.T


def _knots(
    values: Floats, weights: Floats, inside: Mask, limited: Mask, margin: float
) -> Floats:
    """Space knots half by the values and half by their ranks; add one at a limit."""
    levels = np.r_[0, np.linspace(0.02, 0.98, 49), 1]
    low, *fine, high = quantiles(values[inside], weights[inside], levels)
    blend = np.linspace(0, 1, len(fine)) + (fine - fine[0]) / (np.ptp(fine) or 1)
    inner = np.interp(np.linspace(0, 2, _KNOTS + 2), blend, fine)
    outer = values.min() - margin, values.max() + margin
    return np.unique(np.r_[inner, np.array([low, high])[limited], outer])


def _ramps(x: Floats, knots: Floats) -> Floats:
    """Return how much of each stretch between knots lies under x; the ends go on."""
    ends = np.r_[-np.inf, knots[1:-1], np.inf]
    return x.clip(ends[:-1, None], ends[1:, None]) - knots[:-1, None]


def _g_basis(u: Floats) -> tuple[Floats, Floats]:
    """Return the bases of g and of its slope: low tail, middle and high tail."""
    along = (u / _TAIL).clip(-1, 1)
    low, high = np.maximum(-along, 0), np.maximum(along, 0)
    beyond = u - along * (_TAIL / 2)
    areas = np.array([low * beyond, u - (low + high) * beyond, high * beyond])
    return areas, np.array([low, 1 - low - high, high])
