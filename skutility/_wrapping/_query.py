"""Ask a fitted model about rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context

from skutility._input import (
    Floats,
    Indices,
    as_row_values,
    as_target,
    check_lengths,
    count_rows,
    own_copy,
    take_rows,
)
from skutility._wrapping._nesting import (
    final_input,
    fitted_layers,
    relabelled,
    without_searches,
)
from skutility._wrapping._outputs import has_several_outputs, point_forecast
from skutility._wrapping._routing import plain_name


class Query(NamedTuple):
    """Rows to forecast: X, their exposure, and keywords for the model's ``predict``."""

    X: Any
    exposure: Floats | None = None
    params: dict[str, Any] = {}  # noqa: RUF012 - a tuple's default, never changed.

    def take(self, rows: Indices | slice) -> "Query":
        n_rows = count_rows(self.X)
        return Query(
            take_rows(self.X, rows),
            None if self.exposure is None else self.exposure[rows],
            {
                name: take_rows(value, rows) if count_rows(value) == n_rows else value
                for name, value in self.params.items()
            },
        )

    def exposure_of(self, rows: slice, n_rows: int) -> Floats:
        """Return the exposure of these rows, which is 1 if there is none."""
        return np.ones(n_rows) if self.exposure is None else self.exposure[rows]

    def forecast(self, model: Any) -> Floats:
        """Return the model's predictions as one finite column, in the units of y."""
        # A model may overwrite its input, which others have yet to read.
        values = _predict_point(model, own_copy(self.X), self.params)
        rate = as_target(values, "The wrapped model's prediction")
        return rate if self.exposure is None else rate * self.exposure


def _predict_point(model: Any, X: Any, params: dict[str, Any]) -> Any:
    """Predict one number for each row, also if the final regressor gives several."""
    final, outer = (fitted_layers(model, same_units=same)[-1] for same in (False, True))
    if final is outer or not has_several_outputs(final):
        return point_forecast(final, predict_with(model, X, params))
    # A target transformer can undo only one column.
    inputs = final_input(model, X, same_units=True)
    column = np.reshape(_predict_point(outer.regressor_, inputs, params), (-1, 1))
    return outer.transformer_.inverse_transform(column)


def predict_with(model: Any, X: Any, params: dict[str, Any]) -> Any:
    """Predict, with keywords for the final regressor."""
    X = relabelled(model, X)
    if not params:
        return model.predict(X)
    # Searches take no keywords; without routing, pipelines hand all of them on.
    with config_context(enable_metadata_routing=False):
        return without_searches(model).predict(X, **params)


def rows_in(X: Any) -> int:
    n_rows = count_rows(X)
    if n_rows is None:
        raise ValueError(f"X must have one row per sample; got {type(X).__name__}.")
    return n_rows


def check_exposure(exposure: ArrayLike, X: Any, name: str = "exposure") -> Floats:
    values = as_row_values(exposure, name, rows_in(X)).astype(np.float64)
    if values.min() <= 0:
        raise ValueError(
            f"{name} must be positive; it is {values.min():g} at position "
            f"{values.argmin()}. Leave out the rows that had none."
        )
    return values


def make_query(
    X: Any,
    exposure: ArrayLike | None,
    params: dict[str, Any],
    needed: tuple[str, ...],
    exposure_unit: float,
) -> Query:
    """Check new rows against what ``fit`` got for each row, which is ``needed``."""
    params = {plain_name(name): value for name, value in params.items()}
    for name in needed:
        given = exposure if name == "exposure" else params.get(name)
        if given is None:
            advice = "; make_utility_scorer also needs exposure=True"
            raise ValueError(
                f"This model was fitted with {name} for each row, so it needs {name}= "
                "to predict as well. In a search or a cross-validation, that takes "
                f"metadata routing{advice * (name == 'exposure')}."
            )
        if name != "exposure":
            check_lengths(**{"X": rows_in(X), name: count_rows(given) or 1})
    if exposure is not None and "exposure" not in needed:
        raise ValueError("exposure was not given to fit, so predict cannot use one.")
    in_units = None if exposure is None else check_exposure(exposure, X) / exposure_unit
    return Query(X, in_units, params)
