"""Turn user input into clean float arrays, once, at the public boundary."""

import datetime
import math
import numbers
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.frozen import FrozenEstimator

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

# Small enough that a formula's temporaries stay in the CPU's cache, and large enough
# that NumPy's cost per call does not count.
BLOCK_SIZE = 32_000

DATE_TYPES = (
    datetime.date,
    datetime.time,
    datetime.timedelta,
    np.datetime64,
    np.timedelta64,
)
_SEVERAL_TARGETS = (
    "For several targets, handle each column on its own, for instance with "
    "sklearn.multioutput.MultiOutputRegressor."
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
        array = np.asarray(values)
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


def _as_column(values: ArrayLike, name: str, advice: str = "") -> NDArray[Any]:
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
    return _as_column(values, name, _SEVERAL_TARGETS).astype(np.float64, copy=False)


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


def _as_weight_column(sample_weight: ArrayLike, n_rows: int) -> NDArray[Any]:
    weights = _as_column(sample_weight, "sample_weight")
    check_lengths(sample_weight=len(weights), y=n_rows)
    check_weight_values(weights, "sample_weight")
    return weights


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """Return one non-negative float64 weight per row, or None if none were given."""
    if sample_weight is None:
        return None
    return _as_weight_column(sample_weight, n_rows).astype(np.float64, copy=False)


def blocks(n_rows: int, size: int = BLOCK_SIZE) -> Iterator[slice]:
    """Cut ``range(n_rows)`` into slices of at most ``size`` rows."""
    size = max(1, size)
    return (slice(start, start + size) for start in range(0, n_rows, size))


class Cases:
    """Validated true values, predictions and weights, served in float64 blocks.

    The columns keep their own dtype until a block is asked for, so that float32 or
    integer input is never copied whole.
    """

    def __init__(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        self._true = _as_column(y_true, "y_true", _SEVERAL_TARGETS)
        self._pred = _as_column(y_pred, "y_pred", _SEVERAL_TARGETS)
        check_lengths(y_true=len(self._true), y_pred=len(self._pred))
        self.weights = (
            None
            if sample_weight is None
            else _as_weight_column(sample_weight, len(self._true))
        )

    @property
    def total_weight(self) -> float:
        if self.weights is None:
            return float(len(self._true))
        return float(self.weights.sum(dtype=np.float64))

    def _pair(self, rows: slice) -> tuple[Floats, Floats]:
        return (
            self._true[rows].astype(np.float64, copy=False),
            self._pred[rows].astype(np.float64, copy=False),
        )

    def each(self, formula: Callable[[Floats, Floats], Floats]) -> Floats:
        """Return ``formula(y_true, y_pred)`` for every case."""
        result = np.empty(len(self._true))
        for rows in blocks(len(result)):
            result[rows] = formula(*self._pair(rows))
        return result

    def sums(self, formula: Callable[[Floats, Floats], list[Any]]) -> list[float]:
        """Return the weighted sum of each per-case array that ``formula`` lists."""
        partial = []
        for rows in blocks(len(self._true)):
            terms = formula(*self._pair(rows))
            if self.weights is not None:
                weights = self.weights[rows].astype(np.float64, copy=False)
                terms = [term * weights for term in terms]
            partial.append([term.sum() for term in terms])
        return [float(total) for total in np.sum(partial, axis=0)]


def check_number(
    value: Any,
    name: str,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    strict: bool = False,
) -> float:
    """Return a finite number between the bounds, which ``strict`` excludes."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        inside = low < number < high if strict else low <= number <= high
        if inside and math.isfinite(number):
            return number
    left = "(" if strict or math.isinf(low) else "["
    right = ")" if strict or math.isinf(high) else "]"
    raise ValueError(
        f"{name} must be a finite number in {left}{low:g}, {high:g}{right}; "
        f"got {value!r}."
    )


def check_integer(value: Any, name: str, low: int) -> int:
    """Return a whole number of at least ``low``."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or value < low:
        raise ValueError(f"{name} must be an integer of at least {low}; got {value!r}.")
    return int(value)


def check_flag(value: Any, name: str) -> bool:
    """Return a parameter that must be True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_choice(value: Any, name: str, choices: Collection[str | None]) -> None:
    """Refuse a parameter that is not one of the named choices."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_callable(value: Any, name: str) -> None:
    """Refuse a parameter that is not a function."""
    if not callable(value):
        raise ValueError(f"{name} must be a function; got {value!r}.")


def call_user_function(
    func: Callable[..., Any], role: str, *arguments: Floats, unit_range: bool = False
) -> Floats:
    """Call a user's vectorised function, and check what it returns.

    The arguments may broadcast against each other. The function sees 1-D copies of
    equal length, so it need not broadcast and cannot alter the caller's data.
    """
    spread = np.broadcast_arrays(*arguments)
    shape, size = spread[0].shape, spread[0].size
    label = f"The {role} {getattr(func, '__name__', None) or repr(func)}"
    returned = func(*(argument.flatten() for argument in spread))
    try:
        values = np.asarray(returned, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{label} must return numbers: {error}") from error
    if values.shape not in ((size,), (size, 1)):
        raise ValueError(
            f"{label} must return one value per case, shape {(size,)}; it returned "
            f"shape {values.shape}."
        )
    values = values.reshape(shape)
    # A formula that is right on paper may still miss [0, 1] by a rounding error.
    valid = np.abs(values - 0.5) <= 0.5 + 1e-12 if unit_range else np.isfinite(values)
    if not valid.all():
        first = int(np.argmin(valid))
        inputs = ", ".join(f"{argument.flat[first]:g}" for argument in spread)
        rule = "values in [0, 1]" if unit_range else "finite values"
        raise ValueError(
            f"{label} must return {rule} and no NaN; it returned "
            f"{values.flat[first]:g} for ({inputs})."
        )
    return values.clip(0.0, 1.0) if unit_range else values


def unfreeze(estimator: Any) -> Any:
    """Return what a ``FrozenEstimator`` holds; anything else is returned as it is."""
    while isinstance(estimator, FrozenEstimator):
        estimator = estimator.estimator
    return estimator


def forget_fit(estimator: Any) -> None:
    """Remove what an earlier ``fit`` stored: the attributes that end in "_"."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)
