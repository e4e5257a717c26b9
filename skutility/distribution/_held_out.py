"""Distributions from the errors that a model made on rows that it had not seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.pipeline import Pipeline

from skutility._input import (
    FeatureReader,
    Floats,
    Indices,
    as_table,
    blocks,
    take_rows,
)
from skutility._wrapping import (
    Query,
    Training,
    core_input,
    fitted_layers,
    nested,
)
from skutility.distribution._beyond import Ends, NearOrFar
from skutility.distribution._corrections import MAX_CASES, HeldOut
from skutility.distribution._errors import Sample
from skutility.distribution._exposure import ExposureEffect
from skutility.distribution._family import MonotoneFamily, ShapedFamily, chart_of
from skutility.distribution._places import LightModels, Locator
from skutility.distribution._repeats import Repeats
from skutility.distribution._shape import Shape
from skutility.distribution._source import Chart, Family, Located, Source

# Fold models are averaged if leaving a row out moves its forecast by this share of its
# error, as measured on this many rows.
_UNSTABLE, _STABILITY_ROWS = 0.2, 2000
# From this many cases on, two of them give most of the gain, in half of predict's time.
_MANY_CASES, _FEW_MODELS = 10_000, 2
# Averaging is never trusted to remove more than half the variance of the errors.
_MAX_NOISE = 0.5
# With the user's own splitter, this many runs of neighbouring rows count as units.
_RUNS = 20
# Forecasts that agree to this many decimals of the largest differ only by rounding.
_DECIMALS = 6


class Unseen(NamedTuple):
    """Training rows, the forecasts made without them, and the folds' models if kept.

    ``noise`` is the deviation by which each forecast scatters around that of the whole
    ensemble, which new rows will get.
    """

    rows: Indices
    forecast: Floats
    fold_models: list[Any]
    shuffled: bool
    noise: Floats | None = None

    def usable(
        self, training: Training, rng: np.random.RandomState
    ) -> tuple["Unseen", Floats, Indices]:
        """Keep the cases that count, or a sample of them if they are many.

        Copies are no further evidence, so they become one case. The cases come with
        their weights and their numbers of rows.
        """
        weights = training.case_weights[self.rows]
        kept = np.flatnonzero(weights)
        if len(kept) == 0:
            raise ValueError("cv held out no row with a positive sample_weight.")
        if len(kept) > MAX_CASES:
            kept = np.sort(rng.choice(kept, MAX_CASES, replace=False))
        # Copies differ in their forecast if their exposure or their fold does.
        shares = self.forecast[kept] / (np.abs(self.forecast).max() or 1.0)
        keys = training.originals[self.rows[kept]] + 1j * shares.round(_DECIMALS)
        _, first, case = np.unique(keys, return_index=True, return_inverse=True)
        totals, copies = (np.bincount(case, w) for w in (weights[kept], None))
        order = np.argsort(first)
        kept = kept[first[order]]
        cases = self._replace(
            rows=self.rows[kept],
            forecast=self.forecast[kept],
            noise=None if self.noise is None else self.noise[kept],
        )
        return cases, totals[order].astype(np.float64), copies[order]

    def units(self, training: Training) -> Indices:
        """Label the cases so that those which may be related share a label."""
        labels = training.originals[self.rows]
        if training.groups is not None:
            labels = training.groups[labels]
        elif not self.shuffled:
            # The user's own splitter suggests that neighbouring rows are related.
            labels = labels * _RUNS // (labels.max() + 1)
        return np.unique(labels, return_inverse=True)[1]


def _shape(training: Training, bounds: tuple[float, float]) -> Shape:
    first = np.flatnonzero(np.bincount(training.originals, training.case_weights))
    return Shape.of(training.y[first], bounds)


@dataclass(frozen=True)
class ForecastSource(Source):
    """A row's distribution depends on its forecast alone, and rises with it."""

    family: Family
    chart: Chart

    @classmethod
    def fit(
        cls, training: Training, unseen: Unseen, bounds: tuple[float, float]
    ) -> Self:
        unseen, weights, _ = unseen.usable(
            training, np.random.RandomState(training.seed)
        )
        y = training.y[unseen.rows]
        sample = Sample(
            unseen.forecast, np.ones(len(y)), y, weights, unseen.units(training)
        )
        family = MonotoneFamily.fit(sample, _shape(training, bounds))
        return cls(family, chart_of(unseen.forecast[:, None]))

    def locate(self, model: Any, query: Query) -> Iterator[Located]:
        forecast = query.forecast(model)
        for rows in blocks(len(forecast)):
            yield Located(rows, forecast[rows], forecast[rows, None])


@dataclass(frozen=True)
class ResidualSource(Source):
    """Light models move and widen a row's distribution by its features.

    ``offsets`` names the keywords of ``predict`` that they read beside the features.
    """

    family: Family
    chart: Chart | None
    fold_models: list[Any]
    reader: FeatureReader | None
    offsets: tuple[str, ...]
    locator: Locator
    exposure: ExposureEffect | None
    correction: float
    ends: Ends | None = None

    @classmethod
    def fit(
        cls,
        model: Any,
        training: Training,
        unseen: Unseen,
        bounds: tuple[float, float],
        free_of_target: bool,
    ) -> Self:
        rng, shape = np.random.RandomState(training.seed), _shape(training, bounds)
        unseen, weights, copies = unseen.usable(training, rng)
        query, reader, inputs = training.rows.take(unseen.rows), None, None
        if free_of_target and _features_in_view(model, training):
            inputs = core_input(model, query.X)
            reader = FeatureReader.fit(inputs)
        numeric = {k: np.asarray(v) for k, v in query.params.items()}
        offsets = tuple(k for k, v in numeric.items() if v.dtype.kind in "iuf")
        y = training.y[unseen.rows]
        features = _features(reader, inputs, offsets, query, slice(0, len(y)), len(y))
        cases = HeldOut(features, unseen.forecast, y, weights, unseen.units(training))
        locator, places, center = Locator.fit(cases, shape, rng)
        sample = Sample(places[:, 0], places[:, 1], y, weights, cases.units)
        effect, usual = None, np.ones(len(y))
        if query.exposure is not None:
            others = ~shape.on_atom(y)
            effect = ExposureEffect.fit(sample.take(others), query.exposure[others])
            usual = effect(query.exposure)
            places[:, 1] *= usual
        few = np.arange(0, len(y), 1 + len(y) // _STABILITY_ROWS)
        fold_models, noise = _worth_averaging(model, unseen, query, y, few)
        shrink = _left_by_averaging(cases.take(few), center[few], locator.light, noise)
        near = ShapedFamily.fit(sample._replace(spread=places[:, 1]), shape, shrink)
        family: Family = near
        if ends := Ends.fit(cases, locator.light) if reader else None:
            plain = sample._replace(center=cases.forecast, spread=usual)
            family = NearOrFar(near, near.broad(plain, shape))
        chart = chart_of(places)
        if repeats := reader and Repeats.fit(family, features, places, y, copies):
            # Only strangers are worth a table.
            strangers = np.c_[chart.sample, np.full(len(chart.sample), -1)]
            chart = Chart([*chart.axes, np.array([-1.0])], strangers)
        return cls(
            repeats or family,
            chart,
            fold_models,
            reader if locator.reads_features or repeats or ends else None,
            offsets,
            locator,
            effect,
            _share_removed(cases, center),
            ends,
        )

    def locate(self, model: Any, query: Query) -> Iterator[Located]:
        forecast = query.forecast(model)
        average = sum((query.forecast(fold) for fold in self.fold_models), forecast)
        average = average / (1 + len(self.fold_models))
        inputs = as_table(core_input(model, query.X)) if self.reader else None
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
            yield Located(rows, forecast[rows], places)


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


def _worth_averaging(
    model: Any, unseen: Unseen, query: Query, y: Floats, rows: Indices
) -> tuple[list[Any], Floats | None]:
    """Return the fold models if forecasts move much with the data, and the noise."""
    if not unseen.fold_models:
        return [], None if unseen.noise is None else unseen.noise[rows]
    sample, held_out = query.take(rows), unseen.forecast[rows]
    error = np.abs(y[rows] - held_out).mean()
    if np.abs(sample.forecast(model) - held_out).mean() <= _UNSTABLE * error:
        return [], None
    forecasts = np.array([sample.forecast(fold) for fold in unseen.fold_models])
    unit = np.ptp(forecasts) or 1.0
    kept = unseen.fold_models[: _FEW_MODELS if len(y) >= _MANY_CASES else None]
    return kept, unit * (forecasts / unit).std(axis=0, ddof=1)


def _left_by_averaging(
    cases: HeldOut, center: Floats, light: LightModels, noise: Floats | None
) -> float:
    """Return the size of new rows' errors, as a share of the held-out ones'.

    Averaging removes that part of the noise which the light models let through.
    """
    deviation = np.abs(cases.y - center).mean() * np.sqrt(np.pi / 2)
    if noise is None or not deviation:
        return 1.0
    up, down = (
        light.predict(cases.features, cases.forecast + step)[0]
        for step in (noise, -noise)
    )
    share = ((up - down).mean() / 2 / deviation) ** 2
    return float(np.sqrt(1 - min(share, _MAX_NOISE)))


def _share_removed(cases: HeldOut, center: Floats) -> float:
    """Return the share of the forecasts' squared error that the centres do not have."""
    unit = np.abs(cases.y - cases.forecast).max() or 1.0
    before, after = (
        cases.weights @ ((cases.y - guess) / unit) ** 2
        for guess in (cases.forecast, center)
    )
    return float(1 - after / before) if after < before else 0.0


def _features_in_view(model: Any, training: Training) -> bool:
    """Tell whether the final regressor's features can be seen.

    Columns that a pipeline drops must stay unread, so a core that hides transformers
    of its own is left alone.
    """
    parts = nested(fitted_layers(model)[-1])
    hidden = any(isinstance(p, Pipeline) or hasattr(p, "transform") for p in parts)
    return not (training.pairwise or hidden)
