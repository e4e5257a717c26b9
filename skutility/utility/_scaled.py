"""Refuse a row's own values that a scaler has changed on their way to ``fit``."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from skutility._input import FeatureReader, Floats
from skutility.utility._payoff import Payoff
from skutility.utility._rows import RowValues, row_values

# Where QuantileTransformer cuts off its normal output.
_NORMAL_END = 5.19933758


def training_values(
    payoff: Payoff, keywords: Mapping[str, Any], n_rows: int, X: Any
) -> RowValues:
    """Return ``row_values`` for the rows on which an earlier step was fitted too."""
    values = row_values(payoff, keywords, n_rows, X)
    for name, column in payoff.per_row.items():
        if keywords.get(name) is None:
            refuse_scaled(values[name], X, "The utility", name, column)
    return values


def refuse_scaled(
    values: Floats, X: Any, reader: str, name: str, column: str | int | None
) -> None:
    """Refuse what ``reader`` took from a column of X, if it looks scaled."""
    if mark := _mark_of_scaler(values, X):
        raise ValueError(
            f"{reader} reads {name} from column {column!r} of X, which seems to "
            f"be scaled: {mark}. Decisions need its real values. Put the scaler "
            "inside this estimator, or leave the column out of it, or pass "
            f"{name}= by keyword to every method. If these are the real values, "
            f"pass them to fit as {name}=."
        )


def _mark_of_scaler(values: Floats, X: Any) -> str | None:
    """Name a statistic that is exactly what a scaler makes it; chance never does."""
    with np.errstate(over="ignore"):
        single = (values.astype(np.float32) == values).all()
        mean, deviation = values.mean(), values.std()
    tolerance = 2e-6 if single else 1e-9
    exactly = partial(np.allclose, rtol=0, atol=tolerance)
    # Flags and counts have such statistics by nature.
    if exactly(values, values.round()) or exactly(deviation, 0):
        return None
    ordered = np.sort(values)
    low, first, median, third, high = np.quantile(ordered, [0, 0.25, 0.5, 0.75, 1])
    # So do evenly used values, such as ±0.5.
    even = exactly(ordered - mean, mean - ordered[::-1])
    centred = abs(mean) < tolerance * deviation
    if exactly(deviation, 1) and (centred or not even):
        return "its standard deviation is exactly 1"
    if centred and not even:
        return "its mean is exactly 0"
    if exactly([median, third - first], [0, 1]) and len(np.unique(values)) > 2:
        return "its median is exactly 0, and its interquartile range 1"
    if exactly([low, high], [0, 1]) or exactly([low, high], [-1, 1]):
        return f"it runs from exactly {round(low)} to 1"
    if np.allclose([-low, high], _NORMAL_END, atol=1e-6, rtol=0):
        return "its ends are those of a QuantileTransformer"
    # Many an honest share reaches 1, so here the other columns must agree.
    if exactly(max(-low, high), 1) and (reader := FeatureReader.fit(X)):
        sizes = np.abs(np.nan_to_num(reader.read(X)))
        if exactly(sizes.max(axis=0), sizes.any(axis=0)) and (
            (sizes % 1).any(axis=0).sum() > 1
        ):
            return "its largest size is exactly 1, like that of every other column"
    return None
