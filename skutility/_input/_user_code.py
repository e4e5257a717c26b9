"""Call a function that the user wrote."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skutility._input._arrays import Floats

_ADVICE = (
    "It gets whole arrays, of any length and with trial values in them. So write "
    "np.where(y > p, a, b) in place of `if`, and do not close over an array: a payoff "
    "gets values that differ by row through CustomUtility(func, per_row=[...])."
)


def label_of(func: Callable[..., Any], role: str) -> str:
    return f"The {role} {getattr(func, '__name__', None) or repr(func)}"


def try_user_function(
    func: Callable[..., Any], role: str, *arguments: Floats, **keywords: Floats
) -> Floats:
    """Call a user's vectorised function, and check the shape of what it returns.

    The arguments may broadcast against each other. The function sees 1-D copies of
    equal length, so it need not broadcast and cannot alter the caller's data.
    """
    spread = np.broadcast_arrays(*arguments, *keywords.values())
    shape, size = spread[0].shape, spread[0].size
    flat = [argument.flatten() for argument in spread]
    named = dict(zip(keywords, flat[len(arguments) :], strict=True))
    try:
        returned = func(*flat[: len(arguments)], **named)
    except Exception as error:
        failed = f"{label_of(func, role)} failed on arrays of {size} values"
        if type(error) in (ValueError, TypeError):
            raise type(error)(f"{failed}: {str(error).strip()}\n{_ADVICE}") from error
        error.add_note(f"{failed}. {_ADVICE}")
        raise
    try:
        values = np.asarray(returned, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{label_of(func, role)} must return numbers: {error}"
        ) from error
    if values.shape not in ((size,), (size, 1)):
        raise ValueError(
            f"{label_of(func, role)} must return one value per case, shape {(size,)}; "
            f"it returned shape {values.shape}. {_ADVICE}"
        )
    return values.reshape(shape)


def check_returned(
    values: Floats, label: str, arguments: tuple[Floats, ...], unit_range: bool = False
) -> Floats:
    """Refuse results that are not finite, or with ``unit_range`` not in [0, 1]."""
    # A formula that is right on paper may still miss [0, 1] by a rounding error.
    valid = np.abs(values - 0.5) <= 0.5 + 1e-12 if unit_range else np.isfinite(values)
    if not valid.all():
        first = int(np.argmin(valid))
        spread = (np.broadcast_to(argument, values.shape) for argument in arguments)
        inputs = ", ".join(f"{argument.flat[first]:g}" for argument in spread)
        rule = "values in [0, 1]" if unit_range else "finite values"
        raise ValueError(
            f"{label} must return {rule} and no NaN; it returned "
            f"{values.flat[first]:g} for ({inputs})."
        )
    return values.clip(0.0, 1.0) if unit_range else values


def call_user_function(
    func: Callable[..., Any], role: str, *arguments: Floats, unit_range: bool = False
) -> Floats:
    """Call a user's vectorised function, and check what it returns."""
    values = try_user_function(func, role, *arguments)
    return check_returned(values, label_of(func, role), arguments, unit_range)
