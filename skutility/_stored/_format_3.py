"""Takes an estimator's state from format 3 to format 4."""

from typing import Any

from skutility._native import NativeModel
from skutility._persistence import State
from skutility._stored._format_1 import Format1Step
from skutility._stored._records import was
from skutility._stored._residual_model import residual_model
from skutility._stored._updates import after_updates, start_tracker
from skutility._wrapping import Wrapper
from skutility.regressor import (
    ActionLimits,
    ConstantModel,
    DecisionStep,
    DistributionRegressor,
    ForecastStep,
    UtilityWeightedRegressor,
)


def upgraded(kind: type, state: State) -> State:
    """Return the state of an estimator of the class ``kind`` in format 4."""
    state = dict(state)
    if issubclass(kind, UtilityWeightedRegressor):
        state["max_regret"] = 0
    if not (issubclass(kind, Wrapper) and "estimator_" in state):
        return state
    state |= {"exposure_unit_": 1.0, "_censored_": False}
    source = state.pop("_source_", None)
    if issubclass(kind, DistributionRegressor):
        model, drift = _parameter_model(source), state.pop("_drift_", None)
        state["_parameter_model_"] = after_updates(model, source, drift)
        state["_tracker_"] = start_tracker(model, source)
    else:
        step = _decision_step(state, source)
        limits = ActionLimits(state.pop("_allowed_"), state["_limits_"])
        state |= {"max_regret_": 0.0, "_step_": step, "_limits_": limits}
    return state


def _parameter_model(source: Any) -> Any:
    if was(source, "Estimate"):
        return residual_model(source)
    if was(source, "NativeSource"):
        return NativeModel(
            source.bounds, source.grid, source.spread, source.levels, source.masses
        )
    return ConstantModel(source.value) if was(source, "ConstantSource") else source


def _decision_step(state: State, source: Any) -> Any:
    """Take the parts of the decision step out of the state, and join them."""
    rule, distribution = state.pop("_policy_"), state.pop("_distribution_", None)
    if rule is None:
        return None
    decides = state["decision_"] is not None
    if distribution is None:
        return Format1Step(state["estimator_"], _parameter_model(source), rule, decides)
    if decides:
        return DecisionStep(distribution, rule)
    return ForecastStep(distribution, rule, state["_limits_"] is not None)
