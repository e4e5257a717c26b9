"""Takes an estimator's state from format 2 to format 3."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from skutility._persistence import State
from skutility._stored._levels import LEVELS, MASSES
from skutility._stored._records import was
from skutility._wrapping import Wrapper, fitted_layers, layers
from skutility.regressor import UtilityWeightedRegressor
from skutility.rules import UtilityRuleRegressor


def upgraded(kind: type, state: State) -> State:
    """Return the state of an estimator of the class ``kind`` in format 3."""
    if issubclass(kind, UtilityWeightedRegressor | UtilityRuleRegressor):
        state = state | {"action_bounds": None}
    if "_allowed_" in state:
        state = state | {"_limits_": None}
    source = state.get("_source_")
    if issubclass(kind, Wrapper) and was(source, "NativeSource"):
        # In place, since a regressor and its distribution_ share one source.
        vars(source).setdefault("levels", LEVELS)
        vars(source).setdefault("masses", MASSES)
    if issubclass(kind, Wrapper) and "estimator_" in state:
        state = state | {"correlation_": None}
        # A frozen model may have been fitted on another order than the wrapper was.
        frozen = isinstance(layers(state["estimator"])[-1], FrozenEstimator)
        return state | {"_columns_": [] if frozen else _columns(state["estimator_"])}
    return state


def _columns(model: Any) -> list[str]:
    """Return the names of the columns that fit got, if the model has kept them."""
    for layer in fitted_layers(model):
        # CatBoost's; glum's feature_names_ are the terms of its formula.
        is_catboost = hasattr(layer, "get_cat_feature_indices")
        name = "feature_names_" if is_catboost else "feature_names_in_"
        if (names := getattr(layer, name, None)) is not None:
            return list(names)
        if isinstance(layer, Pipeline) and len(layer) > 1:
            break
    return []
