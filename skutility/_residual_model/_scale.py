"""Step 4: score how large each row's error is likely to be.

This is variance function estimation from log absolute residuals (Davidian and Carroll
1987). The score is an uncalibrated log σ, which step 5 then calibrates.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility._persistence import storable
from skutility._residual_model._estimate import MeanEstimate
from skutility._residual_model._mean import MeanFit
from skutility._residual_model._pilot_scale import CategoryScales
from skutility._residual_model._residuals import Residuals
from skutility._residual_model._shrinkage import shrunk_slope
from skutility._residual_model._stages import tree_scale_target

# The prior standard deviations of the coefficients in the regression of log σ. Each
# term is multiplied by its own, so that one standard normal prior serves for all.
INTERCEPT_PRIOR, _SCORE_PRIOR, _EXPOSURE_PRIOR, _SPLINE_PRIOR = 3.0, 0.5, 0.15, 0.4


@storable
class TreeScale(NamedTuple):
    """The second output of the mean's residual trees, times a shrunk ``slope``."""

    slope: float

    def predict(self, estimate: MeanEstimate) -> Floats:
        assert estimate.tree_log_scale is not None
        return self.slope * estimate.tree_log_scale


@storable
@dataclass(frozen=True)
class ScaleModel:
    """The score is the pilot's log scale, plus what each of the ``stages`` adds."""

    stages: list[TreeScale | CategoryScales]

    @classmethod
    def fit(cls, mean: MeanFit) -> "ScaleFit":
        _, data, estimate = mean
        if estimate.tree_log_scale is None:
            return ScaleFit(cls([]), estimate.pilot_log_scale)
        residuals = Residuals(data, estimate)
        target = tree_scale_target(data, residuals)
        slope = shrunk_slope(
            estimate.tree_log_scale, target, data.weights, data.clusters
        )
        by_trees = TreeScale(slope).predict(estimate)
        left = residuals.of_y * np.exp(-by_trees)
        categories, by_category = CategoryScales.fit(data, left)
        model = cls([TreeScale(slope), categories] if slope else [categories])
        return ScaleFit(model, estimate.pilot_log_scale + by_trees + by_category)

    def predict(self, estimate: MeanEstimate) -> Floats:
        terms = (stage.predict(estimate) for stage in self.stages)
        return sum(terms, estimate.pilot_log_scale)

    @property
    def uses_trees(self) -> bool:
        return any(isinstance(stage, TreeScale) for stage in self.stages)


class ScaleFit(NamedTuple):
    """A model of the scale, and its out-of-fold scores."""

    model: ScaleModel
    score: Floats


@storable
class ScaleRegression(NamedTuple):
    """log σ, as linear in the score, the log exposure and a spline of the mean.

    Its coefficients are found in step 5, together with the error distribution.
    """

    knots: Floats
    coefficients: Floats

    def predict(self, rate: Floats, score: Floats, exposure: Floats) -> Floats:
        return self.coefficients @ scale_terms(rate, score, exposure, self.knots)


def scale_terms(rate: Floats, score: Floats, exposure: Floats, knots: Floats) -> Floats:
    """Stack the intercept, score, log exposure and spline: (n_terms, n_rows)."""
    intercept = np.full(len(rate), INTERCEPT_PRIOR)
    linear = intercept, _SCORE_PRIOR * score, _EXPOSURE_PRIOR * np.log(exposure)
    return np.vstack([*linear, _SPLINE_PRIOR * spline_basis(rate, knots)])


def prior_coefficients(n_terms: int, box_cox_power: float) -> Floats:
    """A priori the score is right, and a total is a sum of independent parts."""
    prior = np.zeros(n_terms)
    prior[1:3] = 1 / _SCORE_PRIOR, (box_cox_power - 0.5) / _EXPOSURE_PRIOR
    return prior


def spline_basis(values: Floats, knots: Floats) -> Floats:
    """Return the basis of a linear spline: how far each value is through each piece."""
    position = np.interp(values, knots, np.arange(len(knots)))
    return (position - np.arange(len(knots) - 1)[:, None]).clip(0, 1) - 0.5
