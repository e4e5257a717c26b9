"""Find categorical columns that cannot be drawn separately, such as shop and region."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations

import numpy as np

from skutility._input import Indices

# The pairs are counted in at most this many rows.
MAX_ROWS = 5000
# Separate draws must give this many more new pairs than real rows would, plus this many
# standard errors.
_LEAST_EXCESS, _STANDARD_ERRORS = 5, 3


def dependent_pairs(
    codes: Mapping[int, Indices], flags: Collection[int]
) -> Iterator[tuple[int, int]]:
    """Yield the positions of two columns whose labels would be mixed impossibly.

    Pairs of ``flags`` are skipped: they may be very many, and have a test of their own.
    """
    labels = {at: np.unique(own, return_inverse=True)[1] for at, own in codes.items()}
    for a, b in combinations(labels, 2):
        if not (a in flags and b in flags) and _are_dependent(labels[a], labels[b]):
            yield a, b


def _are_dependent(first: Indices, second: Indices) -> bool:
    """Tell whether separate draws give more unseen pairs than new real rows would.

    By Good and Turing's estimate, n new real rows would hold as many unseen pairs as
    there are pairs that the n rows at hand hold only once.
    """
    n_rows, width = len(first), second.max() + 1
    pairs, counts = np.unique(first * width + second, return_counts=True)
    seen = np.bincount(first)[pairs // width] @ np.bincount(second)[pairs % width]
    drawn, real = n_rows - seen / n_rows, np.count_nonzero(counts == 1)
    return bool(drawn > real + _LEAST_EXCESS + _STANDARD_ERRORS * real**0.5)
