"""Models whose ``predict`` gives several numbers for one target."""

import json
import re
from typing import Any

import numpy as np

from skutility._input import Floats


def _params(final: Any) -> dict[str, Any]:
    return final.get_params(deep=False) if hasattr(final, "get_params") else {}


def _loss(final: Any) -> str:
    params = _params(final)
    return str(params.get("objective") or params.get("loss_function"))


def states_variance(final: Any) -> bool:
    """Tell whether it predicts a mean and a variance, as CatBoost can."""
    return _loss(final).startswith("RMSEWithUncertainty")


def stated_levels(final: Any) -> Floats | None:
    """Return the levels of the quantiles that it predicts, if they are several.

    CatBoost, XGBoost and quantile-forest each state them in their own way.
    """
    given: Any
    if found := re.match(r"MultiQuantile:.*alpha=([^;]+)", _loss(final)):
        given = found[1].split(",")
    elif _loss(final) != "reg:quantileerror":
        given = _params(final).get("default_quantiles")
    elif (given := _params(final).get("quantile_alpha")) is None:
        given = _loaded_levels(final)
    return np.array(given, float) if len(set(np.ravel(given))) > 1 else None


def _loaded_levels(booster: Any) -> Any:
    """Return XGBoost's levels, which ``load_model`` leaves out of its parameters."""
    if not (hasattr(booster, "get_booster") and booster.__sklearn_is_fitted__()):
        return None
    objective = json.loads(booster.get_booster().save_config())["learner"]["objective"]
    return re.findall(r"[\d.Ee-]+", objective["quantile_loss_param"]["quantile_alpha"])


def has_several_outputs(final: Any) -> bool:
    return states_variance(final) or stated_levels(final) is not None


def point_forecast(final: Any, predicted: Any) -> Any:
    """Return the mean or the median of such predictions, and others as they are."""
    if getattr(predicted, "ndim", 1) != 2:
        return predicted
    if states_variance(final):
        return np.asarray(predicted)[:, 0]
    if (levels := stated_levels(final)) is None or len(levels) != predicted.shape[1]:
        return predicted
    shares = [np.interp(0.5, np.sort(levels), one) for one in np.eye(len(levels))]
    return np.sort(predicted, axis=1) @ shares
