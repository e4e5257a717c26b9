"""Formats 1 and 2 held a row's parameters as the columns of an array, its *place*."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from skutility._input import Floats
from skutility.distribution import Distribution, Family, Parameters, RowBlock

OldFamily: TypeAlias = Callable[[Floats], Distribution]

# A table finds its axes by these names. Only a model with repeated rows has a fourth.
NAMES = ("mean", "scale", "mass_probability", "fourth")


@dataclass(frozen=True)
class ColumnFamily(Family):
    family: OldFamily

    def __call__(self, parameters: Parameters) -> Distribution:
        return self.family(np.column_stack([*vars(parameters).values()]))


def row_block(
    rows: slice, forecast: Floats, family: OldFamily, places: Floats
) -> RowBlock:
    parameters = Parameters(**dict(zip(NAMES, places.T, strict=False)))
    return RowBlock(rows, forecast, ColumnFamily(family), parameters)
