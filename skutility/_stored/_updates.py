"""Keeps the effect of the updates that format 3 stored.

That release tracked a level and a spread with a hidden Markov model. Its last estimate
is applied as it was then, and later updates go on from there with today's smoother.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skutility._input import Floats, State
from skutility._wrapping import Query
from skutility.distribution import (
    Chart,
    Dependence,
    Estimate,
    Family,
    Located,
    NativeSource,
    Source,
    Support,
    Tracker,
    mean_deviation,
)

# The model's states: levels in typical standard deviations, and logarithms of spreads.
_LEVELS = 5 * np.sinh(np.arange(-120, 121) / 24)
_SPREADS = np.arange(-24, 29) / 12


class Drift:
    """``chances`` holds the probability of each kind of change, spread and level."""

    chances: Floats


class Change(NamedTuple):
    """Another ``level``, as an amount or ``relative``, and a ``wider`` spread."""

    level: float
    relative: bool
    wider: float

    def factor(self, deviation: float, mean: float) -> float:
        """Return the factor that a relative level stands for, given a typical row."""
        size = np.copysign(max(abs(mean), deviation), mean) or 1.0
        return np.exp(np.clip(self.level * (deviation / size), -30, 30))


@dataclass(frozen=True)
class ChangedSource(Source):
    """A source of format 3, after its last change."""

    fitted: Any
    change: Change
    family: Family
    chart: Chart | None

    def locate(self, model: Any, query: Query) -> Iterator[Located]:
        native = isinstance(self.fitted, NativeSource)
        change = _changed_outcomes if native else _changed_parameters
        for rows, forecast, places in self.fitted.locate(model, query):
            exposure = None if query.exposure is None else query.exposure[rows]
            moved = change(self.fitted, places, exposure, self.change)
            step = self.family.mean(moved) - self.family.mean(places)
            yield Located(rows, forecast + step, moved)


def with_tracker(state: State) -> State:
    """Return the state of a fitted ``DistributionRegressor`` of format 3 or earlier."""
    state = dict(state)
    source, drift = state["_source_"], state.pop("_drift_", None)
    state["_tracker_"] = _tracker(source)
    change = _last_change(drift) if drift else Change(0, False, 1)
    if change.level != 0 or change.wider != 1:
        state["_source_"] = ChangedSource(source, change, source.family, source.chart)
    return state


def _tracker(source: Any) -> Tracker | None:
    """Start a tracker, if the source could be updated in its own release."""
    if isinstance(source, Estimate):
        sample = source.family(source.chart.sample)
        low, high = source.family.shape.open_range
        unit = float(np.ptp(sample.mean()) / 4 + mean_deviation(sample).mean())
    elif isinstance(source, NativeSource) and "typical" in vars(source):
        (low, high), unit = vars(source)["limits"], vars(source)["typical"][1]
    else:
        return None
    grid, masses = source.support.grid, source.support.point_masses
    if 0 in (source.support.low, source.support.high):
        masses = np.union1d(masses, [0.0])
    low, high = grid.inside(low, high) if grid else (low, high)
    support = Support(low, high, grid, masses)
    dependent_rows = float(np.max(vars(source).get("swings", []), initial=1))
    dependence = Dependence().with_design_effect(dependent_rows)
    return Tracker.start(support, unit, dependence) if unit else None


def _last_change(drift: Drift) -> Change:
    kind = drift.chances.sum(axis=(1, 2)).argmax()
    level, level_error = _middle(_LEVELS, drift.chances[kind].sum(axis=0))
    spread, spread_error = _middle(_SPREADS, drift.chances[kind].sum(axis=1))
    wider = np.hypot(np.exp(spread + spread_error / 2), level_error)
    return Change(float(level), bool(kind), float(wider))


def _middle(nodes: Floats, chances: Floats) -> tuple[float, float]:
    """Return the interquartile mean, and the interquartile range over a normal's."""
    inside = np.diff((chances.cumsum() / chances.sum()).clip(0.25, 0.75), prepend=0.25)
    return nodes @ inside / inside.sum(), np.ptp(nodes[inside > 0]) / 1.35


def _changed_outcomes(
    source: Any, places: Floats, exposure: Floats | None, change: Change
) -> Floats:
    values, weights = np.hsplit(places, 2)
    mean = (values * weights).sum(axis=1, keepdims=True)
    usual, deviation = source.typical
    moved = mean + change.wider * (values - mean)
    if change.relative:
        moved += mean * (change.factor(deviation, usual) - 1)
    else:
        moved += (
            change.level * deviation * (1 if exposure is None else exposure[:, None])
        )
    moved = source.grid.snap(moved) if source.grid else moved
    return np.c_[moved.clip(*source.limits), weights]


def _changed_parameters(
    source: Any, places: Floats, exposure: Floats | None, change: Change
) -> Floats:
    law, rows, typical = source.family, places, np.median(source.chart.sample, axis=0)
    if exposure is not None:
        # The new mean must be in proportion too, so it is found for a usual row.
        exposure = exposure / source.typical_exposure
        rows = np.tile(typical, (len(places), 1))
        rows = law.places(places[:, 0] / exposure, rows[:, 1], rows[:, -1])
    sigma = change.wider * rows[:, 1]
    location = _changed_location(law, law.location(rows), typical, change)
    mean = law.mean_at(location / sigma, sigma)
    if len(law.shape.point_masses):
        mean += rows[:, 2] * (law.shape.middle - mean)
    mean *= 1 if exposure is None else exposure
    return law.places(mean, change.wider * places[:, 1], places[:, -1])


def _changed_location(
    law: Any, location: Floats, typical: Floats, change: Change
) -> Floats:
    power, deviation = law.shape.scale.power, law.variance**0.5 * typical[1]
    if power == 0.5 and not change.relative:
        return location + change.level * deviation
    around = law.h(typical[:1]) + np.array([-deviation, deviation]) / 2
    unit, y = np.ptp(law.inverse(around)), law.inverse(location)
    if change.relative:
        moved = y * change.factor(unit, typical[0])
    elif power == 0:
        share = change.level * unit / y
        moved = y * np.exp(np.minimum(share, 0)) * (1 + np.maximum(share, 0))
    else:
        moved = y + change.level * unit
    return location + (law.h(moved) - law.h(y))
