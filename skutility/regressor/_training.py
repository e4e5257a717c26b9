"""Fit the wrapped model on all rows, and on folds for forecasts of unseen rows."""

import numbers
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, check_cv
from sklearn.utils import get_tags

from skutility._input import Floats, Indices, as_target, check_lengths
from skutility.regressor._nesting import is_search, layers
from skutility.regressor._rows import take_params, take_rows
from skutility.regressor._weighting import (
    group_params,
    routing_enabled,
    takes_weights,
    weight_params,
    weighted_resample,
)

# From this many rows on, one fold holds enough cases, and the others are skipped.
MANY_ROWS = 50_000


class Split(NamedTuple):
    train: Indices
    test: Indices


def check_groups(groups: Any, n_rows: int) -> np.ndarray:
    """Return one label per row."""
    labels = np.asarray(groups).reshape(-1)
    check_lengths(groups=len(labels), y=n_rows)
    try:
        usable = not np.any(labels != labels) and len(np.unique(labels)) > 0
    except TypeError:
        usable = False
    if not usable:
        raise ValueError("groups must hold labels of one type, with none missing.")
    return labels


def make_splits(cv: Any, X: Any, y: Floats, groups: Any, seed: int) -> list[Split]:
    """Return the folds on which the wrapped model's errors are measured."""
    if isinstance(cv, numbers.Integral):
        n_units = len(y) if groups is None else len(np.unique(groups))
        if n_units < 2:
            raise ValueError("groups must hold at least two groups; it holds one.")
        splitter = KFold if groups is None else GroupKFold
        folds = splitter(min(int(cv), n_units), shuffle=True, random_state=seed)
        splits = list(folds.split(y, y, groups))
        if len(y) >= MANY_ROWS and groups is None:
            splits = splits[:1]
    else:
        splits = list(check_cv(cv).split(X, y, groups))
    if not splits:
        raise ValueError("cv gave no splits. A generator can be used only once.")
    positions = np.arange(len(y))
    return [Split(positions[train], positions[test]) for train, test in splits]


def forecast_of(model: Any, X: Any) -> Floats:
    """Return a fitted model's predictions as one finite column."""
    return as_target(model.predict(X), "The wrapped model's prediction")


@dataclass(frozen=True)
class Training:
    """Everything that one fit of the wrapped model needs; workers get a copy."""

    estimator: Any
    X: Any
    y: Floats
    weights: Floats | None
    user_weights: Floats | None
    groups: Any
    params: dict[str, Any]
    seed: int

    @property
    def pairwise(self) -> bool:
        return bool(get_tags(self.estimator).input_tags.pairwise)

    def _select(self, rows: Indices, train: Indices) -> Any:
        X = take_rows(self.X, rows)
        if not self.pairwise:
            return X
        return X.iloc[:, train] if hasattr(X, "iloc") else X[:, train]

    def _fit(self, rows: Indices | None) -> Any:
        routing = routing_enabled()
        reweighted = self.weights is not self.user_weights
        if (
            reweighted
            and not self.params
            and any(map(is_search, layers(self.estimator)))
        ):
            # Without routing, a search also hands weights to its scorer, where they
            # would count the relevance a second time.
            with config_context(enable_metadata_routing=True):
                routing = routing or takes_weights(self.estimator)
        with config_context(enable_metadata_routing=routing):
            return self._fit_clone(rows)

    def _fit_clone(self, rows: Indices | None) -> Any:
        model = clone(self.estimator)
        params = group_params(model, self.groups)
        if self.weights is not None and takes_weights(model):
            params |= weight_params(model, self.weights, self.user_weights)
        elif self.weights is not None:
            rows = np.arange(len(self.y)) if rows is None else rows
            rows = rows[weighted_resample(self.weights[rows], self.seed)]
        if clash := set(params) & set(self.params):
            raise ValueError(
                f"The fit parameter {clash.pop()!r} clashes with the wrapper's own. "
                "Pass it as plain sample_weight or groups, and it will be handed on."
            )
        params |= self.params
        if rows is None:
            model.fit(self.X, self.y, **params)
        else:
            params = take_params(params, rows, len(self.y))
            model.fit(self._select(rows, rows), self.y[rows], **params)
        return model

    def check_resampling(self) -> None:
        """Object where a weighted resample is a poor stand-in for weights."""
        if self.weights is None or takes_weights(self.estimator):
            return
        if self.pairwise:
            raise ValueError(
                "A model that takes no weights is fitted on a weighted resample, which "
                "is impossible with a precomputed X. Use weighting=0 and no weights."
            )
        if any(map(is_search, layers(self.estimator))):
            warnings.warn(
                "Not every model in the wrapped search takes weights, so the search "
                "runs on a weighted resample. Copies of one row can then fall on both "
                "sides of its folds, which favours overfitting. Put the search around "
                "UtilityWeightedRegressor instead.",
                UserWarning,
                stacklevel=3,
            )

    def fit_all(self) -> Any:
        """Return the model fitted on all rows."""
        return self._fit(None)

    def fit_fold(self, split: Split, keep_model: bool) -> tuple[Any, Floats]:
        """Return a fold's model, if wanted, and its forecasts of the test rows."""
        try:
            model = self._fit(split.train)
            forecast = forecast_of(model, self._select(split.test, split.train))
        except Exception as error:
            error.add_note(
                "This happened in one of the inner folds on which "
                "UtilityWeightedRegressor measures the wrapped model's errors (see cv)."
            )
            raise
        return model if keep_model else None, forecast
