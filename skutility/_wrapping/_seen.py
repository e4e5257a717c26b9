"""Refuse held-out rows that a model knows from before this fit."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from skutility._input import Floats, Indices, own_copy
from skutility._wrapping import _traces
from skutility._wrapping._nesting import core_input, fitted_layers, holds_frozen
from skutility._wrapping._routing import STARTING_MODELS, plain_name
from skutility._wrapping._training import Training

_TESTS = (
    _traces.in_first_round,
    _traces.in_trees,
    _traces.among_neighbours,
    _traces.in_process,
    _traces.balances,
)


def check_unseen(model: Any, training: Training, rows: Indices) -> None:
    """Raise if a frozen model, or one that is continued, betrays that it saw the rows.

    ``model`` was fitted by ``training``.
    """
    starts = [
        k
        for k, v in training.params.items()
        if plain_name(k) in STARTING_MODELS and v is not None
    ]
    if not (starts or holds_frozen(training.estimator)):
        return
    query = training.rows.take(rows := rows[training.case_weights[rows] > 0])
    y = training.y[rows] / (1.0 if query.exposure is None else query.exposure)
    for core, X, target, frozen in _regressors(model, query.X, y, False):
        # Of a booster that was continued, only the first round is from before.
        tests = _TESTS if frozen else _TESTS[: bool(starts)]
        if any(_finds(test, core, X, target) for test in tests):
            who = f"The frozen {type(core).__name__}" if frozen else starts[0]
            way = "FrozenEstimator" if frozen else starts[0]
            raise ValueError(
                f"{who} was trained on rows that fit got, so its errors on them are "
                "too small and intervals would be too narrow. Fit on rows that it has "
                f"not seen, or wrap the model without {way}."
            )


def _regressors(
    model: Any, X: Any, y: Floats, frozen: bool
) -> Iterator[tuple[Any, Any, Floats, bool]]:
    """Yield each regressor in a model, its X and y, and whether it is frozen."""
    chain = fitted_layers(model, same_units=True)
    given = [
        model,
        *(step.steps[-1][1] for step in chain if isinstance(step, Pipeline)),
    ]
    frozen = frozen or any(isinstance(part, FrozenEstimator) for part in given)
    core, X = chain[-1], core_input(model, X, same_units=True)
    if isinstance(core, TransformedTargetRegressor):
        inner = np.ravel(core.transformer_.transform(y[:, None]))
        yield from _regressors(core.regressor_, X, inner, frozen)
    elif hasattr(core, "named_estimators_"):
        for member in core.estimators_:
            yield from _regressors(member, X, y, frozen)
    else:
        yield core, X, y, frozen


def _finds(test: Any, core: Any, X: Any, y: Floats) -> bool:
    # A test fails on a kind of model that keeps no such trace.
    with suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return bool(test(core, own_copy(X), y))
    return False
