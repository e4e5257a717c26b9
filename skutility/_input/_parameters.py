"""Checks of single parameters."""

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from skutility._input._arrays import Floats
from skutility._input._limits import MAX_JOBS, check_limit

Bounds: TypeAlias = tuple[float | None, float | None]


def _as_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def check_number(
    value: Any,
    name: str,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    strict: bool = False,
) -> float:
    """Return a finite number between the bounds, which ``strict`` excludes."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = _as_float(value)
        inside = low < number < high if strict else low <= number <= high
        if inside and math.isfinite(number):
            return number
    left = "(" if strict or math.isinf(low) else "["
    right = ")" if strict or math.isinf(high) else "]"
    raise ValueError(
        f"{name} must be a finite number in {left}{low:g}, {high:g}{right}; "
        f"got {_shown(value)}."
    )


def _shown(value: Any) -> str:
    # Python refuses to print an integer of thousands of digits.
    if isinstance(value, numbers.Rational) and math.isinf(_as_float(value)):
        return "a number beyond ±1e308"
    return repr(value)


def check_integer(value: Any, name: str, low: int) -> int:
    """Return a whole number of at least ``low``."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or value < low:
        raise ValueError(
            f"{name} must be an integer of at least {low}; got {_shown(value)}."
        )
    return int(value)


def check_jobs(n_jobs: Any, n_tasks: int = MAX_JOBS) -> int | None:
    """Return ``n_jobs`` without the idle workers, which joblib would start too."""
    if n_jobs is None:
        return None
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer; got {n_jobs!r}.")
    check_limit(int(n_jobs), "n_jobs", MAX_JOBS, "-1 uses all processors.")
    return min(int(n_jobs), n_tasks)


def check_flag(value: Any, name: str) -> bool:
    """Return a parameter that must be True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_choice(value: Any, name: str, choices: Collection[str | None]) -> None:
    """Refuse a parameter that is not one of the named choices."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_callable(value: Any, name: str) -> None:
    """Refuse a parameter that is not a function."""
    if not callable(value):
        raise ValueError(f"{name} must be a function; got {value!r}.")


def check_bounds(bounds: Any) -> tuple[float, float]:
    """Return ``bounds`` as two numbers, which are infinite on an open side."""
    sides = (None, None) if bounds is None else bounds
    if isinstance(sides, tuple | list | np.ndarray) and np.shape(sides) == (2,):
        low, high = (
            open_side if side is None else side
            for side, open_side in zip(sides, (-math.inf, math.inf), strict=True)
        )
        if all(isinstance(side, numbers.Real) for side in (low, high)) and low < high:
            return _as_float(low), _as_float(high)
    raise ValueError(
        "bounds must be (low, high) with low < high, and None for an open side; got "
        f"{bounds!r}."
    )


def check_inside(y: Floats, bounds: tuple[float, float]) -> None:
    """Refuse a target that the user's bounds call impossible."""
    if (outside := y[(y < bounds[0]) | (y > bounds[1])]).size:
        raise ValueError(
            f"y must lie within bounds=({bounds[0]:g}, {bounds[1]:g}), but "
            f"{len(outside)} value(s) do not, such as {outside[0]:g}."
        )
