"""Models that were trained before this fit: frozen ones, and boosters to continue."""

from dataclasses import replace
from typing import Any

from sklearn.utils.validation import has_fit_parameter

from skutility._wrapping._nesting import holds_frozen, nested, unfitted_copy
from skutility._wrapping._routing import STARTING_MODELS, plain_name
from skutility._wrapping._training import Training

# At this learning rate, further rounds of boosting change next to nothing.
_IDLE_LEARNING_RATE = 1e-6


def pretrained_part(training: Training) -> str | None:
    """Name the fit parameter or the class that brings in an already trained model."""
    for name, value in training.params.items():
        if plain_name(name) in STARTING_MODELS and value is not None:
            return name
    return "FrozenEstimator" if holds_frozen(training.estimator) else None


def starting_model(training: Training, fitted: Any) -> Any:
    """Return a model that forecasts as the continued booster did before this fit.

    The booster may have been given as a file, or may stand behind other steps. Letting
    the wrapped model continue it without effect works for all of these.
    """
    training = training.after_search(fitted)
    idle = unfitted_copy(training.estimator)
    for part in (idle, *nested(idle)):
        if any(has_fit_parameter(part, name) for name in STARTING_MODELS):
            part.set_params(learning_rate=_IDLE_LEARNING_RATE)
    return replace(training, estimator=idle).fit_all()
