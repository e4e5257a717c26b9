"""Work through many cases in blocks."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skutility._input._arrays import (
    SEVERAL_TARGETS,
    Floats,
    as_column,
    as_weight_column,
    check_lengths,
)

# Small enough that a formula's temporaries stay in the CPU's cache, and large enough
# that NumPy's cost per call does not count.
BLOCK_SIZE = 32_000


def blocks(n_rows: int, size: int = BLOCK_SIZE, width: int = 1) -> Iterator[slice]:
    """Cut ``range(n_rows)`` into slices of about ``size`` numbers, ``width`` a row."""
    size = max(1, size // width)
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
        self._true = as_column(y_true, "y_true", SEVERAL_TARGETS)
        self._pred = as_column(y_pred, "y_pred", SEVERAL_TARGETS)
        check_lengths(y_true=len(self._true), y_pred=len(self._pred))
        # A formula gets these by keyword, cut to its block.
        self.row_values: dict[str, Floats] = {}
        self.weights = (
            None
            if sample_weight is None
            else as_weight_column(sample_weight, len(self._true))
        )

    def __len__(self) -> int:
        return len(self._true)

    @property
    def total_weight(self) -> float:
        if self.weights is None:
            return float(len(self._true))
        return float(self.weights.sum(dtype=np.float64))

    def _apply(self, formula: Callable[..., Any], rows: slice) -> Any:
        return formula(
            self._true[rows].astype(np.float64, copy=False),
            self._pred[rows].astype(np.float64, copy=False),
            **{name: values[rows] for name, values in self.row_values.items()},
        )

    def each(self, formula: Callable[..., Floats]) -> Floats:
        """Return ``formula(y_true, y_pred)`` for every case."""
        result = np.empty(len(self._true))
        for rows in blocks(len(result)):
            result[rows] = self._apply(formula, rows)
        return result

    def sums(self, formula: Callable[..., Iterable[Any]]) -> list[float]:
        """Return the weighted sum of each per-case array that ``formula`` lists."""
        partial = []
        for rows in blocks(len(self._true)):
            terms = self._apply(formula, rows)
            if self.weights is not None:
                weights = self.weights[rows].astype(np.float64, copy=False)
                terms = (term * weights for term in terms)
            partial.append([term.sum() for term in terms])
        return [float(total) for total in np.sum(partial, axis=0)]
