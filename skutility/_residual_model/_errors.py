"""Step 5: fit the distribution of y around its mean, to the rows of all fold schemes.

It is a transformation model (Hothorn, Möst and Bühlmann 2018). ``_transformation``
describes it, and ``_likelihood`` fits it. This file prepares the rows for that, and
chooses between two models of zeros.
"""

from typing import NamedTuple

import numpy as np

from skutility._cross_fitting import OutOfFoldData
from skutility._input import Floats
from skutility._residual_model._likelihood import LikelihoodData, fit_transformation
from skutility._residual_model._mean import MeanFit
from skutility._residual_model._point_mass import PointMassModel
from skutility._residual_model._relocation import Relocation, relocation_weight
from skutility._residual_model._scale import (
    INTERCEPT_PRIOR,
    ScaleFit,
    ScaleRegression,
    prior_coefficients,
    scale_terms,
    spline_basis,
)
from skutility._residual_model._scheme_model import SchemeModel
from skutility._residual_model._shrinkage import shrinkage_factor
from skutility._residual_model._support import TargetSupport
from skutility._residual_model._transformation import TransformationModel
from skutility._statistics import weighted_quantiles
from skutility.distribution import Parameters

# The splines of the mean have their knots at these quantiles of it.
_KNOT_LEVELS = np.array([0.005, 0.08, 0.3, 0.7, 0.92, 0.995])
# The two models of zeros are compared on at most this many rows. Probabilities have a
# floor, so that one row cannot decide.
_COMPARED_ROWS, _MIN_PROBABILITY = 3000, 1e-4


class ErrorOptions(NamedTuple):
    """How the error distribution is fitted.

    Attributes
    ----------
    first_scheme_odds
        The rows of the first fold scheme count this many times those of the second.
    monotone
        No quantile may fall as the forecast rises.
    relocate
        A censored target takes its location from the likelihood.
    """

    first_scheme_odds: float
    monotone: bool
    relocate: bool


class ErrorFit(NamedTuple):
    """The common ``family``, and each fold scheme's models and out-of-fold rates.

    ``parameters`` are the out-of-fold ones of all schemes, one scheme after another.
    """

    family: TransformationModel
    schemes: list[SchemeModel]
    rates: list[Floats]
    parameters: Parameters


class _Pooled(NamedTuple):
    """The rows of all fold schemes in one table; ``scheme`` tells each row's."""

    scheme: np.ndarray
    y: Floats
    censored_at: Floats
    exposure: Floats
    weights: Floats
    rate: Floats
    score: Floats

    @classmethod
    def of(cls, means: list[MeanFit], scales: list[ScaleFit]) -> "_Pooled":
        parts = []
        for index, (mean, scale) in enumerate(zip(means, scales, strict=True)):
            data = mean.data
            scheme = np.full(len(data.y), index)
            observed = data.y, data.censored_at, data.exposure, data.weights
            parts.append((scheme, *observed, mean.estimate.mean, scale.score))
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


def fit_errors(
    means: list[MeanFit],
    scales: list[ScaleFit],
    support: TargetSupport,
    options: ErrorOptions,
) -> ErrorFit:
    """Fit the error distribution, with a hurdle model for zeros if that is better.

    A limit at 0 gets its probability from the tail that it cuts off, as in the Tobit
    model (Tobin 1958). Zeros may instead have a cause of their own, such as the night,
    which a hurdle model (Cragg 1971) allows for. With an exposure that is not tried:
    the mean must stay in proportion, so the other outcomes would grow too large.
    """
    tobit = _fit(means, scales, support, options)
    data = means[0].data
    if options.monotone or support.has_exposure:
        return tobit
    if not (inflated := support.with_hurdle(data.y)):
        return tobit
    hurdle = _fit(means, scales, inflated, options)
    rows = np.random.RandomState(0).permutation(len(data.y))[:_COMPARED_ROWS]
    improvement = _zeros_log_likelihood(hurdle, data, rows)
    improvement -= _zeros_log_likelihood(tobit, data, rows)
    return hurdle if shrinkage_factor(improvement, data.clusters[rows]) > 0 else tobit


def _zeros_log_likelihood(
    fit: ErrorFit, data: OutOfFoldData, rows: np.ndarray
) -> Floats:
    """Return each row's weighted log likelihood of the event "y is 0"."""
    parts = (part for _, part in fit.family.in_blocks(fit.parameters.take(rows)))
    zero = np.concatenate([(d.weights * (d.outcomes == 0)).sum(1) for d in parts])
    observed = np.where(data.y[rows] == 0, zero, 1 - zero)
    return data.weights[rows] * np.log(observed.clip(_MIN_PROBABILITY))


def _fit(
    means: list[MeanFit],
    scales: list[ScaleFit],
    support: TargetSupport,
    options: ErrorOptions,
) -> ErrorFit:
    pooled, (odds, monotone, relocate) = _Pooled.of(means, scales), options
    masses = [
        PointMassModel.fit(mean, support.point_masses, monotone) for mean in means
    ]
    probability = np.concatenate([values for _, values in masses])
    probability = support.cap_mass_probability(
        probability, pooled.rate * pooled.exposure
    )

    knots = np.unique(weighted_quantiles(pooled.rate, pooled.weights, _KNOT_LEVELS))
    knots = knots[:1] if monotone else knots
    terms = scale_terms(pooled.rate, pooled.score, pooled.exposure, knots)
    prior = prior_coefficients(len(terms), support.box_cox.power)
    censored = ~np.isnan(pooled.censored_at)
    weight = relocation_weight(censored, pooled.weights) if relocate else 0.0
    rows = _likelihood_data(pooled, probability, terms, prior, support, weight > 0)
    rows = rows._replace(weights=rows.weights / odds**pooled.scheme)
    rows = rows.take(~np.isin(pooled.y, support.point_masses))
    weights = means[0].data.weights
    fit = fit_transformation(
        rows, support, weights.sum() ** 2 / (weights @ weights), weight
    )

    schemes, rates, log_scales = [], [], []
    for index, (mean, scale) in enumerate(zip(means, scales, strict=True)):
        (point_mass, own_probability), rate = masses[index], mean.estimate.mean
        coefficients = prior + _of_scheme(fit.scale_coefficients, index, len(means))
        regression, relocation = ScaleRegression(knots, coefficients), None
        log_scales.append(regression.predict(rate, scale.score, mean.data.exposure))
        if weight:
            shift = _of_scheme(fit.shift_coefficients, index, len(means))
            relocation = Relocation(INTERCEPT_PRIOR * shift, weight)
            rate = relocation.predict(
                fit.family, regression, rate, scale.score, own_probability
            )
        model = (
            mean.model if scale.model.uses_trees else mean.model.without_idle_trees()
        )
        schemes.append(
            SchemeModel(model, scale.model, regression, point_mass, relocation)
        )
        rates.append(rate)
    parameters = fit.family.parameters(
        np.concatenate(rates) * pooled.exposure,
        np.exp(np.concatenate(log_scales)),
        probability,
    )
    return ErrorFit(fit.family, schemes, rates, parameters)


def _likelihood_data(
    pooled: _Pooled,
    mass_probability: Floats,
    terms: Floats,
    prior: Floats,
    support: TargetSupport,
    relocates: bool,
) -> LikelihoodData:
    """Return the rows with their continuous part's mean, and the terms of δ and σ."""
    mean = support.mean_off_masses(pooled.rate * pooled.exposure, mass_probability)
    censored, y = ~np.isnan(pooled.censored_at), pooled.y.copy()
    recorded = pooled.censored_at[censored]
    y[censored] = support.lattice.at_least(recorded) if support.lattice else recorded

    # Each scheme has its own intercept and slope on the score, and shares the rest.
    schemes = np.unique(pooled.scheme)
    own = np.vstack([terms[:2] * (pooled.scheme == index) for index in schemes])
    # Where few rows are exact, a spline that moves the mean would be mostly noise.
    levels = _KNOT_LEVELS[:1] if relocates else _KNOT_LEVELS
    knots = np.unique(weighted_quantiles(mean, pooled.weights, levels))
    return LikelihoodData(
        y=y,
        censored=censored,
        mean=mean,
        weights=pooled.weights,
        shift_terms=INTERCEPT_PRIOR
        * np.vstack([own, terms[2:3], spline_basis(mean, knots)]),
        scale_terms=np.vstack([own, terms[2:]]),
        scale_offset=prior @ terms,
    )


def _of_scheme(coefficients: Floats, index: int, n_schemes: int) -> Floats:
    """Return one scheme's own two coefficients, followed by the shared ones."""
    return np.r_[coefficients[2 * index : 2 * index + 2], coefficients[2 * n_schemes :]]
