"""A numeric view of any table."""

import numbers
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from skutility._input._arrays import Floats
from skutility._input._rows import as_table, column_at
from skutility._persistence import storable

# Wider or finer input would cost more time and memory than it is likely to repay.
_MAX_SPARSE_COLUMNS = 256
_MAX_CATEGORIES = 1000


@storable
@dataclass(frozen=True)
class FeatureReader:
    """Reads chosen columns as numbers; ``codes`` numbers the values of categories."""

    columns: list[int]
    codes: dict[int, dict[Any, float]]

    @classmethod
    def fit(cls, X: Any) -> Self | None:
        """Choose the columns that can be read; None if X is no table or has none."""
        X = as_table(X)
        if len(X.shape) != 2:
            return None
        if issparse(X):
            filled = np.bincount(X.indices, minlength=X.shape[1])
            fullest = np.argsort(-filled, kind="stable")[:_MAX_SPARSE_COLUMNS]
            return cls(sorted(fullest.tolist()), {})
        columns, codes = [], {}
        for index in range(X.shape[1]):
            column = column_at(X, index)
            if column.dtype.kind in "biuf":
                columns.append(index)
                if hasattr(X, "iloc") and X.dtypes.iloc[index].name == "category":
                    labels = np.unique(column[~np.isnan(column)]).tolist()
                    codes[index] = {label: float(label) for label in labels}
            elif column.dtype.kind in "OUS":
                items = column.tolist()
                labels = {item for item in items if isinstance(item, str | bytes)}
                if not labels and any(isinstance(i, numbers.Real) for i in items):
                    columns.append(index)
                elif 1 < len(labels) <= _MAX_CATEGORIES:
                    columns.append(index)
                    ranked = enumerate(sorted(labels, key=str))
                    codes[index] = {label: float(code) for code, label in ranked}
        return cls(columns, codes) if columns else None

    def without(self, unused: set[int]) -> Self | None:
        """Return a reader of the other columns; None if there are none."""
        columns = [index for index in self.columns if index not in unused]
        codes = {at: code for at, code in self.codes.items() if at not in unused}
        return type(self)(columns, codes) if columns else None

    def read(self, X: Any) -> Floats:
        """Return the columns as floats, with NaN for what is missing or unknown."""
        X = as_table(X)
        if issparse(X):
            return X[:, self.columns].toarray().astype(np.float64)
        result = np.empty((X.shape[0], len(self.columns)), order="F")
        for place, index in enumerate(self.columns):
            column = column_at(X, index)
            if index in self.codes:
                code = self.codes[index].get
                result[:, place] = [code(item, np.nan) for item in column.tolist()]
            elif column.dtype.kind == "O":
                result[:, place] = [
                    item if isinstance(item, numbers.Real) else np.nan
                    for item in column
                ]
            else:
                result[:, place] = column
        return result
