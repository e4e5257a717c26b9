"""Arithmetic that stays in the numbers' own dtype, without wrap-around or overflow.

Integers never pass through float64, which cannot hold those beyond 2**53: only the
distance that a value moves is a float.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skutility._input import Floats

_LARGEST_STEP = np.nextafter(2.0**64, 0)


def _widened(values: NDArray[Any]) -> NDArray[Any]:
    return values.astype(np.promote_types(values.dtype, np.float64), copy=False)


def half_difference(a: NDArray[Any], b: NDArray[Any]) -> Floats:
    """Return (a − b)/2, which unlike a − b is always finite."""
    if a.dtype.kind == "f":
        return (_widened(a) / 2 - _widened(b) / 2).astype(np.float64, copy=False)
    # Modulo 2**64 this subtraction is exact for every integer dtype.
    size = np.maximum(a, b).astype(np.uint64) - np.minimum(a, b).astype(np.uint64)
    return np.where(a < b, -0.5, 0.5) * size


def moved(values: NDArray[Any], steps: Floats) -> NDArray[Any]:
    """Return the values of the same dtype that are nearest to ``values + steps``."""
    if values.dtype.kind == "f":
        largest = np.finfo(values.dtype).max
        with np.errstate(over="ignore"):
            result = _widened(values) + steps
        return result.clip(-largest, largest).astype(values.dtype)
    limits = np.iinfo(values.dtype)
    lowest, highest = np.array([limits.min, limits.max], values.dtype).astype(np.uint64)
    start = values.astype(np.uint64)
    size = np.rint(np.abs(steps)).clip(0, _LARGEST_STEP).astype(np.uint64)
    size[np.abs(steps) > _LARGEST_STEP] = np.iinfo(np.uint64).max
    up = start + np.minimum(size, highest - start)
    down = start - np.minimum(size, start - lowest)
    return np.where(steps > 0, up, down).astype(values.dtype)


def between(a: NDArray[Any], b: NDArray[Any], share: Floats) -> NDArray[Any]:
    """Return the values that lie ``share`` of the way from a to b."""
    # From the nearer end the step is at most half the way: finite, and never past
    # the other end.
    from_a = share <= 0.5
    steps = 2 * np.where(from_a, share, share - 1) * half_difference(b, a)
    return moved(np.where(from_a, a, b), steps)
