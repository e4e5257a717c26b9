"""Find the columns that a regressor is free to use, from its behaviour alone."""

import copy
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import hstack, issparse
from scipy.stats import rankdata, zscore

from skutility._input import Cells, Floats, Indices, Mask, feature_table, own_copy
from skutility._wrapping import Query, plain_name

# These bound the cost: the rows of one forecast, the variables that are altered in
# them, and the rounds of two forecasts each. What is not found by then stays unread.
_ROWS, _VARIABLES, _ROUNDS = 1000, 500, 10
# A response exceeds this share of the forecasts' range, and this many times what the
# same rows differ by when they are forecast again.
_ROUNDING, _NOISE = 1e-6, 4
# A clone is fitted on at most so many rows, and at most so many times.
_CLONE_ROWS, _CLONE_FITS = 2000, 4
_NEED_VALIDATION_ROWS = ("early_stopping", "use_best_model")


def usable_variables(
    final: Any,
    query: Query,
    variables: list[Indices],
    values: list[Floats],
    y: Floats,
    fit_params: dict[str, Any],
) -> Mask:
    """Tell which variables the model may use; each has its columns, and its values.

    A variable that moves no forecast may just not have been worth a split. So a clone
    is fitted to a synthetic target that depends on these idle variables alone. Only
    those that it cannot learn either are ones that it was told to ignore.
    """
    is_usable, rng = (
        influential_variables(final, query, variables, values),
        np.random.default_rng(0),
    )
    varying = np.array([(v != v[0]).any() for v in map(_without_nan, values)])
    for _ in range(_CLONE_FITS):
        if not len(idle := np.flatnonzero(~is_usable & varying)):
            break
        rows, target = _synthetic_target([values[at] for at in idle], y, rng)
        clone = _clone_fitted(final, query.take(rows).X, target, fit_params)
        if clone is None:
            return is_usable
        subset = [variables[at] for at in idle], [values[at] for at in idle]
        is_usable[idle] = influential_variables(clone, query, *subset)
        if not is_usable[idle].any():
            break
    # A model that forecasts a constant whatever its target has singled out no column.
    if not is_usable.any() and not np.ptp(query.take(slice(_ROWS)).forecast(final)):
        return ~is_usable
    return is_usable


def _synthetic_target(
    values: list[Floats], y: Floats, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """Return some rows, and the sum of their variables, scaled to the range of y."""
    total, rarity = np.zeros(len(y)), np.ones(len(y))
    for column in values:
        scores = zscore(rankdata(_without_nan(column)))
        # A monotone constraint forbids one of the signs.
        total += rng.choice([-1, 1]) * scores
        rarity = np.maximum(rarity, scores**2)
    # Rows with a rare flag come first, or no tree could split on it.
    rows = np.argsort(rng.exponential(size=len(y)) / rarity)[:_CLONE_ROWS]
    return rows, np.interp(total[rows], [total.min(), total.max()], [y.min(), y.max()])


def _clone_fitted(final: Any, X: Any, y: Floats, fit_params: dict[str, Any]) -> Any:
    """Fit a model with the same settings, or return None if it cannot be fitted."""
    settings = final.get_params(deep=False).items()
    settings = {k: v for k, v in settings if not k.startswith(_NEED_VALIDATION_ROWS)}
    about_columns = {
        plain_name(k): v for k, v in fit_params.items() if "feature" in plain_name(k)
    }
    try:
        with warnings.catch_warnings(action="ignore"):
            # scikit-learn's clone refuses a CatBoost model that holds a list.
            clone = type(final)(**copy.deepcopy(settings))
            clone.fit(own_copy(X), y, **about_columns)
    except Exception:
        return None
    return clone


def influential_variables(
    final: Any, query: Query, variables: list[Indices], values: list[Floats]
) -> Mask:
    """Tell which variables move the forecast; each has its columns, and its values.

    It is a permutation test in groups. All variables that have not yet responded get
    other rows' values. Rows whose forecast moves then get them one at a time, which
    shows the causes.
    """
    rng, n_rows = np.random.default_rng(0), len(values[0])
    rows, responds = rng.permutation(n_rows)[:_ROWS], np.zeros(len(values), bool)
    pools = [_distinct(column, rows) for column in values]
    alter = _altering(query.X)

    def forecast(rows: Indices, group: Indices, donors: Any) -> Floats:
        X = alter(rows, [variables[at] for at in group], donors)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return query.take(rows)._replace(X=X).forecast(final)
        except Exception:
            # A model may refuse made-up rows, and then it has shown no response.
            return np.full(len(rows), np.nan)

    plain, again = (forecast(part, rows[:0], []) for part in (rows, rows[::-1]))
    least = _ROUNDING * np.ptp(plain) + _NOISE * np.abs(plain - again[::-1]).max()
    for _ in range(_ROUNDS):
        group = rng.permutation(np.flatnonzero(~responds))[:_VARIABLES]
        donors = np.array([rng.choice(pools[at], len(rows)) for at in group])
        moved = np.abs(forecast(rows, group, donors) - plain) > least
        steps = np.arange(len(group) + 1)
        hits = np.flatnonzero(moved)[: max(len(rows) // len(steps), 1)]
        if len(hits):
            done = steps[:-1, None, None] < steps
            path = np.where(done, donors[:, hits, None], rows[hits, None])
            along = forecast(
                rows[hits].repeat(len(steps)), group, path.reshape(len(group), -1)
            )
            changes = np.abs(np.diff(along.reshape(len(hits), -1)))
            responds[group] = (changes > least).any(axis=0)
        if responds.all() or (not len(hits) and len(group) < _VARIABLES):
            break
    return responds


def _without_nan(column: Floats) -> Floats:
    return np.nan_to_num(column, nan=-np.inf)


def _distinct(column: Floats, rows: Indices) -> Indices:
    """Return a row for each value, so that a rare flag is set as often as not."""
    column = _without_nan(column)
    rows = np.r_[rows, column.argmin(), column.argmax()]
    return rows[np.unique(column[rows], return_index=True)[1]]


def _altering(X: Any) -> Callable[[Indices, list[Indices], Any], Any]:
    """Return a function that takes rows of X, with some columns from donor rows."""
    by_column = X.tocsc() if issparse(X) else None

    def alter(rows: Indices, variables: list[Indices], donors: Any) -> Any:
        pairs = list(zip(variables, donors, strict=True))
        if by_column is None:
            cells = {at: Cells.copies(own) for columns, own in pairs for at in columns}
            return feature_table(X).build(rows, cells)
        altered = np.concatenate([rows[:0], *variables])
        rest = np.setdiff1d(np.arange(X.shape[1]), altered)
        parts = [X[rows][:, rest], *(by_column[:, at][own] for at, own in pairs)]
        return hstack(parts, "csr")[:, np.r_[rest, altered].argsort()].sorted_indices()

    return alter
