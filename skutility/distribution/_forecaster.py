"""The questions that both wrappers answer from each row's distribution."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from skutility._input import Floats, as_mask, as_target, check_lengths
from skutility._wrapping import Query, Wrapper, rows_in
from skutility.distribution._distribution import (
    Distribution,
    check_levels,
    interval_levels,
    joined,
)

if TYPE_CHECKING:
    from skutility.distribution._regressor import DistributionRegressor


def has_distribution(wrapper: Any) -> bool:
    if getattr(wrapper, "decision", "auto") is None:
        raise AttributeError("This method needs the decision step; it is None.")
    return True


class Forecaster(Wrapper):
    """A wrapper that is, or holds, a ``DistributionRegressor``."""

    def _asked(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> tuple["DistributionRegressor", Query]:
        """Return the fitted model of the distribution, and the rows to ask it about."""
        raise NotImplementedError

    def _blocks(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> Iterator[Distribution]:
        model, query = self._asked(X, exposure, params)
        return model._distributions(query)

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

        Give each row once, whenever its outcome is known; rows may come one by one or
        together. The cost does not grow with the history. ``fit`` forgets all updates,
        and an update that fails changes nothing.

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
        """
        model, query = self._asked(X, exposure, params)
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
        return joined(self._blocks(X, exposure, params), rows_in(X))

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
        parts = self._blocks(X, exposure, params)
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
            The least probability that it is to hold.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The lower and the upper end.
        """
        levels = interval_levels(coverage)
        return self.predict_quantiles(X, levels, exposure=exposure, **params)
