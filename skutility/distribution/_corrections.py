"""What the light models of a forecast's errors share.

Each model works on errors relative to the typical error at that forecast, and is
trusted only as far as it held up on cases that it did not see.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats, Indices
from skutility.distribution._link import choose_link
from skutility.distribution._windows import WIDER, usual_width, windows

# Fewer cases cannot show a pattern in their errors, and more add only time.
MIN_CASES = 50
MAX_CASES = 50_000
# Enough rows for a column's quantiles.
QUANTILE_ROWS = 5000
# The shares of the errors, and of a column at each end, that count as wild.
_WILD_ERRORS, _WILD_VALUES = 0.01, 0.002
# The typical error's nodes, and its floor as a share of the median, as it divides.
_NODES, _FLOOR = 32, 1e-3
# Models fitted on a part of the cases predict timidly, so a slope may pass 1 a little.
_MAX_SLOPE = 1.25
# A slope is dropped unless it is √2 standard errors from 0.
_MAX_DOUBT = 0.5


class HeldOut(NamedTuple):
    """Cases whose forecasts were made without them.

    Cases with the same ``units`` label may be related, and never judge one another.
    """

    features: Floats
    forecast: Floats
    y: Floats
    weights: Floats
    units: Indices

    def take(self, rows: Indices) -> "HeldOut":
        return HeldOut._make(column[rows] for column in self)

    @property
    def sizes(self) -> Floats:
        """Absolute errors, capped so that a few wild forecasts set no scale."""
        size = np.abs(self.y - self.forecast)
        return np.minimum(size, np.quantile(size, 1 - _WILD_ERRORS))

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
        nodes = np.unique(np.quantile(forecast, np.linspace(0, 1, _NODES)))
        width = usual_width(len(size))
        near = windows(forecast, weights, nodes, (width, WIDER * width))
        # A window at an end lies to one side, so errors that grow must be followed.
        link = choose_link(forecast, cases.y[order], weights)
        growth = (1 - link.power) * np.all(link.sign * forecast > 0)
        scale = np.abs(forecast) ** growth
        errors = [(size[at] @ kernel) / (scale[at] @ kernel) for at, kernel in near]
        floor = _FLOOR * np.median(size[size > 0])
        return cls(nodes, np.maximum(errors * np.abs(nodes) ** growth, floor))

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
        for index, column in enumerate(table[:: 1 + len(table) // QUANTILE_ROWS].T):
            known = column[np.isfinite(column)]
            if len(known):
                low, high = np.quantile(known, [_WILD_VALUES, 1 - _WILD_VALUES])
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
    if doubt >= _MAX_DOUBT:
        return 0.0
    return float(min(shared / spread, _MAX_SLOPE) * (1 - doubt))
