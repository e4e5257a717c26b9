"""Connect a fitted model to the tracker that follows its new outcomes."""

from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np

from skutility._input import Floats, Mask, warn
from skutility._statistics import root_mean_square
from skutility._updates import Tracker
from skutility._wrapping import Query, Training, fitted_layers
from skutility.distribution import concatenate
from skutility.regressor._method import MethodFit, ParameterModel


def start_tracker(
    fit: MethodFit, training: Training, bounds: tuple[float, float]
) -> Tracker | None:
    """Return a tracker that has seen no row, or None if the target was constant."""
    if fit.support is None:
        return None
    y, dependence, group_size = training.counted_y, fit.dependence, 0
    if fit.correlation:
        sizes = np.unique(np.asarray(training.groups), return_counts=True)[1]
        group_size = round(np.average(sizes, weights=sizes))
        dependence = dependence.with_design_effect(
            1 + (group_size - 1) * fit.correlation
        )
    support, unit = (
        fit.support.with_sign_of(y, bounds),
        root_mean_square(y - np.mean(y)),
    )
    return replace(Tracker.start(support, unit, dependence), period_rows=group_size)


def update_tracker(
    tracker: Tracker,
    parameter_model: ParameterModel,
    model: Any,
    query: Query,
    y: Floats,
    censored: Mask,
) -> Tracker:
    """Return the tracker after the rows of one call of ``update``."""
    _check_keywords(model, query)
    low, high = tracker.support.low, tracker.support.high
    if n_outside := np.count_nonzero(((y < low) & ~censored) | (y > high)):
        warn(
            f"{n_outside} of the new outcomes lie past a limit of the training target, "
            "and count as that limit. If such values will go on, fit again."
        )
    for rows in tracker.batches(len(y)):
        n_rows = len(y[rows])
        blocks = parameter_model.predict(
            model, query if n_rows == len(y) else query.take(rows)
        )
        parts = (part for block in blocks for part in block.distributions())
        fitted, exposure = concatenate(parts, n_rows), query.exposure_of(rows, n_rows)
        tracker = tracker.after(fitted, exposure, y[rows], censored[rows])
    return replace(tracker, period_rows=max(tracker.period_rows, len(y)))


def _check_keywords(model: Any, query: Query) -> None:
    """Refuse keywords that the model's ``predict`` does not name.

    LightGBM would take any keyword, and ignore a misspelt one in silence.
    """
    final = fitted_layers(model)[-1]
    if unknown := sorted(set(query.params) - set(signature(final.predict).parameters)):
        raise TypeError(
            f"update does not take {unknown[0]}=. It takes exposure, censored, and "
            f"the keywords that the predict method of {type(final).__name__} names. "
            "All new rows count alike, in the order in which they are given."
        )
