"""The largest sizes that the samplers accept."""

from skutility._input import MAX_CELLS, SparseTable, Table, check_limit

# Balancing at most doubles a table, so any table may grow this many times.
_MAX_GROWTH = 20
# A small table may grow further, to a result that takes a few GB to make: a new cell
# costs several times its own size in donors and temporaries, and so does a new row.
_MAX_ROWS = 10**7
_MAX_CELLS = MAX_CELLS // 10
# The papers use 5. The search takes time in proportion to it.
MAX_NEIGHBORS = 1_000
# A mean has long stopped changing by then.
MAX_ESTIMATORS = 10_000


def check_result_size(n_rows: float, X: Table, parameter: str) -> None:
    """Refuse a result of more rows than a table like ``X`` may grow to."""
    width = X.data.nnz / X.n_rows if isinstance(X, SparseTable) else X.n_columns
    fitting = min(_MAX_ROWS, int(_MAX_CELLS / max(width, 1)))
    check_limit(
        n_rows,
        f"The number of rows that {parameter} asks for",
        max(_MAX_GROWTH * X.n_rows, fitting),
        "To make rare rows count for more than that, weight them instead.",
    )


def check_neighbors(k: int, bin_size: int) -> None:
    """Refuse a long search for neighbours. A k that spans the bin needs no search."""
    if k < bin_size - 1:
        check_limit(
            k,
            "k_neighbors",
            MAX_NEIGHBORS,
            f"To draw from all the rows of a bin, pass {bin_size - 1:,} or more.",
        )
