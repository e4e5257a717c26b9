"""Precision-recall and ROC curves, counted in utility."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

from numpy.typing import ArrayLike

from skutility._input import Floats, check_choice
from skutility.metrics import (
    utility_pr_auc,
    utility_pr_curve,
    utility_roc_auc,
    utility_roc_curve,
)
from skutility.plot._canvas import axes, draw_long_curve, label, legend, make_square
from skutility.plot._models import given_or_own, name_of
from skutility.utility import UtilityLike

_AXIS_LABELS = {
    "pr": ("Utility recall", "Utility precision"),
    "roc": ("Utility false alarm rate", "Utility hit rate"),
}


class UtilityCurveDisplay:
    """The utility precision-recall or ROC curve, over all cut-offs for an alarm.

    Make one with :meth:`from_estimator` or :meth:`from_predictions`. Recall, or hit
    rate, reaches 1 only if every event is predicted without loss, so the ROC curve has
    no fixed diagonal for random guessing. Both axes are counted in utility; for the
    plain hit rate, see ``alarm_table``.

    Read more in the :doc:`guide </plots>`.

    Parameters
    ----------
    x, y : ndarray of shape (n_points,)
        Recall and precision from :func:`~skutility.utility_pr_curve`, or the rates of
        false alarms and hits from :func:`~skutility.utility_roc_curve`.
    kind : {"pr", "roc"}, default="pr"
        Which of the two it is.
    area : float, default=None
        The area under the curve, for the legend.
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
    skutility.utility_pr_curve : Defines the precision-recall curve, and gives its
        source.
    skutility.utility_roc_curve : Defines the ROC curve.

    Notes
    -----
    A ``name`` is shown literally. For mathematical text, pass a ``"label"`` in
    ``curve_kwargs``.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility
    >>> from skutility.plot import UtilityCurveDisplay
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> UtilityCurveDisplay.from_predictions(
    ...     [10, 10, 0], [10, 0, 5], utility=utility, kind="roc"
    ... ).area
    0.5
    """

    def __init__(
        self,
        *,
        x: Floats,
        y: Floats,
        kind: str = "pr",
        area: float | None = None,
        name: Hashable = None,
    ) -> None:
        self.x = x
        self.y = y
        self.kind = kind
        self.area = area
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
        display : UtilityCurveDisplay
            The display, which holds the values and the artists.
        """
        check_choice(self.kind, "kind", _AXIS_LABELS)
        ax = axes(ax)
        area = "" if self.area is None else f"area = {self.area:.3f}"
        text = label(self.name if name is None else name, area)
        # Each is drawn the way its area is counted.
        steps = "steps-post" if self.kind == "pr" else "default"
        self.line_ = draw_long_curve(
            ax, self.x, self.y, text, curve_kwargs, drawstyle=steps
        )
        make_square(ax, (-0.02, 1.02))
        xlabel, ylabel = _AXIS_LABELS[self.kind]
        ax.set(xlabel=xlabel, ylabel=ylabel)
        legend(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        utility: UtilityLike,
        kind: str = "pr",
        threshold: float = 0.8,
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
        utility : Utility
            Already fitted on the training target, unless it needs no ``fit``.
        kind : {"pr", "roc"}, default="pr"
            Precision against recall, or the hit rate against the false alarm rate.
        threshold : float in [0, 1], default=0.8
            A true value is an event if its relevance is at least this.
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
        display : UtilityCurveDisplay
            The display, which holds the values and the artists.
        """
        check_choice(kind, "kind", _AXIS_LABELS)
        options: dict[str, Any] = {
            "utility": utility,
            "threshold": threshold,
            "sample_weight": sample_weight,
        }
        # If the area is undefined, the curve has already warned.
        if kind == "pr":
            y, x, _ = utility_pr_curve(y_true, y_pred, **options)
            area = utility_pr_auc(y_true, y_pred, zero_division=0, **options)
        else:
            x, y, _ = utility_roc_curve(y_true, y_pred, **options)
            area = utility_roc_auc(y_true, y_pred, zero_division=0, **options)
        display = cls(x=x, y=y, kind=kind, area=area, name=name)
        return display.plot(ax, curve_kwargs=curve_kwargs)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        utility: UtilityLike | None = None,
        kind: str = "pr",
        threshold: float = 0.8,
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
        utility : Utility, default=None
            None takes that of a ``UtilityWeightedRegressor`` or
            ``UtilityRuleRegressor``, also at the end of a pipeline or in a search.
        kind : {"pr", "roc"}, default="pr"
            Precision against recall, or the hit rate against the false alarm rate.
        threshold : float in [0, 1], default=0.8
            A true value is an event if its relevance is at least this.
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
        display : UtilityCurveDisplay
            The display, which holds the values and the artists.
        """
        return cls.from_predictions(
            y,
            estimator.predict(X),
            utility=given_or_own(utility, estimator),
            kind=kind,
            threshold=threshold,
            sample_weight=sample_weight,
            name=name_of(estimator, name),
            ax=ax,
            curve_kwargs=curve_kwargs,
        )
