"""Let a metric of one target column take several."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeAlias

import numpy as np

from skutility._input import as_numbers, check_choice, to_numpy
from skutility.utility import RelevanceSource, UtilityLike, payoff_of

Utilities: TypeAlias = UtilityLike | Sequence[UtilityLike]
Relevances: TypeAlias = RelevanceSource | Sequence[RelevanceSource]
# A float, or with multioutput="raw_values" an array of one for each column.
Score: TypeAlias = Any

_P = ParamSpec("_P")


def check_multioutput(multioutput: Any) -> None:
    check_choice(multioutput, "multioutput", ("uniform_average", "raw_values"))


def per_target(metric: Callable[_P, Score]) -> Callable[_P, Score]:
    """Run a metric on each column of the target, and honour its ``multioutput``.

    A list of utilities or relevances has one for each column. So has any other keyword
    that is a table of the target's width, such as a price for each row and column.
    """

    @functools.wraps(metric)
    def measure(y_true: Any, y_pred: Any, **options: Any) -> Score:
        multioutput = options.pop("multioutput", "uniform_average")
        check_multioutput(multioutput)
        true, pred = as_numbers(y_true, "y_true"), as_numbers(y_pred, "y_pred")
        width = true.shape[1] if true.ndim == 2 else 1
        if width > 1 and pred.shape[1:] != (width,):
            raise ValueError(
                "y_true and y_pred must have the same number of columns; got shapes "
                f"{true.shape} and {pred.shape}. To predict several targets, use "
                "sklearn.multioutput.MultiOutputRegressor."
            )
        call: Callable[..., float] = metric
        scores = []
        for at in range(width):
            own = {k: _share(k, v, at, width) for k, v in options.items()}
            if isinstance(utilities := options.get("utility"), list | tuple):
                others = _names(utilities) - _names([own["utility"]])
                own = {k: v for k, v in own.items() if k not in others}
            pair = (true[:, at], pred[:, at]) if width > 1 else (true, pred)
            scores.append(call(*pair, **own))
        return (
            np.array(scores) if multioutput == "raw_values" else float(np.mean(scores))
        )

    return measure  # type: ignore[return-value]


def _names(utilities: Sequence[UtilityLike]) -> set[str]:
    return {name for utility in utilities for name in payoff_of(utility).per_row}


def _share(name: str, value: Any, column: int, width: int) -> Any:
    if name in ("utility", "relevance"):
        if not isinstance(value, list | tuple):
            return value
        if len(value) != width:
            raise ValueError(
                f"{name} must be one object, or one for each of the {width} target "
                f"column(s); got {len(value)}."
            )
        return value[column]
    table = width > 1 and name != "sample_weight" and np.shape(value)[1:] == (width,)
    return to_numpy(value)[:, column] if table else value
