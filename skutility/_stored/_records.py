"""Stand-ins that hold the fields of a retired class, until a migration reads them."""

from collections import namedtuple
from typing import Any


class Record:
    """Pickle restores the fields of an object without calling its class."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


def records(*names: str) -> dict[str, type]:
    return {name: type(name, (Record,), {}) for name in names}


def tuple_record(name: str, fields: str) -> dict[str, type]:
    return {name: namedtuple(name, fields)}


def was(value: Any, name: str) -> bool:
    """Tell whether a value stands for an object of the retired class ``name``."""
    return isinstance(value, Record) and type(value).__name__ == name
