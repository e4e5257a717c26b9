"""Turn user input into clean float arrays."""

import datetime
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse

from skutility._input._convert import to_numpy

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

DATE_TYPES = (
    datetime.date,
    datetime.time,
    datetime.timedelta,
    np.datetime64,
    np.timedelta64,
)
SEVERAL_TARGETS = (
    "For several targets, handle each column on its own. For a model, "
    "sklearn.multioutput.MultiOutputRegressor does that; the scalar metrics and their "
    "scorers do it themselves, if y_true and y_pred have the same shape."
)


def as_numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return finite real numbers of any shape, uncopied and in their own dtype."""
    if values is None:
        raise ValueError(
            "Fitting requires y to be passed, but the target y is None."
            if name == "y"
            else f"{name} must be an array of numbers; got None."
        )
    if issparse(values):
        raise ValueError(f"{name} must be dense; got a sparse matrix. Use .toarray().")
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    try:
        array = to_numpy(values)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from error
    if array.size == 0:
        what = "feature(s)" if array.ndim == 2 and len(array) else "sample(s)"
        raise ValueError(
            f"{name} is empty: found 0 {what} (shape={array.shape}) while a minimum "
            "of 1 is required."
        )
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind not in "biuf":
        # NumPy turns every item of a mixed list into text; look at the originals.
        mixed = array.dtype.kind in "US" and isinstance(values, list | tuple)
        array = _from_objects(np.asarray(values, object) if mixed else array, name)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(
            f"{name} must be finite, but holds missing or infinite values (NaN, NA, "
            f"None or inf): {_count_and_first(array, ~np.isfinite(array))}."
        )
    return array


def _from_objects(array: NDArray[Any], name: str) -> Floats:
    result = np.empty(array.size)
    for index, item in enumerate(array.flat):
        if item is None or type(item).__name__ == "NAType":
            result[index] = np.nan
        elif isinstance(item, (str, bytes, *DATE_TYPES)):
            found = "dates or durations" if isinstance(item, DATE_TYPES) else "text"
            raise ValueError(
                f"{name} must hold numbers, but holds {found}: {str(item)!r} at "
                f"position {_position(array, index)}. Convert it to numbers first."
            )
        else:
            try:
                result[index] = float(item)
            except OverflowError:
                result[index] = np.inf
            except TypeError as error:
                if np.ndim(item):
                    raise ValueError(
                        f"{name} must hold numbers, but holds a sequence at position "
                        f"{_position(array, index)}."
                    ) from error
                raise TypeError(f"{name} must hold numbers: {error}") from error
    return result.reshape(array.shape)


def _position(array: NDArray[Any], flat_index: int) -> int | tuple[int, ...]:
    if array.ndim < 2 or array.size == len(array):
        return flat_index
    return tuple(int(i) for i in np.unravel_index(flat_index, array.shape))


def _count_and_first(array: NDArray[Any], bad: NDArray[np.bool_]) -> str:
    first = int(np.argmax(bad))
    return (
        f"{np.count_nonzero(bad)} of {array.size}, the first at position "
        f"{_position(array, first)} ({array.flat[first]})"
    )


def as_column(values: ArrayLike, name: str, advice: str = "") -> NDArray[Any]:
    array = as_numbers(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim == 0:
        raise ValueError(f"{name} must be an array; got the single number {array}.")
    if array.ndim != 1:
        raise ValueError(
            f"{name} must be one column of numbers; got shape {array.shape}. {advice}"
        )
    return array


def as_floats(values: ArrayLike, name: str) -> Floats:
    """Return finite float64 values of any shape. The result may be the user's array."""
    return as_numbers(values, name).astype(np.float64, copy=False)


def as_target(values: ArrayLike, name: str = "y") -> Floats:
    """Return one finite float64 column. The result may be the user's array."""
    return as_column(values, name, SEVERAL_TARGETS).astype(np.float64, copy=False)


def check_lengths(**lengths: int) -> None:
    """Refuse arguments whose numbers of rows differ."""
    if len(set(lengths.values())) > 1:
        found = " and ".join(f"{name} has {n}" for name, n in lengths.items())
        raise ValueError(
            f"{' and '.join(lengths)} must have the same length, but have inconsistent "
            f"numbers of samples: {found}."
        )


def check_weight_values(weights: NDArray[Any], name: str) -> None:
    """Refuse weights that are negative or all zero."""
    if weights.min() < 0:
        raise ValueError(
            f"{name} must not be negative; negative values: "
            f"{_count_and_first(weights, weights < 0)}."
        )
    if not weights.any():
        raise ValueError(f"{name} must hold a positive weight, but all are zero.")


def as_weight_column(sample_weight: ArrayLike, n_rows: int) -> NDArray[Any]:
    weights = as_column(sample_weight, "sample_weight")
    check_lengths(sample_weight=len(weights), y=n_rows)
    check_weight_values(weights, "sample_weight")
    return weights


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """Return one non-negative float64 weight per row, or None if none were given."""
    if sample_weight is None:
        return None
    return as_weight_column(sample_weight, n_rows).astype(np.float64, copy=False)


def as_row_values(values: ArrayLike, name: str, n_rows: int) -> NDArray[Any]:
    """Return one number for each row, in its own dtype; a single one serves all."""
    array = as_numbers(values, name)
    if array.ndim == 0:
        return np.broadcast_to(array, n_rows)
    column = as_column(array, name)
    if len(column) != n_rows:
        raise ValueError(
            f"{name} must be one number, or one for each of the {n_rows} rows; it has "
            f"length {len(column)}."
        )
    return column


def as_mask(values: ArrayLike | None, name: str, n_rows: int) -> Mask:
    """Return a flag for each row; None or False sets none."""
    if values is None or isinstance(values, bool | np.bool_):
        return np.full(n_rows, bool(values))
    flags = as_column(values, name)
    check_lengths(**{"y": n_rows, name: len(flags)})
    if len(odd := np.flatnonzero((flags != 0) & (flags != 1))):
        raise ValueError(
            f"{name} must be True or False in each row; it is {flags[odd[0]]:g} at "
            f"position {odd[0]}."
        )
    return flags == 1
