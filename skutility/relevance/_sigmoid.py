"""Logistic relevance around the box plot's whiskers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from skutility._input import Floats, check_choice, check_number
from skutility._persistence import storable
from skutility.relevance._base import BaseRelevance
from skutility.relevance._curve import Curve
from skutility.relevance._sample import SortedSample
from skutility.relevance._tails import box_plot, counted_tails

# Beyond this argument the logistic function is within rounding of 0 or 1.
_SATURATED = 40.0


@storable
@dataclass(frozen=True, eq=False)
class SigmoidCurve(Curve):
    """The larger of one or two logistic tails; a low tail has a negative scale."""

    median: float
    centers: Floats
    scales: Floats

    def __call__(self, y: Floats) -> Floats:
        y = y.clip(*self.outline[[0, -1]])
        tails = [(y - c) / s for c, s in zip(self.centers, self.scales, strict=True)]
        return expit(np.maximum(tails[0], tails[-1]))

    @property
    def outline(self) -> Floats:
        # Two tails cross at the median, where both have fallen equally far.
        reach = _SATURATED * self.scales
        inner = [self.median] if len(self.centers) == 2 else self.centers - reach
        return np.sort(np.r_[inner, self.centers + reach])


class SigmoidRelevance(BaseRelevance):
    """Relevance that rises as a logistic curve around each whisker of the box plot.

    Each tail is 0.5 at its centre, and falls to ``precision`` at a distance of
    ``decay`` × abs(centre − median) from the centre towards the median. φ is the larger
    of the tails.

    Read more in the :doc:`guide </relevance>`.

    Parameters
    ----------
    extremes : {"auto", "high", "low", "both"}, default="auto"
        The tails that matter. ``"auto"`` takes those that hold outliers or are given
        a centre, or both, with a warning, if there is none.
    centers : float or (float or None, float or None), default=None
        Where the (low, high) tails are 0.5; None stands for the whisker. A single
        number is the centre on its side of the median.
    coef : float, default=1.5
        How far a whisker may reach, in interquartile ranges.
    decay : float, default=0.5
        The fraction of the distance from centre to median over which φ falls from 0.5
        to ``precision``.
    precision : float, default=1e-4
        The value of φ, below 0.5, at the end of that distance.

    Attributes
    ----------
    centers_ : ndarray of shape (2,)
        The low and the high centre; NaN for a tail that does not count.
    median_ : float
        The target's median.
    n_features_in_ : int
        Number of columns seen in ``fit``. If there are several, the other attributes
        gain a first axis with one entry for each.

    See Also
    --------
    skutility.BoxplotRelevance : Rises gradually from the median to the whisker.
    skutility.plot.RelevanceDisplay : Draws φ over the target's histogram.

    Notes
    -----
    The form follows third-party implementations of Torgo and Ribeiro (2009), and is not
    checked against the paper's figures.

    The whiskers are those of :class:`~skutility.BoxplotRelevance`, whose notes on units
    and on tied values apply here too, except that φ is 0.5 at a whisker. See
    :class:`~skutility.BaseRelevance` for use in pipelines and on several columns.

    References
    ----------
    Torgo, L. and Ribeiro, R. P. (2009). Precision and recall for regression. *Discovery
    Science, Lecture Notes in Computer Science*, 5808, 332–346.

    Examples
    --------
    >>> from skutility import SigmoidRelevance
    >>> relevance = SigmoidRelevance().fit([1, 2, 3, 4, 5, 6, 7, 9, 40])
    >>> relevance.transform([7, 9, 11]).round(4).tolist()
    [0.0001, 0.5, 0.9999]
    """

    def __init__(
        self,
        extremes: str = "auto",
        *,
        centers: float | Sequence[float | None] | None = None,
        coef: float = 1.5,
        decay: float = 0.5,
        precision: float = 1e-4,
    ) -> None:
        self.extremes = extremes
        self.centers = centers
        self.coef = coef
        self.decay = decay
        self.precision = precision

    def _fit_column(
        self, y: Floats, weights: Floats | None
    ) -> tuple[Curve, dict[str, Any]]:
        check_choice(self.extremes, "extremes", ("auto", "high", "low", "both"))
        coef = check_number(self.coef, "coef", 0, strict=True)
        decay = check_number(self.decay, "decay", 0, strict=True)
        precision = check_number(self.precision, "precision", 0, 0.5, strict=True)
        box = box_plot(SortedSample.of(y, weights), coef)
        low, high = self._given_centers(box.median)
        if low is not None:
            box = box._replace(low=low, low_outliers=True)
        if high is not None:
            box = box._replace(high=high, high_outliers=True)
        counted = np.array(counted_tails(box, self.extremes))
        ends = np.array([box.low, box.high])
        scales = decay * (ends[counted] - box.median) / math.log(1 / precision - 1)
        attributes = {
            "centers_": np.where(counted, ends, np.nan),
            "median_": box.median,
        }
        return SigmoidCurve(box.median, ends[counted], scales), attributes

    def _given_centers(self, median: float) -> tuple[float | None, float | None]:
        given = [
            None if center is None else check_number(center, "centers")
            for center in np.ravel(np.array(self.centers, dtype=object))
        ]
        if len(given) == 1:
            by_side = self.extremes in ("auto", "both") and (given[0] or 0.0) < median
            given.insert(1 if self.extremes == "low" or by_side else 0, None)
        if len(given) != 2:
            raise ValueError(
                f"centers must be a number or a (low, high) pair; got {self.centers!r}."
            )
        low, high = given
        if (low is not None and low >= median) or (high is not None and high <= median):
            raise ValueError(
                f"centers must put the low centre below the median, {median:g}, "
                f"and the high centre above it; got low={low}, high={high}."
            )
        return low, high
