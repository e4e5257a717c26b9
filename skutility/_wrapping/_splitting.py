"""Read a user's splits, unless they are too many."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any

from sklearn.model_selection import check_cv

from skutility._input import MAX_CELLS, MAX_SPLITS, Floats, check_limit

# A generator cannot say how long it is, so it is read until it has given this many row
# numbers, which takes a fraction of a second, or this many splits if that is more.
_UNCOUNTED_ROWS, _UNCOUNTED_SPLITS = 25_000_000, 100
_NAME = "The number of splits of cv"


def limited_splits(cv: Any, X: Any, y: Floats, groups: Any) -> Iterator[Any]:
    """Yield the (train, test) rows of a splitter or an iterable."""
    limit, advice = min(MAX_SPLITS, MAX_CELLS // len(y)), "Try cv=10."
    if isinstance(cv, Iterable) and not hasattr(cv, "split"):
        # check_cv would make a list of it, and it need not end.
        parts, count = cv, len(cv) if isinstance(cv, Sized) else None
    else:
        cv = check_cv(cv)
        count = cv.get_n_splits(X, y, groups) if hasattr(cv, "get_n_splits") else None
        check_limit(count or 0, _NAME, limit, advice)
        parts = cv.split(X, y, groups)
    if count is None:
        limit = min(limit, max(_UNCOUNTED_SPLITS, _UNCOUNTED_ROWS // len(y)))
        advice = "It may have no end; if it has one, pass a list of its splits."
    for number, part in enumerate(parts, 1):
        check_limit(max(number, count or 0), _NAME, limit, advice)
        yield part
