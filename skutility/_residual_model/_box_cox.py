"""The variance-stabilising transform of y (Box and Cox 1964)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.isotonic import isotonic_regression

from skutility._cross_fitting import OutOfFoldData
from skutility._input import Floats
from skutility._persistence import storable
from skutility._residual_model._shrinkage import shrinkage_factor
from skutility._statistics import winsorise


@storable
@dataclass(frozen=True)
class BoxCox:
    """The ``power`` 1, ½ or 0 of y / ``unit``: y itself, its root or its logarithm.

    The unit has the target's sign. If y is never 0, the root has a ``barrier``, below
    which it falls to −∞ as the logarithm does.
    """

    power: float = 1.0
    unit: float = 1.0
    barrier: float = 0.0

    @classmethod
    def fit(cls, y: Floats, data: OutOfFoldData) -> Self:
        """Choose the power for y of one sign.

        It is ½ if y contains 0. Otherwise it is 1, unless another is clearly likelier.
        """
        unit = float(np.median(y[y != 0])) or 1.0
        smallest, identity = float((y / unit).min()), cls(1.0, float(np.ptp(y)))
        if smallest == 0:
            return cls(0.5, unit)
        # Isotonic regression removes a forecast's own bias, such as a wrong sign.
        order = np.argsort(data.forecast * data.exposure)
        observed, weights = data.y[order], data.weights[order]
        forecast = isotonic_regression(observed, sample_weight=weights)

        def log_likelihood(transform: Self) -> Floats:
            """Return each row's, for Laplace errors on the transformed scale."""
            errors = transform(observed) - transform(forecast)
            errors = np.abs(winsorise(errors - np.median(errors))) + 1e-12
            slopes = np.abs(transform(1.001 * observed) - transform(observed)) + 1e-300
            size = np.average(errors, weights=weights)
            return weights * (np.log(slopes / size) - errors / size)

        candidates = [cls(0.5, unit, smallest / 10)]
        # Where most rows are censored, the logarithm's heavy tail is a guess that would
        # dominate the mean. The root is like it near 0, and has a lighter tail.
        if np.isnan(data.censored_at).mean() >= 0.5:
            candidates.append(cls(0.0, unit))
        best = max(candidates, key=lambda transform: log_likelihood(transform).sum())
        improvement = log_likelihood(best) - log_likelihood(identity)
        return best if shrinkage_factor(improvement, data.clusters[order]) else identity

    def __call__(self, y: Floats) -> Floats:
        if self.power == 1:
            return y / abs(self.unit)
        size, sign = np.maximum(y / self.unit, 1e-300), np.sign(self.unit)
        if self.power == 0:
            return sign * np.log(size)
        return sign * (size - self.barrier) / np.sqrt(size)

    def inverse(self, z: Floats) -> Floats:
        if self.power == 1:
            return z * abs(self.unit)
        z = z if self.unit > 0 else -z
        if self.power == 0:
            return self.unit * np.exp(z.clip(-200, 200))
        if not self.barrier:
            return self.unit * z.clip(0) ** 2
        width = 2 * self.barrier**0.5
        return self.unit * self.barrier * np.exp(2 * np.arcsinh(z / width))

    def error_size(self, mean: Floats) -> Floats:
        """Return the root of the variance function, up to a constant factor."""
        return abs(self.unit) * np.abs(mean / self.unit) ** (1 - self.power)
