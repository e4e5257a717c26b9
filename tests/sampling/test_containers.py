"""Columns, dtypes and containers come back as they were given."""

import datetime as dt
from decimal import Decimal
from http import HTTPStatus

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse

from skutility.sampling import SMOTER, WERCS, RandomSampler
from tests.sampling.cases import (
    HIGH,
    every_binned_sampler,
    every_sampler,
    every_synthesizer,
    features,
    parents,
    target,
)

try:
    import pyarrow as pa
except ImportError:  # Recent versions do not load beside the oldest supported NumPy.
    pa = None

needs_arrow = pytest.mark.skipif(pa is None, reason="pyarrow cannot be imported")

Y = target(n_common=48, n_high=12)
RNG = np.random.default_rng(3)
WHOLE = RNG.permutation(60) * 1000 - 20_000
LABELS = RNG.choice(["a", "b", "c"], 60).tolist()
DAYS = [dt.datetime(2020, 1, 1) + dt.timedelta(int(i)) for i in RNG.permutation(60)]
MONEY = [Decimal(int(value) * 37).scaleb(-2) for value in WHOLE]


def gaps(values):
    """Leave out values in a quarter of the rare rows, and in some common ones."""
    missing = {*np.flatnonzero(Y > 20)[::4], *np.flatnonzero(Y < 20)[::9]}
    return [None if i in missing else v for i, v in enumerate(np.array(values, object))]


def pandas_frame():
    # Columns whose names start with "n_" are numbers, and must be computed anew.
    columns = {
        "n_float": (WHOLE / 7, "float64"),
        "n_gaps": (gaps(WHOLE / 7), "float64"),
        "n_float32": (WHOLE / 7, "float32"),
        "n_int32": (WHOLE, "int32"),
        "n_nullable": (gaps(WHOLE + 2**62), "Int64"),
        "n_nullable_float": (gaps(WHOLE / 7), "Float32"),
        "n_sparse": (WHOLE.clip(0) / 7, pd.SparseDtype(float, 0)),
        "n_object": (gaps(WHOLE / 7), object),
        "n_object_int": (gaps(WHOLE + 2**62), object),
        "n_decimal": (gaps(MONEY), object),
        "constant": ([0.1] * 60, "float64"),
        "empty": ([None] * 60, "float64"),
        "none": ([None] * 60, object),
        "text": (gaps(LABELS), object),
        "inferred": (gaps(LABELS), None),
        "string": (gaps(LABELS), "string"),
        "category": (gaps(LABELS), pd.CategoricalDtype([*"zcba"], ordered=True)),
        "number_category": (WHOLE, "category"),
        "text_or_number": (np.where(Y > 20, WHOLE.astype(object), "n/a"), object),
        "enum": (gaps([HTTPStatus.OK, HTTPStatus.NOT_FOUND] * 30), object),
        "bool": (WHOLE > 0, bool),
        "nullable_bool": (gaps(WHOLE > 0), "boolean"),
        "zoned": (pd.DatetimeIndex(gaps(DAYS), tz="Europe/Lisbon"), None),
        "object_date": (gaps(DAYS), object),
        "duration": (pd.to_timedelta(WHOLE), None),
        "period": (pd.PeriodIndex(DAYS, freq="D"), None),
        "lists": ([[i, i] for i in range(60)], object),
        "huge": ([10**30 + int(value) for value in WHOLE], object),
    }
    return pd.DataFrame({k: pd.Series(v, dtype=t) for k, (v, t) in columns.items()})


def polars_frame():
    columns = {
        "n_float": (gaps(WHOLE / 7), pl.Float64),
        "n_float32": (WHOLE / 7, pl.Float32),
        "n_int": (gaps(WHOLE + 2**62), pl.Int64),
        "n_decimal": (gaps(MONEY), pl.Decimal(7, 2)),
        "": (gaps(LABELS), pl.String),
        "category": (gaps(LABELS), pl.Categorical),
        "enum": (LABELS, pl.Enum([*"zcba"])),
        "bool": (gaps(WHOLE > 0), pl.Boolean),
        "zoned": (gaps(DAYS), pl.Datetime("ns", "UTC")),
        "lists": ([[i, i] for i in range(60)], pl.List(pl.Int8)),
        "struct": ([{"a": i} for i in range(60)], None),
        "null": ([None] * 60, pl.Null),
    }
    return pl.DataFrame({k: pl.Series(v, dtype=t) for k, (v, t) in columns.items()})


def arrow_table():
    columns = {
        "n_float32": pa.array(gaps(WHOLE / 7), pa.float32()),
        "n_int": pa.array(gaps(WHOLE + 2**62)),
        "n_decimal": pa.array(gaps(MONEY), pa.decimal128(7, 2)),
        "text": pa.array(gaps(LABELS)),
        "bool": pa.array(gaps(WHOLE > 0)),
        "dictionary": pa.array(WHOLE).dictionary_encode(),
        "zoned": pa.array(gaps(DAYS), pa.timestamp("ms", "UTC")),
        "lists": pa.array([[i, i] for i in range(60)]),
    }
    table = pa.table(columns, metadata={"origin": "test"})
    return pa.concat_tables([table[:25], table[25:]])


def arrow_backed_frame():
    return arrow_table().to_pandas(types_mapper=pd.ArrowDtype)


def cells(frame):
    """Return each column as a list, with None for whatever is missing."""
    if pa and isinstance(frame, pa.Table):
        return frame.to_pydict()
    if isinstance(frame, pl.DataFrame):
        return frame.to_dict(as_series=False)
    return {
        name: [None if gap else v for v, gap in zip(s.tolist(), s.isna(), strict=True)]
        for name, s in frame.items()
    }


def schema(frame):
    if pa and isinstance(frame, pa.Table):
        return frame.schema, frame.schema.metadata
    return list(zip(frame.columns, frame.dtypes, strict=True))


every_frame = pytest.mark.parametrize(
    "make",
    [
        pandas_frame,
        polars_frame,
        pytest.param(arrow_table, marks=needs_arrow),
        pytest.param(arrow_backed_frame, marks=needs_arrow),
    ],
)


@every_sampler
@every_frame
def test_frames_keep_their_type_columns_dtypes_and_real_rows(Sampler, make):
    X = make()
    sampler = Sampler(HIGH, random_state=0)
    X_new, _ = sampler.fit_resample(X, Y)
    assert type(X_new) is type(X)
    assert schema(X_new) == schema(X)
    before, after = cells(make()), cells(X_new)
    assert cells(X) == before
    kept = sampler.sample_indices_[~sampler.is_synthetic_]
    for name, old in before.items():
        assert after[name][: len(kept)] == [old[i] for i in kept], name
        for value, a, b in zip(
            after[name][len(kept) :], *parents(sampler), strict=True
        ):
            assert value is not None or None in (old[a], old[b]), name
            assert value is None or (old[a], old[b]) != (None, None), name


@every_synthesizer
@every_frame
def test_only_numbers_get_new_values(Sampler, make):
    X = make()
    before, after = cells(X), cells(Sampler(HIGH, random_state=0).fit_resample(X, Y)[0])
    for name, old in before.items():
        new = [value for value in after[name] if value not in old]
        assert bool(new) == name.startswith("n_"), name
        assert set(map(type, new)) <= set(map(type, old)), name


@every_frame
def test_smoter_cells_lie_between_their_parents_or_come_from_one(make):
    X = make()
    sampler = SMOTER(HIGH, random_state=0)
    before, after = cells(X), cells(sampler.fit_resample(X, Y)[0])
    sources, neighbors = parents(sampler)
    for name, old in before.items():
        new = after[name][-len(sources) :]
        for value, a, b in zip(new, sources, neighbors, strict=True):
            pair = [old[a], old[b]]
            if name.startswith("n_") and None not in pair:
                assert min(pair) <= value <= max(pair), name
            else:
                assert value in pair, name


@every_binned_sampler
def test_dates_of_one_row_stay_together_and_do_not_count_as_distance(Sampler):
    plain = pd.DataFrame(features(Y))
    X = plain.assign(start=DAYS, end=pd.Series(DAYS, dtype=object))
    X_new, y_new = Sampler(HIGH, random_state=0).fit_resample(X, Y)
    assert X_new["start"].tolist() == X_new["end"].tolist()
    assert_array_equal(y_new, Sampler(HIGH, random_state=0).fit_resample(plain, Y)[1])


@every_binned_sampler
def test_a_frame_of_dates_alone_has_a_result(Sampler):
    X_new, y_new = Sampler(HIGH).fit_resample(pd.DataFrame({"day": DAYS}), Y)
    assert set(X_new["day"]) <= set(DAYS)
    assert np.sum(y_new > 20) == 30


@every_sampler
def test_every_container_gives_the_same_rows(Sampler):
    columns = {"a": gaps(WHOLE / 7), "b": WHOLE.tolist(), "c": gaps(LABELS)}
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    forms = [rows, pd.DataFrame(columns), pl.DataFrame(columns)]
    forms += [pa.table(columns)] if pa else []
    results = [Sampler(HIGH, random_state=0).fit_resample(X, Y) for X in forms]
    expected = dict(zip(columns, results[0][0].T.tolist(), strict=True))
    for X_new, y_new in results[1:]:
        assert cells(X_new) == expected
        assert_array_equal(y_new, results[0][1])


@every_sampler
@pytest.mark.parametrize(
    "index",
    [np.arange(60) * 3 + 7, RNG.permutation(60), [0] * 60, pd.DatetimeIndex(DAYS)],
    ids=["filtered", "shuffled", "repeated", "dates"],
)
def test_rows_are_matched_by_position_whatever_the_index(Sampler, index):
    X = pd.DataFrame({"a": pd.array(gaps(WHOLE), "Int64"), "b": LABELS})
    y = pd.Series(Y, index=np.arange(60)[::-1])
    X_new, y_new = Sampler(HIGH, random_state=0).fit_resample(X.set_axis(index), y)
    X_expected, y_expected = Sampler(HIGH, random_state=0).fit_resample(X, Y)
    assert_frame_equal(X_new, X_expected)
    assert_array_equal(y_new, y_expected)
    assert X_new.index.tolist() == y_new.index.tolist() == list(range(60))


@every_sampler
@pytest.mark.parametrize(
    "names",
    [
        pd.Index(["a", "a", "b"], name="sensor"),
        pd.Index([2, "a", 0]),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
    ],
    ids=["repeated", "mixed", "levels"],
)
def test_any_column_names_survive(Sampler, names):
    values = features(Y)
    X = pd.DataFrame(values, columns=names)
    X.attrs["unit"] = "m"
    X_new, _ = Sampler(HIGH, random_state=0).fit_resample(X, Y)
    expected, _ = Sampler(HIGH, random_state=0).fit_resample(values, Y)
    assert_frame_equal(X_new, pd.DataFrame(expected, columns=names))
    assert X_new.attrs == {"unit": "m"}


TARGETS = {
    "float32": lambda y: y.astype(np.float32),
    "uint8": lambda y: y.astype(np.uint8),
    "object": lambda y: y.astype(object),
    "column": lambda y: y[:, None],
    "unnamed series": pd.Series,
    "series": lambda y: pd.Series(y, name=("flow", 1)).astype("Int16"),
    "frame": lambda y: pd.DataFrame({"flow": y}),
    "polars series": lambda y: pl.Series("flow", y).cast(pl.Int32),
    "polars frame": lambda y: pl.DataFrame({"flow": y}),
}
if pa:
    TARGETS["arrow array"] = pa.array
    TARGETS["arrow chunks"] = lambda y: pa.chunked_array([y[:9], y[9:]])


@every_sampler
@pytest.mark.parametrize("form", TARGETS.values(), ids=TARGETS)
def test_the_target_keeps_its_container_name_and_dtype(Sampler, form):
    X, y = features(Y), form(Y.round())
    _, y_new = Sampler(HIGH, random_state=0).fit_resample(X, y)
    _, expected = Sampler(HIGH, random_state=0).fit_resample(X, Y.round())
    assert type(y_new) is type(y)
    for attribute in ("name", "dtype", "type", "columns", "shape"):
        assert str(getattr(y_new, attribute, "")) == str(getattr(y, attribute, ""))
    whole = "int" in str(getattr(y, "dtype", "")).lower()
    found = np.asarray(y_new).astype(float).ravel()
    assert_allclose(found, expected.round() if whole else expected, rtol=1e-6)


@every_binned_sampler
def test_a_categorical_target_is_copied(Sampler):
    y = pd.Series(Y.round(), dtype="category")
    sampler = Sampler(HIGH, random_state=0)
    _, y_new = sampler.fit_resample(features(Y), y)
    assert y_new.dtype == y.dtype
    assert y_new.tolist() == y[sampler.sample_indices_].tolist()


@every_synthesizer
@pytest.mark.parametrize(
    "named", [["b"], [1, 2], (-2, -1), np.array([False, True, True]), pd.Index(["b"])]
)
def test_categorical_features_are_not_treated_as_numbers(Sampler, named):
    X = pd.DataFrame(features(Y), columns=["a", "b", "b"])
    data = X if isinstance(named[0], str) else X.to_numpy()
    sampler = Sampler(HIGH, categorical_features=named, random_state=0)
    X_new = np.asarray(sampler.fit_resample(data, Y)[0])
    assert np.isin(X_new, X).all(axis=0).tolist() == [False, True, True]


def test_a_list_of_floats_and_large_integers_is_not_rounded():
    X = [[0.5 * i, 2**60 + i] for i in range(60)]
    X_new, _ = SMOTER(HIGH, undersample=False).fit_resample(X, Y)
    assert X_new[:60].tolist() == X


@pytest.mark.parametrize(
    "form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array]
)
@pytest.mark.parametrize("Sampler", [WERCS, RandomSampler])
def test_copying_keeps_sparse_input_sparse(Sampler, form):
    X = features(Y).clip(0).astype(np.float32)
    sampler = Sampler(HIGH, random_state=0)
    X_new, _ = sampler.fit_resample(form(X), Y)
    assert type(X_new) is form
    assert_array_equal(X_new.toarray(), X[sampler.sample_indices_], strict=True)
