"""Each model's utility as the cost ratio or miss_weight varies."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, check_choice
from skutility.model_selection import (
    Lines,
    best_ranges,
    check_predictions,
    conditions,
    cost_ratio_lines,
    miss_weight_lines,
    naming,
)
from skutility.plot._canvas import GUIDE, axes, draw_curve, label, legend, tag, tagged
from skutility.plot._view import Limits, check_limits
from skutility.utility import UtilityLike, surface_of

_AXIS_LABELS = {
    "cost_ratio": ("max_cost / max_benefit", "Total utility / max_benefit"),
    "miss_weight": ("miss_weight", "Total utility"),
}
_ENDS = {"cost_ratio": math.inf, "miss_weight": 1.0}


class CostRatioDisplay:
    """Each model's total utility against the cost ratio, or against ``miss_weight``.

    The lines are straight. A band highlights each where it is the highest, and the
    legend states that range, even if it lies beyond the axis. Make one with
    :meth:`from_estimators` or :meth:`from_predictions`.

    Read more in the :doc:`guide </comparing>`.

    Parameters
    ----------
    names : list of str
        The models' names.
    intercepts, slopes : ndarray of shape (n_models,)
        Each model's utility where the parameter is 0, and its change for each unit.
        Against the cost ratio, utility is in units of ``max_benefit``.
    parameter : {"cost_ratio", "miss_weight"}, default="cost_ratio"
        What varies.
    current : float, default=None
        The utility's own value of the parameter, to be marked.
    limits : (float, float), default=None
        The range of the parameter to show; None chooses one.

    Attributes
    ----------
    ranges_ : list of BestRange
        Where each model is best, as :func:`~skutility.cost_ratio_ranges` gives it.
    lines_ : list of matplotlib Line2D
        One for each model.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skutility.cost_ratio_ranges : The ranges as numbers.
    skutility.compare_predictions : A full report, with confidence intervals.

    Notes
    -----
    The models' names are shown literally, never as mathematical text.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility
    >>> from skutility.plot import CostRatioDisplay
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> predictions = {"bold": [10, 10, 10, 10], "shy": [10, 0, 0, 0]}
    >>> display = CostRatioDisplay.from_predictions(
    ...     [10, 10, 0, 0], predictions, utility=utility
    ... )
    >>> [line.get_label() for line in display.lines_]
    ['bold (best below 2)', 'shy (best above 2)']
    """

    def __init__(
        self,
        *,
        names: list[Hashable],
        intercepts: Floats,
        slopes: Floats,
        parameter: str = "cost_ratio",
        current: float | None = None,
        limits: Limits | None = None,
    ) -> None:
        self.names = names
        self.intercepts = intercepts
        self.slopes = slopes
        self.parameter = parameter
        self.current = current
        self.limits = limits

    def plot(
        self, ax: Any = None, *, curve_kwargs: Mapping[str, Any] | None = None
    ) -> Self:
        """Draw the stored values.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure. "Best" is among this display's
            models, whatever else the axes hold.
        curve_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for every model's line.

        Returns
        -------
        display : CostRatioDisplay
            The display, which holds the values and the artists.
        """
        check_choice(self.parameter, "parameter", _ENDS)
        lines = Lines(self.names, self.intercepts, self.slopes)
        self.ranges_ = best_ranges(lines, _ENDS[self.parameter])
        x = np.array(self._limits())
        ax = axes(ax)
        where = {
            name: f"best {words}" if words else "always best"
            for names, words in conditions(self.ranges_)
            for name in names
            if len(self.names) > 1
        }
        self.lines_ = []
        for name, intercept, slope in zip(*lines, strict=True):
            text = label(name, where.get(name, ""))
            line = draw_curve(ax, x, intercept + slope * x, text, curve_kwargs)
            self.lines_.append(line)
            for best in self.ranges_:
                if best.name == name and name in where:
                    part = np.clip([best.low, best.high], *x)
                    _highlight(line, part, intercept + slope * part)
        self._mark_current(ax, x)
        ax.margins(x=0)
        xlabel, ylabel = _AXIS_LABELS[self.parameter]
        ax.set(xlabel=xlabel, ylabel=ylabel)
        legend(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _limits(self) -> Limits:
        end = _ENDS[self.parameter]
        if self.limits is not None:
            low, high = check_limits(self.limits)
            if low < 0 or high > end:
                raise ValueError(
                    f"limits for {self.parameter} must lie between 0 and {end:g}; got "
                    f"{self.limits!r}."
                )
            return low, high
        # A change of winner very far out would squeeze all plausible ratios together.
        own = max(self.current or 0.0, 1.0)
        cuts = [best.low for best in self.ranges_ if best.low <= 20 * own]
        return 0.0, min(1.5 * max(own, *cuts), end)

    def _mark_current(self, ax: Any, x: Floats) -> None:
        marked = [line.get_xdata()[0] for line in tagged(ax, "current")]
        if self.current not in (None, *marked) and x[0] <= self.current <= x[1]:
            text = f"This utility ({self.current:.3g})"
            tag(ax.axvline(self.current, label=text, **GUIDE), "current")

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        predictions: Mapping[Any, ArrayLike],
        *,
        utility: UtilityLike,
        parameter: str = "cost_ratio",
        limits: Limits | None = None,
        sample_weight: ArrayLike | None = None,
        ax: Any = None,
        curve_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw a line for each set of predictions.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            True values.
        predictions : dict of array-like of shape (n_samples,), or data frame
            Each model's predictions by its name, matched with ``y_true`` by position.
        utility : Utility
            Already fitted on the training target, unless it needs no ``fit``.
        parameter : {"cost_ratio", "miss_weight"}, default="cost_ratio"
            What to vary: ``max_cost / max_benefit``, or ``miss_weight``.
        limits : (float, float), default=None
            The range of the parameter to show. By default the cost ratio runs past
            the utility's own, and past every change of winner up to 20 times that.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each case counts.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        curve_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for every model's line.

        Returns
        -------
        display : CostRatioDisplay
            The display, which holds the values and the artists.
        """
        check_choice(parameter, "parameter", _ENDS)
        surface = surface_of(utility, "CostRatioDisplay")
        data = check_predictions(y_true, predictions, sample_weight)
        current: float | None
        if parameter == "miss_weight":
            lines, current = miss_weight_lines(data, surface), surface.miss_weight
        else:
            lines, benefit = cost_ratio_lines(data, surface), surface.max_benefit
            current = surface.max_cost / benefit if benefit else None
        display = cls(
            **lines._asdict(), parameter=parameter, current=current, limits=limits
        )
        return display.plot(ax, curve_kwargs=curve_kwargs)

    @classmethod
    def from_estimators(
        cls,
        estimators: Mapping[Any, Any],
        X: Any,
        y: ArrayLike,
        *,
        utility: UtilityLike,
        parameter: str = "cost_ratio",
        limits: Limits | None = None,
        sample_weight: ArrayLike | None = None,
        ax: Any = None,
        curve_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw a line for each model's predictions. No model is fitted again.

        Parameters
        ----------
        estimators : dict of regressors
            Each fitted model by its name.
        X : array-like of shape (n_samples, n_features)
            The features, which the model gets unchanged.
        y : array-like of shape (n_samples,)
            True values.
        utility : Utility
            Scores all models. Already fitted, unless it needs no ``fit``.
        parameter : {"cost_ratio", "miss_weight"}, default="cost_ratio"
            What to vary: ``max_cost / max_benefit``, or ``miss_weight``.
        limits : (float, float), default=None
            The range of the parameter to show. By default the cost ratio runs past
            the utility's own, and past every change of winner up to 20 times that.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each case counts.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        curve_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for every model's line.

        Returns
        -------
        display : CostRatioDisplay
            The display, which holds the values and the artists.
        """
        if not isinstance(estimators, Mapping):
            raise ValueError(
                "estimators must map each model's name to the fitted model, as in "
                f"{{'ridge': model}}; got {type(estimators).__name__}."
            )
        predictions = {}
        for name, estimator in estimators.items():
            with naming(name):
                predictions[name] = estimator.predict(X)
        return cls.from_predictions(
            y,
            predictions,
            utility=utility,
            parameter=parameter,
            limits=limits,
            sample_weight=sample_weight,
            ax=ax,
            curve_kwargs=curve_kwargs,
        )


def _highlight(line: Any, x: Floats, y: Floats) -> None:
    style = {"linewidth": 9, "alpha": 0.25, "solid_capstyle": "butt", "zorder": 1}
    tag(line.axes.plot(x, y, color=line.get_color(), **style)[0], "best")
