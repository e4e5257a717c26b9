"""The interface between a fitted model and whoever uses its distributions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skutility._input import Floats, blocks
from skutility._wrapping import Query
from skutility.distribution._distribution import Distribution, unchecked
from skutility.distribution._windows import LEVELS


class Family(ABC):
    """Turns each row's *place*, a few numbers, into its distribution."""

    @abstractmethod
    def __call__(self, places: Floats) -> Distribution:
        """Return the distributions of places of shape (n_rows, n_numbers)."""

    def in_blocks(self, places: Floats) -> Iterator[tuple[slice, Distribution]]:
        for rows in blocks(len(places), width=len(LEVELS) // 2):
            yield rows, self(places[rows])


class Located(NamedTuple):
    """A block of rows: their positions, the model's forecasts, and their places."""

    rows: slice
    forecast: Floats
    places: Floats


class Chart(NamedTuple):
    """Nodes for each number of a place, and a sample of the places that were seen."""

    axes: list[Floats]
    sample: Floats


class Source(ABC):
    """Where distributions come from. With a ``chart``, answers can be tabulated."""

    family: Family
    chart: Chart | None

    @abstractmethod
    def locate(self, model: Any, query: Query) -> Iterator[Located]:
        """Yield the rows in blocks."""


class _Certain(Family):
    def __call__(self, places: Floats) -> Distribution:
        return unchecked(places, np.ones(1))


@dataclass(frozen=True)
class ConstantSource(Source):
    """The target had one value, so nothing is known about errors."""

    value: float
    family = _Certain()
    chart = None

    def locate(self, model: Any, query: Query) -> Iterator[Located]:
        forecast = query.forecast(model)
        places = np.full((len(forecast), 1), self.value)
        yield Located(slice(0, len(forecast)), forecast, places)
