"""Distributions that a model gives by itself, recognised by its public methods."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.stats import norm
from sklearn.compose import TransformedTargetRegressor

from skutility._input import (
    Floats,
    as_floats,
    as_table,
    blocks,
    own_copy,
    warn,
)
from skutility._wrapping import Query, Training, core_input, final_core, fitted_layers
from skutility.distribution._distribution import Distribution, unchecked
from skutility.distribution._shape import Grid, Shape
from skutility.distribution._source import Family, Located, Source
from skutility.distribution._windows import LEVELS, MASSES

# Other packages have a high cost per call, so their blocks are larger than ours.
_ROWS_PER_CALL = 2000


def _own(model: Any, X: Any, **params: Any) -> Any:
    found = model.predict_distribution(X, **params)
    return found if isinstance(found, Distribution) else Distribution(found)


def _normal(model: Any, X: Any, **params: Any) -> Any:
    mean, deviation = model.predict(X, return_std=True, **params)
    return np.reshape(mean, (-1, 1)) + np.reshape(deviation, (-1, 1)) * norm.ppf(LEVELS)


def _quantile_forest(model: Any, X: Any, **params: Any) -> Any:
    return model.predict(X, quantiles=LEVELS.tolist(), **params)


def _ngboost(model: Any, X: Any, **params: Any) -> Any:
    return model.pred_dist(X, **params).ppf(LEVELS[:, None]).T


def _skpro(model: Any, X: Any, **params: Any) -> Any:
    return model.predict_quantiles(X, LEVELS.tolist(), **params)


def _adapter(core: Any) -> Callable[..., Any] | None:
    takes = (
        inspect.signature(core.predict).parameters if hasattr(core, "predict") else {}
    )
    offers = {
        _own: hasattr(core, "predict_distribution"),
        _normal: "return_std" in takes,
        _quantile_forest: "quantiles" in takes,
        _ngboost: hasattr(core, "pred_dist"),
        _skpro: hasattr(core, "predict_quantiles"),
    }
    return next((adapter for adapter, offered in offers.items() if offered), None)


def has_own_distribution(estimator: Any) -> bool:
    return hasattr(final_core(estimator), "predict_distribution")


def check_native(estimator: Any, name: str) -> None:
    if _adapter(final_core(estimator)) is None:
        raise ValueError(
            f"{name}='native' needs a model with a distribution of its own: one with "
            "predict_distribution, predict(return_std=True), predict(quantiles=), "
            f"pred_dist or predict_quantiles. {final_core(estimator)!r} has none; use "
            f"{name}='residuals'."
        )


@dataclass(frozen=True)
class _Listed(Family):
    """A place is a row's outcomes followed by their probabilities."""

    def __call__(self, places: Floats) -> Distribution:
        outcomes, weights = np.hsplit(places, 2)
        shared = (weights == weights[0]).all()
        return unchecked(outcomes, weights[0] if shared else weights)


@dataclass(frozen=True)
class NativeSource(Source):
    """The model's own distribution, kept within the bounds and on the target's grid."""

    bounds: tuple[float, float]
    grid: Grid | None
    family = _Listed()
    chart = None

    @classmethod
    def fit(cls, training: Training, bounds: tuple[float, float]) -> Self:
        if training.rows.exposure is not None:
            warn(
                "The model's own distribution is that of a rate, so its spread will "
                "grow in proportion to exposure, which is too fast for counts and "
                "sums. 'residuals' learns the spread that each exposure has."
            )
        grid = Shape.of(training.counted, bounds).grid
        return cls(grid.inside(*bounds) if grid else bounds, grid)

    def locate(self, model: Any, query: Query) -> Iterator[Located]:
        *wrappers, core = fitted_layers(model)
        adapter = _adapter(core)
        if adapter is None:
            raise ValueError(f"{core!r} has no distribution of its own.")
        inputs = query._replace(X=as_table(core_input(model, query.X)))
        forecast = query.forecast(model)
        for rows in blocks(len(forecast), _ROWS_PER_CALL):
            X, exposure, params = inputs.take(rows)
            found = adapter(core, own_copy(X), **params)
            own = isinstance(found, Distribution)
            values = (
                found.outcomes if own else as_floats(found, "The model's quantiles")
            )
            weights = found.weights if own else np.broadcast_to(MASSES, values.shape)
            for layer in reversed(wrappers):
                if isinstance(layer, TransformedTargetRegressor):
                    column = layer.transformer_.inverse_transform(values.reshape(-1, 1))
                    values = as_floats(column, "The outcomes").reshape(values.shape)
            if exposure is not None:
                values = values * exposure[:, None]
            if self.grid and not own:
                values = self.grid.snap(values)
            places = np.c_[values.clip(*self.bounds), weights]
            yield Located(rows, forecast[rows], places)
