"""What the light models of a forecast's errors share.

Each model works on errors relative to the typical error at that forecast, and is
trusted only as far as it held up on cases that it did not see.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats, Indices
from skutility.distribution._windows import usual_width, windows

# Fewer cases cannot show a pattern in their errors, and more add only time.
MIN_CASES = 50
MAX_CASES = 50_000


class HeldOut(NamedTuple):
    """Cases whose forecasts were made without them.

    Cases with the same ``units`` label may be related, and never judge one another.
    """

    features: Floats
    forecast: Floats
    y: Floats
    weights: Floats
    units: Indices

    @property
    def sizes(self) -> Floats:
        """Absolute errors, capped so that a few wild forecasts set no scale."""
        size = np.abs(self.y - self.forecast)
        return np.minimum(size, np.quantile(size, 0.99))

    @property
    def can_teach(self) -> bool:
        return bool(
            len(self.y) >= MIN_CASES
            and self.features.shape[1]
            and np.ptp(self.units)
            and self.sizes.any()
        )


@dataclass(frozen=True)
class TypicalError:
    """The mean absolute error as a function of the forecast."""

    forecasts: Floats
    errors: Floats

    @classmethod
    def fit(cls, cases: HeldOut) -> Self:
        order = np.argsort(cases.forecast, kind="stable")
        forecast, size = cases.forecast[order], cases.sizes[order]
        weights = cases.weights[order]
        nodes = np.unique(np.quantile(forecast, np.linspace(0, 1, 32)))
        width = usual_width(len(size))
        near = windows(forecast, weights, nodes, (width, 4 * width))
        errors = [size[at] @ kernel for at, kernel in near]
        return cls(nodes, np.maximum(errors, 1e-3 * size.mean()))

    def __call__(self, forecast: Floats) -> Floats:
        return np.interp(forecast, self.forecasts, self.errors)


@dataclass(frozen=True)
class Scaling:
    """Puts the features and the forecast in one table of standard scores.

    Values are cut off near the ends of the range that was seen, so that no correction
    extrapolates. Missing values stay NaN.
    """

    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats

    @classmethod
    def fit(cls, cases: HeldOut) -> Self:
        table = np.c_[cases.features, cases.forecast]
        stats = np.zeros((4, table.shape[1]))
        for index, column in enumerate(table[:: 1 + len(table) // 5000].T):
            known = column[np.isfinite(column)]
            if len(known):
                low, high = np.quantile(known, [0.002, 0.998])
                # In shares of the range, squares stay finite in any units.
                shares = (known.clip(low, high) - low) / (high - low or 1.0)
                mean, deviation = (high - low) * np.array([shares.mean(), shares.std()])
                stats[:, index] = low, high, low + mean, deviation
        return cls(stats[0], stats[1], stats[2], np.where(stats[3] > 0, stats[3], 1.0))

    def __call__(self, features: Floats, forecast: Floats) -> Floats:
        table = np.vstack([features.T, forecast]).T
        table.clip(self.low, self.high, out=table)
        table -= self.mean
        table /= self.deviation
        return table


def trust(predicted: Floats, actual: Floats, weights: Floats) -> float:
    """Return the slope of actual on predicted, shrunk by its doubt; 0 if in doubt."""
    (spread, shared), (_, total) = np.cov(predicted, actual, aweights=weights, ddof=0)
    if shared <= 1e-12:
        return 0.0
    explained = shared**2 / (spread * total)
    n_effective = weights.sum() ** 2 / (weights**2).sum()
    doubt = (1 - explained) / (explained * n_effective)  # 1/t² of the slope
    return float(min(shared / spread, 1.25) * (1 - doubt)) if doubt < 0.5 else 0.0
