"""The stated against the observed probability of passing a limit."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import (
    Floats,
    Indices,
    as_row_values,
    as_target,
    check_choice,
    check_flag,
    check_lengths,
)
from skutility.distribution import Distribution, as_distribution
from skutility.metrics import (
    check_censored_is_given,
    predicted_distribution,
    scored_rows,
)
from skutility.plot._canvas import axes, draw_curve, draw_diagonal, label, tag, tagged
from skutility.plot._chance_axes import count_strip, legend_above_strip, scale_chances
from skutility.plot._chance_bins import points_of
from skutility.plot._models import final_model, name_of

_SIGNS = {
    (True, False): ">",
    (True, True): "≥",
    (False, False): "<",
    (False, True): "≤",
}


class ReliabilityDisplay:
    """A reliability diagram for the predicted probability that y passes a limit.

    Each point is a bin of cases with similar predicted probabilities, and the strip
    below counts them. On the diagonal the probabilities are calibrated, and above it
    the event occurred more often than predicted. A bar is the 95% interval of Clopper
    and Pearson; it takes the cases as independent, so it is too short where events
    cluster in time. Both axes are stretched near 0 and 1. Make one with
    :meth:`from_estimator` or :meth:`from_predictions`.

    Read more in the :doc:`guide </operation>`.

    Parameters
    ----------
    stated, observed : ndarray of shape (n_bins,)
        The mean predicted probability in each bin, and the event's observed frequency.
    interval : ndarray of shape (n_bins, 2)
        The confidence interval of each observed frequency.
    counts : ndarray of shape (n_bins,)
        The unweighted number of cases in each bin.
    brier_score : float
        The mean squared difference between the probability and the event, as 0 or 1.
    brier_skill : float
        The Brier skill score against always predicting the event's frequency in these
        cases: 1 is the best, and 0 is no better. It is NaN if no case is an event, or
        all are.
    event : str
        The event in words, for the legend.
    name : str, default=None
        The label in the legend.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve.
    bars_ : matplotlib LineCollection
        The intervals.
    count_line_ : matplotlib Line2D
        The counts, on the strip's own axes.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skutility.plot.CoverageDisplay : Checks the coverage of prediction intervals.
    skutility.alarm_table : Counts hits, misses and false alarms.

    Notes
    -----
    A ``name`` is shown literally. For mathematical text, pass a ``"label"`` in
    ``curve_kwargs``.

    References
    ----------
    Brier, G. W. (1950). Verification of forecasts expressed in terms of probability.
    *Monthly Weather Review*, 78, 1–3.

    Clopper, C. J. and Pearson, E. S. (1934). The use of confidence or fiducial limits
    illustrated in the case of the binomial. *Biometrika*, 26, 404–413.

    Examples
    --------
    A probability of ¼ is predicted 20 times and comes true 5 times, and one of ¾ comes
    true 15 times in 20:

    >>> from skutility.plot import ReliabilityDisplay
    >>> outcomes = [[0, 0, 0, 9]] * 20 + [[0, 9, 9, 9]] * 20
    >>> y = [0, 0, 0, 9] * 5 + [0, 9, 9, 9] * 5
    >>> display = ReliabilityDisplay.from_predictions(y, outcomes, limit=5)
    >>> print(display.stated, display.observed, display.counts, display.brier_skill)
    [0.25 0.75] [0.25 0.75] [20 20] 0.25
    """

    def __init__(
        self,
        *,
        stated: Floats,
        observed: Floats,
        interval: Floats,
        counts: Indices,
        brier_score: float,
        brier_skill: float,
        event: str,
        name: Hashable = None,
    ) -> None:
        self.stated = stated
        self.observed = observed
        self.interval = interval
        self.counts = counts
        self.brier_score = brier_score
        self.brier_skill = brier_skill
        self.event = event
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
            Passed to matplotlib's ``plot``.

        Returns
        -------
        display : ReliabilityDisplay
            The display, which holds the values and the artists.
        """
        ax = axes(ax)
        draw_diagonal(ax, (0, 1), "As stated")
        text = label(self.name if name is None else name, self._summary())
        self.line_ = draw_curve(
            ax, self.stated, self.observed, text, curve_kwargs, marker="o", markersize=4
        )
        color, style = self.line_.get_color(), self.line_.get_linestyle()
        bars = ax.vlines(self.stated, *self.interval.T, color=color, lw=1, alpha=0.5)
        self.bars_ = tag(bars, "bars")
        strip = count_strip(ax, self.counts.max())
        (self.count_line_,) = strip.plot(
            self.stated, self.counts, color=color, ls=style, lw=1, marker="."
        )
        scale_chances(ax, max(np.max(b.get_segments()) for b in tagged(ax, "bars")))
        ax.set(xlabel="Predicted probability (%)", ylabel="Observed frequency (%)")
        legend_above_strip(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _summary(self) -> str:
        if np.isnan(self.brier_skill):
            return f"{self.event} in {'every' if self.observed.any() else 'no'} case"
        return f"{self.event}, Brier skill {self.brier_skill:z.3f}"

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        distribution: Distribution | ArrayLike,
        *,
        limit: ArrayLike,
        extremes: str = "high",
        inclusive: bool = False,
        bins: int | ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        name: Hashable = None,
        ax: Any = None,
        curve_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw the reliability of given distributions.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            The true values.
        distribution : Distribution or array-like of shape (n_samples, n_outcomes)
            The predictive distributions. An array holds equally likely outcomes for
            each row.
        limit : float or array-like of shape (n_samples,)
            One value, or one for each row. The Brier skill's reference is one
            probability for all rows, so limits that differ by row can inflate the
            skill.
        extremes : {"high", "low"}, default="high"
            Whether the event is y > limit, as in ``exceedance``, or y < limit.
        inclusive : bool, default=False
            Whether a y on the limit is an event too, as it is in ``alarm_table`` and
            ``AlarmUtility``. This matters for counts and rounded values.
        bins : int or array-like, default=None
            A number of equal bins, or edges from 0 to 1; a bin includes its upper edge.
            None cuts at the tenths, and at 4%, 1%, 0.1% and 0.01% from either end, and
            joins bins of under 10 cases to a neighbour of similar probability.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each case counts. The bars follow the effective number of cases,
            (Σw)²/Σw², so the unit of the weights does not matter.
        censored : array-like of bool, of shape (n_samples,), default=None
            True where y is right-censored (only a lower bound), as in
            :func:`~skutility.crps`.
        name, ax, curve_kwargs
            As in :meth:`plot`.

        Returns
        -------
        display : ReliabilityDisplay
            The display, which holds the values and the artists.
        """
        y, given = as_target(y_true, "y_true"), as_distribution(distribution)
        check_lengths(y_true=len(y), distribution=len(given))
        check_choice(extremes, "extremes", ("high", "low"))
        limits = as_row_values(limit, "limit", len(y)).astype(np.float64)
        high, closed = extremes == "high", check_flag(inclusive, "inclusive")
        # y ≥ limit is y > the float before it, and y < limit is y ≤ that float.
        edge = np.nextafter(limits, -np.inf) if high == closed else limits
        chance = given.exceedance(edge) if high else given.cdf(edge)
        event = y > edge if high else y <= edge
        past_limits = np.nextafter(edge.max(), np.inf)
        _, weights, horizon = scored_rows(y, censored, sample_weight, past_limits)
        if horizon < past_limits:
            raise ValueError(
                f"Too few rows are followed past {horizon:g} to tell how often y "
                f"passes {limits.max():g}. Choose a lower limit."
            )
        weights = np.ones(len(y)) if weights is None else weights / weights.max()
        counted = weights > 0
        chance, event, weights = chance[counted], event[counted], weights[counted]
        score = float(np.average((chance - event) ** 2, weights=weights))
        reference = np.prod(np.average([event, ~event], axis=1, weights=weights))
        shown = "limit" if np.ptp(limits) else f"{limits[0]:.10g}"
        display = cls(
            **points_of(chance, event, weights, bins)._asdict(),
            brier_score=score,
            brier_skill=float(1 - score / reference) if reference else np.nan,
            event=f"y {_SIGNS[high, closed]} {shown}",
            name=name,
        )
        return display.plot(ax, curve_kwargs=curve_kwargs)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        limit: ArrayLike,
        extremes: str = "high",
        inclusive: bool = False,
        bins: int | ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        name: Hashable = None,
        ax: Any = None,
        curve_kwargs: Mapping[str, Any] | None = None,
        **params: Any,
    ) -> Self:
        """Draw the reliability of a model's probabilities on held-out rows.

        Parameters
        ----------
        estimator : DistributionRegressor or UtilityWeightedRegressor
            Fitted. It may be the last step of a pipeline, or the best estimator of a
            search.
        X : array-like of shape (n_samples, n_features)
            The features, which the model gets unchanged.
        y : array-like of shape (n_samples,)
            The true values.
        limit, extremes, inclusive, bins, sample_weight
            As in :meth:`from_predictions`.
        censored : array-like of bool, or False, default=None
            True where y is right-censored (only a lower bound), as in
            :meth:`from_predictions`. A model that was fitted with it needs it; False
            says that all rows are exact.
        name, ax, curve_kwargs
            As in :meth:`plot`; the default name is that of the wrapped model's class.
        **params
            Passed to ``predict_distribution``, such as ``exposure``.

        Returns
        -------
        display : ReliabilityDisplay
            The display, which holds the values and the artists.
        """
        check_censored_is_given(estimator, censored)
        model = final_model(estimator)
        return cls.from_predictions(
            y,
            predicted_distribution(estimator, X, params),
            limit=limit,
            extremes=extremes,
            inclusive=inclusive,
            bins=bins,
            sample_weight=sample_weight,
            censored=censored,
            name=name_of(getattr(model, "estimator_", model), name),
            ax=ax,
            curve_kwargs=curve_kwargs,
        )
