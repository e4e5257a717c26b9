"""Numbers that are no longer than they need be."""

import math
from collections.abc import Iterator
from decimal import Decimal

import numpy as np


def roundings(value: float, size: float = 0.0) -> Iterator[float]:
    """Yield ever finer round numbers on both sides of a value, and at last the value.

    The first step is the power of ten above the value and ``size``, so 0 is the first
    number. At each step the nearer one comes first.
    """
    value = float(value)
    exact = Decimal(repr(value))
    above = Decimal(max(abs(value), size)).adjusted() + 1
    yield 0.0
    for power in range(above, int(exact.as_tuple().exponent), -1):
        below = math.floor(exact.scaleb(-power))
        pair = (float(f"{count}e{power}") for count in (below, below + 1))
        yield from sorted(filter(math.isfinite, pair), key=lambda n: abs(n - value))
    yield value


def shortest(low: np.floating, high: np.floating, near: float) -> float:
    """Return the shortest number that is at least ``low`` and below ``high``.

    Among equally short ones it is the nearest to ``near``. It is compared in the dtype
    of the two ends, as it will be with their column.
    """
    kind = type(low)
    most = np.finfo(kind).max
    if high <= -most:
        return -math.inf
    first, last = max(low, -most), np.nextafter(min(high, most), -most)
    size = float(max((abs(end) for end in (low, high) if np.isfinite(end)), default=0))
    near = near if abs(near) < most else 0.0
    candidates = roundings(min(max(near, float(first)), float(last)), size)
    with np.errstate(over="ignore"):
        return next((n for n in candidates if first <= kind(n) < high), float(low))


def written(number: float) -> str:
    """Return the text that reads back as exactly this number."""
    return repr(float(number) + 0.0).removesuffix(".0")
