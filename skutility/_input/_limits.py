"""The largest sizes that are accepted; the manual's page on input lists them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

# Numbers in one result: 8 GB of them.
MAX_CELLS = 10**9
# Splits that a splitter may offer; each costs time in proportion to the rows.
MAX_SPLITS = 20_000
# Values in a list of allowed actions.
MAX_CHOICES = 10**7
# Workers, each of which is a process with its own copy of the libraries.
MAX_JOBS = 1024
# A generator of splits cannot say how long it is. It may give this many row numbers,
# which take a fraction of a second, or this many splits if that is more.
_GENERATED_ROWS, _GENERATED_SPLITS = 25_000_000, 100
# Rules of a model that is meant to be read.
MAX_RULES = 256


def check_limit(size: float, name: str, limit: int, advice: str = "") -> None:
    """Refuse a size beyond its limit. Call it before anything is allocated."""
    if not size <= limit:
        shown = f"{size:,.0f}" if size < 1e15 else "more than 1e15"
        raise ValueError(
            f"{name} is {shown}, which is past the limit of {limit:,}. {advice}".strip()
        )


def limit_generator(splits: Iterable[Any]) -> Iterator[Any]:
    """Pass on (train, test) rows, unless their generator shows no sign of ending."""
    n_rows = 0
    for number, (train, test) in enumerate(splits, 1):
        n_rows += np.size(train) + np.size(test)
        if number > _GENERATED_SPLITS:
            check_limit(
                n_rows,
                "The number of rows in the splits of cv",
                _GENERATED_ROWS,
                "It may have no end; if it has one, pass a list of its splits.",
            )
        yield train, test
