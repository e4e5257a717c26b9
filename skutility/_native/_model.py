"""Distributions that a model gives by itself."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.compose import TransformedTargetRegressor

from skutility._input import Floats, as_floats, blocks, own_copy, warn
from skutility._native._adapters import NoDistributionError, read_distribution
from skutility._persistence import storable
from skutility._statistics import SerialDependence, is_autocorrelated
from skutility._wrapping import (
    Query,
    Training,
    final_input,
    fitted_layers,
    relabelled,
    rows_in,
)
from skutility.distribution import (
    LEVELS,
    MASSES,
    Distribution,
    Family,
    Lattice,
    OrdinalLattice,
    Parameters,
    RowBlock,
    Support,
    unchecked,
)

# Other packages have a high cost per call, so their blocks are larger than ours.
_ROWS_PER_CALL = 2000
# Training rows on which the distribution is tried: enough to see a gross fault.
_TRIAL_ROWS = 200
# If 90% intervals cover less than this share of those rows, the user is warned.
_MIN_COVERAGE = 0.5
# A row's own variance is blended with this share of the mean one, as it may be 0.
_POOLED_VARIANCE = 0.1


class _Listed(Family):
    """A row's parameters are its ``outcomes`` and their ``weights``."""

    def __call__(self, parameters: Parameters) -> Distribution:
        weights = parameters.weights
        shared = (weights == weights[0]).all()
        return unchecked(parameters.outcomes, weights[0] if shared else weights)


@storable
class RateSpread(NamedTuple):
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


@storable
@dataclass(frozen=True)
class NativeModel:
    """The model's own distribution, kept within the bounds and on the target's lattice.

    Quantiles are asked for at ``levels``, and have the probabilities ``masses``.
    """

    bounds: tuple[float, float]
    lattice: Lattice | None
    spread: RateSpread | None
    levels: Floats
    masses: Floats

    @classmethod
    def fit(cls, model: Any, training: Training, bounds: tuple[float, float]) -> Self:
        """Try the model on training rows, so that a fault shows in ``fit``."""
        counted, y = np.flatnonzero(training.case_weights), training.counted_y
        lattice, has_exposure = (
            Lattice.of(np.unique(y)),
            training.rows.exposure is not None,
        )
        if not has_exposure:
            labels = training.first_copy if training.groups is None else training.groups
            clusters = np.unique(labels, return_inverse=True)[1][counted]
            lattice = OrdinalLattice.found_in(y, y, clusters, lattice) or lattice
        bounds = lattice.inside(*bounds) if lattice else bounds
        native = cls(bounds, lattice, None, LEVELS, MASSES)

        size = _ROWS_PER_CALL if has_exposure else _TRIAL_ROWS
        rows = np.sort(np.random.default_rng(0).permutation(counted)[:size])
        query, y = training.rows.take(rows), training.y[rows]
        if query.exposure is not None:
            unrounded = replace(native, lattice=None)._one_block(model, query)
            weights = training.case_weights[rows]
            spread = RateSpread.fit(unrounded, y, query.exposure, weights)
            native = replace(native, spread=spread)
        _warn_if_narrow(native._one_block(model, query), y, fitted_layers(model)[-1])
        return native

    def _one_block(self, model: Any, query: Query) -> Distribution:
        block = next(self.predict(model, query))
        return block.family(block.parameters)

    def predict(self, model: Any, query: Query) -> Iterator[RowBlock]:
        """Yield the rows' outcomes and their probabilities, a block at a time."""
        *wrappers, final = fitted_layers(model)
        inputs = query._replace(X=relabelled(final, final_input(model, query.X)))
        if not (n_rows := rows_in(inputs.X)):
            raise ValueError("X is empty: it has no rows.")
        for rows in blocks(n_rows, _ROWS_PER_CALL):
            X, exposure, params = part = inputs.take(rows)
            values, weights, listed = read_distribution(
                final, part, self.levels, self.masses
            )
            forecast = _forecast(final, X, params, values)
            values = _in_units_of_y(np.c_[values, forecast], wrappers)
            values, forecast = values[:, :-1], values[:, -1]
            if exposure is not None:
                if self.spread:
                    values = self.spread(values, weights, exposure)
                values, forecast = values * exposure[:, None], forecast * exposure
            if self.lattice and exposure is not None:
                values, weights = self.lattice.round_preserving_mean(values, weights)
            elif self.lattice and not listed:
                values = self.lattice.snap(values)
            parameters = Parameters(outcomes=values.clip(*self.bounds), weights=weights)
            yield RowBlock(rows, forecast, _Listed(), parameters)

    @property
    def support(self) -> Support:
        return Support(*self.bounds, self.lattice, np.empty(0))


def is_readable(model: Any, training: Training) -> bool:
    """Tell whether the fitted model's distribution has a form that can be read."""
    native = NativeModel((-np.inf, np.inf), None, None, LEVELS, MASSES)
    try:
        next(native.predict(model, training.rows.take(slice(_TRIAL_ROWS))))
    except NoDistributionError:
        return False
    return True


def serial_dependence(
    native: NativeModel, model: Any, training: Training
) -> SerialDependence:
    """Measure the dependence of the latest training errors, if rows are ordered."""
    if not is_autocorrelated(training.counted_y):
        return SerialDependence()
    latest = np.flatnonzero(training.case_weights)[-_ROWS_PER_CALL:]
    forecast = next(native.predict(model, training.rows.take(latest))).forecast
    return SerialDependence.of(training.y[latest] - forecast)


def _forecast(final: Any, X: Any, params: dict[str, Any], values: Floats) -> Floats:
    """Return the model's prediction or, where it makes none, its middle outcome.

    A Cauchy distribution has no mean, and a quantile forest may predict several levels.
    """
    middle = values[:, values.shape[1] // 2]
    found = np.asarray(final.predict(own_copy(X), **params), dtype=np.float64).ravel()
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


def _warn_if_narrow(stated: Distribution, y: Floats, final: Any) -> None:
    low, high = stated.interval(0.9).T
    slack = 1e-6 * np.ptp(y)  # Some packages keep y in single precision.
    coverage = np.mean((low - slack <= y) & (y <= high + slack))
    if coverage < _MIN_COVERAGE:
        warn(
            f"The 90% intervals of {type(final).__name__} cover only {coverage:.0%} "
            "of its own training rows. They may leave out the noise in y, as those of "
            "a Gaussian process without a WhiteKernel do. Use 'residuals' instead of "
            "'native'.",
        )
