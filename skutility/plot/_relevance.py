"""The relevance over the target's histogram."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, as_target, as_weights
from skutility.plot._canvas import axes, draw_curve, label, legend, tag, tagged
from skutility.plot._models import final_model, name_of, utility_model
from skutility.plot._view import Limits, check_limits, choose_limits
from skutility.relevance import BaseRelevance, Curve
from skutility.utility import BaseUtility, relevance_curve

# A bar under this share of the tallest is too low to see, and gets a tick.
_VISIBLE = 0.015


class RelevanceDisplay:
    """The relevance φ, over the histogram of the target.

    Make one with :meth:`from_estimator`. The histogram is scaled to a height of 1, and
    a tick marks each bin that holds values but is too low to see.

    Read more in the :doc:`guide </plots>`.

    Parameters
    ----------
    values, relevance : ndarray of shape (n_points,)
        Values of the target, ascending, and φ at each.
    limits : (float, float)
        The range of the target to show.
    counts : ndarray of shape (n_bins,), default=None
        The histogram of the target, if there is one.
    bin_edges : ndarray of shape (n_bins + 1,), default=None
        The edges of its bins.
    n_beyond : int, default=0
        How many values lie outside the histogram.
    name : str, default=None
        The label in the legend.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve of φ.
    histogram_ : matplotlib StepPatch or None
        The histogram.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skutility.BoxplotRelevance : The default relevance.
    skutility.plot.UtilitySurfaceDisplay : Draws the utility that a relevance leads to.

    Notes
    -----
    A very long tail is cut as in :class:`UtilitySurfaceDisplay`, and the legend counts
    the values beyond the axis.

    A ``name`` is shown literally. For mathematical text, pass a ``"label"`` in
    ``curve_kwargs``.

    Examples
    --------
    >>> from skutility import BoxplotRelevance
    >>> from skutility.plot import RelevanceDisplay
    >>> y = [1, 2, 2, 3, 3, 3, 4, 4, 5, 12]
    >>> display = RelevanceDisplay.from_estimator(BoxplotRelevance().fit(y), y)
    >>> display.limits
    (1.0, 12.0)
    """

    def __init__(
        self,
        *,
        values: Floats,
        relevance: Floats,
        limits: Limits,
        counts: Floats | None = None,
        bin_edges: Floats | None = None,
        n_beyond: int = 0,
        name: Hashable = None,
    ) -> None:
        self.values = values
        self.relevance = relevance
        self.limits = limits
        self.counts = counts
        self.bin_edges = bin_edges
        self.n_beyond = n_beyond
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
        display : RelevanceDisplay
            The display, which holds the values and the artists.
        """
        ax = axes(ax)
        ends = [*self.limits, *(ax.get_xlim() if tagged(ax, "curve") else ())]
        self.histogram_ = self._draw_histogram(ax)
        text = label(self.name if name is None else name)
        self.line_ = draw_curve(ax, self.values, self.relevance, text, curve_kwargs)
        # Curves and bars fill the whole height, so the legend gets room above them.
        rows = (len(ax.get_legend_handles_labels()[0]) + 1) // 2
        inches = 0.12 + 0.18 * rows
        share = min(inches * ax.figure.dpi / ax.bbox.height, 0.5)
        ax.set(xlim=(min(ends), max(ends)), ylim=(-0.04, 1.04 / (1 - share)))
        ax.set(xlabel="Target", ylabel="Relevance", yticks=np.linspace(0, 1, 6))
        legend(ax, "upper center", ncols=2)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _draw_histogram(self, ax: Any) -> Any:
        if self.counts is None or self.bin_edges is None:
            return None
        heights, edges = self.counts / (self.counts.max() or 1), self.bin_edges
        for earlier in tagged(ax, "histogram"):
            if all(map(np.array_equal, earlier.get_data(), (heights, edges))):
                return earlier
        beyond = f"{self.n_beyond:,} off the axis" if self.n_beyond else ""
        text = label("Histogram", beyond)
        bars = ax.stairs(heights, edges, fill=True, color="0.5", alpha=0.4, label=text)
        faint = (edges[:-1] + np.diff(edges) / 2)[(heights > 0) & (heights < _VISIBLE)]
        ax.plot(faint, np.full(len(faint), -0.02), "|", color="0.4", markersize=5)
        return tag(bars, "histogram")

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        limits: Limits | None = None,
        name: Hashable = None,
        ax: Any = None,
        curve_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw a relevance, or the relevance inside a utility or a model.

        Parameters
        ----------
        estimator : relevance transformer, Utility or UtilityWeightedRegressor
            Fitted, unless it needs no data. Nothing is fitted on ``y``.
        y : array-like of shape (n_samples,), default=None
            The values for the histogram. To compare several relevances on one axes,
            pass it with the first only.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each value counts in the histogram.
        limits : (float, float), default=None
            The range of the target to show. By default a very long tail is cut.
        name : str, default=None
            The label in the legend; None is the name of the relevance's class.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        curve_kwargs : dict, default=None
            Passed to matplotlib's ``plot`` for the curve.

        Returns
        -------
        display : RelevanceDisplay
            The display, which holds the values and the artists.
        """
        source = final_model(estimator)
        if not isinstance(source, BaseRelevance | BaseUtility):
            source = utility_model(estimator, "Pass a relevance or a Utility.").utility_
        curve = relevance_curve(source, "RelevanceDisplay")
        relevance = getattr(source, "relevance_", getattr(source, "relevance", source))
        if y is None and sample_weight is not None:
            raise ValueError("sample_weight weighs the values in y, but y is None.")
        target = None if y is None else as_target(y)
        weights = None if target is None else as_weights(sample_weight, len(target))
        if target is not None and weights is not None:
            target, weights = target[weights > 0], weights[weights > 0]
        if limits is not None:
            limits = check_limits(limits)
        elif target is None and ax is not None and tagged(axes(ax), "curve"):
            limits = choose_limits(np.array(ax.get_xlim()), curve)
        else:
            limits = choose_limits(target, curve)
        values = _grid(curve, limits)
        display = cls(
            values=values,
            # φ is level beyond its outline, where a user's function may not be defined.
            relevance=curve(values.clip(*curve.outline[[0, -1]])),
            limits=limits,
            name=name_of(relevance, name),
            **({} if target is None else _histogram(target, weights, limits)),
        )
        return display.plot(ax, curve_kwargs=curve_kwargs)


def _grid(curve: Curve, limits: Limits) -> Floats:
    """Return points that follow φ closely, and go on in case the axis is widened."""
    low, high = limits
    outwards = (high - low) * np.geomspace(1e-3, 100, 250)
    grid = np.r_[low - outwards, np.linspace(low, high, 801), high + outwards]
    # A spike between two points of the grid would otherwise go unseen.
    knots = curve.knots[(curve.knots > grid.min()) & (curve.knots < grid.max())]
    return np.union1d(grid, knots)


def _histogram(y: Floats, weights: Floats | None, limits: Limits) -> dict[str, Any]:
    low, high = limits
    inside = (y >= low) & (y <= high)
    n_bins = int(np.clip(2 * np.sqrt(inside.sum()), 10, 60))
    if 1 <= high - low < 1e6 and (y == y.round()).all():
        # Bins that held two whole numbers here and three there would look like a comb.
        width = np.ceil((high - low) / n_bins)
        edges = np.arange(np.ceil(low) - 0.5, np.floor(high) + width, width)
    else:
        edges = np.linspace(low, high, n_bins + 1)
    counts, _ = np.histogram(
        y[inside], edges, weights=None if weights is None else weights[inside]
    )
    return {"counts": counts, "bin_edges": edges, "n_beyond": int((~inside).sum())}
