"""The model's forecast as a mean that the target can have, and how it may be moved."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq

from skutility._input import Floats
from skutility.distribution._evidence import Cases
from skutility.distribution._grid import Grid
from skutility.distribution._shape import Scale

# No step leaves less than this share of the way to a limit; it bends off at twice that.
_ROOM = 0.1


@dataclass(frozen=True)
class Baseline:
    """Brings a forecast within ``start``, then draws it by ``pull`` towards the grid.

    Where a rounded target has little noise, its mean is a staircase, which a smooth
    model misses. No correction takes a centre past one of the ``limits``.
    """

    scale: Scale
    limits: Floats
    start: tuple[float, float]
    grid: Grid | None
    pull: float = 0.0

    @classmethod
    def fit(
        cls,
        cases: Cases,
        scale: Scale,
        limits: tuple[float, float],
        grid: Grid | None,
        one_sign: bool,
    ) -> Self:
        rate, weights = cases.rates()
        low = _floor(cases.forecast, rate, weights, limits[0])
        high = -_floor(-cases.forecast, -rate, weights, -limits[1])
        stops = np.unique([*filter(np.isfinite, limits), *[0.0] * one_sign])
        return cls(scale, stops, (low, high), grid)

    def __call__(self, forecast: Floats) -> Floats:
        center = forecast.clip(*self.start)
        return center + self.pull * self._to_grid(center) if self.pull else center

    def unpulled(self, center: Floats, forecast: Floats) -> Floats:
        """Take the pull that these forecasts got out of their corrected centres."""
        way = forecast.clip(*self.start) - self(forecast)
        return self.moved(center, way / self.usual_error(center))

    def _to_grid(self, center: Floats) -> Floats:
        """Return the way to the grid, which fades out halfway between two values."""
        assert self.grid
        way = self.grid.snap(center) - center
        return way * (1 - (2 * way / self.grid.step) ** 4)

    def usual_error(self, center: Floats) -> Floats:
        """Return a number in proportion to the errors at each centre."""
        unit = self.scale.unit
        return abs(unit) * np.abs(center / unit) ** (1 - self.scale.power)

    def moved(self, center: Floats, errors: Floats) -> Floats:
        """Add Pearson residuals to the centres, but stay short of the limits."""
        moved = center + errors * self.usual_error(center)
        for limit in self.limits:
            left = 2 * _ROOM * (center - limit)
            near = (moved - limit) * np.sign(left) < np.abs(left)
            share = (moved[near] - limit) / left[near]
            moved[near] = limit + left[near] * (2 - share) / (3 - 2 * share)
        return moved

    def level_for(self, cases: Cases, center: Floats) -> float:
        """Return the Pearson residual that undoes what a limit has added to the total.

        Keeping means away from a limit moves them all in one direction. That is taken
        back as far as their total now overshoots the total of y.
        """
        (rate, weights), forecast = cases.rates(), cases.forecast
        clipping = weights @ (forecast.clip(*self.start) - forecast)
        observed, reached = weights @ rate, weights @ center
        goal = np.median([weights @ forecast, observed, reached])
        goal = np.median([goal - clipping, observed, goal])
        # A lower limit can only have raised the total, and an upper one lowered it.
        if not (np.sign(center.mean() - self.limits) * (reached - goal) > 0).any():
            return 0.0

        def excess(level: float) -> float:
            moved = self.moved(center, np.full(len(center), level))
            return float(weights @ moved - goal)

        # Near a limit steps are shortened, so the search looks four times as far.
        most = float(4 * (goal - reached) / (weights @ self.usual_error(center)))
        if np.sign(excess(0)) == np.sign(excess(most)):
            return most
        return brentq(excess, 0, most, xtol=abs(most) / 1e12)


def _floor(forecast: Floats, y: Floats, weights: Floats, limit: float) -> float:
    """Return the level to which forecasts past a low limit are raised.

    It is the lowest level that is also the mean y of the cases forecast under it.
    """
    if np.isinf(limit):
        return limit
    usual, order = np.average(y - limit, weights=weights), np.argsort(forecast)
    if forecast.min() > limit:
        return limit + 1e-9 * usual
    # One more case, with the usual error, keeps the level off the limit.
    error = np.clip(
        np.average(np.abs(y - forecast), weights=weights), 1e-9 * usual, usual
    )
    totals = error + np.cumsum((weights * (y - limit))[order])
    means = limit + totals / (1 + np.cumsum(weights[order]))
    return means[np.argmax(means <= np.r_[forecast[order][1:], np.inf])]
