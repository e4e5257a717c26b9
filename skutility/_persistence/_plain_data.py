"""Convert private objects to dicts, lists and arrays, and back."""

import dataclasses
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)

# A dict with this key stands for an object of the class that it names.
_CLASS_KEY = "skutility_class"
_STORABLE: dict[str, type] = {}


def storable(cls: _Class) -> _Class:
    """Let a dataclass or a tuple of ours be a part of a stored estimator.

    The names of the class and of its fields become part of the format, but its module
    does not. A new field needs a default; any other change needs a migration.
    """
    _STORABLE[cls.__name__] = cls
    return cls


def to_plain_data(value: Any) -> Any:
    """Replace each storable object by a dict. Other objects are left as they are."""
    kind = type(value)
    if kind in (list, tuple):
        return kind(map(to_plain_data, value))
    if kind is dict:
        if all(isinstance(key, str) for key in value):
            return {key: to_plain_data(item) for key, item in value.items()}
        # skops would load the key False as True.
        return {_CLASS_KEY: "dict", "items": to_plain_data([*value.items()])}
    if _STORABLE.get(kind.__name__) is not kind:
        return value
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif not (names := getattr(value, "_fields", [])):
        return {_CLASS_KEY: kind.__name__, "items": to_plain_data([*value])}
    fields = {name: to_plain_data(getattr(value, name)) for name in names}
    return {_CLASS_KEY: kind.__name__, "fields": fields}


def from_plain_data(data: Any) -> Any:
    """Undo ``to_plain_data``. Only storable classes can be created."""
    if type(data) in (list, tuple):
        return type(data)(map(from_plain_data, data))
    if type(data) is not dict:
        return data
    content = {key: from_plain_data(item) for key, item in data.items()}
    if (name := content.get(_CLASS_KEY)) is None:
        return content
    kind = dict if name == "dict" else _STORABLE[name]
    return kind(content["items"]) if "items" in content else kind(**content["fields"])
