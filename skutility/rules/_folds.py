"""The folds on which rules must hold up, and which rows are one piece of evidence."""

import numbers
from typing import Any, NamedTuple, Self

import numpy as np

from skutility._input import Floats, Indices, row_labels
from skutility._wrapping import find_first_copies, make_splits
from skutility.rules._columns import Column, NumericColumn


class Folds(NamedTuple):
    """Training and test rows, and labels that related rows and ``copies`` share."""

    splits: list[tuple[Indices, Indices]]
    related: Indices
    copies: Indices

    @classmethod
    def of(
        cls,
        cv: Any,
        X: Any,
        y: Floats,
        groups: Any,
        columns: list[Column],
        rows: Indices,
        seed: int,
    ) -> Self:
        """Split the ``rows`` that have a weight; the result numbers them from 0."""
        cells = np.column_stack(
            [c.values if isinstance(c, NumericColumn) else c.codes for c in columns]
        )
        first_copy = find_first_copies(cells, y[rows])
        labels = None if groups is None else groups[rows]
        if isinstance(cv, numbers.Integral):
            found = make_splits(cv, cells, y[rows], labels, first_copy, seed)
            splits = [(train, test) for train, test in found]
        else:
            # The user's own splitter numbers all rows, those without weight too.
            first = np.arange(len(y))
            first[rows] = rows[first_copy]
            splits = _among(rows, len(y), make_splits(cv, X, y, groups, first, seed))
        # Equal rows are separate evidence if one is held out while another teaches.
        equal = row_labels(np.c_[y[rows], cells])
        parted = [np.intersect1d(equal[train], equal[test]) for train, test in splits]
        own = len(rows) + np.arange(len(rows))
        copies = np.where(np.isin(equal, np.concatenate(parted)), own, equal)
        related = copies if labels is None else row_labels(labels)
        return cls(splits, related, copies)


def _among(rows: Indices, n_rows: int, splits: Any) -> list[tuple[Indices, Indices]]:
    position = np.full(n_rows, -1)
    position[rows] = np.arange(len(rows))
    kept = ([position[side][position[side] >= 0] for side in fold] for fold in splits)
    if usable := [(train, test) for train, test in kept if len(train) and len(test)]:
        return usable
    raise ValueError("cv gave no split with a positive sample_weight on both sides.")
