"""Which range and which points to show, for heavy tails and large data."""

from typing import Any, TypeAlias

import numpy as np

from skutility._input import Floats, Indices, as_floats
from skutility.relevance import Curve

Limits: TypeAlias = tuple[float, float]

# Finer than the pixels of any ordinary figure.
_CURVE_CELLS = 4_000
_COLUMNS = 40


def check_limits(limits: Any) -> Limits:
    """Return the ends of an axis that the user chose."""
    ends = as_floats(limits, "limits")
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise ValueError(f"limits must be (low, high) with low < high; got {limits!r}.")
    return float(ends[0]), float(ends[1])


def _departure(curve: Curve, path: Floats, change: float) -> float:
    """Return where, along ``path``, φ has first moved by ``change``."""
    start = curve(path[:1])
    for _ in range(6):
        step = max(1, int(np.argmax(np.abs(curve(path) - start) >= change)))
        path = np.linspace(path[step - 1], path[step], 33)
    return float(path[0])


def _changing_part(curve: Curve | None) -> list[float]:
    """Return the ends of the stretch over which φ changes; none if it is level."""
    if curve is None or not (height := np.ptp(curve(curve.outline))):
        return []
    outline = curve.outline
    change = min(curve.wiggle, 0.4) * height
    low, high = (_departure(curve, path, change) for path in (outline, outline[::-1]))
    margin = 0.2 * (high - low)
    return [max(low - margin, outline[0]), min(high + margin, outline[-1])]


def choose_limits(values: Floats | None, curve: Curve | None) -> Limits:
    """Span the values and the changes of φ, but cut a tail that would dwarf the rest.

    The core is the middle 80% of the values together with the stretch where φ changes.
    A tail that is over three times as long as the core is cut to the core's length.
    """
    core = _changing_part(curve)
    if values is None:
        if not core:
            raise ValueError(
                "There is no relevance here that varies, so nothing says which values "
                "to show. Pass limits=(low, high)."
            )
        margin = (core[1] - core[0]) / 4
        return core[0] - margin, core[1] + margin
    core += list(np.quantile(values, [0.1, 0.9]))
    if min(core) == max(core):
        core += list(np.quantile(np.unique(values), [0.1, 0.9]))
    low, high = float(min(core)), float(max(core))
    width = high - low
    if width == 0:
        return low - (abs(low) or 1.0) / 2, high + (abs(low) or 1.0) / 2
    lowest, highest = min(low, float(values.min())), max(high, float(values.max()))
    return (
        lowest if low - lowest <= 3 * width else low - width,
        highest if highest - high <= 3 * width else high + width,
    )


def thin_curve(x: Floats, y: Floats) -> Indices:
    """Keep only the first and the last point of each visit to a tiny cell."""
    if len(x) <= _CURVE_CELLS:
        return np.arange(len(x))
    moved = np.zeros(len(x) - 1, dtype=bool)
    for values in (x, y):
        share = (values - values.min()) / (np.ptp(values) or 1.0)
        moved |= np.diff(np.floor(share * _CURVE_CELLS)) != 0
    return np.flatnonzero(np.r_[True, moved] | np.r_[moved, True])


def thin_points(x: Floats, limits: Limits, max_points: int | None) -> Indices:
    """Choose at most ``max_points`` rows, leaving out only those of common x.

    A plain sample would lose the rare values. Here each column of the plot keeps up to
    the same number of rows, drawn without regard to y, so y's spread is shown fairly.
    """
    if max_points is None or len(x) <= max_points:
        return np.arange(len(x))
    column = np.searchsorted(np.linspace(*limits, _COLUMNS + 1), x)
    counts = np.bincount(column)
    quota = 1
    for step in 2 ** np.arange(int(max_points).bit_length())[::-1]:
        if np.minimum(counts, quota + step).sum() <= max_points:
            quota += step
    rng = np.random.default_rng(0)
    kept = [
        rng.choice(
            np.flatnonzero(column == index), min(int(count), quota), replace=False
        )
        for index, count in enumerate(counts)
        if count
    ]
    return np.sort(np.concatenate(kept))
