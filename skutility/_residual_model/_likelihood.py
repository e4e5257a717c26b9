"""Fit the transformation model, by penalised maximum likelihood.

P(y ≤ v) = logistic(g((h(v) − h(mean)) / σ − δ)). Both h and g are increasing splines.
The shift δ and log σ are linear in given terms. Every observation is treated as
interval-censored. Its interval is one step of the lattice, all that lies beyond a limit
or a censored value, or else a tiny neighbourhood.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from skutility._input import Floats, Mask
from skutility._residual_model._support import TargetSupport
from skutility._residual_model._transformation import TransformationModel
from skutility._statistics import weighted_quantiles, winsorise
from skutility.distribution import EDGES, LEVELS

# g has one slope at 0, and another for each tail from this many σ on.
_TAIL_START = 5.0
# The log slopes of g that make ε about normal. They are the prior for errors in
# logarithms, where a logistic tail would dominate the mean. They are also the prior
# under censoring, where a logistic tail would overstate the high quantiles.
_NORMAL_SLOPES = np.log([1.9, 0.94, 1.9])
# Where censoring hides the upper tail of a positive target, its prior is lighter than a
# log-normal's, as a Weibull's is. Otherwise that unseen tail inflates the mean.
_LIGHTER_TAIL = 0.7
# In logarithms the tail is a Pareto one. Its index is at least this, or else the last
# quantile would make up the whole mean.
_MIN_TAIL_INDEX = 2.0
# The knots of h, and how far neighbouring log slopes of h or g differ a priori.
_N_KNOTS, _SMOOTHNESS = 10, 0.3
# More rows than this, on the limits or between them, add only time.
_MAX_ROWS = 6000
# The splines' effective number of parameters, when there are only a few dozen rows.
_SPLINE_PARAMETERS = 6
# The number of rows on which the bias of the mean is measured.
_BIAS_ROWS = 300


class LikelihoodData(NamedTuple):
    """Out-of-fold rows. The terms of δ and of log σ have a column for each row.

    ``scale_offset`` is the prior mean of log σ. Each coefficient of the terms has a
    standard normal prior.
    """

    y: Floats
    censored: Mask
    mean: Floats
    weights: Floats
    shift_terms: Floats
    scale_terms: Floats
    scale_offset: Floats

    def take(self, rows: np.ndarray) -> "LikelihoodData":
        return LikelihoodData._make(column[..., rows] for column in self)

    def log_scale(self, coefficients: Floats) -> Floats:
        return coefficients @ self.scale_terms + self.scale_offset


class TransformationFit(NamedTuple):
    family: TransformationModel
    shift_coefficients: Floats
    scale_coefficients: Floats


def fit_transformation(
    data: LikelihoodData,
    support: TargetSupport,
    n_effective: float,
    shift_weight: float,
) -> TransformationFit:
    """Fit h, g, δ and σ to data that count as ``n_effective`` independent rows.

    ``shift_weight`` is the share of δ that will be applied to new rows.
    """
    data = _subsample(data, support, n_effective)
    likelihood, box_cox = _Likelihood(data, support), support.box_cox
    h_slopes, g_slopes, shift, scale = likelihood.split(likelihood.maximise())
    if box_cox.power == 0:
        tail = -1 if box_cox.unit > 0 else 0
        wide = np.exp(np.quantile(data.log_scale(scale), 0.95))
        lightest = _MIN_TAIL_INDEX * wide * likelihood.typical_error / h_slopes[tail]
        g_slopes[tail] = max(g_slopes[tail], lightest)

    # h goes on with its outer slopes, as far as a forecast can sensibly lie.
    inner = likelihood.knots
    far = np.ptp(inner) * np.geomspace(1e3, 1e30, 10)
    knots = np.r_[inner[0] - far[::-1], inner, inner[-1] + far]
    heights = h_slopes @ _h_basis(knots, inner) / likelihood.typical_error
    quantiles, edges = _error_quantiles(g_slopes, n_effective)
    family = TransformationModel(support, knots, heights, quantiles, edges)
    widening = (1 - shift_weight) ** 2 * _widening_for_bias(family, data, shift, scale)
    return TransformationFit(family, shift, scale + widening)


def _error_quantiles(g_slopes: Floats, n_effective: float) -> list[Floats]:
    """Return the quantiles of ε at ``LEVELS`` and at ``EDGES``.

    With few rows the fit itself is uncertain, so they widen as a prediction interval
    from Student's t does.
    """
    levels = np.r_[LEVELS, EDGES.clip(LEVELS[0] / 2, 1 - LEVELS[0] / 2)]
    nodes = np.sinh(np.linspace(-9, 9, 4001))
    errors = np.interp(logit(levels), g_slopes @ _g_basis(nodes)[0], nodes)
    freedom = max(n_effective - 1, 4)
    tails = np.minimum(levels, 1 - levels).clip(max=0.499)
    errors *= stats.t.ppf(tails, freedom) / stats.norm.ppf(tails)
    # The last term is for the splines, which overfit a few dozen rows.
    errors *= np.sqrt(1 + 2 / freedom + (_SPLINE_PARAMETERS / max(freedom, 15)) ** 2)
    return np.split(errors, [len(LEVELS)])


def _widening_for_bias(
    family: TransformationModel, data: LikelihoodData, shift: Floats, scale: Floats
) -> Floats:
    """Return what is added to the coefficients of log σ, to cover a bias of the mean.

    The likelihood is free to choose δ, but a new row's follows from its mean. Where the
    likeliest δ gives another mean, the squared difference adds to the variance.
    """
    weights = np.cumsum(data.weights)
    data = data.take(weights.searchsorted(np.linspace(0, weights[-1], _BIAS_ROWS)))
    sigma, stated = np.exp(data.log_scale(scale)), family.transform(data.mean)
    likeliest = family.mean_at(stated / sigma + shift @ data.shift_terms, sigma)
    bias = (family.transform(likeliest) - stated) / sigma
    terms, widening = data.scale_terms, np.log1p(bias**2 / family.error_variance) / 2
    gram = terms @ terms.T + np.eye(len(terms))
    return np.linalg.solve(gram, terms @ widening).astype(np.float64)


def _subsample(
    data: LikelihoodData, support: TargetSupport, n_effective: float
) -> LikelihoodData:
    """Sample the rows on the limits and those between them, and reweight both."""
    on_limit = (data.y <= support.low) | (data.y >= support.high)
    weights, rows = data.weights * (n_effective / data.weights.sum()), []
    for stratum in on_limit, ~on_limit:
        order = np.random.RandomState(0).permutation(np.flatnonzero(stratum))
        rows.append(order[:_MAX_ROWS])
        weights[stratum] *= max(len(order) / _MAX_ROWS, 1)
    return data._replace(weights=weights).take(np.concatenate(rows))


class _Likelihood:
    """The loss in θ: the log slopes of h and of g, then the coefficients of δ and σ.

    ``intervals`` holds each row's lower and upper end after the Box–Cox transform, and
    ``is_open`` tells which of them are infinite.
    """

    def __init__(self, data: LikelihoodData, support: TargetSupport) -> None:
        y, weights, box_cox = data.y, data.weights, support.box_cox
        self.data, self.is_open = data, np.array([y <= support.low, y >= support.high])
        reaches_limit = np.array([*map(np.any, self.is_open)])
        self.is_open[1] |= data.censored
        either = self.is_open[0] | self.is_open[1]
        self.is_exact = either if either.all() else ~either

        mean, prior_scale = box_cox(data.mean), np.exp(data.scale_offset)
        errors = winsorise((box_cox(y) - mean) / prior_scale)
        typical = np.average(np.abs(errors), weights=weights * self.is_exact)
        self.typical_error = max(0.7 * typical, 1e-10 * np.abs(box_cox(y)).max())
        lattice, tolerance = support.lattice, 1e-4 * self.typical_error
        low, high = (lattice.moved(y, half) if lattice else y for half in (-0.5, 0.5))
        intervals = np.array([box_cox(low) - tolerance, box_cox(high) + tolerance])
        intervals += mean + errors * prior_scale - box_cox(y)
        # An open end is never used, and need only be finite.
        self.intervals = np.where(self.is_open, intervals[::-1], intervals)

        self.knots = _knots(
            box_cox(y), weights, self.is_exact, reaches_limit, self.typical_error
        )
        at_mean = _h_basis(mean, self.knots)
        ends = [_h_basis(end, self.knots) - at_mean for end in self.intervals]
        self.h_basis = np.hstack(ends) / self.typical_error
        self.g_prior = _NORMAL_SLOPES * (box_cox.power == 0 or data.censored.any())
        if box_cox.power < 1 and box_cox.unit > 0 and data.censored.any():
            self.g_prior[-1] += _LIGHTER_TAIL

        # The coefficients of δ and log σ get a ridge penalty. For h and for g, the
        # differences between the log slopes are penalised, and so is their sum.
        self.splits = np.cumsum([len(at_mean), 3, len(data.shift_terms)])
        self.penalty = np.eye(self.splits[-1] + len(data.scale_terms))
        for first, last in (0, self.splits[0]), self.splits[:2]:
            steps = np.diff(np.eye(last - first), axis=0) / _SMOOTHNESS
            self.penalty[first:last, first:last] = steps.T @ steps + 1

    def split(self, theta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        log_h, log_g, shift, scale = np.split(theta, self.splits)
        return np.exp(log_h), np.exp(log_g + self.g_prior), shift, scale

    def maximise(self) -> Floats:
        """Return the best θ. Whitening it lets L-BFGS finish in a few dozen steps."""
        whitening = np.linalg.inv(
            np.linalg.cholesky(self.penalty + self.information())
        ).T

        def loss(x: Floats) -> tuple[float, Floats]:
            value, gradient = self.loss((whitening @ x).clip(-20, 20))
            return value, gradient @ whitening

        options = {"maxiter": 200, "gtol": 0.02, "ftol": 1e-9, "maxcor": 30}
        start = np.zeros(len(whitening))
        result = minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
        return (whitening @ result.x).clip(-20, 20)

    def loss(self, theta: Floats) -> tuple[float, Floats]:
        """Return the penalised negative log-likelihood, and its gradient."""
        data, (h, g, shift, scale) = self.data, self.split(theta)
        sigma = np.exp(data.log_scale(scale))
        distance = (h @ self.h_basis).reshape(2, -1) / sigma
        g_basis, g_slopes = _g_basis((distance - shift @ data.shift_terms).ravel())
        low, high = np.where(
            self.is_open, [[-1e3], [1e3]], (g @ g_basis).reshape(2, -1)
        )
        # logistic(b) − logistic(a) = logistic(b) · logistic(−a) · (1 − exp(a − b))
        gap = -np.expm1(np.minimum(low - high, -1e-100))
        logs = log_expit(high) + log_expit(-low) + np.log(gap)
        odds = 1 / gap - 1
        by_g = np.array([expit(low) + odds, -expit(-high) - odds])
        by_g *= data.weights * ~self.is_open
        by_distance = by_g * (g @ g_slopes).reshape(2, -1)
        gradient = np.r_[
            h * (self.h_basis @ (by_distance / sigma).ravel()),
            g * (g_basis @ by_g.ravel()),
            -data.shift_terms @ by_distance.sum(axis=0),
            -data.scale_terms @ (by_distance * distance).sum(axis=0),
        ]
        by_penalty = self.penalty @ theta
        return theta @ by_penalty / 2 - data.weights @ logs, gradient + by_penalty

    def information(self) -> Floats:
        """Return Fisher's information at θ = 0, roughly.

        A row informs through its position in the logistic, whose information is ⅓, and
        through the slopes of h and g at that position.
        """
        data, knots = self.data, self.knots[:, None]
        by_h = (self.h_basis[:, : len(data.y)] * np.exp(-data.scale_offset)).clip(-3, 3)
        distance = by_h.sum(axis=0)
        g_basis, g_slopes = _g_basis(distance)
        piece = (knots[:-1] <= self.intervals[0]) & (self.intervals[0] < knots[1:])
        position = np.vstack(
            [by_h, g_basis, -data.shift_terms, -data.scale_terms * distance]
        )
        slope = np.vstack([piece, g_slopes, 0 * data.shift_terms, -data.scale_terms])
        # The more rows have an open interval, the less each of them tells.
        share = np.average(self.is_exact, weights=data.weights)
        weights = data.weights * np.where(self.is_exact, 1, share)
        return (position * weights) @ position.T / 3 + (slope * weights) @ slope.T


def _knots(
    values: Floats, weights: Floats, is_exact: Mask, reaches_limit: Mask, margin: float
) -> Floats:
    """Space knots evenly on the average of values and ranks; add one at a limit."""
    levels = np.r_[0, np.linspace(0.02, 0.98, 49), 1]
    low, *fine, high = weighted_quantiles(values[is_exact], weights[is_exact], levels)
    blend = np.linspace(0, 1, len(fine)) + (fine - fine[0]) / (np.ptp(fine) or 1)
    inner = np.interp(np.linspace(0, 2, _N_KNOTS + 2), blend, fine)
    outer = values.min() - margin, values.max() + margin
    return np.unique(np.r_[inner, np.array([low, high])[reaches_limit], outer])


def _h_basis(x: Floats, knots: Floats) -> Floats:
    """Return how much of each piece of the spline lies below x; the ends go on."""
    ends = np.r_[-np.inf, knots[1:-1], np.inf]
    return x.clip(ends[:-1, None], ends[1:, None]) - knots[:-1, None]


def _g_basis(u: Floats) -> tuple[Floats, Floats]:
    """Return the bases of g and of its slope: low tail, middle and high tail."""
    along = (u / _TAIL_START).clip(-1, 1)
    low, high = np.maximum(-along, 0), np.maximum(along, 0)
    beyond = u - along * (_TAIL_START / 2)
    areas = np.array([low * beyond, u - (low + high) * beyond, high * beyond])
    return areas, np.array([low, 1 - low - high, high])
