"""Good and bad forms of one column of numbers, shared by the tests of every room."""

import numpy as np
import pandas as pd
import polars as pl
import pytest


def _read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def _shuffled_index(values):
    return pd.Series(values, index=np.random.default_rng(0).permutation(len(values)))


# Each turns a float64 array of whole numbers in [0, 127] into an equivalent input.
FORMS = {
    "list": lambda v: v.tolist(),
    "tuple": lambda v: tuple(v.tolist()),
    "read-only": _read_only,
    "strided": lambda v: np.repeat(v, 2)[::2],
    "column": lambda v: v[:, None],
    "object": lambda v: v.astype(object),
    "uint8": lambda v: v.astype(np.uint8),
    "int8": lambda v: v.astype(np.int8),
    "float32": lambda v: v.astype(np.float32),
    "shuffled index": _shuffled_index,
    "offset index": lambda v: pd.Series(v, index=np.arange(len(v)) + 7, name="flow"),
    "nullable integers": lambda v: pd.Series(v).astype("Int64"),
    "pandas frame": lambda v: pd.DataFrame({"level": v}),
    "polars series": lambda v: pl.Series("flow", v),
    "polars frame": lambda v: pl.DataFrame({"level": v}),
}


def _with(item):
    return lambda v: [*v[:3].tolist(), item, *v[4:-1].tolist(), item]


def _dates(values):
    return np.datetime64("2020-01-01") + values.astype(int).astype("timedelta64[D]")


_MISSING = r"2 of \d+, the first at position 3"

# Each spoils such an array; the pattern is what the ValueError must say.
FAULTS = {
    "nan": (_with(np.nan), _MISSING),
    "inf": (_with(-np.inf), _MISSING),
    "none": (_with(None), _MISSING),
    "pandas NA": (lambda v: pd.Series(_with(pd.NA)(v), dtype="Float64"), _MISSING),
    "object NA": (lambda v: pd.Series(_with(pd.NA)(v), dtype=object), _MISSING),
    "polars null": (lambda v: pl.Series(_with(None)(v)), _MISSING),
    "masked": (lambda v: np.ma.masked_equal(_with(-1.0)(v), -1.0), _MISSING),
    "text": (_with("1,5"), "text: '1,5' at position 3"),
    "numbers as text": (lambda v: pd.Series(v.astype(str)), "text"),
    "dates": (_dates, "dates"),
    "pandas dates": (lambda v: pd.Series(_dates(v)).dt.tz_localize("UTC"), "dates"),
    "complex": (lambda v: v + 1j, "Complex"),
    "empty": (lambda v: v[:0], "empty"),
    "several columns": (lambda v: np.c_[v, v], "MultiOutputRegressor"),
}

BAD_WEIGHTS = {
    "negative": (lambda n: np.r_[-1.0, np.ones(n - 1)], "sample_weight.*negative"),
    "all zero": (np.zeros, "sample_weight.*zero"),
    "nan": (lambda n: np.r_[np.nan, np.ones(n - 1)], "sample_weight.*finite"),
    "too few": (lambda n: np.ones(n - 1), "sample_weight.*same length"),
}

every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
every_fault = pytest.mark.parametrize(("spoil", "message"), FAULTS.values(), ids=FAULTS)
every_bad_weight = pytest.mark.parametrize(
    ("make_weights", "message"), BAD_WEIGHTS.values(), ids=BAD_WEIGHTS
)


def whole_numbers(n=60, seed=0):
    """Return a skewed target with outliers, and noisy predictions, all in [0, 127]."""
    rng = np.random.default_rng(seed)
    y = np.r_[120.0, 100.0, 90.0, rng.lognormal(2.7, 0.6, n - 3)]
    return y.clip(0, 127).round(), (y + rng.normal(0, 9, n)).clip(0, 127).round()
