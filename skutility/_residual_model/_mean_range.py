"""Keep a mean within the target's limits, while it is corrected."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._cross_fitting import OutOfFoldData
from skutility._input import Floats
from skutility._persistence import storable
from skutility._residual_model._box_cox import BoxCox
from skutility._residual_model._support import TargetSupport
from skutility.distribution import keeps_sign

# A correction leaves at least this share of the distance to a limit. It is damped from
# twice that share on.
_MARGIN = 0.1


@storable
@dataclass(frozen=True)
class MeanRange:
    """The ``limits`` that no correction passes, and the range of starting values."""

    box_cox: BoxCox
    limits: Floats
    forecast_range: tuple[float, float]

    @classmethod
    def fit(cls, data: OutOfFoldData, support: TargetSupport) -> Self:
        low, high = support.mean_limits
        if support.has_exposure:
            # A rate has no limit but zero.
            low, high = (0 if low >= 0 else -np.inf), (0 if high <= 0 else np.inf)
        rate, weights = data.rates()
        floor = _floor(data.forecast, rate, weights, low)
        ceiling = -_floor(-data.forecast, -rate, weights, -high)
        zero = [0.0] if keeps_sign(data.y, support.low, support.high) else []
        limits = np.unique([*filter(np.isfinite, (low, high)), *zero])
        return cls(support.box_cox, limits, (floor, ceiling))

    def clip(self, forecast: Floats) -> Floats:
        """Return the uncorrected mean: the forecast, kept away from the limits."""
        return forecast.clip(*self.forecast_range)

    def add_residuals(self, mean: Floats, residuals: Floats) -> Floats:
        """Add Pearson residuals to the means, but stay short of the limits."""
        moved = mean + residuals * self.box_cox.error_size(mean)
        for limit in self.limits:
            zone = 2 * _MARGIN * (mean - limit)
            near = (moved - limit) * np.sign(zone) < np.abs(zone)
            share = (moved[near] - limit) / zone[near]
            moved[near] = limit + zone[near] * (2 - share) / (3 - 2 * share)
        return moved


def _floor(forecast: Floats, y: Floats, weights: Floats, limit: float) -> float:
    """Return the value to which forecasts near or past a lower limit are raised.

    It is the lowest value that equals the mean y of the rows forecast below it.
    """
    if np.isinf(limit):
        return limit
    distance, order = np.average(y - limit, weights=weights), np.argsort(forecast)
    if forecast.min() > limit:
        return limit + 1e-9 * distance
    # One more row, with the mean error, keeps the floor off the limit.
    error = np.average(np.abs(y - forecast), weights=weights)
    error = np.clip(error, 1e-9 * distance, distance)
    totals = error + np.cumsum((weights * (y - limit))[order])
    means = limit + totals / (1 + np.cumsum(weights[order]))
    return means[np.argmax(means <= np.r_[forecast[order][1:], np.inf])]
