"""Read a user's splits, unless they are too many."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from skutility._input import (
    MAX_CELLS,
    MAX_SPLITS,
    Floats,
    check_limit,
    limit_generator,
)

# Splits that overlap cannot be merged, so the rows of all are held: about 1 GB of them,
# but always this many splits.
_HELD_ROWS, _HELD_SPLITS = 10**8, 100


def limited_splits(cv: Any, X: Any, y: Floats, groups: Any) -> Iterator[Any]:
    """Yield the (train, test) rows of a splitter or an iterable."""
    n_rows, held_out = len(y), 0
    limit = min(MAX_SPLITS, MAX_CELLS // n_rows)
    if isinstance(cv, Iterable) and not hasattr(cv, "split"):
        # check_cv would make a list of it, and it need not end.
        count, parts = len(cv) if isinstance(cv, Sized) else 0, cv
    else:
        cv = check_cv(cv)
        count = cv.get_n_splits(X, y, groups) if hasattr(cv, "get_n_splits") else 0
        _check(count, limit)
        parts = cv.split(X, y, groups)
    _check(count, limit)
    for number, (train, test) in enumerate(parts if count else limit_generator(parts)):
        held_out += np.size(test)
        if held_out > n_rows or np.size(train) + np.size(test) < n_rows:
            limit = min(limit, max(_HELD_SPLITS, _HELD_ROWS // n_rows))
        _check(max(count, number + 1), limit)
        yield train, test


def _check(count: int, limit: int) -> None:
    check_limit(count, "The number of splits of cv", limit, "Try cv=10.")
