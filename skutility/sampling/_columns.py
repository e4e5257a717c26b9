"""Decide what each column holds, and read the cells of one bin."""

import numbers
from collections.abc import Callable, Collection
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np

from skutility._input import DATE_TYPES, Indices, Role, Table
from skutility.sampling._features import MISSING, Categories, Numbers


def _is_missing(item: Any) -> bool:
    if isinstance(item, float | np.floating | Decimal):
        return bool(item != item)
    return item is None or type(item).__name__ in ("NAType", "NaTType")


def _role_of_type(kind: type) -> Role:
    if issubclass(kind, str | bytes | bool | np.bool_ | Enum):
        return Role.CATEGORY
    opaque = (
        issubclass(kind, (*DATE_TYPES, Collection, complex)) or kind.__hash__ is None
    )
    if opaque or kind.__name__ == "Period":
        return Role.CARRIED
    return Role.NUMBER if issubclass(kind, numbers.Real | Decimal) else Role.CATEGORY


def _decimal_maker(items: list[Decimal]) -> Callable[[float], Decimal]:
    """Return a conversion to decimals with no more digits than ``items`` have."""
    finite = [item for item in items if item.is_finite()] or [Decimal(0)]
    places = max(0, *(-int(item.as_tuple().exponent) for item in finite))
    digits = max(0, *(item.adjusted() + 1 if item else 0 for item in finite))
    largest = Decimal(f"0{'9' * digits}.{'9' * places}")
    return lambda number: max(
        largest.copy_negate(), min(largest, Decimal(f"{number:.{places}f}"))
    )


class Column:
    """A column of a table. Its role is settled once, from all of its rows."""

    def __init__(self, table: Table, position: int, categorical: bool = False) -> None:
        self._table, self._position = table, position
        self._dtype: type = np.float64
        self.to_object: Callable[[Any], Any] | None = None
        self.role = Role.CATEGORY if categorical else table.role(position)
        if self.role is Role.UNKNOWN:
            self._inspect(table.objects(position, np.arange(table.n_rows)))

    def _inspect(self, items: list[Any]) -> None:
        items = [item for item in items if type(item) is str or not _is_missing(item)]
        kinds = set(map(type, items))
        roles = set(map(_role_of_type, kinds))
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
            return Categories(self._codes(self._table.objects(self._position, rows)))
        if self.to_object is None:
            return Numbers(*self._table.numbers(self._position, rows))
        items = self._table.objects(self._position, rows)
        present = [not _is_missing(item) for item in items]
        values = [item for item, there in zip(items, present, strict=True) if there]
        return Numbers(np.array(values, dtype=self._dtype), np.array(present))

    def _codes(self, items: list[Any]) -> Indices:
        try:
            labels = [label for label in dict.fromkeys(items) if not _is_missing(label)]
        except TypeError as error:
            raise ValueError(
                f"The column at position {self._position} of X cannot be categorical, "
                f"because its values cannot serve as labels: {error}."
            ) from error
        codes = {label: code for code, label in enumerate(labels)}
        return np.array([codes.get(item, MISSING) for item in items], dtype=np.intp)
