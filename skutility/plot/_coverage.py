"""Stated against observed coverage of central intervals."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, as_weights
from skutility.distribution import Distribution, as_distribution
from skutility.metrics import (
    check_censored_is_given,
    predicted_distribution,
    scored_rows,
)
from skutility.plot._canvas import (
    axes,
    draw_curve,
    draw_diagonal,
    label,
    legend,
    make_square,
)
from skutility.plot._models import final_model, name_of

_COVERAGES = np.r_[np.arange(5, 100, 5), 98, 99] / 100


class CoverageDisplay:
    """Observed against stated coverage of central prediction intervals.

    On the diagonal the intervals are calibrated, and below it they are too narrow. An
    interval's stated coverage is the predicted probability between its ends, both
    included. With counts or many zeros, that exceeds the requested coverage, so the
    curve starts further to the right. Make one with :meth:`from_estimator` or
    :meth:`from_predictions`.

    Read more in the :doc:`guide </distributions>`.

    Parameters
    ----------
    coverage : ndarray of shape (n_intervals,)
        The coverage that was asked for.
    stated, observed : ndarray of shape (n_intervals,)
        The mean predicted probability of these intervals, and the share of true values
        in them.
    name : str, default=None
        The label in the legend.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skutility.plot.ReliabilityDisplay : Checks the probabilities of exceeding a limit.
    skutility.crps : Scores the whole distribution.

    Notes
    -----
    A ``name`` is shown literally. For mathematical text, pass a ``"label"`` in
    ``curve_kwargs``.

    Examples
    --------
    >>> from skutility.plot import CoverageDisplay
    >>> display = CoverageDisplay.from_predictions([2, 9], [[1, 2, 3], [1, 2, 3]])
    >>> print(display.stated[-1], display.observed[-1])
    1.0 0.5
    """

    def __init__(
        self,
        *,
        coverage: Floats,
        stated: Floats,
        observed: Floats,
        name: Hashable = None,
    ) -> None:
        self.coverage = coverage
        self.stated = stated
        self.observed = observed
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
        display : CoverageDisplay
            The display, which holds the values and the artists.
        """
        ax = axes(ax)
        draw_diagonal(ax, (0, 1), "As stated")
        text = label(self.name if name is None else name)
        self.line_ = draw_curve(
            ax, self.stated, self.observed, text, curve_kwargs, marker="o", markersize=3
        )
        make_square(ax, (-0.02, 1.02))
        ax.set(xlabel="Stated coverage", ylabel="Observed coverage")
        legend(ax, "upper left")
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        distribution: Distribution | ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        name: Hashable = None,
        ax: Any = None,
        curve_kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw the coverage of given distributions.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            The true values.
        distribution : Distribution or array-like of shape (n_samples, n_outcomes)
            The predictive distributions. An array holds equally likely outcomes for
            each row.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each case counts.
        censored : array-like of bool, of shape (n_samples,), default=None
            True where y is right-censored (only a lower bound), as in
            :func:`~skutility.crps`.
        name, ax, curve_kwargs
            As in :meth:`plot`.

        Returns
        -------
        display : CoverageDisplay
            The display, which holds the values and the artists.
        """
        y, weights, _ = rows = scored_rows(y_true, censored, sample_weight)
        given, shares = rows.cut_off(as_distribution(distribution)), []
        # The stated probability is known for every row, censored or not.
        case_weights = as_weights(sample_weight, len(y))
        for coverage in _COVERAGES:
            low, high = given.interval(coverage).T
            inside = given.cdf(high) - given.cdf(np.nextafter(low, -np.inf))
            held = (low <= y) & (y <= high)
            stated = np.average(inside, weights=case_weights)
            shares.append([stated, np.average(held, weights=weights)])
        stated, observed = np.transpose(shares)
        display = cls(
            coverage=_COVERAGES.copy(), stated=stated, observed=observed, name=name
        )
        return display.plot(ax, curve_kwargs=curve_kwargs)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        name: Hashable = None,
        ax: Any = None,
        curve_kwargs: Mapping[str, Any] | None = None,
        **params: Any,
    ) -> Self:
        """Draw the coverage of a model's distributions on rows that it has not seen.

        Parameters
        ----------
        estimator : DistributionRegressor or UtilityWeightedRegressor
            Fitted. It may be the last step of a pipeline, or the best estimator of a
            search.
        X : array-like of shape (n_samples, n_features)
            The features, which the model gets unchanged.
        y : array-like of shape (n_samples,)
            The true values.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each case counts.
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
        display : CoverageDisplay
            The display, which holds the values and the artists.
        """
        check_censored_is_given(estimator, censored)
        model = final_model(estimator)
        return cls.from_predictions(
            y,
            predicted_distribution(estimator, X, params),
            sample_weight=sample_weight,
            censored=censored,
            name=name_of(getattr(model, "estimator_", model), name),
            ax=ax,
            curve_kwargs=curve_kwargs,
        )
