"""Single cells and names: what they are, and how they read."""

import numbers
from collections.abc import Collection, Hashable
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np

from skutility._input._arrays import DATE_TYPES
from skutility._input._table import Role


def is_missing(item: Any) -> bool:
    """Tell whether a cell is one of the many ways to say "no value"."""
    if isinstance(item, float | np.floating | Decimal):
        return bool(item != item)
    return item is None or type(item).__name__ in ("NAType", "NaTType")


def role_of_type(kind: type) -> Role:
    """Return the role of cells that are Python objects of this type."""
    if issubclass(kind, str | bytes | bool | np.bool_ | Enum):
        return Role.CATEGORY
    opaque = (
        issubclass(kind, (*DATE_TYPES, Collection, complex)) or kind.__hash__ is None
    )
    if opaque or kind.__name__ == "Period":
        return Role.CARRIED
    return Role.NUMBER if issubclass(kind, numbers.Real | Decimal) else Role.CATEGORY


def as_text(name: Hashable) -> str:
    """Return a name on one line, with control characters spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(name))
