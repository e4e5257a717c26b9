"""Convert private objects to dicts, lists and arrays, and back."""

from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)

# A dict with this key stands for an object of the class that it names.
_CLASS_KEY = "skutility_class"
_STORABLE: dict[str, type] = {}
# Each of those classes' fields; a plain subclass of tuple has none.
_FIELDS: dict[type, list[str]] = {}


def storable(cls: _Class) -> _Class:
    """Let a dataclass or a tuple of ours be a part of a stored estimator.

    The names of the class and of its fields become part of the format, but its module
    does not. A new field needs a default; any other change needs a migration.
    """
    _STORABLE[cls.__name__] = cls
    _FIELDS[cls] = [*getattr(cls, "__dataclass_fields__", getattr(cls, "_fields", []))]
    return cls


def to_plain_data(value: Any) -> Any:
    """Replace each storable object by a dict. Other objects are left as they are."""
    kind = type(value)
    if (names := _FIELDS.get(kind)) is not None:
        if not names and isinstance(value, tuple):
            return {_CLASS_KEY: kind.__name__, "items": to_plain_data([*value])}
        fields = {name: to_plain_data(getattr(value, name)) for name in names}
        return {_CLASS_KEY: kind.__name__, "fields": fields}
    if kind is list or kind is tuple:
        return kind(map(to_plain_data, value))
    if kind is not dict:
        return value
    if all(isinstance(key, str) for key in value):
        return {key: to_plain_data(item) for key, item in value.items()}
    # skops would load the key False as True.
    return {_CLASS_KEY: "dict", "items": to_plain_data([*value.items()])}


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
