"""A row's own values, such as its price: their names, and where they come from."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Cases, Floats, as_row_values, find_column
from skutility.utility._payoff import Payoff, PerRow

RowValues: TypeAlias = dict[str, Floats]

# The parameters beside which a row's values are given by keyword.
_TAKEN = frozenset(
    [
        "X",
        "y",
        "y_true",
        "y_pred",
        "censored",
        "utility",
        "sample_weight",
        "groups",
        "multioutput",
        "baseline",
        "outcomes",
        "distribution",
        "weights",
        "choices",
        "bounds",
        "budget",
        "estimator",
        "self",
    ]
)


def check_per_row(given: Any) -> PerRow:
    """Return each name with the column of X that holds it, or None."""
    if given is None:
        return {}
    listed = isinstance(given, list | tuple) and all(isinstance(n, str) for n in given)
    per_row = dict.fromkeys(given) if listed else given
    if not isinstance(per_row, Mapping) or not (
        listed or all(isinstance(c, str | int | np.integer) for c in per_row.values())
    ):
        raise ValueError(
            "per_row must be a list of names, such as ['price'], or map each name to a "
            f"column of X, such as {{'price': 'unit_price'}}; got {given!r}."
        )
    for name in per_row:
        if not isinstance(name, str) or name in _TAKEN:
            raise ValueError(
                f"A row's own value cannot be called {name!r}: it is given by keyword, "
                f"so its name must be text other than {', '.join(sorted(_TAKEN))}."
            )
    return dict(per_row)


def row_values(
    payoff: Payoff, keywords: Mapping[str, Any], n_rows: int, X: Any = None
) -> RowValues:
    """Return what the payoff needs for each row: a keyword, or else a column of X."""
    if unknown := sorted(set(keywords) - set(payoff.per_row)):
        raise TypeError(
            f"Got an unexpected keyword argument {unknown[0]!r}. The utility's values "
            f"for each row are: {', '.join(payoff.per_row) or 'none (see per_row)'}."
        )
    return {
        name: row_value(name, keywords.get(name), column, n_rows, X)
        for name, column in payoff.per_row.items()
    }


def row_value(
    name: str, given: Any, column: str | int | None, n_rows: int, X: Any
) -> Floats:
    """Return one value for each row: what was given, or else this column of X."""
    source = name
    if given is None and column is not None and X is not None:
        given, source = find_column(X, column), f"Column {column!r} of X ({name})"
        if given is None:
            raise ValueError(
                f"The utility reads {name} from column {column!r} of X, which has no "
                f"such column, or several. Add it, or pass {name}= by keyword. If an "
                "earlier step of a pipeline changes X, wrap the whole pipeline."
            )
    if given is None:
        raise ValueError(
            f"The utility needs {name} for each row: pass {name}= by keyword. In a "
            "search or a cross-validation, enable metadata routing, or name a "
            f"column of X with per_row={{{name!r}: column}}."
        )
    return as_row_values(given, source, n_rows).astype(np.float64, copy=False)


def take_values(values: RowValues, rows: Any) -> RowValues:
    return {name: column[rows] for name, column in values.items()}


def cases_for(
    payoff: Payoff,
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike | None,
    keywords: Mapping[str, Any],
) -> Cases:
    """Return cases that carry the payoff's values for each row."""
    cases = Cases(y_true, y_pred, sample_weight)
    cases.row_values = row_values(payoff, keywords, len(cases))
    return cases
