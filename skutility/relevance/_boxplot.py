"""Relevance from the target's box plot."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from skutility._input import Floats, check_choice, check_flag, check_number
from skutility._persistence import storable
from skutility.relevance._base import BaseRelevance, check_relevance
from skutility.relevance._control_points import control_point_extrema
from skutility.relevance._curve import Curve, Extrema
from skutility.relevance._medcouple import medcouple
from skutility.relevance._sample import SortedSample
from skutility.relevance._tails import box_plot, counted_tails


@storable
@dataclass(frozen=True, eq=False)
class BoxplotCurve(Curve):
    """0 at the median, rising as a cubic with level ends to 1 in each counted tail.

    The general ``CubicCurve`` has the same values, but must look up each value's
    piece; this one needs no look-up, and the metrics spend most of their time here.
    """

    positions: Floats
    levels: Floats

    def __call__(self, y: Floats) -> Floats:
        low, median, high = self.positions
        low_tail, _, high_tail = self.levels
        t = y.clip(low if low_tail else median, high if high_tail else median)
        t -= median
        if low_tail and high_tail:
            below = t / (low - median)
            t /= high - median
            np.maximum(t, below, out=t)
        else:
            t /= (low if low_tail else high) - median
        # t²·(3 − 2t), in place: new arrays would not stay in the cache.
        phi = t * -2.0
        phi += 3.0
        t *= t
        phi *= t
        return phi

    @property
    def outline(self) -> Floats:
        return self.positions

    @property
    def knots(self) -> Floats:
        return self.positions

    @cached_property
    def extrema(self) -> Extrema:
        return control_point_extrema(self.positions, self.levels)


class BoxplotRelevance(BaseRelevance):
    """Relevance that is 0 at the median and 1 from the box plot's whiskers outwards.

    The quartiles are Tukey's hinges. A whisker is the most extreme observation within
    ``coef`` × IQR of its hinge. Between median and whisker φ is the cubic with zero
    slope at both ends.

    Read more in the :doc:`guide </relevance>`.

    Parameters
    ----------
    extremes : {"auto", "high", "low", "both"}, default="auto"
        The tails that matter. ``"auto"`` takes those that hold outliers, or both, with
        a warning, if neither does. A side with no value beyond the median has no tail.
    coef : float, default=1.5
        How far a whisker may reach, in interquartile ranges.
    adjusted : bool, default=False
        Let φ reach 1 at the skew-adjusted fences of Hubert and Vandervieren (2008), as
        Ribeiro and Moniz (2020) do. With medcouple MC ≥ 0 they are
        Q1 − coef·exp(−4·MC)·IQR and Q3 + coef·exp(3·MC)·IQR; for MC < 0 the exponents
        are −3·MC and 4·MC.

    Attributes
    ----------
    control_points_ : ndarray of shape (3, 2)
        (y, φ) at the low whisker, the median and the high whisker. A tail that does
        not count is (min, 0) or (max, 0).
    medcouple_ : float
        The target's medcouple, a robust measure of skewness; only with
        ``adjusted=True``.
    n_features_in_ : int
        Number of columns seen in ``fit``. If there are several, the other attributes
        gain a first axis with one entry for each.

    See Also
    --------
    skutility.ControlPointRelevance : State which values matter, instead of learning it.
    skutility.KDERelevance : Also finds rare values between two modes.
    skutility.plot.RelevanceDisplay : Draws φ over the target's histogram.

    Notes
    -----
    If most rows share one value, such as days without rain, a whisker would fall on the
    median. φ is then 0 at that value, and reaches 1 at the whisker of the values beyond
    it. This fallback, and the one for a target without outliers, are additions to the
    method of Ribeiro (2011).

    The target's units do not matter: shifting or rescaling y gives the same φ, with one
    exception. If an observation lies exactly on a fence, as happens with rounded data,
    floating-point rounding decides whether it is the whisker. R does the same, and
    published counts of rare cases depend on it.

    See :class:`~skutility.BaseRelevance` for use in pipelines and on several columns.

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Hubert, M. and Vandervieren, E. (2008). An adjusted boxplot for skewed
    distributions. *Computational Statistics and Data Analysis*, 52, 5186–5201.

    Ribeiro, R. P. and Moniz, N. (2020). Imbalanced regression and extreme value
    prediction. *Machine Learning*, 109, 1803–1835.

    Examples
    --------
    >>> from skutility import BoxplotRelevance
    >>> relevance = BoxplotRelevance().fit([1, 2, 3, 4, 5, 6, 7, 9, 40])
    >>> relevance.control_points_
    array([[1., 0.],
           [5., 0.],
           [9., 1.]])
    >>> relevance.transform([2, 7, 40])
    array([0. , 0.5, 1. ])
    """

    def __init__(
        self, extremes: str = "auto", *, coef: float = 1.5, adjusted: bool = False
    ) -> None:
        self.extremes = extremes
        self.coef = coef
        self.adjusted = adjusted

    def _fit_column(
        self, y: Floats, weights: Floats | None
    ) -> tuple[Curve, dict[str, Any]]:
        check_choice(self.extremes, "extremes", ("auto", "high", "low", "both"))
        coef = check_number(self.coef, "coef", 0, strict=True)
        adjusted = check_flag(self.adjusted, "adjusted")
        sample = SortedSample.of(y, weights)
        skew = medcouple(sample) if adjusted else None
        box = box_plot(sample, coef, skew)
        low, high = counted_tails(box, self.extremes)
        positions = np.array(
            [
                box.low if low else sample.values[0],
                box.median,
                box.high if high else sample.values[-1],
            ]
        )
        levels = np.array([low, 0, high], dtype=np.float64)
        attributes: dict[str, Any] = {"control_points_": np.c_[positions, levels]}
        if adjusted:
            attributes["medcouple_"] = skew
        return BoxplotCurve(positions, levels), attributes


def fit_relevance(
    given: Any, y: Floats, weights: Floats | None = None
) -> BaseRelevance:
    """Fit a ``relevance`` parameter: None is the box plot, and a frozen one is kept."""
    relevance = check_relevance(BoxplotRelevance() if given is None else given)
    if isinstance(given, FrozenEstimator):
        return relevance
    return clone(relevance).fit(y, sample_weight=weights)
