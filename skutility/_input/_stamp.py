"""The number of the format in which an estimator is stored."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import metadata_routing

FORMAT = 4
_KEY = "_skutility_format"

State = dict[str, Any]
# Takes an estimator's class, its state and the number in its stamp, if it has one.
Migration = Callable[[type, State, int | None], State]
_migrations: list[Migration] = []


def register_migration(migration: Migration) -> None:
    """Have the state of every estimator of an older format passed through this."""
    if migration not in _migrations:  # The package may be reloaded.
        _migrations.append(migration)


class Stamp:
    """A format's number, which is checked as soon as it is loaded.

    A newer format may name classes that do not exist here. Loading would fail on those
    before the estimator got to see a plain number in its state.
    """

    def __init__(self, number: int) -> None:
        self.number = number

    def __setstate__(self, state: State) -> None:
        self.number = state["number"]
        if self.number > FORMAT:
            raise ValueError(
                f"This object was stored in format {self.number}, but this release of "
                f"skutility reads formats up to {FORMAT}. Upgrade skutility to load it."
            )


# From scikit-learn 1.10 on, this requests sample_weight as its own estimators do.
_AutoRequests: Any = getattr(metadata_routing, "AutoRequestMixin", type("_", (), {}))


class StampedEstimator(_AutoRequests, BaseEstimator):
    """The base of all the package's estimators; their stored state has a stamp."""

    def __getstate__(self) -> State:
        # The stamp stands first, so that it is loaded first.
        return {_KEY: Stamp(FORMAT)} | super().__getstate__()

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        number = state.pop(_KEY).number if _KEY in state else None
        if number != FORMAT:
            for migration in _migrations:
                state = migration(type(self), state, number)
        super().__setstate__(state)
