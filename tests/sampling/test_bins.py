"""Where the bins lie, and how large they become."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from sklearn.frozen import FrozenEstimator

from skutility import ControlPointRelevance, FunctionRelevance, KDERelevance
from skutility.sampling import SMOTER
from tests.sampling.cases import (
    HIGH,
    TAILS,
    every_binned_sampler,
    every_sampler,
    every_synthesizer,
    features,
    parents,
    target,
)


def sizes(y):
    return [np.sum(y < -20), np.sum(np.abs(y) <= 20), np.sum(y > 20)]


@every_binned_sampler
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [50, 50, 50]),
        # 1/10 : 1/120 : 1/20 = 12 : 1 : 6
        ({"sampling_strategy": "extreme"}, [95, 8, 47]),
        ({"sampling_strategy": [1, 0.25, 2.5]}, [10, 30, 50]),
        ({"sampling_strategy": np.array([2, 1, 1])}, [20, 120, 20]),
        ({"sampling_strategy": {"rare": 3, "common": 0.5}}, [30, 60, 60]),
        ({"sampling_strategy": {"common": 0}}, [10, 1, 20]),
        ({"undersample": False}, [50, 120, 50]),
    ],
)
def test_sizes_are_as_asked_and_known_after_fit(Sampler, options, expected):
    y = target(n_low=10, n_common=120, n_high=20)
    X = features(y)
    sampler = Sampler(TAILS, random_state=0, **options).fit(X, y)
    assert sampler.bin_is_rare_.tolist() == [True, False, True]
    assert sampler.bin_counts_in_.tolist() == [10, 120, 20]
    assert sampler.bin_counts_out_.tolist() == expected
    assert sampler.n_samples_out_ == sum(expected)
    assert sizes(sampler.fit_resample(X, y)[1]) == expected
    kept = sampler.sample_indices_[~sampler.is_synthetic_]
    assert set(np.flatnonzero(np.abs(y) > 20)) <= set(kept)


@every_binned_sampler
def test_without_undersampling_the_original_rows_come_first(Sampler):
    y = target()
    X = features(y)
    X_new, y_new = Sampler(HIGH, undersample=False).fit_resample(X, y)
    assert_array_equal(X_new[:100], X)
    assert_array_equal(y_new[:100], y)


def test_thinning_favours_no_part_of_a_bin():
    y = np.r_[np.linspace(0, 9, 4000), 30, 40]
    y_new = SMOTER(HIGH, random_state=0).fit_resample(features(y), y)[1]
    assert y_new[y_new < 10].mean() == pytest.approx(4.5, abs=0.15)


def test_extreme_leaves_no_bin_empty():
    y = target(n_low=2, n_common=500, n_high=2)
    sampler = SMOTER(TAILS, sampling_strategy="extreme").fit(features(y), y)
    assert sampler.bin_counts_out_[1] == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [([10, 50, 60], [30, 30, 60]), ([50, 20, 50], [50, 20, 50])],
)
def test_a_bin_that_cannot_reach_its_share_leaves_the_rest_to_others(before, after):
    y = target(n_low=before[0], n_common=before[1], n_high=before[2])
    assert sizes(SMOTER(TAILS).fit_resample(features(y), y)[1]) == after


@given(
    counts=st.lists(st.integers(2, 300), min_size=2, max_size=7),
    strategy=st.sampled_from(["balance", "extreme"]),
)
def test_any_bins_keep_about_their_total(counts, strategy):
    levels = np.arange(len(counts))
    zigzag = ControlPointRelevance(np.c_[levels, levels % 2])
    y = np.repeat(levels, counts)
    sampler = SMOTER(zigzag, sampling_strategy=strategy).fit(y[:, None], y)
    change = sampler.bin_counts_out_ - counts
    assert (change[1::2] >= 0).all()
    assert (change[::2] <= 0).all()
    assert sampler.bin_counts_out_.min() >= 1
    assert abs(change.sum()) <= len(counts)


@every_binned_sampler
def test_low_and_high_extremes_never_mix(Sampler):
    y = target(n_low=6, n_high=6)
    sampler = Sampler(TAILS, random_state=0)
    y_new = sampler.fit_resample(features(y), y)[1][sampler.is_synthetic_]
    sources, neighbors = parents(sampler)
    assert_array_equal(np.sign(y[sources]), np.sign(y[neighbors]))
    assert np.abs(y_new).min() > 25


def test_a_crossing_counts_even_where_no_data_lie():
    points = [(0, 0), (10, 1), (20, 0), (30, 1), (40, 0), (50, 1), (60, 0)]
    y = np.array([0, 1, 9, 10, 30, 31, 39, 40, 60, 61])
    sampler = SMOTER(ControlPointRelevance(points)).fit(features(y), y)
    assert_array_equal(sampler.bin_ranges_, y.reshape(5, 2))
    assert sampler.bin_is_rare_.tolist() == [False, True, True, False, False]


def test_a_row_exactly_on_the_threshold_is_rare():
    y = np.array([0.0, 0.1, 0.2, 0.49, 0.5, 1.0])
    linear = FunctionRelevance(lambda y: y, domain=(0, 1))
    sampler = SMOTER(linear, threshold=0.5).fit(features(y), y)
    assert sampler.bin_ranges_.tolist() == [[0, 0.49], [0.5, 1]]


def test_rare_values_between_two_modes_get_their_own_bin():
    y = np.r_[np.linspace(-0.2, 0.2, 50), 4, 5, 6, np.linspace(9.8, 10.2, 50)]
    sampler = SMOTER(KDERelevance(bandwidth=0.5)).fit(features(y), y)
    assert sampler.bin_counts_in_.tolist() == [50, 3, 50]


@every_sampler
def test_without_rare_rows_the_data_are_unchanged(Sampler):
    y = target(n_high=0)
    X = features(y)
    with pytest.warns(UserWarning, match="no (rare|relevant) rows") as caught:
        X_new, y_new = Sampler(FrozenEstimator(HIGH)).fit_resample(X, y)
    assert caught[0].filename == __file__
    assert_array_equal(X_new, X)
    assert_array_equal(y_new, y)
    assert not np.shares_memory(X_new, X)


@every_binned_sampler
@pytest.mark.parametrize("strategy", ["balance", "extreme", {"rare": 2}])
def test_without_common_rows_the_data_are_unchanged(Sampler, strategy):
    y = target(n_low=5, n_common=0)
    with pytest.warns(UserWarning, match="no common rows.*threshold=0.8"):
        _, y_new = Sampler(TAILS, sampling_strategy=strategy).fit_resample(
            features(y), y
        )
    assert_array_equal(y_new, y)


@every_synthesizer
def test_a_bin_of_one_row_is_copied_with_a_warning(Sampler):
    y = target(n_low=1, n_common=50, n_high=9)
    X = features(y)
    with pytest.warns(UserWarning, match="only one row, so its 19 new") as caught:
        X_new, y_new = Sampler(TAILS, random_state=0).fit_resample(X, y)
    assert caught[0].filename == __file__
    assert_array_equal(X_new[y_new < -20], np.repeat(X[y < -20], 20, axis=0))
    assert len(np.unique(y_new[y_new > 20])) > 15


@pytest.mark.parametrize("n_columns", [2, 12])
@pytest.mark.parametrize("n_rare", [2, 3, 5])
def test_a_bin_smaller_than_k_uses_all_its_other_rows(n_rare, n_columns):
    y = target(n_common=600, n_high=n_rare)
    sampler = SMOTER(HIGH, random_state=0)
    sampler.fit_resample(features(y, n_columns), y)
    rare = np.flatnonzero(y > 20)
    pairs = {(a, b) for a in rare for b in rare if a != b}
    assert set(zip(*parents(sampler), strict=True)) == pairs
