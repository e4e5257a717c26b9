"""What all relevance transformers share, and the way from one to its curve."""

import copy
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import validate_data

from skutility._input import (
    Floats,
    as_floats,
    as_weights,
    blocks,
    forget_fit,
    unfreeze,
    warn,
)
from skutility._persistence import StorableEstimator
from skutility.relevance._curve import Curve
from skutility.relevance._function_curve import FunctionCurve


class ConstantTargetError(ValueError):
    """A relevance cannot be learned from a target that has a single value."""


class BaseRelevance(OneToOneFeatureMixin, TransformerMixin, StorableEstimator):
    """The base of all relevances: a transformer that holds one curve per column.

    A relevance φ(y) runs from 0, for a value of no interest, to 1. Use this class as a
    type, or extend it to learn a relevance of your own from the training target. A
    subclass writes :meth:`learn` and :meth:`formula`. Its local minima and maxima are
    found by a scan, as for ``FunctionRelevance``.

    Read more in the :doc:`guide </relevance>`.

    See Also
    --------
    skutility.FunctionRelevance : A fixed formula, without a subclass.
    skutility.Utility : Turns a relevance into benefits and costs.

    Notes
    -----
    A relevance is fitted on the target, whereas the steps of a predictive ``Pipeline``
    are fitted on X, so it does not belong there. Put it in a
    :class:`~skutility.Utility`, and pass that to the regressor.

    As an ordinary transformer, it gives each column of a table its own curve, and works
    in a ``ColumnTransformer``. With ``set_output(transform="pandas")``, even 1-D input
    comes back as a data frame.

    Examples
    --------
    >>> import numpy as np
    >>> from skutility import BaseRelevance
    >>> class ShareOfRecord(BaseRelevance):
    ...     def learn(self, y, sample_weight):
    ...         self.record_ = y.max()
    ...
    ...     def formula(self, y):
    ...         return np.clip(y / self.record_, 0, 1)
    >>> ShareOfRecord().fit([1, 2, 8]).transform([4, 20])
    array([0.5, 1. ])
    """

    def learn(self, y: Floats, sample_weight: Floats | None) -> None:
        """Set attributes that end in "_". A subclass writes it; users call ``fit``.

        Parameters
        ----------
        y : ndarray of shape (n_samples,)
            One validated column of the training target.
        sample_weight : ndarray of shape (n_samples,) or None
            Its weights.
        """

    def formula(self, y: Floats) -> ArrayLike:
        """Compute φ. A subclass writes it; users call ``transform``.

        Parameters
        ----------
        y : ndarray of shape (n_values,)
            Validated values, which may lie far beyond the training target.

        Returns
        -------
        array-like of shape (n_values,)
            Values from 0 to 1.
        """
        if type(self)._fit_column is BaseRelevance._fit_column:
            raise NotImplementedError(f"{type(self).__name__} must define formula.")
        return self.transform(y)

    def _fit_column(
        self, y: Floats, weights: Floats | None
    ) -> tuple[Curve, dict[str, Any]]:
        """Return one column's curve, and its fitted attributes by name."""
        own = copy.copy(self)
        own.learn(y, weights)
        learned = {k: v for k, v in vars(own).items() if k.endswith("_")}
        return FunctionCurve.over(own.formula, y), learned

    def _given_curve(self) -> Curve:
        """Return the curve that the parameters define without any data."""
        raise NotFittedError(
            f"This {type(self).__name__} is not fitted yet. It learns which values "
            "matter from the training target: call fit(y_train) on it, or on the "
            "Utility that holds it."
        )

    def fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn the relevance from a target: ``fit(y_train)``.

        Parameters
        ----------
        X : array-like of shape (n_samples,) or (n_samples, n_columns)
            The *target's* values. Each column gets its own curve.
        y : None
            Ignored; it is there for scikit-learn's transformer interface.
        sample_weight : array-like of shape (n_samples,), default=None
            If all weights are whole numbers, they count as repeated rows. Otherwise
            only their ratios matter.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        forget_fit(self)
        values = _as_values(X)
        weights = as_weights(sample_weight, len(values))
        columns = values.reshape(len(values), -1).T
        curves, attributes = zip(
            *(self._fit_column(column, weights) for column in columns), strict=True
        )
        if not isinstance(self, GivenRelevance):
            for curve, column in zip(curves, columns, strict=True):
                warn_if_faint(curve, column)
        if values.ndim == 2:
            validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = len(curves)
        for name, value in attributes[0].items():
            per_column = [column[name] for column in attributes]
            setattr(self, name, value if len(curves) == 1 else np.array(per_column))
        self._curves_: Sequence[Curve] = curves
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the relevance φ of each value.

        Parameters
        ----------
        X : array-like of shape (n_samples,) or (n_samples, n_columns)
            Values of the target, true or predicted.

        Returns
        -------
        ndarray of the shape of ``X``
            Relevance, from 0 to 1.
        """
        curves = self._curves()
        values = _as_values(X)
        table = values.reshape(len(values), -1)
        if not hasattr(self, "_curves_"):
            curves = list(curves) * table.shape[1]
        elif values.ndim == 1 and len(curves) > 1:
            raise ValueError(
                f"{_fitted_on_x(self)} Reshape your data to {len(curves)} columns if "
                "that was intended."
            )
        elif table.shape[1] > 1 or len(curves) > 1:
            # A lone column is the target whatever its name; several must match.
            validate_data(self, X, skip_check_array=True, reset=False)
        result = np.empty(table.shape)
        for column, curve in enumerate(curves):
            for rows in blocks(len(table)):
                result[rows, column] = curve(table[rows, column])
        return result.reshape(values.shape)

    def _curves(self) -> Sequence[Curve]:
        return self._curves_ if hasattr(self, "_curves_") else [self._given_curve()]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_curves_")


class GivenRelevance(BaseRelevance):
    """A relevance that the user states, and that therefore works without ``fit``."""

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


RelevanceLike: TypeAlias = BaseRelevance | FrozenEstimator


def _as_values(X: ArrayLike) -> Floats:
    values = as_floats(X, "X (the target's values)")
    if values.ndim not in (1, 2):
        raise ValueError(
            f"X (the target's values) must be 1-D or 2-D; got shape {values.shape}."
        )
    return values


def _fitted_on_x(relevance: BaseRelevance) -> str:
    return (
        f"This {type(relevance).__name__} was fitted on {relevance.n_features_in_} "
        "columns, but a target has one. Was it fitted on X, perhaps as a step of a "
        "Pipeline? Fit it on y; in a Pipeline, the step to use is "
        "UtilityWeightedRegressor."
    )


def warn_if_faint(curve: Curve, y: Floats) -> None:
    """Warn if a learned curve finds next to nothing relevant in its own target."""
    _, peak = _extent_over(curve, y)
    if peak < 0.05:
        warn(
            f"The learned relevance never exceeds {peak:.2g} between {y.min():g} and "
            f"{y.max():g}, where the target lies, so hardly anything matters. Try "
            "other parameters, or state what matters with ControlPointRelevance.",
        )


def _extent_over(curve: Curve, y: Floats) -> tuple[float, float]:
    ends = np.array([[y.min()], [y.max()]])
    low, high = curve.extent(*ends, *curve(ends))
    return low[0], high[0]


def warn_if_flat(curve: Curve, y: Floats, defined_on: Floats | None) -> None:
    """Warn if a stated curve does not vary over the data: a sign of other units."""
    ends, (low, high) = (y.min(), y.max()), _extent_over(curve, y)
    if high - low < 1e-3 and ends[0] < ends[1]:
        stated = (
            ""
            if defined_on is None or len(defined_on) == 0
            else f", but the relevance is given from {defined_on[0]:g} to "
            f"{defined_on[-1]:g}"
        )
        warn(
            f"The relevance is flat (φ = {low:.3g}) over the data: y runs from "
            f"{ends[0]:g} to {ends[1]:g}{stated}. Are both in the same units?",
        )


def check_relevance(relevance: RelevanceLike) -> BaseRelevance:
    """Return the relevance transformer, unfrozen, or say what was passed instead."""
    relevance = unfreeze(relevance)
    if not isinstance(relevance, BaseRelevance):
        raise ValueError(
            "relevance must be a relevance transformer such as BoxplotRelevance(); got "
            f"{relevance!r}. A plain function goes into FunctionRelevance(func); "
            "of a Utility, pass its relevance."
        )
    return relevance


def curve_of(relevance: RelevanceLike) -> Curve:
    """Return the one curve of a relevance that is fitted or needs no data."""
    relevance = check_relevance(relevance)
    curves = relevance._curves()
    if len(curves) > 1:
        raise ValueError(_fitted_on_x(relevance))
    return curves[0]
