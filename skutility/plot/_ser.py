"""The squared error of ever more relevant cases."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats
from skutility.metrics import ser_curve
from skutility.model_selection import aligned
from skutility.plot._canvas import axes, draw_long_curve, label, legend
from skutility.plot._models import given_or_own, name_of
from skutility.utility import RelevanceSource


class SERCurveDisplay:
    """The squared error of the cases at or above each level of relevance.

    Lower is better, and the area under the curve is :func:`~skutility.sera`. Make one
    with :meth:`from_estimator` or :meth:`from_predictions`.

    Read more in the :doc:`guide </plots>`.

    Parameters
    ----------
    thresholds, errors : ndarray of shape (n_thresholds,)
        What :func:`~skutility.ser_curve` returns.
    name : str, default=None
        The label in the legend.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve. Steps that are too small to see are left out.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skutility.ser_curve : Computes the curve.
    skutility.sera : The area under it.

    Notes
    -----
    A ``name`` is shown literally. For mathematical text, pass a ``"label"`` in
    ``curve_kwargs``.

    References
    ----------
    Ribeiro, R. P. and Moniz, N. (2020). Imbalanced regression and extreme value
    prediction. *Machine Learning*, 109, 1803–1835.

    Examples
    --------
    >>> from skutility import ControlPointRelevance
    >>> from skutility.plot import SERCurveDisplay
    >>> relevance = ControlPointRelevance([(0, 0), (10, 1)])
    >>> display = SERCurveDisplay.from_predictions(
    ...     [10, 5, 0], [8, 1, 3], relevance=relevance, name="ridge"
    ... )
    >>> display.line_.get_label()
    'ridge (SERA = 12.00)'
    """

    def __init__(
        self, *, thresholds: Floats, errors: Floats, name: Hashable = None
    ) -> None:
        self.thresholds = thresholds
        self.errors = errors
        self.name = name

    def plot(
        self,
        ax: Any = None,
        *,
        name: Hashable = None,
        curve_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw the stored values.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        name : str, default=None
            The label in the legend; None keeps the display's own.
        curve_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for the curve.

        Returns
        -------
        display : SERCurveDisplay
            The display, which holds the values and the artists.
        """
        ax = axes(ax)
        area = float(np.diff(self.thresholds) @ self.errors[1:])
        text = label(
            self.name if name is None else name, f"SERA = {aligned([area])[0]}"
        )
        self.line_ = draw_long_curve(
            ax, self.thresholds, self.errors, text, curve_kwargs, drawstyle="steps-pre"
        )
        # Unlike set_ylim, this keeps 0 in view and leaves room for later curves.
        ax.update_datalim([(0, 0)])
        self.line_.sticky_edges.y.append(0)
        ax.autoscale_view()
        ax.set(
            xlim=(-0.02, 1.02),
            xlabel="Relevance threshold",
            ylabel="Squared error of cases at or above it",
        )
        legend(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        relevance: RelevanceSource,
        sample_weight: ArrayLike | None = None,
        name: Hashable = None,
        ax: Any = None,
        curve_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw the curve of given predictions.

        Parameters
        ----------
        y_true, y_pred : array-like of shape (n_samples,)
            True and predicted values, matched by position.
        relevance : relevance transformer or Utility
            Already fitted on the training target, unless it needs no ``fit``.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each case counts.
        name : str, default=None
            The label in the legend.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        curve_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for the curve.

        Returns
        -------
        display : SERCurveDisplay
            The display, which holds the values and the artists.
        """
        thresholds, errors = ser_curve(
            y_true, y_pred, relevance=relevance, sample_weight=sample_weight
        )
        display = cls(thresholds=thresholds, errors=errors, name=name)
        return display.plot(ax, curve_kwargs=curve_kwargs)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        relevance: RelevanceSource | None = None,
        sample_weight: ArrayLike | None = None,
        name: Hashable = None,
        ax: Any = None,
        curve_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw the curve of a model's predictions.

        Parameters
        ----------
        estimator : regressor
            A fitted model.
        X : array-like of shape (n_samples, n_features)
            The features, which the model gets unchanged.
        y : array-like of shape (n_samples,)
            True values.
        relevance : relevance transformer or Utility, default=None
            None takes that of a ``UtilityWeightedRegressor`` or
            ``UtilityRuleRegressor``, also at the end of a pipeline or in a search.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each case counts.
        name : str, default=None
            The label in the legend; None is the name of the model's class.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        curve_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for the curve.

        Returns
        -------
        display : SERCurveDisplay
            The display, which holds the values and the artists.
        """
        return cls.from_predictions(
            y,
            estimator.predict(X),
            relevance=given_or_own(relevance, estimator, "relevance"),
            sample_weight=sample_weight,
            name=name_of(estimator, name),
            ax=ax,
            curve_kwargs=curve_kwargs,
        )
