"""The options that metrics share, and what they return when they are undefined."""

import math
import numbers
from typing import Any

from sklearn.exceptions import UndefinedMetricWarning

from skutility._input import check_number, warn


def check_options(
    threshold: Any = 0.8,
    beta: Any = 1.0,
    zero_division: Any = "warn",
    tolerance: Any = 1.0,
    sharpness: Any = 1.0,
) -> None:
    """Refuse an option that is out of range."""
    check_number(threshold, "threshold", 0, 1)
    check_number(beta, "beta", 0)
    check_number(tolerance, "tolerance", 0, strict=True)
    check_number(sharpness, "sharpness", 0, strict=True)
    if isinstance(zero_division, numbers.Real):
        valid = zero_division in (0, 1) or math.isnan(zero_division)
    else:
        valid = isinstance(zero_division, str) and zero_division == "warn"
    if not valid:
        raise ValueError(
            f"zero_division must be 'warn', 0, 1 or nan; got {zero_division!r}."
        )


def undefined(what: str, cause: str, zero_division: str | float | None = None) -> float:
    """Return the stand-in for a division by zero; None means no such option."""
    if zero_division is not None and zero_division != "warn":
        return float(zero_division)
    advice = " Use zero_division to choose the value." if zero_division else ""
    warn(
        f"{what} is ill-defined and set to 0, because {cause}.{advice}",
        UndefinedMetricWarning,
    )
    return 0.0
