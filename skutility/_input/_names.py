"""Match the columns of a data frame by name."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skutility._input._rows import column_names, take_columns


def names_of(X: Any) -> list[str]:
    """Return the names of the columns if they are text, as scikit-learn requires."""
    names = column_names(X) if hasattr(X, "shape") else []
    return names if all(isinstance(name, str) for name in names) else []


def with_columns(X: Any, names: Sequence[str]) -> Any:
    """Return these columns in this order; X itself unless it has each of them once."""
    if not names or (given := column_names(X) if hasattr(X, "shape") else []) == names:
        return X
    wanted = set(names)
    found = [(name, at) for at, name in enumerate(given) if name in wanted]
    position = dict(found)
    if not len(found) == len(position) == len(names):
        return X
    return take_columns(X, np.array([position[name] for name in names]))


def check_positions(X: Any, names: Sequence[str]) -> None:
    """Refuse a frame in which the columns that fit got have lost their positions."""
    if not names or not (given := names_of(X)) or given == names:
        return
    known = set(names)
    if len(given) != len(names) or any(
        new != old and new in known for new, old in zip(given, names, strict=True)
    ):
        raise ValueError(
            "The forecast is corrected from the columns that fit got, but X lacks or "
            f"repeats {[name for name in names if given.count(name) != 1]}. Pass each "
            "once, or fit without those that the model does not use."
        )
