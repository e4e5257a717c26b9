"""Decide what each column holds, and read the cells of one bin."""

import numbers
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from skutility._input import Indices, Mask, Role, Table, is_missing, role_of_type
from skutility.sampling._dependence import MAX_ROWS, dependent_pairs
from skutility.sampling._features import MISSING, Categories, Numbers
from skutility.sampling._indicators import Bits, linked_groups

# So many rows are enough to tell most columns of labels from those of 0 and 1.
_GLANCE = 32


def _to_decimal(number: float, places: int, low: Decimal, high: Decimal) -> Decimal:
    # The float nearest to an end of the range may lie beyond it.
    return max(low, min(high, Decimal(f"{number:.{places}f}")))


def _decimal_maker(items: list[Decimal]) -> Callable[[float], Decimal]:
    """Return a conversion to decimals with the places and the range of ``items``."""
    finite = [item for item in items if item.is_finite()] or [Decimal(0)]
    places = max(0, *(-int(item.as_tuple().exponent) for item in finite))
    return partial(_to_decimal, places=places, low=min(finite), high=max(finite))


def _zeros_and_ones(items: list[Any]) -> bool:
    try:
        return all(map(is_missing, set(items) - {0, 1}))
    except TypeError:  # Not even labels, which reading the column reports.
        return False


class Column:
    """A column of a table. Its role and range are settled once, from all its rows.

    A column of 0 and 1 is a category, and ``ones`` tells where it is 1. Columns with
    the same ``group`` take a new row's cells from the same real row.
    """

    def __init__(self, table: Table, position: int, categorical: bool = False) -> None:
        self._table, self._position = table, position
        self._dtype: type = np.float64
        self.to_object: Callable[[Any], Any] | None = None
        self.ones: Bits | None = None
        self.group = position
        everyone = np.arange(table.n_rows)
        self.role = table.role(position)
        if self.role is Role.UNKNOWN and not categorical:
            self._inspect(table.objects(position, everyone))
        if self.role is Role.NUMBER:
            self._survey_numbers(everyone)
        elif categorical or self.role is Role.CATEGORY:
            self._survey_labels(everyone)
        if categorical or self.ones is not None:
            self.role = Role.CATEGORY

    def _survey_numbers(self, everyone: Indices) -> None:
        values, present = self._numbers(everyone)
        finite = values[np.isfinite(values)]
        self._range = (finite.min(), finite.max()) if len(finite) else (0, 0)
        if self._range == (0, 1) and ((finite == 0) | (finite == 1)).all():
            is_one = present.copy()
            is_one[present] = values == 1
            self.ones = np.packbits(is_one)

    def _survey_labels(self, everyone: Indices) -> None:
        for rows in everyone[:_GLANCE], everyone:
            items = self._table.objects(self._position, rows)
            if not _zeros_and_ones(items):
                return
        is_one = np.fromiter(map({1}.__contains__, items), bool, len(items))
        # A column that is never 1 would link all the others.
        if is_one.any():
            self.ones = np.packbits(is_one)

    def _inspect(self, items: list[Any]) -> None:
        items = [item for item in items if type(item) is str or not is_missing(item)]
        kinds = set(map(type, items))
        roles = set(map(role_of_type, kinds))
        if roles != {Role.NUMBER}:
            self.role = Role.CARRIED if Role.CARRIED in roles else Role.CATEGORY
            return
        self.role, self.to_object = Role.NUMBER, float
        if all(issubclass(kind, Decimal) for kind in kinds):
            self.to_object = _decimal_maker(items)
        elif all(issubclass(kind, numbers.Integral) for kind in kinds):
            self.to_object = int
            low, high = int(min(items)), int(max(items))
            if low >= -(2**63) and high < 2**63:
                self._dtype = np.int64
            elif low >= 0 and high < 2**64:
                self._dtype = np.uint64
            else:
                self.role = Role.CARRIED

    def read(self, rows: Indices) -> Numbers | Categories | None:
        """Return the cells of these rows, or None if they can only be copied."""
        if self.role is Role.CARRIED:
            return None
        if self.role is Role.CATEGORY:
            return Categories(self.codes(rows))
        return Numbers(*self._numbers(rows), self._range)

    def _numbers(self, rows: Indices) -> tuple[NDArray[Any], Mask]:
        if self.to_object is None:
            return self._table.numbers(self._position, rows)
        items = self._table.objects(self._position, rows)
        present = [not is_missing(item) for item in items]
        values = [item for item, there in zip(items, present, strict=True) if there]
        return np.array(values, dtype=self._dtype), np.array(present)

    def codes(self, rows: Indices) -> Indices:
        """Number the labels of these rows."""
        items = self._table.objects(self._position, rows)
        try:
            labels = [label for label in dict.fromkeys(items) if not is_missing(label)]
        except TypeError as error:
            raise ValueError(
                f"The column at position {self._position} of X cannot be categorical, "
                f"because its values cannot serve as labels: {error}."
            ) from error
        codes = {label: code for code, label in enumerate(labels)}
        return np.array([codes.get(item, MISSING) for item in items], dtype=np.intp)


def read_columns(X: Table, categorical: Mask, target: Table) -> list[Column]:
    """Return the columns of X, with their groups, and then the target."""
    columns = [Column(X, j, named) for j, named in enumerate(categorical)]
    ones = {j: c.ones for j, c in enumerate(columns) if c.ones is not None}
    links = [(group[0], j) for group in linked_groups(ones) for j in group]
    labelled = [j for j, column in enumerate(columns) if column.role is Role.CATEGORY]
    if len(labelled) > max(len(ones), 1):
        rows = np.random.default_rng(0).permutation(X.n_rows)[:MAX_ROWS]
        links += dependent_pairs({j: columns[j].codes(rows) for j in labelled}, ones)
    groups = DisjointSet(range(len(columns)))
    for first, second in links:
        groups.merge(first, second)
    for position, column in enumerate(columns):
        column.group = groups[position]
    return [*columns, Column(target, 0)]
