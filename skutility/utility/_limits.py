"""Check limits on the action, which each row may have of its own."""

import numbers
from typing import Any, TypeAlias

import numpy as np

from skutility._input import Floats, as_row_values, to_numpy

# One number for all rows, or one for each.
Limit: TypeAlias = float | Floats

_LARGEST = float(np.finfo(np.float64).max)


def row_limits(bounds: Any, name: str, n_rows: int | None) -> tuple[Limit, Limit]:
    """Return the low and the high end, in one shape; an open side is infinite.

    Without ``n_rows``, an end cannot have a value for each row.
    """
    sides = (None, None) if bounds is None else bounds
    is_array = isinstance(sides, np.ndarray) and sides.ndim > 0
    if not (is_array or isinstance(sides, tuple | list)) or len(sides) != 2:
        raise ValueError(
            f"{name} must be a pair (low, high), with None for an open side; got "
            f"{bounds!r:.80}."
        )
    low = _end(sides[0], -np.inf, f"The low end of {name}", n_rows)
    high = _end(sides[1], np.inf, f"The high end of {name}", n_rows)
    if low.shape == high.shape == (2,) and not isinstance(sides, tuple):
        raise ValueError(
            f"{name} could be a pair for each row, or the rows' lows and highs. Pass "
            "the tuple (lows, highs)."
        )
    low, high = (end[()] for end in np.broadcast_arrays(low, high))
    missing = np.isnan(low) | np.isnan(high)
    refuse_rows(missing, f"{name} must be infinite where open, not missing", low, high)
    refuse_rows(low > high, f"{name} must have low ≤ high", low, high)
    beyond = (low == np.inf) | (high == -np.inf)
    refuse_rows(beyond, f"No finite action lies within {name}", low, high)
    return low, high


def refuse_rows(bad: Any, fault: str, low: Limit, high: Limit) -> None:
    """Name the fault, the first row that has it, and that row's limits."""
    if len(rows := np.flatnonzero(bad)):
        first, last = (float(np.ravel(end)[rows[0]]) for end in (low, high))
        where = f" in {len(rows)} row(s), first in row {rows[0]}" * np.ndim(bad)
        raise ValueError(f"{fault}{where}: got ({first!r}, {last!r}).")


def _end(given: Any, open_side: float, name: str, n_rows: int | None) -> Floats:
    """Return one number or one for each row, which may be infinite or NaN."""
    if given is None:
        return np.array(open_side)
    if n_rows is None and not isinstance(given, numbers.Real):
        raise ValueError(f"{name} must be a number or None; got {given!r:.80}.")
    if isinstance(given, np.ma.MaskedArray):
        given = np.ma.filled(given.astype(np.float64), np.nan)
    try:
        cells = to_numpy(given)
    except ValueError as error:
        raise ValueError(f"{name} must be one column of numbers: {error}") from error
    # What is not finite is set aside, so that the rest gets the usual checks.
    odd = np.zeros(cells.shape)
    if cells.dtype.kind in "fO":
        odd = (
            np.reshape([*map(_unless_finite, cells.flat)], cells.shape)
            if cells.dtype.kind == "O"
            else np.where(np.isfinite(cells), 0, cells)
        )
        given = np.where(odd == 0, cells, 0)
    values = as_row_values(given, name, n_rows or 1).astype(np.float64) + odd.ravel()
    return values if cells.ndim else values[0]


def _unless_finite(cell: Any) -> float:
    """Return NaN for a missing value, ±inf for one beyond the floats, and else 0."""
    if cell is None or type(cell).__name__ == "NAType":
        return np.nan
    if not isinstance(cell, int | float) or abs(cell) <= _LARGEST:
        return 0.0
    return np.inf if cell > 0 else -np.inf if cell < 0 else np.nan
