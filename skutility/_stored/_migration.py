"""Takes an estimator's state from its own format to today's, a format at a time."""

from typing import Any

from skutility._persistence import State
from skutility._stored import _format_1, _format_2, _format_3
from skutility.regressor import UtilityWeightedRegressor


def migrated(kind: type, state: State, stamp: Any) -> State:
    """Return the state of an estimator of the class ``kind`` in today's format."""
    number = stamp.number if stamp else _unstamped_format(kind, state)
    if number <= 1:
        state = _format_1.upgraded(state)
    if number <= 2:
        state = _format_2.upgraded(kind, state)
    if number <= 3:
        state = _format_3.upgraded(kind, state)
    return state


def _unstamped_format(kind: type, state: State) -> int:
    """Tell format 1 from 2; only the regressor's state differs between them."""
    is_regressor = issubclass(kind, UtilityWeightedRegressor)
    return 1 if is_regressor and "bounds" not in state else 2
