"""The sources of format 2 that were learned from held-out errors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from skutility._input import FeatureReader, Floats, as_table, blocks, take_rows
from skutility._persistence import storable
from skutility._stored._beyond import Ends
from skutility._stored._columns import OldFamily, row_block
from skutility._stored._places import ExposureEffect, Locator
from skutility._stored._repeats import Repeats
from skutility._wrapping import Query, final_input
from skutility.distribution import RowBlock


@storable
@dataclass(frozen=True)
class ForecastSource:
    """A row's distribution depends on its forecast alone, and rises with it."""

    family: OldFamily

    def predict(self, model: Any, query: Query) -> Iterator[RowBlock]:
        forecast = query.forecast(model)
        for rows in blocks(len(forecast)):
            yield row_block(rows, forecast[rows], self.family, forecast[rows, None])


@storable
@dataclass(frozen=True)
class ResidualSource:
    """Light models move and widen a row's distribution by its features.

    ``offsets`` names the keywords of ``predict`` that they read beside the features.
    """

    family: OldFamily
    fold_models: list[Any]
    reader: FeatureReader | None
    offsets: tuple[str, ...]
    locator: Locator
    exposure: ExposureEffect | None
    ends: Ends | None

    def predict(self, model: Any, query: Query) -> Iterator[RowBlock]:
        forecast = query.forecast(model)
        average = sum((query.forecast(fold) for fold in self.fold_models), forecast)
        average = average / (1 + len(self.fold_models))
        inputs = as_table(final_input(model, query.X)) if self.reader else None
        for rows in blocks(len(forecast)):
            center = average[rows]
            features = _features(
                self.reader, inputs, self.offsets, query, rows, len(center)
            )
            places = self.locator.predict(features, center)
            if self.ends and (beyond := self.ends.passed(features, center)).any():
                places[beyond, 0], places[beyond, 1] = center[beyond], -1.0
            if self.exposure and query.exposure is not None:
                places[:, 1] *= self.exposure(query.exposure[rows])
            if isinstance(self.family, Repeats):
                places = np.c_[places, self.family.find(features)]
            yield row_block(rows, forecast[rows], self.family, places)


def _features(
    reader: FeatureReader | None,
    inputs: Any,
    offsets: tuple[str, ...],
    query: Query,
    rows: slice,
    n_rows: int,
) -> Floats:
    table = np.empty((n_rows, 0))
    if reader:
        table = reader.read(take_rows(as_table(inputs), rows))
    extra = [np.asarray(take_rows(query.params[name], rows)) for name in offsets]
    if query.exposure is not None:
        extra.append(np.log(query.exposure[rows]))
    return np.column_stack([table, *extra]) if extra else table
