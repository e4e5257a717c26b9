"""What the regressor does to the wrapped model's forecast."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, as_target, check_lengths
from skutility._wrapping import final_input
from skutility.plot._canvas import (
    axes,
    draw_diagonal,
    draw_points,
    legend,
    make_square,
    tag,
    tagged,
)
from skutility.plot._models import utility_model
from skutility.plot._view import Limits, check_limits, choose_limits, thin_points
from skutility.relevance import Curve
from skutility.utility import Surface, payoff_of


class DecisionDisplay:
    """The predictions of a ``UtilityWeightedRegressor`` against its model's forecasts.

    Two things move a prediction off the diagonal. Residual models *correct* the
    forecast, which the grey points show: they are the means of the rows' distributions.
    The *decision* then moves from that mean to the prediction of highest expected
    utility, the coloured point above or below it. Make one with :meth:`from_estimator`
    or :meth:`from_predictions`.

    Read more in the :doc:`guide </plots>`.

    Parameters
    ----------
    forecast, decision : ndarray of shape (n_samples,)
        What the wrapped model predicts, and what the regressor makes of it.
    corrected : ndarray of shape (n_samples,), default=None
        The corrected forecast, if there is one.
    limits : (float, float)
        The range of both axes.
    name : str, default=None
        The label in the legend.

    Attributes
    ----------
    points_, edge_points_ : matplotlib Line2D
        The cases within the limits, and those beyond, as triangles on the edge.
    corrected_points_ : matplotlib Line2D or None
        The corrected forecasts of the same cases.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skutility.UtilityWeightedRegressor : Makes the decisions.
    skutility.plot.UtilitySurfaceDisplay : Draws what the predictions earn.

    Notes
    -----
    A very long tail is cut as in :class:`UtilitySurfaceDisplay`, based on the forecasts
    and decisions.

    A ``name`` is shown literally. For mathematical text, pass a ``"label"`` in
    ``point_kwargs``.

    Examples
    --------
    >>> from skutility.plot import DecisionDisplay
    >>> display = DecisionDisplay.from_predictions([1, 5, 7], [1, 4, 10])
    >>> display.decision - display.forecast
    array([ 0., -1.,  3.])
    """

    # A display that was pickled without it has none.
    corrected: Floats | None = None

    def __init__(
        self,
        *,
        forecast: Floats,
        decision: Floats,
        limits: Limits,
        corrected: Floats | None = None,
        name: Hashable = None,
    ) -> None:
        self.forecast = forecast
        self.decision = decision
        self.corrected = corrected
        self.limits = limits
        self.name = name

    def plot(
        self,
        ax: Any = None,
        *,
        name: Hashable = None,
        max_points: int | None = 1000,
        point_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw the stored values.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure. Axes that already hold a
            ``DecisionDisplay`` keep their limits.
        name : str, default=None
            The label in the legend; None keeps the display's own.
        max_points : int or None, default=1000
            The most points to draw: at least 100, or None for all. Points at common
            values of the horizontal axis are subsampled and those at rare values are
            kept; the legend says how many are shown.
        point_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for the cases.

        Returns
        -------
        display : DecisionDisplay
            The display, which holds the values and the artists.
        """
        ax = axes(ax)
        # Widening would strand the earlier display's triangles inside the axes.
        limits = ax.get_xlim() if tagged(ax, "points") else self.limits
        draw_diagonal(ax, limits, "Forecast unchanged")
        self.corrected_points_ = None
        self.points_, self.edge_points_ = draw_points(
            ax,
            self.forecast,
            self.decision,
            limits,
            self.name if name is None else name,
            max_points,
            point_kwargs,
            markeredgewidth=0,
            alpha=0.7,
        )
        if self.corrected is not None:
            rows = thin_points(self.forecast, limits, max_points)
            text = "_nolegend_" if tagged(ax, "corrected") else "Corrected forecast"
            (points,) = ax.plot(
                self.forecast[rows],
                self.corrected[rows],
                ".",
                color="0.55",
                markersize=3,
                label=text,
            )
            self.corrected_points_ = tag(points, "corrected")
        make_square(ax, limits)
        ax.set(xlabel="Forecast of the wrapped model", ylabel="Decision")
        legend(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_predictions(
        cls,
        forecast: ArrayLike,
        decision: ArrayLike,
        *,
        corrected: ArrayLike | None = None,
        limits: Limits | None = None,
        name: Hashable = None,
        ax: Any = None,
        max_points: int | None = 1000,
        point_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw given decisions against given forecasts.

        Parameters
        ----------
        forecast, decision : array-like of shape (n_samples,)
            Two predictions of each case, matched by position.
        corrected : array-like of shape (n_samples,), default=None
            The corrected forecast of each case.
        limits : (float, float), default=None
            The range of the target to show. By default a very long tail is cut.
        name : str, default=None
            The label in the legend.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        max_points : int or None, default=1000
            The most points to draw: at least 100, or None for all. Points at common
            values of the horizontal axis are subsampled and those at rare values are
            kept; the legend says how many are shown.
        point_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for the cases.

        Returns
        -------
        display : DecisionDisplay
            The display, which holds the values and the artists.
        """
        before, after = as_target(forecast, "forecast"), as_target(decision, "decision")
        check_lengths(forecast=len(before), decision=len(after))
        mean = None if corrected is None else as_target(corrected, "corrected")
        if mean is not None:
            check_lengths(forecast=len(before), corrected=len(mean))
        limits = (
            _padded(before, after, None) if limits is None else check_limits(limits)
        )
        display = cls(
            forecast=before, decision=after, corrected=mean, limits=limits, name=name
        )
        return display.plot(ax, max_points=max_points, point_kwargs=point_kwargs)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        *,
        limits: Limits | None = None,
        name: Hashable = None,
        ax: Any = None,
        max_points: int | None = 1000,
        point_kwargs: Mapping[str, Any] | None = None,
        **params: Any,
    ) -> Self:
        """Draw a regressor's decisions against its wrapped model's forecasts.

        Parameters
        ----------
        estimator : UtilityWeightedRegressor
            Fitted. It may be the last step of a pipeline, or the best estimator of a
            search.
        X : array-like of shape (n_samples, n_features)
            The features, which the model gets unchanged.
        limits : (float, float), default=None
            The range of the target to show. By default a very long tail is cut.
        name : str, default=None
            The label in the legend; None is "Decision".
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        max_points : int or None, default=1000
            The most points to draw: at least 100, or None for all. Points at common
            values of the horizontal axis are subsampled and those at rare values are
            kept; the legend says how many are shown.
        point_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for the cases.
        **params
            Passed to the regressor's ``predict``: the utility's per-row values, or
            ``exposure``.

        Returns
        -------
        display : DecisionDisplay
            The display, which holds the values and the artists.
        """
        model = utility_model(estimator, "It makes no decisions to show.")
        inputs = final_input(estimator, X, same_units=True)
        decision = model.predict(inputs, **params)
        forecast, corrected = model._forecasts(inputs, **params)
        if limits is None:
            payoff = payoff_of(model.utility_)
            curve = payoff.curve if isinstance(payoff, Surface) else None
            limits = _padded(forecast, decision, curve)
        return cls.from_predictions(
            forecast,
            decision,
            corrected=corrected,
            limits=limits,
            name="Decision" if name is None else name,
            ax=ax,
            max_points=max_points,
            point_kwargs=point_kwargs,
        )


def _padded(forecast: Floats, decision: Floats, curve: Curve | None) -> Limits:
    low, high = choose_limits(np.r_[forecast, decision], curve)
    margin = 0.03 * (high - low)
    return low - margin, high + margin
