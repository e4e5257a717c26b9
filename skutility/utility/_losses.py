"""Losses: how far a prediction is from the truth, on a scale from 0 to 1.

Each takes (y, ŷ, φ(y), φ(ŷ)), which broadcast, and returns the pair (L_B, L_C).
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from skutility._input import Floats, call_user_function
from skutility.relevance import Curve, locate

Loss: TypeAlias = Callable[[Floats, Floats, Floats, Floats], tuple[Floats, Floats]]


def make_loss(loss: Any, curve: Curve) -> Loss:
    """Return the loss that ``Utility``'s parameter names."""
    if callable(loss):
        return _user_loss(loss)
    if not isinstance(loss, str) or loss not in ("range", "bounded"):
        raise ValueError(
            f"loss must be 'range', 'bounded' or a function; got {loss!r}."
        )
    curve.outline  # noqa: B018 - a curve that cannot tell its turns refuses now.
    return _range_loss(curve) if loss == "range" else _bounded_loss(curve)


def _user_loss(func: Callable[[Floats, Floats], Any]) -> Loss:
    def loss(y: Floats, pred: Floats, *_: Floats) -> tuple[Floats, Floats]:
        values = call_user_function(func, "loss function", y, pred, unit_range=True)
        return values, values

    return loss


def _range_loss(curve: Curve) -> Loss:
    def loss(y: Floats, pred: Floats, *phi: Floats) -> tuple[Floats, Floats]:
        low, high = curve.extent(y, pred, *phi)
        high -= low
        return high, high

    return loss


def _bounded_loss(curve: Curve) -> Loss:
    positions, is_peak = curve.extrema
    if len(positions) == 0:
        raise ValueError(
            "loss='bounded' measures errors against the bumps of the relevance, but "
            "this relevance is constant and has none."
        )
    if (jumps := positions[1:][np.diff(positions) <= curve.resolution]).size:
        raise ValueError(
            "loss='bounded' measures errors by the width of the relevance's bumps, "
            f"but this relevance jumps at {jumps[0]:g}, which leaves no width. Let it "
            "rise gradually, as ControlPointRelevance does, or use loss='range'."
        )
    valleys = positions[~is_peak]
    edges = np.r_[-np.inf, valleys, np.inf]
    # One peak for each bump. An outer stretch without one has it infinitely far away.
    peaks = np.r_[
        [] if is_peak[0] else [-np.inf],
        positions[is_peak],
        [] if is_peak[-1] else [np.inf],
    ]
    real = np.isfinite(peaks)
    to_valley = np.minimum(
        peaks[real] - edges[:-1][real], edges[1:][real] - peaks[real]
    )
    width = np.pad(2 * to_valley, (int(not real[0]), int(not real[-1])), mode="edge")
    # Entry 2·bump is for a prediction left of y, and the next for one to its right.
    valley_ahead = np.c_[edges[:-1], edges[1:]].ravel()
    peak_ahead = np.c_[np.r_[-np.inf, peaks[:-1]], np.r_[peaks[1:], np.inf]].ravel()

    def loss(y: Floats, pred: Floats, *_: Floats) -> tuple[Floats, Floats]:
        bump, error = locate(valleys, y), y - pred
        entry, limit = bump + bump + (error <= 0), width.take(bump, mode="wrap")
        np.abs(error, out=error)

        def share_of_way(landmarks: Floats) -> Floats:
            radius = landmarks.take(entry, mode="wrap")
            radius -= y
            np.minimum(np.abs(radius, out=radius), limit, out=radius)
            return np.divide(error, radius, out=radius).clip(0.0, 1.0, out=radius)

        # A radius is 0 only for a y on a valley and a prediction strictly left of it,
        # so the quotient is then infinite, never NaN, and the loss is 1.
        with np.errstate(divide="ignore", over="ignore"):
            return share_of_way(valley_ahead), share_of_way(peak_ahead)

    return loss
