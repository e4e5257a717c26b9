"""Relevance through the user's own points."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from skutility._input import Floats, as_floats, warn
from skutility._persistence import storable
from skutility.relevance._base import GivenRelevance, warn_if_flat
from skutility.relevance._curve import Curve, Extrema, alternating, level_runs, locate


@storable
@dataclass(frozen=True, eq=False)
class CubicCurve(Curve):
    """Monotone cubic pieces between control points; constant outside them."""

    positions: Floats
    levels: Floats
    slopes: Floats

    @cached_property
    def _pieces(self) -> tuple[Floats, ...]:
        """Each piece's width, and its coefficients in t, which runs from 0 to 1."""
        width, rise = np.diff(self.positions), np.diff(self.levels)
        left, right = self.slopes[:-1] * width, self.slopes[1:] * width
        square, cube = 3 * rise - 2 * left - right, left + right - 2 * rise
        # A last, level piece makes φ exact at the last point too.
        return np.r_[width, 1.0], *(np.r_[c, 0.0] for c in (left, square, cube))

    def __call__(self, y: Floats) -> Floats:
        y = y.clip(self.positions[0], self.positions[-1])
        piece = locate(self.positions[1:], y)
        start, level, width, linear, square, cube = (
            column.take(piece, mode="wrap")
            for column in (self.positions, self.levels, *self._pieces)
        )
        t = (y - start) / width
        return (level + t * (linear + t * (square + t * cube))).clip(0.0, 1.0)

    @property
    def outline(self) -> Floats:
        return self.positions

    @property
    def knots(self) -> Floats:
        return self.positions

    @cached_property
    def extrema(self) -> Extrema:
        return control_point_extrema(self.positions, self.levels)


def control_point_extrema(positions: Floats, levels: Floats) -> Extrema:
    """Find valleys and peaks; a run of equal points counts once, at their mean."""
    first, last = level_runs(levels)
    means = [positions[i : j + 1].mean() for i, j in zip(first, last, strict=True)]
    return alternating(np.array(means), levels[first])


class ControlPointRelevance(GivenRelevance):
    """Relevance that passes through given (y, φ) points. It needs no ``fit``.

    The points are joined by a monotone cubic that never overshoots them, with zero
    slope at both ends and wherever the curve turns. Outside the points φ is constant.

    Read more in the :doc:`guide </relevance>`.

    Parameters
    ----------
    points : array-like of shape (n_points, 2) or (n_points, 3)
        At least two (y, φ) pairs in any order, with φ in [0, 1]. A third column gives
        the slope at each point. A slope that could overshoot (against the direction
        of a neighbouring piece, or over three times as steep as it) is limited, with
        a warning.

    Attributes
    ----------
    control_points_ : ndarray of shape (n_points, 2)
        The (y, φ) pairs in ascending order of y.
    n_features_in_ : int
        Number of columns seen in ``fit``. If there are several, ``control_points_``
        gains a first axis with one entry for each.

    See Also
    --------
    skutility.FunctionRelevance : A relevance from a formula.
    skutility.BoxplotRelevance : Learns the control points from the target.
    skutility.Utility : Turns a relevance into benefits and costs.

    Notes
    -----
    Interpolating control points is the method of Ribeiro (2011). Slopes that you do not
    give are those of SciPy's PCHIP (Fritsch and Butland 1984), set to 0 at both ends.
    Ribeiro's R package uba chooses other slopes; to reproduce its curve, pass them as
    the third column.

    See :class:`~skutility.BaseRelevance` for use in pipelines and on several columns.

    References
    ----------
    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Fritsch, F. N. and Butland, J. (1984). A method for constructing local monotone
    piecewise cubic interpolants. *SIAM Journal on Scientific and Statistical
    Computing*, 5, 300–304.

    Examples
    --------
    Values above 120 matter:

    >>> from skutility import ControlPointRelevance
    >>> ControlPointRelevance([(100, 0), (120, 1)]).transform([90, 110, 130])
    array([0. , 0.5, 1. ])
    """

    def __init__(self, points: ArrayLike) -> None:
        self.points = points

    def _given_curve(self) -> CubicCurve:
        points = _check_points(self.points)
        positions, levels = points[:, 0], points[:, 1]
        if points.shape[1] == 3:
            return CubicCurve(positions, levels, _limit_slopes(*points.T))
        # SciPy cubes the spacings, which would overflow in extreme units.
        span = np.ptp(positions)
        scaled = (positions - positions[0]) / span
        slopes = PchipInterpolator(scaled, levels)(scaled, nu=1) / span
        slopes[[0, -1]] = 0.0
        return CubicCurve(positions, levels, slopes)

    def _fit_column(
        self, y: Floats, weights: Floats | None
    ) -> tuple[Curve, dict[str, Any]]:
        curve = self._given_curve()
        warn_if_flat(curve, y, curve.positions)
        return curve, {"control_points_": np.c_[curve.positions, curve.levels]}


def _check_points(given: ArrayLike) -> Floats:
    points = as_floats(given, "points")
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise ValueError(
            "points must be (y, φ) pairs or (y, φ, slope) triples; got shape "
            f"{points.shape}."
        )
    points = np.unique(points, axis=0)
    if len(points) < 2:
        raise ValueError("points must hold at least two different points; got one.")
    outside = (points[:, 1] < 0) | (points[:, 1] > 1)
    if outside.any():
        y, phi = points[outside][0, :2]
        raise ValueError(f"points must have φ in [0, 1]; got φ = {phi:g} at y = {y:g}.")
    repeated = points[1:, 0][np.diff(points[:, 0]) == 0]
    if len(repeated):
        raise ValueError(
            f"points must give each y once; y = {repeated[0]:g} is repeated with "
            "different values. For a step, put two points close together."
        )
    return points


def _limit_slopes(positions: Floats, levels: Floats, slopes: Floats) -> Floats:
    """Keep slopes between 0 and three times each neighbouring secant."""
    steepest = 3 * np.diff(levels) / np.diff(positions)
    limited = slopes.copy()
    for ends in (limited[:-1], limited[1:]):
        ends[:] = ends.clip(np.minimum(steepest, 0), np.maximum(steepest, 0))
    changed = np.flatnonzero(~np.isclose(limited, slopes, rtol=1e-9, atol=0))
    if len(changed):
        first = changed[0]
        warn(
            f"{len(changed)} slope(s) in points could make φ overshoot and were "
            f"limited; at y = {positions[first]:g}, from {slopes[first]:g} to "
            f"{limited[first]:g}.",
        )
    return limited
