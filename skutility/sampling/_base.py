"""What all samplers share: the checks, the relevance and the assembly of the result."""

from abc import ABCMeta, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, clone
from sklearn.utils import check_random_state

from skutility._input import (
    Floats,
    Indices,
    Table,
    as_target,
    check_lengths,
    feature_table,
    forget_fit,
    target_table,
    unfreeze,
)
from skutility._persistence import StorableEstimator
from skutility.relevance import BaseRelevance, fit_relevance
from skutility.sampling._synthesis import NewRows, assemble
from skutility.utility import BaseUtility, RelevanceSource, relevance_curve


def _fit_relevance(
    given: RelevanceSource | None, y: Floats, needed_by: str
) -> BaseRelevance:
    """Fit a relevance, or the one inside a utility. What is frozen is kept."""
    utility = unfreeze(given)
    if not isinstance(utility, BaseUtility):
        return fit_relevance(given, y)
    if utility is given:
        utility = clone(utility).fit(y)
    # This refuses a utility that has no relevance, or a frozen one that lacks its fit.
    relevance_curve(utility, needed_by)
    return unfreeze(getattr(utility, "relevance_", utility.relevance))


class BaseSampler(OneToOneFeatureMixin, StorableEstimator, metaclass=ABCMeta):
    """An estimator with ``fit_resample``.

    It must never gain a ``transform``: imbalanced-learn's Pipeline rejects a step
    that has both.
    """

    relevance: RelevanceSource | None
    random_state: int | RandomState | None

    @abstractmethod
    def _plan(self, X: Table, y: Floats) -> int:
        """Check the parameters, set the fitted attributes and return the new size."""

    @abstractmethod
    def _draw(
        self, X: Table, y: Floats, target: Table, rng: RandomState
    ) -> tuple[Indices, NewRows]:
        """Return the rows to keep, in their order, and the rows to add."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn the relevance and the size of the result, without drawing any rows.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The target, matched with ``X`` by position.

        Returns
        -------
        self : object
            The fitted sampler; ``n_samples_out_`` is the size of the result.
        """
        self._fit(X, y)
        return self

    def fit_resample(self, X: Any, y: ArrayLike) -> tuple[Any, Any]:
        """Return the resampled data: the kept rows in their order, then the new ones.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The features: an array, a pandas or polars DataFrame or a pyarrow Table.
            They may be of any dtype, and may have missing values.
        y : array-like of shape (n_samples,)
            The target, matched with ``X`` by position.

        Returns
        -------
        X_resampled : array or data frame of shape (n_samples_out, n_features)
            The container, columns and dtypes are those of ``X``. Any other container,
            such as a list, comes back as an array. A pandas index starts again from 0.
        y_resampled : array or series of shape (n_samples_out,)
            Likewise for ``y``, so new values of an integer target are rounded.
        """
        table, values, rng = self._fit(X, y)
        target, restore = target_table(y)
        kept, new = self._draw(table, values, target, rng)
        X_resampled, y_resampled = assemble(table, target, kept, new)
        self.sample_indices_ = np.r_[kept, new.sources]
        self.is_synthetic_ = np.arange(len(self.sample_indices_)) >= len(kept)
        self._record(kept, new)
        return X_resampled, restore(y_resampled)

    def _record(self, kept: Indices, new: NewRows) -> None:
        """Set any further attributes that describe the rows of the result."""

    def _fit(self, X: Any, y: ArrayLike) -> tuple[Table, Floats, RandomState]:
        forget_fit(self)
        table, values = feature_table(X), as_target(y)
        check_lengths(X=table.n_rows, y=len(values))
        rng = check_random_state(self.random_state)
        self.relevance_ = _fit_relevance(self.relevance, values, type(self).__name__)
        self.n_samples_out_ = self._plan(table, values)
        # By hand, because scikit-learn refuses repeated names and names of mixed types.
        self.n_features_in_ = table.n_columns
        if table.names and all(isinstance(name, str) for name in table.names):
            self.feature_names_in_ = np.array(table.names, dtype=object)
        return table, values, rng

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_samples_out_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "sampler"
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags
