"""Read the final regressor's input as numbers and categories.

The residual model reads every column that the regressor was free to use, and none that
it was told to ignore.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix, issparse

from skutility._cross_fitting._usable_columns import usable_variables
from skutility._input import FeatureReader, Floats, Indices, as_table, to_numpy
from skutility._persistence import storable
from skutility._wrapping import Query, Training, final_input, fitted_layers, nested

# These models cannot be told to ignore a column. One that a lasso or a stump leaves out
# was theirs to use, and may yet tell the sign or the size of their errors.
_FREE_TO_CHOOSE = tuple(
    f"sklearn.{name}" for name in ("dummy", "ensemble", "linear_model", "tree")
)


@storable
@dataclass(frozen=True)
class Features:
    """Reads the columns of X, followed by the keywords of ``predict`` in ``offsets``.

    A categorical variable is a column that the ``reader`` encodes, or a block of
    one-hot columns. The input times the matrix ``one_hot`` numbers the column that is
    set in each block. ``known_categories`` lists each variable's codes in training.
    """

    reader: FeatureReader | None
    offsets: tuple[str, ...]
    one_hot: Any
    known_categories: list[Floats]

    @classmethod
    def fit(cls, model: Any, training: Training, readable: bool) -> Self:
        given = {k: to_numpy(v) for k, v in training.rows.params.items()}
        offsets = tuple(k for k, v in given.items() if v.dtype.kind in "iuf")
        if not readable or training.pairwise:
            return cls(None, offsets, None, [])
        final = fitted_layers(model)[-1]
        inputs = as_table(final_input(model, training.rows.X))
        reader = FeatureReader.fit(inputs)
        parts = (type(part).__module__ for part in (final, *nested(final)))
        ignored: set[int] = set()
        if reader and not all(name.startswith(_FREE_TO_CHOOSE) for name in parts):
            ignored = _ignored_columns(final, training, inputs, reader)
            reader = reader.without(ignored)
        if not reader:
            return cls(None, offsets, None, [])
        table = reader.read(inputs)
        flags = inputs if issparse(inputs) else table
        # A dense table has lost its ignored columns already.
        found = [
            b for b in _one_hot_blocks(flags) if flags is table or b[0] not in ignored
        ]
        one_hot = _numbering(found, flags.shape[1]) if found else None
        columns = cls(reader, offsets, one_hot, [])._categories(inputs, table)
        return cls(reader, offsets, one_hot, [*map(np.unique, columns)])

    def read(self, model: Any, query: Query, n_rows: int) -> tuple[Floats, Indices]:
        """Return the rows' numbers, and their categories, with −1 for a new one."""
        table = np.empty((n_rows, 0))
        codes = np.empty((n_rows, len(self.known_categories)), np.intp)
        if self.reader:
            inputs = as_table(final_input(model, query.X))
            table = self.reader.read(inputs)
            columns = self._categories(inputs, table)
            for code, column, known in zip(
                codes.T, columns, self.known_categories, strict=True
            ):
                code[:] = known.searchsorted(column).clip(max=len(known) - 1)
                code[known[code] != column] = -1
        extra = [to_numpy(query.params[name]).astype(float) for name in self.offsets]
        return np.column_stack([table, *extra]) if extra else table, codes

    def _categories(self, inputs: Any, table: Floats) -> list[Floats]:
        assert self.reader
        columns = [table[:, self.reader.columns.index(at)] for at in self.reader.codes]
        if self.one_hot is not None:
            found = (inputs if issparse(inputs) else table) @ self.one_hot
            columns += [*(found.toarray() if issparse(found) else found).T]
        return [np.nan_to_num(column, nan=-1) for column in columns]


NO_FEATURES = Features(None, (), None, [])


def _ignored_columns(
    final: Any, training: Training, X: Any, reader: FeatureReader
) -> set[int]:
    """Return the columns that the model may not use; a one-hot block counts as one."""
    table, sparse = reader.read(X), issparse(X)
    flags = X if sparse else table
    found = _one_hot_blocks(flags)
    values = [flags[:, block] @ np.arange(len(block)) for block in found]
    variables = [block if sparse else np.take(reader.columns, block) for block in found]
    in_blocks = {at for block in variables for at in block}
    for at, column in zip(reader.columns, table.T, strict=True):
        if at not in in_blocks:
            variables.append(np.array([at]))
            values.append(column)
    query = training.rows._replace(X=X, exposure=None)
    used = usable_variables(
        final, query, variables, values, training.y, training.params
    )
    return {at for index in np.flatnonzero(~used) for at in variables[index]}


def _one_hot_blocks(table: Any) -> list[Indices]:
    """Find the blocks of neighbouring columns of which each row sets exactly one."""
    n_rows, n_columns = table.shape
    ones, filled = (
        np.asarray(mask.sum(axis=0)).ravel() for mask in (table == 1, table != 0)
    )
    # A column that is no flag can be in no block.
    counts = np.r_[0, np.cumsum(np.where(ones == filled, ones, n_rows + 1))]
    blocks, start = [], 0
    while start < n_columns:
        stop = counts.searchsorted(counts[start] + n_rows, side="right") - 1
        whole = stop > start + 1 and counts[stop] - counts[start] == n_rows
        if whole := whole and (table[:, start:stop].sum(axis=1) == 1).all():
            blocks.append(np.arange(start, stop))
        start = stop if whole else start + 1
    return blocks


def _numbering(blocks: list[Indices], n_columns: int) -> Any:
    columns = np.concatenate(blocks)
    labels = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    return csr_matrix((columns + 1.0, (columns, labels)), (n_columns, len(blocks)))
