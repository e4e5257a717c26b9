"""Order statistics of a weighted sample."""

import math
from typing import Self

import numpy as np

from skutility._input import Floats
from skutility.relevance._base import ConstantTargetError


class SortedSample:
    """Values in ascending order, each with the number of rows that it stands for."""

    def __init__(self, values: Floats, counts: Floats) -> None:
        self.values = values
        self.counts = counts
        self._cumulative = np.cumsum(counts)
        self.size = max(1, round(self._cumulative[-1]))

    @classmethod
    def of(cls, y: Floats, weights: Floats | None) -> Self:
        """Sort a target from which a relevance is to be learned."""
        if weights is None:
            sample = cls(np.sort(y), np.ones(len(y)))
        else:
            y, weights = y[weights > 0], weights[weights > 0]
            if (weights != np.round(weights)).any():
                # Fractions are no counts, so their scale must not matter.
                weights = weights / weights.mean()
            order = np.argsort(y)
            sample = cls(y[order], weights[order])
        sample._merge_common_value()
        if sample.values[0] == sample.values[-1]:
            cause = (
                "has only 1 sample (one row)"
                if len(y) == 1
                else f"is constant (every value is {y[0]:g})"
            )
            raise ConstantTargetError(
                f"Cannot learn a relevance: the target {cause}, so no value is rare. "
                "State what matters with ControlPointRelevance instead."
            )
        return sample

    def _merge_common_value(self) -> None:
        """Equate a middle half that differs only by rounding: 0.3 and 0.1 + 0.2."""
        median, (lower, upper) = self.quantile(0.5), self.hinges()
        rounding = 2 * np.spacing(abs(median))
        if upper - lower <= rounding:
            self.values[np.abs(self.values - median) <= rounding] = median

    def at(self, rank: float) -> float:
        """Return the value at a rank counted from 0, interpolating between ranks."""
        below = math.floor(rank)
        index = np.searchsorted(self._cumulative, [below + 0.5, below + 1.5])
        left, right = self.values.take(index, mode="clip")
        return float(left + (rank - below) * (right - left))

    def quantile(self, share: float) -> float:
        """Return the quantile that ``np.quantile`` gives by default."""
        return self.at(share * (self.size - 1))

    def hinges(self) -> tuple[float, float]:
        """Return Tukey's hinges: the medians of the lower and the upper half."""
        rank = ((self.size + 1) // 2 - 1) / 2
        return self.at(rank), self.at(self.size - 1 - rank)

    def where(self, keep: np.ndarray) -> Self:
        """Return the part of the sample that a mask selects."""
        return type(self)(self.values[keep], self.counts[keep])
