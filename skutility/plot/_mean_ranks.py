"""Mean ranks over data sets, as a critical-difference diagram."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Self

from skutility._input import check_number
from skutility.model_selection import EstimatorComparison, alike_runs
from skutility.plot._canvas import COLORS, axes, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Heights are counted in rows of names, downwards from the axis.
_BAR_SPACING = 0.45
_ROW_INCHES = 0.3
# The title and ticks above the rows.
_AXIS_INCHES = 0.7


class RankDisplay:
    """A critical-difference diagram of the estimators' mean ranks over data sets.

    Make one with :meth:`from_comparison`. The best estimator is on the left. A bar
    joins neighbours of which no two differ by Wilcoxon's test with Holm's correction.
    Unlike the diagram of Demšar (2006), it therefore has no single critical distance
    (Benavoli et al. 2016).

    Read more in the :doc:`guide </studies>`.

    Parameters
    ----------
    mean_ranks : dict of float
        Each estimator's mean rank, by its name.
    groups : list of list, default=()
        The names that each bar joins.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The line from each rank to its name, the best first.
    labels_ : list of matplotlib Text
        The names, in the same order.
    bars_ : list of matplotlib Line2D
        The bar of each group.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skutility.compare_estimators : Runs the study.
    skutility.EstimatorComparison : Gives the test of every pair.

    Notes
    -----
    Two estimators that do not differ can still share no bar, if one ranked between them
    differs from either.

    The names are shown literally, never as mathematical text.

    References
    ----------
    Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets.
    *Journal of Machine Learning Research*, 7, 1–30.

    Benavoli, A., Corani, G. and Mangili, F. (2016). Should we really use post-hoc tests
    based on mean-ranks? *Journal of Machine Learning Research*, 17(5), 1–10.

    Examples
    --------
    >>> from skutility.plot import RankDisplay
    >>> ranks = {"forest": 1.4, "boosting": 1.7, "ridge": 2.9}
    >>> display = RankDisplay(mean_ranks=ranks, groups=[["forest", "boosting"]]).plot()
    >>> display.labels_[0].get_text()
    'forest (1.40)'
    """

    def __init__(
        self,
        *,
        mean_ranks: Mapping[Hashable, float],
        groups: Sequence[Sequence[Hashable]] = (),
    ) -> None:
        self.mean_ranks = mean_ranks
        self.groups = groups

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw the stored values.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure of the height that the names need.
            The names stand beside the axes, so use ``layout="constrained"``.

        Returns
        -------
        display : RankDisplay
            The display, which holds the values and the artists.
        """
        ranks = self._checked_ranks()
        n, n_left = len(ranks), (len(ranks) + 1) // 2
        first_row = _BAR_SPACING * len(self.groups) + 0.8
        height = first_row + n_left - 0.5
        self.ax_ = axes(ax)
        self.figure_ = self.ax_.figure
        if ax is None:
            self.figure_.set_figheight(_AXIS_INCHES + _ROW_INCHES * height)
        margin = 0.04 * n
        ends = (1 - margin, n + margin)
        self.lines_, self.labels_ = [], []
        for place, (name, rank) in enumerate(ranks.items()):
            left = place < n_left
            # The outermost ranks get the top rows, so that no lines cross.
            row = first_row + (place if left else n - 1 - place)
            end = ends[0] if left else ends[1]
            self.lines_ += self.ax_.plot(
                [rank, rank, end], [0, row, row], color="0.25", linewidth=1
            )
            text = self.ax_.annotate(
                label(str(name), f"{rank:.2f}"),
                (end, row),
                xytext=(-4 if left else 4, 0),
                textcoords="offset points",
                ha="right" if left else "left",
                va="center",
                annotation_clip=False,
            )
            self.labels_.append(text)
        self.bars_ = []
        for place, group in enumerate(self.groups, 1):
            joined = sorted(ranks[name] for name in group)
            level = [_BAR_SPACING * place] * len(joined)
            # Markers keep a bar visible where its ranks are equal.
            self.bars_ += self.ax_.plot(
                joined, level, "o-", color=COLORS[0], linewidth=3.5, markersize=5
            )
        self.ax_.set(xlim=ends, ylim=(height, 0), yticks=[], xlabel="Mean rank")
        self.ax_.locator_params(axis="x", integer=True, min_n_ticks=1)
        self.ax_.xaxis.tick_top()
        self.ax_.xaxis.set_label_position("top")
        self.ax_.spines[["left", "right", "bottom"]].set_visible(False)
        return self

    def _checked_ranks(self) -> dict[Hashable, float]:
        if not isinstance(self.mean_ranks, Mapping) or not self.mean_ranks:
            raise ValueError(
                f"mean_ranks must map names to their ranks; got {self.mean_ranks!r}."
            )
        ranks = {
            name: check_number(rank, f"mean_ranks[{name!r}]", 1, len(self.mean_ranks))
            for name, rank in self.mean_ranks.items()
        }
        if unknown := [n for group in self.groups for n in group if n not in ranks]:
            raise ValueError(f"groups names {unknown[0]!r}, which has no mean rank.")
        return dict(sorted(ranks.items(), key=lambda item: item[1]))

    @classmethod
    def from_comparison(
        cls,
        comparison: EstimatorComparison,
        *,
        metric: str = "mean_utility",
        alpha: float = 0.05,
        ax: "Axes | None" = None,
    ) -> Self:
        """Draw the ranks of a study of at least two estimators and data sets.

        Parameters
        ----------
        comparison : EstimatorComparison
            The result of :func:`~skutility.compare_estimators`.
        metric : str, default="mean_utility"
            The name of the metric to rank by.
        alpha : float in (0, 1), default=0.05
            Two estimators differ if their adjusted p-value is at most this.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.

        Returns
        -------
        display : RankDisplay
            The display, which holds the values and the artists.
        """
        if not isinstance(comparison, EstimatorComparison):
            raise ValueError(
                "comparison must be the result of compare_estimators; got "
                f"{type(comparison).__name__}."
            )
        alpha = check_number(alpha, "alpha", 0, 1, strict=True)
        tests, ranks = comparison.wilcoxon(metric), comparison.mean_ranks(metric)
        different = {(t.first, t.second) for t in tests if t.adjusted_pvalue <= alpha}
        return cls(mean_ranks=ranks, groups=alike_runs(list(ranks), different)).plot(ax)
