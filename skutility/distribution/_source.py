"""The interface between a fitted model and whoever uses its distributions."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation

from skutility._input import Floats, Mask, blocks
from skutility._wrapping import Query
from skutility.distribution._dependence import Dependence
from skutility.distribution._distribution import Distribution, unchecked
from skutility.distribution._levels import LEVELS, bracket
from skutility.distribution._support import Support

# A chart's size trades the time of fit against the error of interpolation: the centre's
# nodes, by the number of further axes, and its margins, as shares of its range.
_CENTER_NODES, _MARGINS = (256, 64, 48), np.array([0.02, 0.05, 0.1])
# The steps of the other axes; the spread's are on a log scale, and omit rare extremes.
_SPREAD_STEP, _MAX_STEPS, _RARE = 0.25, 10, 0.001
# A table leaves out cells that lie over this many steps of the centre from any row.
_MARGIN_CELLS = 2
# The most places that are kept for checking a table.
_SAMPLE = 200


class Family(ABC):
    """Turns each row's *place*, a few numbers, into its distribution."""

    @abstractmethod
    def __call__(self, places: Floats) -> Distribution:
        """Return the distributions of places of shape (n_rows, n_numbers)."""

    def mean(self, places: Floats) -> Floats:
        return np.concatenate([part.mean() for _, part in self.in_blocks(places)])

    def in_blocks(self, places: Floats) -> Iterator[tuple[slice, Distribution]]:
        for rows in blocks(len(places), width=len(LEVELS) // 4):
            yield rows, self(places[rows])


class Located(NamedTuple):
    """A block of rows: their positions, the model's forecasts, and their places."""

    rows: slice
    forecast: Floats
    places: Floats


class Chart(NamedTuple):
    """Nodes for each number of a place, and a sample of the places that were seen.

    The numbers are correlated, so only some combinations of nodes are ``needed``.
    """

    axes: list[Floats]
    sample: Floats
    needed: Mask | None = None


def _center_nodes(centers: Floats, count: int, beyond: Floats) -> Floats:
    """Cover centres closely, both where they are many and where they are few."""
    low, high = centers.min(), centers.max()
    many = np.quantile(centers, np.linspace(0, 1, count))
    even = np.linspace(low, high, count // 2)
    return np.unique(np.r_[low - beyond, many, even, high + beyond])


def chart_of(places: Floats) -> Chart:
    """Choose nodes for the centre and, where they exist, the spread and the chance."""
    center, *others = places.T
    count = min(_CENTER_NODES[len(others)], 3 * round(len(center) ** 0.5))
    axes = [_center_nodes(center, count, np.ptp(center) * _MARGINS)]
    if others:
        low, high = np.quantile(others[0], [_RARE, 1 - _RARE])
        steps = np.ceil(np.log(high / low) / _SPREAD_STEP)
        axes.append(np.geomspace(low, high, 1 + min(int(steps), _MAX_STEPS)))
    if len(others) > 1:
        axes.append(np.linspace(others[1].min(), others[1].max(), _MAX_STEPS))
    sample = places[:: 1 + len(places) // _SAMPLE].copy()
    return Chart(axes, sample, _nodes_near(places, axes))


def _nodes_near(places: Floats, axes: list[Floats]) -> Mask:
    """Mark the corners of the cells that hold a row, or lie beside one that does."""
    sides = [bracket(*pair)[0] for pair in zip(axes, places.T, strict=True)]
    needed = np.zeros([len(axis) for axis in axes], dtype=bool)
    for corner in itertools.product(*sides):
        needed[corner] = True
    along_centre = np.ones([2 * _MARGIN_CELLS + 1, *[1] * (len(axes) - 1)])
    return binary_dilation(needed, along_centre)


class Source(ABC):
    """Where distributions come from. With a ``chart``, answers can be tabulated."""

    family: Family
    chart: Chart | None
    dependence: Dependence = Dependence()

    @abstractmethod
    def locate(self, model: Any, query: Query) -> Iterator[Located]:
        """Yield the rows in blocks."""

    @property
    def support(self) -> Support | None:
        """The values that y can take, if the source knows them."""
        return None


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
