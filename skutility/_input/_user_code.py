"""Call a function that the user wrote."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skutility._input._arrays import Floats


def call_user_function(
    func: Callable[..., Any], role: str, *arguments: Floats, unit_range: bool = False
) -> Floats:
    """Call a user's vectorised function, and check what it returns.

    The arguments may broadcast against each other. The function sees 1-D copies of
    equal length, so it need not broadcast and cannot alter the caller's data.
    """
    spread = np.broadcast_arrays(*arguments)
    shape, size = spread[0].shape, spread[0].size
    label = f"The {role} {getattr(func, '__name__', None) or repr(func)}"
    returned = func(*(argument.flatten() for argument in spread))
    try:
        values = np.asarray(returned, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{label} must return numbers: {error}") from error
    if values.shape not in ((size,), (size, 1)):
        raise ValueError(
            f"{label} must return one value per case, shape {(size,)}; it returned "
            f"shape {values.shape}."
        )
    values = values.reshape(shape)
    # A formula that is right on paper may still miss [0, 1] by a rounding error.
    valid = np.abs(values - 0.5) <= 0.5 + 1e-12 if unit_range else np.isfinite(values)
    if not valid.all():
        first = int(np.argmin(valid))
        inputs = ", ".join(f"{argument.flat[first]:g}" for argument in spread)
        rule = "values in [0, 1]" if unit_range else "finite values"
        raise ValueError(
            f"{label} must return {rule} and no NaN; it returned "
            f"{values.flat[first]:g} for ({inputs})."
        )
    return values.clip(0.0, 1.0) if unit_range else values
