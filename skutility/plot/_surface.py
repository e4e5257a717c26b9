"""The utility of every pair of a true and a predicted value."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, as_target, check_lengths
from skutility.plot._canvas import (
    axes,
    draw_diagonal,
    draw_points,
    legend,
    make_square,
    tag,
    tagged,
)
from skutility.plot._models import given_or_own, name_of
from skutility.plot._view import Limits, check_limits, choose_limits
from skutility.utility import Surface, UtilityLike, payoff_of

_RESOLUTION = 301
# These stand out against red, white and blue.
_POINT_COLORS = ("#000000", "#F0E442", "#009E73", "#FFFFFF")


class UtilitySurfaceDisplay:
    """Utility over true and predicted values, with contours and predictions on top.

    Gains are blue, losses red and zero is white. Make one with :meth:`from_utility`,
    :meth:`from_estimator` or :meth:`from_predictions`. Displays of one utility on the
    same axes share the surface.

    Read more in the :doc:`guide </plots>`.

    Parameters
    ----------
    grid : ndarray of shape (n_values,)
        Evenly spaced values of the target, for both axes.
    surface : ndarray of shape (n_values, n_values)
        ``surface[i, j]`` is the utility of predicting ``grid[i]`` when the truth is
        ``grid[j]``.
    y_true, y_pred : ndarray of shape (n_samples,), default=None
        The cases to draw on top, if any.
    name : str, default=None
        Their label in the legend.

    Attributes
    ----------
    image_ : matplotlib AxesImage
        The surface. Its colour bar is ``image_.colorbar``.
    contours_ : matplotlib ContourSet or None
        The contour lines; None if the surface is level or was already there.
    points_, edge_points_ : matplotlib Line2D or None
        The cases within the limits, and those beyond, as triangles on the edge.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skutility.Utility : Defines the surface.
    skutility.plot.RelevanceDisplay : Draws the relevance behind it.

    Notes
    -----
    By default, a heavy tail is cut. The *core* spans the middle 80% of the true values
    and the interval over which the relevance changes. If a tail is over three times as
    long as the core, the axis ends one core's length beyond the core. Points further
    out are drawn as triangles on the edge, and counted in the legend. Pass ``limits``
    to choose the range yourself.

    A ``name`` is shown literally. For mathematical text, pass a ``"label"`` in
    ``point_kwargs``.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility
    >>> from skutility.plot import UtilitySurfaceDisplay
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]), miss_weight=0.75)
    >>> display = UtilitySurfaceDisplay.from_utility(utility, limits=(0, 10))
    >>> display.surface[[0, -1], -1]  # a miss and a hit
    array([-0.75,  1.  ])
    """

    def __init__(
        self,
        *,
        grid: Floats,
        surface: Floats,
        y_true: Floats | None = None,
        y_pred: Floats | None = None,
        name: Hashable = None,
    ) -> None:
        self.grid = grid
        self.surface = surface
        self.y_true = y_true
        self.y_pred = y_pred
        self.name = name

    def plot(
        self,
        ax: Any = None,
        *,
        name: Hashable = None,
        colorbar: bool = True,
        max_points: int | None = 1000,
        point_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw the stored values.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        name : str, default=None
            The label in the legend; None keeps the display's own.
        colorbar : bool, default=True
            Whether to add a colour bar.
        max_points : int or None, default=1000
            The most points to draw: at least 100, or None for all. Points at common
            values of the horizontal axis are subsampled and those at rare values are
            kept; the legend says how many are shown.
        point_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for the cases.

        Returns
        -------
        display : UtilitySurfaceDisplay
            The display, which holds the values and the artists.
        """
        ax = axes(ax)
        limits = self.grid[0], self.grid[-1]
        self.contours_ = self.points_ = self.edge_points_ = None
        if earlier := tagged(ax, "surface"):
            self.image_ = earlier[0]
            if _limits_on(ax) != limits or not np.array_equal(
                self.image_.get_array(), self.surface
            ):
                raise ValueError(
                    "ax already shows another utility surface. To share it, use the "
                    "same utility and limits; otherwise draw on other axes."
                )
        else:
            self._draw_surface(ax, limits)
        if colorbar and self.image_.colorbar is None:
            # Unlike axes of its own, an inset stays as high as the square.
            bar = ax.inset_axes((1.04, 0, 0.045, 1))
            scale = ax.figure.colorbar(self.image_, cax=bar, label="Utility")
            # Labels on the isometrics would collide wherever the surface is steep.
            if self.contours_ is not None:
                scale.add_lines(self.contours_)
        if self.y_true is not None and self.y_pred is not None:
            self.points_, self.edge_points_ = draw_points(
                ax,
                self.y_true,
                self.y_pred,
                limits,
                self.name if name is None else name,
                max_points,
                point_kwargs,
                _POINT_COLORS,
                markeredgecolor="black" if tagged(ax, "points") else "white",
                markeredgewidth=0.4,
            )
        make_square(ax, limits)
        ax.set(xlabel="True value", ylabel="Predicted value")
        legend(ax, "upper left")
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _draw_surface(self, ax: Any, limits: Limits) -> None:
        from matplotlib import colormaps
        from matplotlib.colors import ListedColormap
        from matplotlib.ticker import MaxNLocator

        reach = float(np.abs(self.surface).max()) or 1.0
        half_cell = (self.grid[1] - self.grid[0]) / 2
        self.image_ = ax.imshow(
            self.surface,
            # Without its darkest shades, points show on every part of the map.
            cmap=ListedColormap(colormaps["RdBu"](np.linspace(0.12, 0.88, 255))),
            vmin=-reach,
            vmax=reach,
            origin="lower",
            extent=(limits[0] - half_cell, limits[1] + half_cell) * 2,
            aspect="auto",
            interpolation="bilinear",
        )
        tag(self.image_, "surface")
        draw_diagonal(ax, limits)
        # On a plateau that lies at a level, rounding errors would draw a maze.
        nudged = self.surface + 1e-9 * reach
        low, high = self.surface.min(), self.surface.max()
        locator = MaxNLocator(8, steps=[1, 2, 2.5, 5, 10])
        levels = np.asarray(locator.tick_values(low, high))
        levels = levels[(levels > low + 1e-6 * reach) & (levels < high - 1e-6 * reach)]
        if len(levels):
            self.contours_ = ax.contour(
                self.grid, self.grid, nudged, levels, colors="0.3", linewidths=0.6
            )

    @classmethod
    def from_utility(
        cls,
        utility: UtilityLike,
        *,
        limits: Limits | None = None,
        ax: Any = None,
        colorbar: bool = True,
    ) -> Self:
        """Draw the surface alone.

        Parameters
        ----------
        utility : Utility, CustomUtility or InterpolatedUtility
            Already fitted on the training target, unless it needs no ``fit``.
        limits : (float, float), default=None
            The range of the target to show; by default, where the relevance changes.
            A utility without a relevance needs it.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        colorbar : bool, default=True
            Whether to add a colour bar.

        Returns
        -------
        display : UtilitySurfaceDisplay
            The display, which holds the values and the artists.
        """
        return cls(**_evaluate(utility, None, limits, ax)).plot(ax, colorbar=colorbar)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        utility: UtilityLike,
        limits: Limits | None = None,
        name: Hashable = None,
        ax: Any = None,
        colorbar: bool = True,
        max_points: int | None = 1000,
        point_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw the surface, with given predictions on top.

        Parameters
        ----------
        y_true, y_pred : array-like of shape (n_samples,)
            True and predicted values, matched by position.
        utility : Utility, CustomUtility or InterpolatedUtility
            Already fitted on the training target, unless it needs no ``fit``.
        limits : (float, float), default=None
            The range of the target to show. By default a very long tail is cut.
        name : str, default=None
            The label in the legend.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        colorbar : bool, default=True
            Whether to add a colour bar.
        max_points : int or None, default=1000
            The most points to draw: at least 100, or None for all. Points at common
            values of the horizontal axis are subsampled and those at rare values are
            kept; the legend says how many are shown.
        point_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for the cases.

        Returns
        -------
        display : UtilitySurfaceDisplay
            The display, which holds the values and the artists.
        """
        true, pred = as_target(y_true, "y_true"), as_target(y_pred, "y_pred")
        check_lengths(y_true=len(true), y_pred=len(pred))
        surface = _evaluate(utility, true, limits, ax)
        return cls(**surface, y_true=true, y_pred=pred, name=name).plot(
            ax, colorbar=colorbar, max_points=max_points, point_kwargs=point_kwargs
        )

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        utility: UtilityLike | None = None,
        limits: Limits | None = None,
        name: Hashable = None,
        ax: Any = None,
        colorbar: bool = True,
        max_points: int | None = 1000,
        point_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw the surface, with a model's predictions on top.

        Parameters
        ----------
        estimator : regressor
            A fitted model.
        X : array-like of shape (n_samples, n_features)
            The features, which the model gets unchanged.
        y : array-like of shape (n_samples,)
            True values.
        utility : Utility, CustomUtility or InterpolatedUtility, default=None
            None takes that of a ``UtilityWeightedRegressor`` or
            ``UtilityRuleRegressor``, also at the end of a pipeline or in a search.
        limits : (float, float), default=None
            The range of the target to show. By default a very long tail is cut.
        name : str, default=None
            The label in the legend; None is the name of the model's class.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        colorbar : bool, default=True
            Whether to add a colour bar.
        max_points : int or None, default=1000
            The most points to draw: at least 100, or None for all. Points at common
            values of the horizontal axis are subsampled and those at rare values are
            kept; the legend says how many are shown.
        point_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for the cases.

        Returns
        -------
        display : UtilitySurfaceDisplay
            The display, which holds the values and the artists.
        """
        return cls.from_predictions(
            y,
            estimator.predict(X),
            utility=given_or_own(utility, estimator),
            limits=limits,
            name=name_of(estimator, name),
            ax=ax,
            colorbar=colorbar,
            max_points=max_points,
            point_kwargs=point_kwargs,
        )


def _limits_on(ax: Any) -> Limits:
    """Return the limits of the surface on the axes, however they have been zoomed."""
    low, high = tagged(ax, "diagonal")[0].get_xdata()
    return low, high


def _evaluate(
    utility: UtilityLike, y_true: Floats | None, limits: Limits | None, ax: Any
) -> dict[str, Any]:
    payoff = payoff_of(utility)
    if limits is not None:
        limits = check_limits(limits)
    elif ax is not None and tagged(axes(ax), "surface"):
        limits = _limits_on(ax)
    else:
        # Predictions play no part, so that all models of one target get the same view.
        curve = payoff.curve if isinstance(payoff, Surface) else None
        limits = choose_limits(y_true, curve)
    grid = np.linspace(*limits, _RESOLUTION)
    return {"grid": grid, "surface": payoff(grid[None, :], grid[:, None])}
