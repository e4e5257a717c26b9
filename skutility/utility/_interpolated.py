"""Utility interpolated between a few stated values."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import LinearNDInterpolator, RegularGridInterpolator
from scipy.spatial import ConvexHull, Delaunay, QhullError

from skutility._input import Floats, Indices, as_floats, check_limit
from skutility.utility._base import BaseUtility
from skutility.utility._payoff import Payoff, PlainPayoff

# The most points that are triangulated, and the most of them on the hull, where the
# time grows with their square. A full table has no limit.
_MAX_POINTS, _MAX_ON_HULL = 200_000, 5000
_ADVICE = "Give fewer, or a full table with a value for each y and each ŷ."


class InterpolatedUtility(BaseUtility):
    """Utility interpolated between (y, ŷ, value) triples. It needs no ``fit``.

    Points that form a full table, with a value for each y and each ŷ, are interpolated
    bilinearly. Others are interpolated linearly over their Delaunay triangles. Outside
    the points' convex hull, the utility is that of the nearest point of the hull: it is
    never extrapolated, so state points as far out as errors matter.

    It has no relevance and no split into benefit and cost, so metrics that need those
    refuse it.

    Read more in the :doc:`guide </money>`.

    Parameters
    ----------
    points : array-like of shape (n_points, 3)
        At least three (true value, prediction, utility) triples, not all on one line.
        Unless they form a table, at most 200,000, of which 5,000 on the hull.

    See Also
    --------
    skutility.CustomUtility : A payoff from a function.
    skutility.plot.UtilitySurfaceDisplay : Draws the interpolated surface.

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
        return _payoff_of(_check_points(self.points).tobytes())


# One fit or one predict asks for the payoff several times, and triangles take long.
@lru_cache(maxsize=2)
def _payoff_of(data: bytes) -> Payoff:
    points = np.frombuffer(data).reshape(-1, 3)
    origin, scale = points[:, :2].min(axis=0), np.ptp(points[:, :2], axis=0).max()
    places, values = (points[:, :2] - origin) / scale, points[:, 2]
    axes = [np.unique(column) for column in places.T]
    is_table = len(points) == len(axes[0]) * len(axes[1]) and min(map(len, axes)) > 1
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
    check_limit(len(places), "The number of points", _MAX_POINTS, _ADVICE)
    try:
        hull = ConvexHull(places, qhull_options="Qc")
        on_edges = len(hull.vertices) + len(hull.coplanar)
        check_limit(on_edges, "The number of points on the hull", _MAX_ON_HULL, _ADVICE)
        mesh = Delaunay(places)
    except QhullError as error:
        raise ValueError(
            "points must not all lie on one line: give values for wrong predictions "
            "as well as for right ones, at more than one true value."
        ) from error
    inside = LinearNDInterpolator(mesh, values)
    on_hull = _nearest_on_hull(places, values, np.unique(mesh.convex_hull))

    def interpolate(pairs: Floats) -> Floats:
        result = inside(pairs)
        outside = np.isnan(result)
        result[outside] = on_hull(pairs[outside])
        return result

    return interpolate


def _nearest_on_hull(
    places: Floats, values: Floats, corners: Indices
) -> Callable[[Floats], Floats]:
    """Return the value at the hull's nearest place, by a binary search over its edges.

    Of the edges that face a point, those before the nearest end short of it.
    """
    center = places[corners].mean(axis=0) @ [1, 1j]
    starts = places[corners] @ [1, 1j] - center
    order = np.argsort(np.angle(starts))
    starts, values, n_edges = starts[order], values[corners[order]], len(order)
    edges, rises = np.roll(starts, -1) - starts, np.roll(values, -1) - values
    # Every turn is to the left, though straight on may round to a hair right.
    turns = np.abs(np.angle(edges / np.roll(edges, 1)))
    heading = np.cumsum(np.r_[turns, turns])
    opposite = heading.searchsorted(heading[:n_edges] + np.pi) - n_edges

    def on_hull(pairs: Floats) -> Floats:
        # From farther away, rounding would make all edges look equally near.
        far = np.maximum(1.0, np.abs(pairs).max(axis=1) / 1e6)
        points = (pairs[:, 0] + 1j * pairs[:, 1]) / far - center

        def seen_from(edge: Indices) -> Any:
            """Return the share of the way along an edge + i × the way to its left."""
            return (points - starts.take(edge, mode="wrap")) / edges.take(
                edge, mode="wrap"
            )

        facing = (np.angle(starts).searchsorted(np.angle(points)) - 1) % n_edges
        low = opposite[facing]
        high = low + n_edges - 1
        for _ in range(n_edges.bit_length()):
            middle = (low + high) // 2
            at = seen_from(middle)
            before = np.where(at.imag < 0, at.real > 1, middle < facing) & (low < high)
            low, high = (
                np.where(before, middle + 1, low),
                np.where(before, high, middle),
            )
        along = seen_from(low).real.clip(0, 1)
        return values.take(low, mode="wrap") + along * rises.take(low, mode="wrap")

    return on_hull
