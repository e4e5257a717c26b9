"""The fitted residual model, which gives new rows the parameters of a distribution."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from skutility._cross_fitting import Features
from skutility._input import Floats, Indices, blocks, check_positions
from skutility._persistence import storable
from skutility._residual_model._blend import BlendWeight
from skutility._residual_model._extrapolation import Extrapolation
from skutility._residual_model._scheme_model import SchemeModel
from skutility._residual_model._transformation import TransformationModel
from skutility._wrapping import Query
from skutility.distribution import Parameters, RowBlock


@storable
@dataclass(frozen=True)
class ResidualModel:
    """Turns the wrapped model's forecasts into parameters of ``family``.

    Attributes
    ----------
    schemes, blend
        What each fold scheme has taught. With two, ``blend`` weights the first.
    columns
        The names of the columns of X, if ``features`` reads them by position.
    fold_models
        Their forecasts are averaged with those of the final model.
    correction_share
        A factor on all corrections. It is under 1 if most rows are duplicates.
    """

    family: TransformationModel
    schemes: list[SchemeModel]
    blend: BlendWeight | None
    extrapolation: Extrapolation
    features: Features
    columns: list[str]
    fold_models: tuple[Any, ...]
    median_exposure: float
    correction_share: float = 1.0

    def predict(self, model: Any, query: Query) -> Iterator[RowBlock]:
        """Yield the parameters of the rows' distributions, a block at a time."""
        rate_of = query._replace(exposure=None).forecast
        rates, typical = rate_of(model), self.median_exposure
        check_positions(query.X, self.columns)
        average = sum(map(rate_of, self.fold_models), rates)
        average = average / (1 + len(self.fold_models))
        for rows in blocks(len(rates)):
            n_rows = len(rates[rows])
            part = query if n_rows == len(rates) else query.take(rows)
            exposure = query.exposure_of(rows, n_rows)
            features, categories = self.features.read(model, part, n_rows)
            parameters = self._parameters(
                features, categories, average[rows] * typical, exposure / typical
            )
            yield RowBlock(rows, rates[rows] * exposure, self.family, parameters)

    def _parameters(
        self, features: Floats, categories: Indices, forecast: Floats, exposure: Floats
    ) -> Parameters:
        family = self.family
        # Each fold scheme predicts; rows near the training rows lean towards the first.
        *others, prediction = (
            scheme.predict(family, features, categories, forecast, exposure)
            for scheme in self.schemes
        )
        if self.blend:
            prediction = prediction.towards(others[0], self.blend.predict(features))
        rate, scale = prediction.rate, np.exp(prediction.log_scale)

        # Outside the training rows the corrections decay, and the scale grows.
        share, added = self.extrapolation.predict(
            features, categories, family.error_variance * scale**2
        )
        share *= self.correction_share
        if len(rows := np.flatnonzero((share < 1) | (added > 0))):
            uncorrected = self.schemes[-1].mean.range.clip(forecast[rows])
            rate[rows] = uncorrected + share[rows] * (rate[rows] - uncorrected)
            # A correction that is not applied may still be real, so it adds variance.
            lost = (1 - share[rows]) * self.extrapolation.correction_size**2
            added = family.cap_variance(rate[rows] * exposure[rows], added[rows] + lost)
            scale[rows] = np.sqrt(scale[rows] ** 2 + added / family.error_variance)
        return family.parameters(rate * exposure, scale, prediction.mass_probability)
