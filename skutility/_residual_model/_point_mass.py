"""Each row's probability of lying on a point mass, as in a hurdle model."""

from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats, Indices
from skutility._persistence import storable
from skutility._residual_model._box_cox import BoxCox
from skutility._residual_model._mean import MeanFit, MeanModel
from skutility._residual_model._support import TargetSupport

_PROBABILITIES = TargetSupport(0, 1, None, np.empty(0), np.empty(0), 1.0, BoxCox())


@storable
class PointMassModel(NamedTuple):
    """The ``base_rate`` of all rows, corrected by a model of the mean of an indicator.

    That model reads the features, the row's mean and its exposure.
    """

    base_rate: float
    model: MeanModel | None
    exposure_range: tuple[float, float]

    @classmethod
    def fit(
        cls, mean: MeanFit, point_masses: Floats, constant: bool
    ) -> tuple[Self | None, Floats]:
        """Return the model, or None if no row needs it, and its out-of-fold values."""
        data = mean.data
        indicator = np.isin(data.y, point_masses).astype(np.float64)
        base_rate = float(np.average(indicator, weights=data.weights))
        probability, model = np.full(len(indicator), base_rate), None
        if not base_rate:
            return None, probability
        if not constant:
            indicator_data = data._replace(
                features=np.c_[data.features, mean.estimate.mean, data.exposure],
                forecast=probability,
                y=indicator,
                exposure=np.ones(len(indicator)),
                trust=1.0,
            )
            fit = MeanModel.fit(indicator_data, _PROBABILITIES)
            model, probability = fit.model.without_idle_trees(), fit.estimate.mean
        exposure_range = data.exposure.min(), data.exposure.max()
        return cls(base_rate, model, exposure_range), probability

    def predict(
        self, features: Floats, categories: Indices, rate: Floats, exposure: Floats
    ) -> Floats:
        probability = np.full(len(rate), self.base_rate)
        if self.model:
            table = np.c_[features, rate, exposure]
            probability = self.model.predict(table, categories, probability).mean
        # Beyond the exposures in training, a total is on a point mass if each of its
        # independent parts is.
        return probability ** (exposure / exposure.clip(*self.exposure_range))
