"""Tables in which most rows are duplicates, as in a list of products.

Folds keep the copies of a row together, so the residual model learns about rows that
the wrapped model has never seen. If most training rows are duplicates, new rows will
probably repeat them too, and on those the wrapped model is far better. So the
corrections and the decisions are tested on duplicates, and kept only if they help.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skutility._cross_fitting import CrossFitter
from skutility._input import Floats, Indices, warn
from skutility._residual_model import ResidualFit, shrunk_slope
from skutility._statistics import root_mean_square
from skutility._wrapping import Query, Training
from skutility.decision import Goal

# So few duplicates tell nothing about new rows.
_MIN_DUPLICATES = 100
# This is enough rows to compare two predictions, and few enough to make one block.
_TESTED_ROWS = 2000


def duplicate_rows(training: Training) -> Indices:
    """Return a sample of the rows that have a copy, if new rows may well repeat them.

    That is so if most rows have one, unless all were copied equally often, or
    ``groups`` or a splitter say what new rows are like.
    """
    counts = np.bincount(training.first_copy)[training.first_copy]
    rows = np.flatnonzero((counts > counts.min()) & (training.case_weights > 0))
    if not training.may_shuffle or len(rows) <= max(len(counts) / 2, _MIN_DUPLICATES):
        return rows[:0]
    return rows[:: 1 + len(rows) // _TESTED_ROWS]


def shrink_corrections(
    fit: ResidualFit, fitter: CrossFitter, rows: Indices
) -> ResidualFit:
    """Keep the share of the corrections that also helps on these duplicates, if any."""
    if not len(rows):
        return fit
    training, model = fitter.training, replace(fit.model, fold_models=())
    block = next(model.predict(fitter.model, training.rows.take(rows)))
    corrections = block.parameters.mean - block.forecast
    errors, unit = (
        training.y[rows] - block.forecast,
        root_mean_square(corrections) or 1.0,
    )
    weights, clusters = training.case_weights[rows], training.first_copy[rows]
    weights = weights / weights.mean()
    share = min(shrunk_slope(corrections / unit, errors / unit, weights, clusters), 1.0)
    model = replace(model, correction_share=share)
    return fit._replace(model=model, correction=fit.correction * share * (2 - share))


def forecast_earns_more(
    decide: Callable[[Query, Goal], Floats],
    forecast: Callable[[Query, Goal], Floats],
    training: Training,
    goal: Goal,
) -> bool:
    """Tell whether decisions lose to the forecast on duplicates, and warn if so."""
    if goal.allowed.discrete or not len(rows := duplicate_rows(training)):
        return False
    query, goal = training.rows.take(rows), goal.take(rows)
    y, weights = training.y[rows], training.case_weights[rows]
    by_decisions, by_forecast = (
        weights @ goal.payoff(y, predict(query, goal), **goal.values)
        for predict in (decide, forecast)
    )
    if by_decisions >= by_forecast:
        return False
    warn(
        "Most training rows are exact duplicates. On such rows the wrapped model's "
        "forecast earns more than decisions do, so it is used as it is. If new rows "
        "will not repeat the training rows, drop the duplicates."
    )
    return True
