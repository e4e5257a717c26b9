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
# A clone is taught on at most so many rows, and at most so many times.
_TEACHING_ROWS, _LESSONS = 2000, 4
_NEED_VALIDATION_ROWS = ("early_stopping", "use_best_model")


def usable(
    core: Any,
    query: Query,
    variables: list[Indices],
    values: list[Floats],
    y: Floats,
    fit_params: dict[str, Any],
) -> Mask:
    """Tell which variables the model may use; each has its columns, and its values.

    A variable that moves no forecast may just not have been worth a split. So a clone
    is taught a target that depends on the silent variables alone. Only those that it
    cannot learn either are ones that it was told to ignore.
    """
    found, rng = responding(core, query, variables, values), np.random.default_rng(0)
    varying = np.array([(v != v[0]).any() for v in map(_without_nan, values)])
    for _ in range(_LESSONS):
        if not len(silent := np.flatnonzero(~found & varying)):
            break
        rows, target = _lesson([values[at] for at in silent], y, rng)
        pupil = _clone_fitted(core, query.take(rows).X, target, fit_params)
        if pupil is None:
            return found
        subset = [variables[at] for at in silent], [values[at] for at in silent]
        found[silent] = responding(pupil, query, *subset)
        if not found[silent].any():
            break
    # A model that forecasts a constant whatever it is taught has singled out no column.
    if not found.any() and not np.ptp(query.take(slice(_ROWS)).forecast(core)):
        return ~found
    return found


def _lesson(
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
    rows = np.argsort(rng.exponential(size=len(y)) / rarity)[:_TEACHING_ROWS]
    return rows, np.interp(total[rows], [total.min(), total.max()], [y.min(), y.max()])


def _clone_fitted(core: Any, X: Any, y: Floats, fit_params: dict[str, Any]) -> Any:
    """Fit a model with the same settings, or return None if it cannot be fitted."""
    settings = core.get_params(deep=False).items()
    settings = {k: v for k, v in settings if not k.startswith(_NEED_VALIDATION_ROWS)}
    about_columns = {
        plain_name(k): v for k, v in fit_params.items() if "feature" in plain_name(k)
    }
    try:
        with warnings.catch_warnings(action="ignore"):
            # scikit-learn's clone refuses a CatBoost model that holds a list.
            pupil = type(core)(**copy.deepcopy(settings))
            pupil.fit(own_copy(X), y, **about_columns)
    except Exception:
        return None
    return pupil


def responding(
    core: Any, query: Query, variables: list[Indices], values: list[Floats]
) -> Mask:
    """Tell which variables move the forecast; each has its columns, and its values.

    It is a group test. All variables that are yet silent get other rows' values. Rows
    whose forecast moves then get them one at a time, which shows the causes.
    """
    rng, n_rows = np.random.default_rng(0), len(values[0])
    rows, found = rng.permutation(n_rows)[:_ROWS], np.zeros(len(values), bool)
    pools = [_distinct(column, rows) for column in values]
    alter = _altering(query.X)

    def forecast(rows: Indices, group: Indices, donors: Any) -> Floats:
        X = alter(rows, [variables[at] for at in group], donors)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return query.take(rows)._replace(X=X).forecast(core)
        except Exception:
            # A model may refuse made-up rows, and then it has shown no response.
            return np.full(len(rows), np.nan)

    plain, again = (forecast(part, rows[:0], []) for part in (rows, rows[::-1]))
    least = _ROUNDING * np.ptp(plain) + _NOISE * np.abs(plain - again[::-1]).max()
    for _ in range(_ROUNDS):
        group = rng.permutation(np.flatnonzero(~found))[:_VARIABLES]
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
            found[group] = (changes > least).any(axis=0)
        if found.all() or (not len(hits) and len(group) < _VARIABLES):
            break
    return found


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
