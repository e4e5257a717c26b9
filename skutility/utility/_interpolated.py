"""Utility interpolated between a few stated values."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import LinearNDInterpolator, RegularGridInterpolator
from scipy.spatial import Delaunay, QhullError

from skutility._input import Floats, as_floats
from skutility.utility._base import BaseUtility
from skutility.utility._payoff import Payoff, PlainPayoff


class InterpolatedUtility(BaseUtility):
    """Utility interpolated between (y, ŷ, value) triples. It needs no ``fit``.

    Points that form a full table, with a value for each y and each ŷ, are interpolated
    bilinearly. Others are interpolated linearly over their Delaunay triangles. Outside
    the points' convex hull, the utility is that of the nearest place on the hull: it
    is never extrapolated, so state points as far out as errors matter.

    It has no relevance and no split into benefit and cost, so metrics that need those
    refuse it.

    Parameters
    ----------
    points : array-like of shape (n_points, 3)
        At least three (true value, prediction, utility) triples, not all on one line.

    Examples
    --------
    >>> from skutility import InterpolatedUtility
    >>> table = [(0, 0, 0), (0, 10, -2), (10, 0, -8), (10, 10, 6)]
    >>> InterpolatedUtility(table)([10, 10, 50], [10, 5, 0])
    array([ 6., -1., -8.])
    """

    def __init__(self, points: ArrayLike) -> None:
        self.points = points

    def _payoff(self) -> Payoff:
        points = _check_points(self.points)
        origin, scale = points[:, :2].min(axis=0), np.ptp(points[:, :2], axis=0).max()
        places, values = (points[:, :2] - origin) / scale, points[:, 2]
        axes = [np.unique(column) for column in places.T]
        is_table = (
            len(points) == len(axes[0]) * len(axes[1]) and min(map(len, axes)) > 1
        )
        interpolate = _table(axes, values) if is_table else _triangles(places, values)

        def payoff(y: Floats, pred: Floats) -> Floats:
            pairs = np.stack(np.broadcast_arrays(y, pred), axis=-1)
            scaled = (pairs.reshape(-1, 2) - origin) / scale
            return interpolate(scaled).reshape(pairs.shape[:-1])

        return PlainPayoff(payoff, np.unique(points[:, 1]))


def _check_points(given: ArrayLike) -> Floats:
    points = as_floats(given, "points")
    if points.ndim != 2 or points.shape[1] != 3:
        raise ValueError(
            f"points must be (y_true, y_pred, value) triples; got shape {points.shape}."
        )
    points = np.unique(points, axis=0)
    repeated = points[1:][(np.diff(points[:, :2], axis=0) == 0).all(axis=1)]
    if len(repeated):
        raise ValueError(
            "points must give each (y_true, y_pred) one value; "
            f"({repeated[0, 0]:g}, {repeated[0, 1]:g}) has several."
        )
    if len(points) < 3:
        raise ValueError(f"points must hold at least 3 triples; got {len(points)}.")
    return points


def _table(axes: list[Floats], values: Floats) -> Callable[[Floats], Floats]:
    bilinear = RegularGridInterpolator(axes, values.reshape(len(axes[0]), -1))
    return lambda pairs: bilinear(pairs.clip(0.0, [axis[-1] for axis in axes]))


def _triangles(places: Floats, values: Floats) -> Callable[[Floats], Floats]:
    try:
        mesh = Delaunay(places)
    except QhullError as error:
        raise ValueError(
            "points must not all lie on one line: give values for wrong predictions "
            "as well as for right ones, at more than one true value."
        ) from error
    inside = LinearNDInterpolator(mesh, values)

    def on_hull(pairs: Floats) -> Floats:
        # From farther away, rounding would make all edges look equally near.
        pairs = pairs / np.maximum(1.0, np.abs(pairs).max(axis=1, keepdims=True) / 1e6)
        nearest, result = np.full(len(pairs), np.inf), np.empty(len(pairs))
        for start, end in mesh.convex_hull:
            edge, offset = places[end] - places[start], pairs - places[start]
            t = (offset @ edge / (edge @ edge)).clip(0.0, 1.0)
            distance = np.hypot(*(offset - t[:, None] * edge).T)
            closer = distance < nearest
            nearest[closer] = distance[closer]
            result[closer] = values[start] + t[closer] * (values[end] - values[start])
        return result

    def interpolate(pairs: Floats) -> Floats:
        result = inside(pairs)
        outside = np.isnan(result)
        result[outside] = on_hull(pairs[outside])
        return result

    return interpolate
