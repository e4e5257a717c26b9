"""Intervals and folds for rows that come in groups."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_validate

from skutility import (
    ControlPointRelevance,
    TargetStratifiedGroupKFold,
    Utility,
    compare_predictions,
)
from tests.model_selection.intervals import interval

GAPS = np.random.default_rng(0).normal(-1, 1, 60)
GROUPS = np.arange(60) % 12


@pytest.mark.parametrize(("n_groups", "size"), [(8, 50), (300, 10), (6_000, 3)])
def test_the_interval_is_students_for_the_groups_totals(n_groups, size):
    rng = np.random.default_rng(0)
    groups = rng.permutation(n_groups * size) % n_groups
    gaps = rng.normal(-5, 1, n_groups)[groups] + rng.normal(size=len(groups))
    spread = np.bincount(groups, gaps).std(ddof=1) * np.sqrt(n_groups)
    low, high = interval(0 * gaps, gaps, groups=groups)
    assert high - low == pytest.approx(
        2 * stats.t.ppf(0.975, n_groups - 1) * spread, rel=0.06
    )


def test_blocks_are_runs_of_the_given_rows_even_if_some_weigh_nothing():
    weights = np.arange(60) % 5
    # Neighbouring blocks are unlike, so nothing carries over.
    gaps = GAPS - 9 * (np.arange(60) // 7 % 2)
    found = interval(0 * gaps, gaps, block_size=7, sample_weight=weights)
    kept = np.flatnonzero(weights)
    options = {"groups": kept // 7, "sample_weight": weights[kept]}
    assert found == pytest.approx(interval(0 * gaps[kept], gaps[kept], **options))


def test_blocks_allow_for_what_carries_over_from_one_to_the_next():
    # Each shock lasts ten rows, so it adds 10² to the variance of the total.
    shocks = np.random.default_rng(0).normal(size=50_009)
    gaps = np.convolve(shocks, np.ones(10), "valid") - 5
    low, high = interval(0 * gaps, gaps, block_size=10, n_resamples=6_000)
    assert high - low == pytest.approx(2 * 1.96 * 10 * np.sqrt(50_000), rel=0.06)


@pytest.mark.parametrize(
    "labels",
    [
        -GROUPS[:, None] / 2,
        [1 if g == 0 else str(g) for g in GROUPS],
        pd.Series(GROUPS.astype(str), dtype="category"),
        pd.Series(pd.to_datetime(GROUPS, unit="D", utc=True)),
        pl.Series(GROUPS.astype(str)),
    ],
)
def test_labels_of_any_type_give_the_same_interval(labels):
    expected = interval(0 * GAPS, GAPS, groups=GROUPS)
    assert (interval(0 * GAPS, GAPS, groups=labels) == expected).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": GROUPS, "block_size": 2}, "not both"),
        ({"groups": GROUPS[1:]}, "groups has 59"),
        ({"groups": "shop"}, "one column of labels"),
        ({"groups": 0 * GROUPS}, "at least two groups"),
        ({"groups": [*GROUPS[1:], None]}, "missing value at position 59"),
        ({"groups": np.r_[GROUPS[1:], np.nan]}, "missing value at position 59"),
        ({"groups": pd.array([None, *"a" * 59], "string")}, "missing value"),
        ({"groups": [{}] * 60}, "must hold labels"),
        ({"block_size": 0}, "block_size must be an integer"),
        ({"block_size": 10**30}, "makes only one of 60 rows"),
    ],
)
def test_bad_groups_and_blocks_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        interval(0 * GAPS, GAPS, **options)


def test_many_events_in_few_blocks_get_no_verdict():
    y = np.r_[np.ones(72), np.zeros(888)]
    utility = Utility(ControlPointRelevance([(0, 0), (1, 1)]))
    result = compare_predictions(
        y, {"a": y, "b": 0 * y}, utility=utility, block_size=24
    )
    assert result.too_few_cases
    assert "960 cases in 40 blocks, 72 relevant" in str(result)
    assert "72, worth 3 in their blocks" in str(result)


@pytest.mark.parametrize("n_splits", [2, 5, 12])
@pytest.mark.parametrize("y", [GAPS, 0 * GAPS, GAPS > 0])
def test_each_group_is_tested_once_and_whole(y, n_splits):
    tested = []
    for train, test in TargetStratifiedGroupKFold(n_splits).split(y, y, GROUPS):
        assert len(test) > 0
        assert sorted([*train, *test]) == list(range(60))
        assert not set(GROUPS[train]) & set(GROUPS[test])
        tested += list(test)
    assert sorted(tested) == list(range(60))


@pytest.mark.parametrize("sign", [1, -1])
def test_rare_values_beside_a_heap_of_zeros_go_to_different_folds(sign):
    y, groups = np.zeros(200), np.arange(200) // 10
    y[::50] = sign
    splits = TargetStratifiedGroupKFold(4).split(y, y, groups)
    assert [(len(test), y[test].sum()) for _, test in splits] == [(50, sign)] * 4


def test_rare_values_are_spread_more_evenly_than_by_group_k_fold():
    rng = np.random.default_rng(0)
    groups = rng.integers(200, size=4000)
    y = rng.normal(size=200)[groups] + rng.normal(size=4000)
    rare = np.abs(y) > 2.5
    ours, plain = (
        np.std([rare[test].sum() for _, test in cv.split(y, y, groups)])
        for cv in (TargetStratifiedGroupKFold(), GroupKFold())
    )
    assert ours < plain / 3


def test_the_splitter_asks_for_groups_under_routing():
    options = {"cv": TargetStratifiedGroupKFold(3), "params": {"groups": GROUPS}}
    with config_context(enable_metadata_routing=True):
        result = cross_validate(Ridge(), GAPS[:, None], GAPS, **options)
    assert len(result["test_score"]) == 3


def test_the_splitter_refuses_too_few_groups_or_none():
    with pytest.raises(ValueError, match="number of groups: 12"):
        TargetStratifiedGroupKFold(13).split(GAPS, GAPS, GROUPS)
    with pytest.raises(ValueError, match="groups is None"):
        TargetStratifiedGroupKFold().split(GAPS, GAPS)
