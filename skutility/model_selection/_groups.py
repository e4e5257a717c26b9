"""Which rows belong together."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Indices, Mask, check_integer, check_lengths, to_numpy


def group_codes(groups: ArrayLike, n_rows: int) -> Indices:
    """Number labels of any type from 0, in the order of their first appearance."""
    # One dtype for a mixed list would make one label of 1 and "1".
    listed = isinstance(groups, list | tuple)
    labels = np.asarray(groups, object) if listed else to_numpy(groups)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(
            f"groups must be one column of labels; got shape {labels.shape}."
        )
    check_lengths(y=n_rows, groups=len(labels))
    is_object = labels.dtype == object
    missing = list(map(_is_missing, labels)) if is_object else labels != labels
    if np.any(missing):
        raise ValueError(
            "groups must give every row a label, but holds a missing value at "
            f"position {np.argmax(missing)}."
        )
    if not is_object:
        _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
        return first.argsort().argsort()[codes]
    seen: dict[Any, int] = {}
    try:
        return np.array([seen.setdefault(x, len(seen)) for x in labels], dtype=np.intp)
    except TypeError as error:
        raise ValueError(
            f"groups must hold labels, such as numbers, text or dates: {error}"
        ) from error


def _is_missing(label: Any) -> bool:
    if label is None or type(label).__name__ == "NAType":
        return True
    unequal = label != label
    return isinstance(unequal, bool | np.bool_) and bool(unequal)


def related_rows(
    groups: ArrayLike | None, block_size: int | None, counted: Mask
) -> Indices | None:
    """Return the group or block of each counted row; None for independent rows."""
    if groups is not None and block_size is not None:
        raise ValueError("Pass groups or block_size, not both.")
    n_rows = len(counted)
    if groups is not None:
        codes, found = group_codes(groups, n_rows), "groups has only one"
    elif block_size is not None:
        size = check_integer(block_size, "block_size", 1)
        codes = np.arange(n_rows) // min(size, n_rows)
        found = f"block_size={size} makes only one of {n_rows:,} rows"
    else:
        return None
    labels, codes = np.unique(codes[counted], return_inverse=True)
    if len(labels) < 2:
        raise ValueError(
            f"An interval needs at least two groups or blocks of cases, but {found}."
        )
    return codes
