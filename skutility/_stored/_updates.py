"""Keeps the effect of the updates that format 3 stored.

That release tracked a level and a spread with a hidden Markov model. Its last estimate
is applied as it was then, and later updates go on from there with today's smoother.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skutility._input import Floats
from skutility._native import NativeModel
from skutility._persistence import storable
from skutility._residual_model import ResidualModel
from skutility._statistics import SerialDependence
from skutility._stored._columns import NAMES
from skutility._updates import Tracker
from skutility._wrapping import Query
from skutility.distribution import Parameters, RowBlock, Support, mean_deviation

# The model's states: levels in typical standard deviations, and logarithms of spreads.
_LEVELS = 5 * np.sinh(np.arange(-120, 121) / 24)
_SPREADS = np.arange(-24, 29) / 12
# The spacing of the transformation model's nodes.
_NODE_SPACING = 1 / 8


@storable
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
class _ChangedModel:
    """A parameter model after its last change; ``typical`` describes a usual row."""

    fitted: Any
    change: Change
    typical: Any

    def predict(self, model: Any, query: Query) -> Iterator[RowBlock]:
        for rows, forecast, family, parameters in self.fitted.predict(model, query):
            exposure = None if query.exposure is None else query.exposure[rows]
            changed = self._changed(parameters, exposure)
            step = family.mean(changed) - family.mean(parameters)
            yield RowBlock(rows, forecast + step, family, changed)

    def _changed(self, parameters: Parameters, exposure: Floats | None) -> Parameters:
        raise NotImplementedError


@storable
@dataclass(frozen=True)
class ChangedNativeModel(_ChangedModel):
    limits: tuple[float, float]

    def _changed(self, parameters: Parameters, exposure: Floats | None) -> Parameters:
        values, weights, change = parameters.outcomes, parameters.weights, self.change
        mean = (values * weights).sum(axis=1, keepdims=True)
        usual, deviation = self.typical
        moved = mean + change.wider * (values - mean)
        if change.relative:
            moved += mean * (change.factor(deviation, usual) - 1)
        else:
            moved += (
                change.level
                * deviation
                * (1 if exposure is None else exposure[:, None])
            )
        moved = self.fitted.lattice.snap(moved) if self.fitted.lattice else moved
        return Parameters(outcomes=moved.clip(*self.limits), weights=weights)


@storable
@dataclass(frozen=True)
class ChangedResidualModel(_ChangedModel):
    def _changed(self, parameters: Parameters, exposure: Floats | None) -> Parameters:
        family, rows, wider = self.fitted.family, parameters, self.change.wider
        if exposure is not None:
            # The new mean must be in proportion too, so it is found for a usual row.
            exposure = exposure / self.fitted.median_exposure
            usual = np.tile(self.typical, (len(rows), 1))
            rows = family.parameters(
                parameters.mean / exposure, usual[:, 1], usual[:, -1]
            )
        mean, share = family.continuous_part(rows)
        low, high = family._nodes_around(mean, rows.scale)
        rise = high.mean - low.mean
        along = np.divide(
            mean - low.mean, rise, out=np.zeros(len(rise)), where=rise > 0
        )
        location = (low.node + along.clip(0, 1)) * _NODE_SPACING * rows.scale
        scale = wider * rows.scale
        mean = family.mean_at(self._changed_location(location) / scale, scale)
        mean += (1 - share) * (family.support.mean_of_masses - mean)
        mean *= 1 if exposure is None else exposure
        probability = getattr(parameters, "mass_probability", None)
        return family.parameters(mean, wider * parameters.scale, probability)

    def _changed_location(self, location: Floats) -> Floats:
        family, typical, change = self.fitted.family, self.typical, self.change
        power, deviation = (
            family.support.box_cox.power,
            family.error_variance**0.5 * typical[1],
        )
        if power == 0.5 and not change.relative:
            return location + change.level * deviation
        around = family.transform(typical[:1]) + np.array([-deviation, deviation]) / 2
        unit, y = np.ptp(family.inverse(around)), family.inverse(location)
        if change.relative:
            moved = y * change.factor(unit, typical[0])
        elif power == 0:
            share = change.level * unit / y
            moved = y * np.exp(np.minimum(share, 0)) * (1 + np.maximum(share, 0))
        else:
            moved = y + change.level * unit
        return location + (family.transform(moved) - family.transform(y))


def after_updates(model: Any, source: Any, drift: Any) -> Any:
    """Return the converted ``model`` of ``source``, with the last change applied."""
    change = _last_change(drift.chances) if drift else Change(0, False, 1)
    if change.level == 0 and change.wider == 1:
        return model
    if isinstance(model, NativeModel):
        return ChangedNativeModel(model, change, source.typical, source.limits)
    return ChangedResidualModel(model, change, np.median(source.chart.sample, axis=0))


def start_tracker(model: Any, source: Any) -> Tracker | None:
    """Start a tracker, if the source could be updated in its own release."""
    support: Support
    if isinstance(model, ResidualModel):
        columns = zip(NAMES, source.chart.sample.T, strict=False)
        sample, support = (
            model.family(Parameters(**dict(columns))),
            model.family.support,
        )
        low, high = model.family.support.mean_limits
        unit = float(np.ptp(sample.mean()) / 4 + mean_deviation(sample).mean())
    elif isinstance(model, NativeModel) and "typical" in vars(source):
        (low, high), unit, support = source.limits, source.typical[1], model.support
    else:
        return None
    lattice, masses = support.lattice, support.point_masses
    if 0 in (support.low, support.high):
        masses = np.union1d(masses, [0.0])
    low, high = lattice.inside(low, high) if lattice else (low, high)
    dependent_rows = float(np.max(vars(source).get("swings", []), initial=1))
    dependence = SerialDependence().with_design_effect(dependent_rows)
    support = Support(low, high, lattice, masses)
    return Tracker.start(support, unit, dependence) if unit else None


def _last_change(probabilities: Floats) -> Change:
    """Summarise the probability of each kind of change, spread and level."""
    kind = probabilities.sum(axis=(1, 2)).argmax()
    level, level_error = _middle(_LEVELS, probabilities[kind].sum(axis=0))
    spread, spread_error = _middle(_SPREADS, probabilities[kind].sum(axis=1))
    wider = np.hypot(np.exp(spread + spread_error / 2), level_error)
    return Change(float(level), bool(kind), float(wider))


def _middle(nodes: Floats, weights: Floats) -> tuple[float, float]:
    """Return the interquartile mean, and the interquartile range over a normal's."""
    inside = np.diff((weights.cumsum() / weights.sum()).clip(0.25, 0.75), prepend=0.25)
    return nodes @ inside / inside.sum(), np.ptp(nodes[inside > 0]) / 1.35
