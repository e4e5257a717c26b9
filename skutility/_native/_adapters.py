"""Ask other packages' models for their distributions, by their public methods."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import norm
from sklearn.linear_model import ARDRegression, BayesianRidge
from sklearn.utils import check_array

from skutility._input import Floats, own_copy
from skutility._wrapping import (
    Query,
    final_candidates,
    final_regressor,
    rows_in,
    stated_levels,
    states_variance,
)
from skutility.distribution import Distribution, from_quantiles

_METHODS = (
    "predict_distribution, predict(return_std=True), predict(quantiles=), pred_dist, "
    "predict_quantiles, or a booster's loss for a variance or several quantiles"
)


class NoDistributionError(ValueError):
    """A model has no distribution of its own, or none that can be read."""


def _quantiles_of(found: Any, levels: Floats) -> Any:
    """Read distributions in the manner of scipy.stats, one for each row."""
    return found.ppf(levels[:, None]).T if hasattr(found, "ppf") else found


def _own(model: Any, X: Any, levels: Floats, params: dict[str, Any]) -> Any:
    found = model.predict_distribution(X, **params)
    is_table = isinstance(found, list) or getattr(found, "ndim", None) == 2
    return Distribution(found) if is_table else _quantiles_of(found, levels)


def _normal(model: Any, X: Any, levels: Floats, params: dict[str, Any]) -> Any:
    with warnings.catch_warnings():
        if isinstance(model, BayesianRidge | ARDRegression):
            # They work out the deviation from X as given, and fail on mixed dtypes. The
            # columns' names are checked when the forecast is made.
            X = check_array(X, accept_sparse=True, dtype=np.float64)
            warnings.filterwarnings("ignore", "X does not have valid feature names")
        mean, deviation = model.predict(X, return_std=True, **params)
    return np.reshape(mean, (-1, 1)) + np.reshape(deviation, (-1, 1)) * norm.ppf(levels)


def _quantile_forest(model: Any, X: Any, levels: Floats, params: dict[str, Any]) -> Any:
    return model.predict(X, **params | {"quantiles": levels.tolist()})


def _ngboost(model: Any, X: Any, levels: Floats, params: dict[str, Any]) -> Any:
    return _quantiles_of(model.pred_dist(X, **params), levels)


def _skpro(model: Any, X: Any, levels: Floats, params: dict[str, Any]) -> Any:
    return model.predict_quantiles(X, levels.tolist(), **params)


def _variance(model: Any, X: Any, levels: Floats, params: dict[str, Any]) -> Any:
    mean, variance = np.hsplit(model.predict(X, **params), 2)
    return mean + np.sqrt(variance) * norm.ppf(levels)


def _few_quantiles(model: Any, X: Any, levels: Floats, params: dict[str, Any]) -> Any:
    stated = stated_levels(model)
    assert stated is not None
    return from_quantiles(model.predict(X, **params), stated, levels)


def _adapter(final: Any) -> Callable[..., Any] | None:
    takes = (
        inspect.signature(final.predict).parameters if hasattr(final, "predict") else {}
    )
    offers = {
        _own: hasattr(final, "predict_distribution"),
        _normal: "return_std" in takes,
        _quantile_forest: "quantiles" in takes,
        _ngboost: hasattr(final, "pred_dist"),
        _skpro: hasattr(final, "predict_quantiles"),
        _variance: states_variance(final),
        _few_quantiles: stated_levels(final) is not None,
    }
    return next((adapter for adapter, offered in offers.items() if offered), None)


def _adapters(estimator: Any) -> set[Callable[..., Any] | None]:
    return {_adapter(final_regressor(model)) for model in final_candidates(estimator)}


def has_own_distribution(estimator: Any) -> bool:
    return _adapters(estimator) == {_own}


def check_native(estimator: Any, name: str) -> None:
    """Refuse, before a fit, a model that cannot end up with a distribution."""
    if not any(_adapters(estimator)):
        raise ValueError(
            f"{name}='native' needs a model with a distribution of its own: one with "
            f"{_METHODS}. {final_regressor(estimator)!r} has none; use "
            f"{name}='residuals'."
        )


def read_distribution(
    final: Any, query: Query, levels: Floats, masses: Floats
) -> tuple[Floats, Floats, bool]:
    """Return a regressor's outcomes, their weights, and whether it listed them itself.

    Otherwise they are its quantiles at ``levels``, which may be infinite.
    """
    if (adapter := _adapter(final)) is None:
        raise NoDistributionError(
            f"'native' needs a model with {_METHODS}, but the search chose {final!r}."
        )
    found, n_rows = (
        adapter(final, own_copy(query.X), levels, query.params),
        rows_in(query.X),
    )
    if isinstance(found, Distribution) and len(found) == n_rows:
        return found.outcomes, found.weights, True
    if getattr(found, "shape", None) == (n_rows, len(levels)):
        values = np.asarray(found, dtype=np.float64)
        return values, np.broadcast_to(masses, values.shape), False
    raise NoDistributionError(
        f"'native' cannot read the distribution of {type(final).__name__}, which gave "
        f"a {type(found).__name__} for {n_rows} rows. It takes a Distribution, an "
        "array with each row's outcomes, or an object with a ppf method. Use "
        "'residuals'."
    )
