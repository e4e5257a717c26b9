"""The base of all estimators, which stores their state with its format's number."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import metadata_routing

from skutility._persistence._plain_data import from_plain_data, to_plain_data

FORMAT = 4
_FORMAT_KEY = "_skutility_format"

State = dict[str, Any]
# It takes an estimator's class, its state, and whatever marks its format.
Migration = Callable[[type, State, Any], State]
_migrations: list[Migration] = []

# From scikit-learn 1.10 on, this requests sample_weight as its own estimators do.
_AutoRequests: Any = getattr(metadata_routing, "AutoRequestMixin", type("_", (), {}))


def register_migration(migration: Migration) -> None:
    """Have the state of every estimator of an older format passed through this."""
    _migrations[:] = [migration]


def publish(package: str, names: Iterable[str]) -> None:
    """Make pickles refer to these classes and functions by their public path.

    Pickle reads ``__module__``. So does ``inspect.getsource``, which then finds the
    source of these classes' methods, but not of a class as a whole.
    """
    for name in names:
        getattr(sys.modules[package], name).__module__ = package


class StorableEstimator(_AutoRequests, BaseEstimator):
    """An estimator whose fitted attributes are pickled as plain data."""

    def __getstate__(self) -> State:
        return {_FORMAT_KEY: FORMAT} | _convert(super().__getstate__(), to_plain_data)

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        number = state.pop(_FORMAT_KEY, None)
        if not isinstance(number, int) or number < FORMAT:
            state = _migrations[0](type(self), state, number)
        elif number == FORMAT:
            state = _convert(state, from_plain_data)
        else:
            raise ValueError(
                f"This object was stored in format {number}, but this release of "
                f"skutility reads formats up to {FORMAT}. Upgrade skutility to load it."
            )
        super().__setstate__(state)


def _convert(state: State, convert: Callable[[Any], Any]) -> State:
    """Convert the fitted attributes. Parameters are the user's, and stay as given."""
    return {k: convert(v) if k.endswith("_") else v for k, v in state.items()}
