"""The residual models of formats 1 and 2: where a forecast errs, and how widely."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from skutility._input import Floats, blocks
from skutility._persistence import storable

# The rows whose terms fit the CPU's cache.
_BLOCK = 2000
# No row's spread is trusted to be under a sixteenth of the usual one.
_MIN_ROOT = 0.25


@storable
@dataclass(frozen=True)
class TypicalError:
    """The mean absolute error as a function of the forecast."""

    forecasts: Floats
    errors: Floats

    def __call__(self, forecast: Floats) -> Floats:
        return np.interp(forecast, self.forecasts, self.errors)


@storable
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

    def __call__(self, features: Floats, forecast: Floats) -> Floats:
        table = np.vstack([features.T, forecast]).T
        table.clip(self.low, self.high, out=table)
        table -= self.mean
        table /= self.deviation
        return table


@storable
@dataclass(frozen=True)
class ResidualTrend:
    """Moves a forecast by a broken line in each feature, and by products of pairs.

    Trees follow smooth trends in steps, so this is what they tend to leave behind.
    """

    typical: TypicalError
    scaling: Scaling
    bends: Floats
    products: bool
    coefficients: Floats

    def predict(self, features: Floats, forecast: Floats) -> Floats:
        """Return each row's centre."""
        relative = np.full(len(forecast), self.coefficients[-1])
        for rows in blocks(len(forecast), _BLOCK):
            table, used = _filled(self.scaling(features[rows], forecast[rows])), 0
            for group in _terms(table, self.bends, self.products):
                relative[rows] += self.coefficients[used : used + len(group)] @ group
                used += len(group)
        return forecast + relative * self.typical(forecast)


def _filled(table: Floats) -> Floats:
    table[np.isnan(table)] = 0.0
    return table


def _terms(table: Floats, bends: Floats, products: bool) -> Iterator[Floats]:
    """Yield groups of terms, one row for each term and one column for each case."""
    columns = table.T
    yield columns
    for bend in bends:
        yield np.maximum(columns - bend[:, None], 0.0)
    for index in range(len(columns) if products else 0):
        yield columns[index:] * (columns[index] / 2)


@storable
@dataclass(frozen=True)
class ResidualTrees:
    """Moves a forecast and scales its spread, row by row.

    The same trees predict both the relative error and the root of its size.
    """

    typical: TypicalError
    scaling: Scaling
    trees: list[DecisionTreeRegressor]
    shift_gain: float
    spread_gain: float
    spread_offset: float

    def predict(self, features: Floats, forecast: Floats) -> tuple[Floats, Floats]:
        """Return each row's centre, and the factor on its spread."""
        table = self.scaling(features, forecast).astype(np.float32, order="C")
        total = np.zeros((len(table), 2))
        for tree in self.trees:
            total += tree.predict(table, check_input=False)
        predicted = total / len(self.trees)
        shift = self.shift_gain * predicted[:, 0] * self.typical(forecast)
        root = self.spread_offset + self.spread_gain * predicted[:, 1]
        return forecast + shift, np.maximum(root, _MIN_ROOT) ** 2
