"""Parametric families, which spare holding every row's outcomes at once."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Indices, blocks
from skutility.distribution._distribution import Distribution, unchecked
from skutility.distribution._levels import LEVELS


class Parameters(SimpleNamespace):
    """Named arrays with one entry for each row, such as ``mean`` and ``scale``."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def take(self, rows: Indices | slice) -> "Parameters":
        return Parameters(**{name: array[rows] for name, array in vars(self).items()})

    @staticmethod
    def concatenate(parts: list["Parameters"]) -> "Parameters":
        arrays = {name: [vars(part)[name] for part in parts] for name in vars(parts[0])}
        return Parameters(**{name: np.concatenate(arrays[name]) for name in arrays})


class Family(ABC):
    """Turns each row's parameters into its distribution."""

    @abstractmethod
    def __call__(self, parameters: Parameters) -> Distribution:
        """Return the rows' distributions."""

    def in_blocks(self, parameters: Parameters) -> Iterator[tuple[slice, Distribution]]:
        """Yield the distributions of a few rows at a time, to fit the CPU's cache."""
        for rows in blocks(len(parameters), width=len(LEVELS) // 4):
            yield rows, self(parameters.take(rows))

    def mean(self, parameters: Parameters) -> Floats:
        return np.concatenate([part.mean() for _, part in self.in_blocks(parameters)])


class _Degenerate(Family):
    def __call__(self, parameters: Parameters) -> Distribution:
        return unchecked(parameters.mean[:, None], np.ones(1))


# The family in which y is certain to equal the parameter ``mean``.
CERTAIN = _Degenerate()


class RowBlock(NamedTuple):
    """Consecutive ``rows`` of a table, with their point forecasts and distributions."""

    rows: slice
    forecast: Floats
    family: Family
    parameters: Parameters

    def distributions(self) -> Iterator[Distribution]:
        return (part for _, part in self.family.in_blocks(self.parameters))
