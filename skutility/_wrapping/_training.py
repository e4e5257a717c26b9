"""Fit the wrapped model on all rows, and on folds for out-of-fold forecasts."""

import copy
import numbers
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import is_classifier

from skutility._input import (
    Floats,
    Indices,
    as_target,
    as_weights,
    check_integer,
    check_jobs,
    check_lengths,
    own_copy,
    take_columns,
    take_rows,
    warn,
)
from skutility._wrapping._best_model import params_for_best_model, with_best_models
from skutility._wrapping._exposure import exposure_unit, in_unit, validation_as_rates
from skutility._wrapping._folds import (
    Split,
    check_groups,
    find_first_copies,
    make_splits,
)
from skutility._wrapping._nesting import (
    draw_seed,
    is_search,
    layers,
    relabelled,
    seeded,
    tags_of,
    unfitted_copy,
)
from skutility._wrapping._old_releases import check_score_gets, weights_for
from skutility._wrapping._partial import (
    forecast_where_possible,
    order_by_new_categories,
)
from skutility._wrapping._query import Query, check_exposure, rows_in
from skutility._wrapping._routing import (
    OUTER_GROUPS,
    Weights,
    address_params,
    is_per_row,
    resolve_aliases,
    shared_with_predict,
    takes_weights,
    warn_if_weights_are_ignored,
    weighted_resample,
)
from skutility._wrapping._scoring import unweighted_scoring

# What cv=None stands for in scikit-learn.
FOLDS = 5
_IN_A_FOLD = (
    "This happened in one of the inner folds on which the wrapped model's errors are "
    "measured (see cv)."
)


def check_wrapper(wrapper: Any) -> None:
    """Refuse bad values of the parameters that all wrappers have."""
    estimator = wrapper.estimator
    # An ensemble or a search may hide its predict method until it is fitted.
    predicts = hasattr(estimator, "predict") or hasattr(type(estimator), "predict")
    usable = predicts and hasattr(estimator, "fit") and hasattr(estimator, "get_params")
    if (
        not usable
        or isinstance(estimator, type)
        or (tags_of(estimator) and is_classifier(estimator))
    ):
        raise ValueError(
            f"estimator must be a regressor such as Ridge(); got {estimator!r}."
        )
    if isinstance(wrapper.cv, numbers.Number | str):
        check_integer(wrapper.cv, "cv, unless a splitter,", 2)
    check_jobs(wrapper.n_jobs)
    if not isinstance(wrapper.verbose, bool):
        check_integer(wrapper.verbose, "verbose", 0)


def inherit_tags(tags: Any, estimator: Any) -> Any:
    """Let a wrapper's tags say what the wrapped model accepts."""
    if wrapped := tags_of(estimator):
        tags.input_tags = copy.copy(wrapped.input_tags)
        tags.target_tags.positive_only = wrapped.target_tags.positive_only
        tags.non_deterministic = wrapped.non_deterministic
    return tags


class Fold(NamedTuple):
    """Forecasts of held-out rows, with NaN where the fold's model raised ``error``."""

    forecast: Floats
    model: Any
    error: Exception | None


@dataclass(frozen=True)
class Training:
    """Everything that one fit of the wrapped model needs; workers get a copy.

    ``weights`` are ``user_weights`` times those of a utility, if it adds any. Where
    ``y`` is imputed, ``censored_at`` has the recorded value; elsewhere it is NaN. The
    exposure of the ``rows`` is counted in multiples of ``exposure_unit``.
    """

    estimator: Any
    rows: Query
    y: Floats
    weights: Floats | None
    user_weights: Floats | None
    groups: Any
    cv: Any
    params: dict[str, Any]
    seed: int
    censored_at: Floats
    exposure_unit: float

    @classmethod
    def of(
        cls,
        wrapper: Any,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        exposure: ArrayLike | None,
        params: dict[str, Any],
    ) -> Self:
        """Check the arguments of a wrapper's ``fit``."""
        target, n_rows = as_target(y), rows_in(X)
        check_lengths(X=n_rows, y=len(target))
        weights = as_weights(sample_weight, n_rows)
        seed, estimator = draw_seed(wrapper.random_state), wrapper.estimator
        params = resolve_aliases(wrapper, "fit", params)
        unit, in_units = None, None
        if exposure is not None:
            given = check_exposure(exposure, X)
            unit = exposure_unit(estimator, params, given, weights)
            in_units = in_unit(given, unit)
        params = validation_as_rates(estimator, params, unit)
        # An outer wrapper's fold may be left with one group, which cannot be split.
        if len(np.unique(outer := params.pop(OUTER_GROUPS, []))) > 1:
            groups = outer
        shared = shared_with_predict(estimator, params, n_rows)
        check_score_gets(dict.fromkeys([*shared, *["exposure"] * bool(unit)]), X)
        is_seeded = wrapper.random_state is not None
        return cls(
            estimator=seeded(estimator, seed)
            if is_seeded
            else unfitted_copy(estimator),
            rows=Query(X, in_units, shared),
            y=target,
            weights=weights,
            user_weights=weights,
            groups=None if groups is None else check_groups(groups, n_rows),
            cv=FOLDS if wrapper.cv is None else wrapper.cv,
            params=params,
            seed=seed,
            censored_at=np.broadcast_to(np.nan, n_rows),
            exposure_unit=unit or 1.0,
        )

    @property
    def pairwise(self) -> bool:
        return bool((tags := tags_of(self.estimator)) and tags.input_tags.pairwise)

    @property
    def required_keywords(self) -> tuple[str, ...]:
        """The names of what ``predict`` must be given for each row."""
        return ("exposure",) * (self.rows.exposure is not None) + (*self.rows.params,)

    @property
    def case_weights(self) -> Floats:
        """The user's weights alone: those of a utility would distort probabilities."""
        given = self.user_weights
        return np.ones(len(self.y)) if given is None else given / given.max()

    @property
    def counted_y(self) -> Floats:
        """The target of the rows that count, which have a positive weight."""
        return self.y if self.user_weights is None else self.y[self.user_weights > 0]

    @property
    def has_search(self) -> bool:
        """Whether the wrapped model is a hyperparameter search, or ends in one."""
        return any(map(is_search, layers(self.estimator)))

    def after_search(self, fitted: Any) -> Self:
        """Return the same rows, for the best model of the search in ``fitted``."""
        if not self.has_search:
            return self
        best = with_best_models(self.estimator, fitted)
        params = params_for_best_model(self.estimator, best, self.params)
        return replace(self, estimator=best, params=params)

    @cached_property
    def first_copy(self) -> Indices:
        """The position of the first row of which each row is an exact copy."""
        return find_first_copies(self.rows.X, self.y)

    @property
    def may_shuffle(self) -> bool:
        """Whether neither ``groups`` nor a splitter says how the rows are related."""
        return isinstance(self.cv, numbers.Integral) and self.groups is None

    def splits(self) -> list[Split]:
        """Return the folds of ``cv``; the same rows get the same ones, for any seed."""
        y = np.where(self.case_weights > 0, self.y, 0) if self.may_shuffle else self.y
        return make_splits(
            self.cv, self.rows.X, y, self.groups, self.first_copy, seed=0
        )

    def _select(self, rows: Indices, train: Indices) -> Query:
        query = self.rows.take(rows)
        return (
            query._replace(X=take_columns(query.X, train)) if self.pairwise else query
        )

    def _weights(self) -> Weights:
        given = self.user_weights
        if (exposure := self.rows.exposure) is None:
            return Weights(given, given, self.weights)
        shares = exposure / np.average(exposure, weights=given)
        scorer, regressor = (
            shares if own is None else shares * own for own in (given, self.weights)
        )
        return Weights(given, scorer, regressor)

    def _fit(self, rows: Indices | None) -> Any:
        y = self.y if self.rows.exposure is None else self.y / self.rows.exposure
        weights = self._weights()
        own = weights_for(self.estimator, weights.regressor)
        if own is not None and not takes_weights(self.estimator):
            rows = np.arange(len(y)) if rows is None else rows
            rows, own = rows[weighted_resample(own[rows], self.seed)], None
            # The resample is weighted already.
            weights = Weights(None, None, None)
        model, params, routing = address_params(
            self.estimator, weights._replace(regressor=own), self.groups, self.params
        )
        if rows is None:
            X, y = own_copy(self.rows.X), y.copy()
        else:
            params = {
                name: take_rows(value, rows)
                if is_per_row(name, value, len(y))
                else value
                for name, value in params.items()
            }
            X, y = self._select(rows, rows).X, y[rows]
        of_utility = own is not None and self.weights is not self.user_weights
        with (
            config_context(enable_metadata_routing=routing),
            unweighted_scoring(model) if of_utility and not routing else nullcontext(),
        ):
            model.fit(relabelled(model, X), y, **params)
        return model

    def check_weights(self) -> None:
        """Warn or raise where weights would not have their intended effect."""
        if self.weights is None and self.rows.exposure is None:
            return
        if takes_weights(self.estimator):
            warn_if_weights_are_ignored(self.estimator)
        elif self.pairwise:
            raise ValueError(
                "A model that takes no weights is fitted on a weighted resample, which "
                "is impossible with a precomputed X. Use weighting=0 and no weights."
            )
        elif self.has_search:
            warn(
                "Not every model in the wrapped search takes weights, so the search "
                "runs on a weighted resample. Copies of one row can then fall on both "
                "sides of its folds, which favours overfitting. Put the search around "
                "the wrapper instead.",
            )

    def fit_all(self) -> Any:
        """Return the model fitted on all rows."""
        return self._fit(None)

    def fit_fold(self, split: Split, keep_model: bool) -> Fold:
        """Fit a fold's model, and forecast those of the test rows that it can."""
        try:
            model = self._fit(split.train)
        except Exception as error:
            error.add_note(_IN_A_FOLD)
            raise
        query = self._select(split.test, split.train)
        try:
            return Fold(query.forecast(model), model if keep_model else None, None)
        except Exception as error:
            error.add_note(_IN_A_FOLD)
            order = order_by_new_categories(self.rows.X, split)
            return Fold(forecast_where_possible(model, query, order), None, error)
