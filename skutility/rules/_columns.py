"""The user's columns as numbers or labels, and the bins between which a tree splits."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from skutility._input import (
    MAX_CELLS,
    Floats,
    Indices,
    Role,
    Table,
    check_limit,
    feature_table,
    is_missing,
    role_of_type,
)
from skutility.rules._digits import shortest
from skutility.rules._tree import MISSING, N_BINS

# A category with fewer rows says nothing that would hold up; such are taken together.
_MIN_CATEGORY_ROWS = 2
# Edges lie between these quantiles, which are closer in the tails: rare outcomes often
# come with rare features.
_LEVELS = (1 - np.cos(np.linspace(0, np.pi, MISSING))) / 2


def dense_table(X: Any) -> Table:
    """Return X as a table whose columns can be read."""
    table = feature_table(X)
    if not issparse(X):
        return table
    advice = "Rules read X as a dense table; keep fewer columns."
    check_limit(table.n_rows * table.n_columns, "The size of X", MAX_CELLS, advice)
    return feature_table(X.toarray())


def name_of(table: Table, position: int) -> str:
    return f"x{position}" if table.names is None else str(table.names[position])


def _holds_numbers(table: Table, position: int, rows: Indices) -> bool:
    """Tell numbers from labels, and refuse what is neither."""
    role, where = table.role(position), f"Column {name_of(table, position)!r} of X"
    if role in (Role.NUMBER, Role.CATEGORY):
        return role is Role.NUMBER
    items = table.objects(position, rows)
    kinds = {type(item) for item in items if type(item) is str or not is_missing(item)}
    if complex in kinds:
        raise ValueError(f"Complex data not supported: {where} must hold real numbers.")
    if odd := sorted(k.__name__ for k in kinds if role_of_type(k) is Role.CARRIED):
        error = TypeError if {dict, list, set} & kinds else ValueError
        raise error(
            f"{where} holds values of type {odd[0]}, but each cell of this argument "
            "must be a string, a number, a category or missing. Turn dates into "
            "numbers, such as the month, or drop the column."
        )
    return all(role_of_type(kind) is Role.NUMBER for kind in kinds)


def read_numbers(table: Table, position: int, rows: Indices) -> NDArray[np.floating]:
    """Return a column with NaN for what is missing. A float32 stays one."""
    if table.role(position) is Role.NUMBER:
        found, present = table.numbers(position, rows)
        kind = np.float32 if found.dtype == np.float32 else np.float64
        values: NDArray[Any] = np.full(len(rows), np.nan, dtype=kind)
        values[present] = found
        return values
    items = [np.nan if is_missing(i) else i for i in table.objects(position, rows)]
    kinds = set(map(type, items)) - {bool, np.bool_}
    if odd := sorted(k.__name__ for k in kinds if role_of_type(k) is not Role.NUMBER):
        raise ValueError(
            f"Column {name_of(table, position)!r} of X held numbers in fit, but now "
            f"holds values of type {odd[0]}."
        )
    return np.array(items, dtype=np.float64)


class Labels(NamedTuple):
    """A column of categories: each row is one of ``distinct``; None is missing."""

    distinct: list[Hashable]
    codes: Indices

    @classmethod
    def read(cls, table: Table, position: int, rows: Indices) -> Self:
        items = table.objects(position, rows)
        try:
            seen = dict.fromkeys(items)
        except TypeError as error:
            name = name_of(table, position)
            raise ValueError(
                f"Column {name!r} of X must hold categories: {error}."
            ) from error
        own: dict[Hashable, int] = {}
        code = {
            item: own.setdefault(None if is_missing(item) else _plain(item), len(own))
            for item in seen
        }
        return cls([*own], np.array([code[item] for item in items], dtype=np.intp))


def _plain(item: Any) -> Hashable:
    return item.item() if isinstance(item, np.generic) else item


@dataclass(frozen=True)
class NumericColumn:
    """A training column of numbers. A bin reaches up to its edge, which it includes."""

    name: str
    values: NDArray[np.floating]
    edges: Floats

    @classmethod
    def of(cls, name: str, values: NDArray[np.floating]) -> Self:
        known = np.sort(values[~np.isnan(values)])
        distinct = np.unique(known)
        if len(distinct) <= MISSING:
            marks = distinct
        else:
            places = ((len(known) - 1) * _LEVELS).round().astype(np.intp)
            marks = np.unique(known[places])
        edges = [
            shortest(low, high, float(low) / 2 + float(high) / 2)
            for low, high in pairwise(marks)
        ]
        return cls(name, values, np.array(edges))

    def bins(self) -> NDArray[np.uint8]:
        found = self.edges.astype(self.values.dtype).searchsorted(self.values)
        return np.where(np.isnan(self.values), MISSING, found).astype(np.uint8)


@dataclass(frozen=True)
class CategoricalColumn:
    """A training column of labels. Each of ``named`` has a bin; others share one."""

    name: str
    named: list[Hashable]
    codes: NDArray[np.uint8]

    @classmethod
    def of(cls, name: str, labels: Labels) -> Self:
        counts = Counter(labels.codes.tolist()).most_common(N_BINS - 2)
        named = [code for code, count in counts if count >= _MIN_CATEGORY_ROWS]
        bins = np.full(len(labels.distinct), len(named), dtype=np.uint8)
        bins[named] = np.arange(len(named))
        return cls(name, [labels.distinct[code] for code in named], bins[labels.codes])

    def bins(self) -> NDArray[np.uint8]:
        return self.codes


Column = NumericColumn | CategoricalColumn


def read_columns(table: Table, rows: Indices) -> list[Column]:
    """Read these training rows of every column."""
    return [
        NumericColumn.of(name_of(table, position), read_numbers(table, position, rows))
        if _holds_numbers(table, position, rows)
        else CategoricalColumn.of(
            name_of(table, position), Labels.read(table, position, rows)
        )
        for position in range(table.n_columns)
    ]
