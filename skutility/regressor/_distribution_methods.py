"""The public methods that both estimators derive from each row's distribution."""

from collections.abc import Iterator
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from skutility._input import (
    Floats,
    Indices,
    Mask,
    as_mask,
    as_target,
    check_lengths,
    check_number,
    to_numpy,
)
from skutility._wrapping import Query, Wrapper, check_groups, draw_seed, rows_in
from skutility.distribution import (
    Distribution,
    check_levels,
    check_size,
    concatenate,
    interval_levels,
    scenarios,
    totals,
)


class _DistributionModel(Protocol):
    """The part of a fitted ``DistributionRegressor`` that these methods need."""

    correlation_: float | None

    def _distributions(self, query: Query) -> Iterator[Distribution]: ...

    def _update(self, query: Query, y: Floats, censored: Mask) -> None: ...


def has_distribution(wrapper: Any) -> bool:
    if getattr(wrapper, "decision", "auto") is None:
        raise AttributeError("This method is not available with decision=None.")
    return True


class DistributionMethods(Wrapper):
    """A wrapper that is, or holds, a ``DistributionRegressor``."""

    def _model_and_query(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> tuple[_DistributionModel, Query]:
        """Return the fitted model of the distribution, and the checked rows."""
        raise NotImplementedError

    @available_if(has_distribution)
    def update(
        self,
        X: Any,
        y: ArrayLike,
        *,
        exposure: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Follow a lasting change in level or spread, without fitting the model again.

        Give each row once, whenever its outcome is known: one by one, a period at a
        time, or many together. The cost does not grow with the history. ``drift_``
        shows the result, ``fit`` forgets it, and an update that fails changes nothing.
        Like ``partial_fit``, it must not be called from several threads at once.

        Parameters
        ----------
        X, exposure, **params
            Newly observed rows, in time order, as in :meth:`predict`.
        y : array-like of shape (n_samples,)
            Their outcomes.
        censored : array-like of bool, of shape (n_samples,), default=None
            Where y is only known to be at least its value.

        Returns
        -------
        self : object
            The updated regressor.

        Notes
        -----
        The ratio and the difference of actual and expected values are smoothed
        exponentially, at several half-lives. These experts and "no change" are averaged
        with exponential weights, by their recent error. The spread, and the share of
        outcomes that are not 0, are followed in the same way.
        """
        model, query = self._model_and_query(X, exposure, params)
        target = as_target(y)
        check_lengths(X=rows_in(X), y=len(target))
        model._update(query, target, as_mask(censored, "censored", len(target)))
        return self

    @available_if(has_distribution)
    def predict_distribution(
        self, X: Any, *, exposure: ArrayLike | None = None, **params: Any
    ) -> Distribution:
        """Predict each row's distribution, which takes 1 to 2 kB a row.

        Parameters
        ----------
        X, exposure, **params
            As in :meth:`predict`.

        Returns
        -------
        Distribution
            The values that y may take in each row, with their probabilities.
        """
        model, query = self._model_and_query(X, exposure, params)
        return concatenate(model._distributions(query), rows_in(X))

    @available_if(has_distribution)
    def predict_quantiles(
        self,
        X: Any,
        quantiles: ArrayLike,
        *,
        exposure: ArrayLike | None = None,
        **params: Any,
    ) -> Floats:
        """Predict quantiles, without holding all rows' distributions at once.

        Parameters
        ----------
        X, exposure, **params
            As in :meth:`predict`.
        quantiles : float or list of float
            Levels from 0 to 1.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, len(quantiles))
            One column for each level of a list.
        """
        levels = check_levels(quantiles, "quantiles", rows_in(X))
        model, query = self._model_and_query(X, exposure, params)
        parts = model._distributions(query)
        return np.concatenate([part.quantile(levels) for part in parts])

    @available_if(has_distribution)
    def predict_interval(
        self,
        X: Any,
        coverage: float = 0.9,
        *,
        exposure: ArrayLike | None = None,
        **params: Any,
    ) -> Floats:
        """Predict each row's central interval, ends included.

        Parameters
        ----------
        X, exposure, **params
            As in :meth:`predict`.
        coverage : float in [0, 1], default=0.9
            The probability that y lies in the interval, or more if y is discrete.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The lower and the upper end.
        """
        levels = interval_levels(coverage)
        return self.predict_quantiles(X, levels, exposure=exposure, **params)

    @available_if(has_distribution)
    def predict_scenarios(
        self,
        X: Any,
        size: int,
        *,
        groups: ArrayLike | None = None,
        correlation: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        exposure: ArrayLike | None = None,
        **params: Any,
    ) -> Floats:
        """Draw outcomes of all rows together, so that those of a group share a shock.

        Each row keeps its own distribution. They are joined by a Gaussian copula, with
        one correlation within groups and none between them.

        Parameters
        ----------
        X, exposure, **params
            As in :meth:`predict`.
        size : int
            The number of scenarios: at most 10⁷, and 10⁹ / n_samples.
        groups : array-like of shape (n_samples,), default=None
            Rows with one label share a shock. None makes all rows one group.
        correlation : float in [0, 1], default=None
            That of the normal scores of two rows in a group; 0 is independence. None
            is ``correlation_``, which needs ``groups`` of the same kind in ``fit``.
        random_state : int, RandomState or None, default=None
            Seeds the draws.

        Returns
        -------
        ndarray of shape (n_samples, size)
            One scenario in each column.
        """
        model, query = self._model_and_query(X, exposure, params)
        labels = _number_groups(groups, rows_in(X))
        return scenarios(
            model._distributions(query),
            labels,
            check_size(size, len(labels)),
            _check_correlation(correlation, model.correlation_),
            np.random.default_rng(draw_seed(random_state)),
        )

    @available_if(has_distribution)
    def predict_total(
        self,
        X: Any,
        groups: ArrayLike | None = None,
        *,
        correlation: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        exposure: ArrayLike | None = None,
        **params: Any,
    ) -> Distribution:
        """Predict the distribution of the sum of y over each group of rows.

        Its mean is exactly the sum of the rows' means. The rest is simulated as in
        :meth:`predict_scenarios`. The number of draws is 2·10⁷ / n_samples, but at
        least 1,000 and at most 20,000. In a large group of nearly independent rows,
        probabilities under 10 / draws are noisy, and those under 1 / draws are missed.

        Parameters
        ----------
        X, exposure, **params
            As in :meth:`predict`.
        groups : array-like of shape (n_samples,), default=None
            Rows with one label share a shock, and are summed. None makes all rows one
            group.
        correlation, random_state
            As in :meth:`predict_scenarios`.

        Returns
        -------
        Distribution
            One row for each label, in the order of ``numpy.unique(groups)``.
        """
        model, query = self._model_and_query(X, exposure, params)
        labels = _number_groups(groups, rows_in(X))
        if (np.diff(labels) < 0).any():
            query = query.take(np.argsort(labels, kind="stable"))
        parts = totals(
            model._distributions(query),
            np.bincount(labels),
            _check_correlation(correlation, model.correlation_),
            np.random.default_rng(draw_seed(random_state)),
        )
        return concatenate(parts, labels.max() + 1)


def _check_correlation(stated: Any, learned: float | None) -> float:
    """Return the correlation that is stated, or else the one that was learned."""
    if stated is not None:
        return check_number(stated, "correlation", 0, 1)
    if learned is None:
        raise ValueError(
            "This model has not learned how errors are correlated: that takes groups= "
            "in fit, with at least two groups of several rows. Fit it again with them, "
            "or state correlation=, from 0 for independent rows to 1."
        )
    return learned


def _number_groups(groups: Any, n_rows: int) -> Indices:
    """Number the rows' labels in sorted order; None is one group."""
    if not n_rows:
        raise ValueError("X is empty: it has no rows.")
    if groups is None:
        return np.zeros(n_rows, dtype=np.intp)
    labels = to_numpy(groups)
    if labels.shape[1:] not in ((), (1,)) or not labels.ndim:
        raise ValueError(
            f"groups must hold one label for each row of X; got shape {labels.shape}."
        )
    check_lengths(X=n_rows, groups=len(labels))
    return np.unique(check_groups(labels, n_rows), return_inverse=True)[1]
