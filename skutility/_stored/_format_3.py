"""Takes an estimator's state from format 3 to format 4."""

from skutility._input import State
from skutility._stored._updates import with_tracker
from skutility._wrapping import Wrapper
from skutility.distribution import DistributionRegressor
from skutility.regressor import UtilityWeightedRegressor


def upgraded(kind: type, state: State) -> State:
    """Return the state of an estimator of the class ``kind`` in format 4."""
    fitted = issubclass(kind, Wrapper) and "estimator_" in state
    if fitted:
        state = state | {"exposure_unit_": 1.0, "_censored_": False}
    if fitted and issubclass(kind, DistributionRegressor):
        state = with_tracker(state)
    if issubclass(kind, UtilityWeightedRegressor):
        state = state | {"max_regret": 0} | ({"max_regret_": 0.0} if fitted else {})
    return state
