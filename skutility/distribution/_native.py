"""Distributions that a model gives by itself."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.compose import TransformedTargetRegressor

from skutility._input import Floats, as_floats, blocks, own_copy, warn
from skutility._wrapping import (
    Query,
    Training,
    core_input,
    fitted_layers,
    relabelled,
    rows_in,
)
from skutility.distribution._adapters import ask
from skutility.distribution._dependence import Dependence
from skutility.distribution._distribution import Distribution, unchecked
from skutility.distribution._grid import Classes, Grid
from skutility.distribution._levels import LEVELS, MASSES
from skutility.distribution._order import in_order
from skutility.distribution._source import Family, Located, Source
from skutility.distribution._support import Support

# Other packages have a high cost per call, so their blocks are larger than ours.
_ROWS_PER_CALL = 2000
# Training rows on which the distribution is tried: enough to see a gross fault.
_TRIAL_ROWS = 200
# Intervals of 90% that hold less than this share of those rows describe no y.
_LEAST_COVERAGE = 0.5
# A row's own variance is blended with this share of the mean one, as it may be 0.
_POOLED_VARIANCE = 0.1


@dataclass(frozen=True)
class _Listed(Family):
    """A place is a row's outcomes followed by their probabilities."""

    def __call__(self, places: Floats) -> Distribution:
        outcomes, weights = np.hsplit(places, 2)
        shared = (weights == weights[0]).all()
        return unchecked(outcomes, weights[0] if shared else weights)


class _RateSpread(NamedTuple):
    """A factor on the spread of y / exposure, which a long exposure steadies.

    The power is −½ for a sum of independent parts, and 0 if the rate itself is noisy.
    """

    typical: float
    power: float
    scale: float

    @classmethod
    def fit(
        cls, stated: Distribution, y: Floats, exposure: Floats, weights: Floats
    ) -> Self:
        """Find the likeliest power.

        Errors on training rows are too small to tell the scale, so the model's own
        variance is kept on average, under the weights with which it was learned.
        """
        mean, unit = stated.mean(), np.ptp(y) or 1.0
        spread = ((stated.outcomes - mean[:, None]) / unit) ** 2
        variance = np.einsum("rm,rm->r", spread, stated.weights) / exposure**2
        variance += _POOLED_VARIANCE * variance.mean() or 1.0
        squares = ((y - mean) / unit / exposure) ** 2 / variance + np.finfo(float).tiny
        typical, shares = np.median(exposure), weights / weights.sum()
        log = np.log(exposure / typical)

        def loss(power: float) -> float:
            scale = shares @ (squares * np.exp(-2 * power * log))
            return np.log(scale) + 2 * power * (shares @ log)

        # One exposure tells nothing, and independent parts are the usual case.
        power = minimize_scalar(loss, bounds=(-0.5, 0)).x if np.ptp(log) else -0.5
        average = np.average(np.exp(2 * power * log), weights=weights * exposure)
        return cls(float(typical), power, average**-0.5)

    def __call__(self, rates: Floats, weights: Floats, exposure: Floats) -> Floats:
        mean = (rates * weights).sum(axis=1, keepdims=True)
        factor = self.scale * (exposure[:, None] / self.typical) ** self.power
        moved = mean + factor * (rates - mean)
        # Widening must not make a rate negative, nor must cutting it off add to it.
        cut = (rates.min(axis=1) >= 0) & (moved.min(axis=1) < 0)
        kept = moved[cut].clip(0)
        moved[cut] = kept * mean[cut] / (kept * weights[cut]).sum(axis=1, keepdims=True)
        return moved


@dataclass(frozen=True)
class NativeSource(Source):
    """The model's own distribution, kept within the bounds and on the target's grid.

    Quantiles are asked for at ``levels``, and have the probabilities ``masses``.
    """

    bounds: tuple[float, float]
    grid: Grid | None
    spread: _RateSpread | None
    levels: Floats
    masses: Floats
    dependence: Dependence = Source.dependence
    family = _Listed()
    chart = None

    @classmethod
    def fit(cls, model: Any, training: Training, bounds: tuple[float, float]) -> Self:
        """Try the model on training rows, so that a fault shows in ``fit``."""
        grid = Grid.of(np.unique(training.counted))
        if training.rows.exposure is None:
            units = training.originals if training.groups is None else training.groups
            units = np.unique(units, return_inverse=True)[1][training.case_weights > 0]
            y = training.counted
            grid = Classes.found_in(y, y, units, grid) or grid
        source = cls(
            grid.inside(*bounds) if grid else bounds, grid, None, LEVELS, MASSES
        )
        counted = np.flatnonzero(training.case_weights)
        size = _TRIAL_ROWS if training.rows.exposure is None else _ROWS_PER_CALL
        rows = np.sort(np.random.default_rng(0).permutation(counted)[:size])
        query, y = training.rows.take(rows), training.y[rows]
        weights = training.case_weights[rows]

        def stated(source: NativeSource) -> Distribution:
            return source.family(next(source.locate(model, query)).places)

        if query.exposure is not None:
            unrounded = stated(replace(source, grid=None))
            spread = _RateSpread.fit(unrounded, y, query.exposure, weights)
            source = replace(source, spread=spread)
        _warn_if_narrow(stated(source), y, fitted_layers(model)[-1])
        if not in_order(training.counted):
            return source
        latest = counted[-_ROWS_PER_CALL:]
        forecast = next(source.locate(model, training.rows.take(latest))).forecast
        return replace(source, dependence=Dependence.of(training.y[latest] - forecast))

    def locate(self, model: Any, query: Query) -> Iterator[Located]:
        *wrappers, core = fitted_layers(model)
        inputs = query._replace(X=relabelled(core, core_input(model, query.X)))
        n_rows = rows_in(inputs.X)
        if not n_rows:
            raise ValueError("X is empty: it has no rows.")
        for rows in blocks(n_rows, _ROWS_PER_CALL):
            X, exposure, params = inputs.take(rows)
            values, weights, listed = ask(
                core, own_copy(X), rows_in(X), params, self.levels, self.masses
            )
            forecast = _forecast(core, X, params, values)
            values = _in_units_of_y(np.c_[values, forecast], wrappers)
            values, forecast = values[:, :-1], values[:, -1]
            if exposure is not None:
                if self.spread:
                    values = self.spread(values, weights, exposure)
                values, forecast = values * exposure[:, None], forecast * exposure
            if self.grid and exposure is not None:
                values, weights = self.grid.share_out(values, weights)
            elif self.grid and not listed:
                values = self.grid.snap(values)
            yield Located(rows, forecast, np.c_[values.clip(*self.bounds), weights])

    @property
    def support(self) -> Support:
        return Support(*self.bounds, self.grid, np.empty(0))


def _forecast(core: Any, X: Any, params: dict[str, Any], values: Floats) -> Floats:
    """Return the model's prediction or, where it makes none, its middle outcome.

    A Cauchy distribution has no mean, and a quantile forest may predict several levels.
    """
    middle = values[:, values.shape[1] // 2]
    found = np.asarray(core.predict(own_copy(X), **params), dtype=np.float64).ravel()
    if len(found) != len(middle):
        return middle
    return np.where(np.isfinite(found), found, middle)


def _in_units_of_y(values: Floats, wrappers: list[Any]) -> Floats:
    """Undo the target transformers; what lies past their range goes to its end."""
    for layer in reversed(wrappers):
        if isinstance(layer, TransformedTargetRegressor):
            values = as_floats(values, "The model's quantiles")
            with np.errstate(all="ignore"), warnings.catch_warnings():
                # The far tails of a normal have no inverse under Box-Cox.
                warnings.simplefilter("ignore", UserWarning)
                column = layer.transformer_.inverse_transform(values.reshape(-1, 1))
            undone = np.asarray(column, dtype=np.float64).reshape(values.shape)
            inside = np.ma.array(values, mask=~np.isfinite(undone))
            first, last = inside.argmin(axis=1)[:, None], inside.argmax(axis=1)[:, None]
            below = values < np.take_along_axis(values, first, axis=1)
            ends = np.take_along_axis(undone, np.where(below, first, last), axis=1)
            values = np.where(np.isfinite(undone), undone, ends)
    return as_floats(values, "The model's quantiles")


def _warn_if_narrow(stated: Distribution, y: Floats, core: Any) -> None:
    low, high = stated.interval(0.9).T
    slack = 1e-6 * np.ptp(y)  # Some packages keep y in single precision.
    coverage = np.mean((low - slack <= y) & (y <= high + slack))
    if coverage < _LEAST_COVERAGE:
        warn(
            f"The 90% intervals of {type(core).__name__} hold only {coverage:.0%} of "
            "its own training rows. They may leave out the noise in y, as those of a "
            "Gaussian process without a WhiteKernel do. Use 'residuals', not 'native'.",
        )
