"""Takes an estimator's state from format 2 to format 3."""

from typing import NamedTuple

from skutility._input import Floats, State
from skutility._stored._levels import LEVELS, MASSES
from skutility._wrapping import Wrapper
from skutility.distribution import NativeSource


class Terrain(NamedTuple):
    """What a search of format 2 noted of the payoff. Today's search scans it anew."""

    fixed: Floats
    offsets: Floats
    slopes: Floats
    concave: bool
    bumpy: bool


def upgraded(kind: type, state: State) -> State:
    """Return the state of an estimator of the class ``kind`` in format 3."""
    source = state.get("_source_")
    if issubclass(kind, Wrapper) and isinstance(source, NativeSource):
        # In place, since a regressor and its distribution_ share one source.
        vars(source).setdefault("levels", LEVELS)
        vars(source).setdefault("masses", MASSES)
    return state
