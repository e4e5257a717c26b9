"""Each method against a plain, row-by-row version of its definition."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skutility import ControlPointRelevance
from skutility.sampling import (
    SMOGN,
    SMOTER,
    WERCS,
    GaussianNoiseSampler,
    RandomSampler,
    _neighbors,
)
from tests.sampling.cases import (
    HIGH,
    MIDDLE,
    every_binned_sampler,
    features,
    grow,
    parents,
    target,
    widened,
)


def distance(a, b, ranges, categorical):
    total = 0.0
    for j, (u, v) in enumerate(zip(a, b, strict=True)):
        if math.isnan(u) or math.isnan(v):
            total += math.isnan(u) != math.isnan(v)
        elif j in categorical:
            total += u != v
        else:
            total += ((u - v) / ranges[j]) ** 2
    return math.sqrt(total)


def ranges_of(X):
    return np.nanmax(X, axis=0) - np.nanmin(X, axis=0)


def distances_to_others(X, categorical):
    """Return all distances, with NaN on the diagonal."""
    ranges = ranges_of(X)
    table = np.array([[distance(a, b, ranges, categorical) for b in X] for a in X])
    np.fill_diagonal(table, np.nan)
    return table


def rare_rows(n_numbers, levels=(), missing=0.0, n_rows=40):
    """Return numbers on very different scales, and categories with their positions."""
    rng = np.random.default_rng(n_numbers)
    scales = 10.0 ** rng.integers(-3, 4, n_numbers)
    numbers = rng.lognormal(size=(n_rows, n_numbers)) * scales
    X = np.column_stack([numbers, *(rng.integers(n, size=n_rows) for n in levels)])
    X[rng.random(X.shape) < missing] = np.nan
    return X, list(range(n_numbers, X.shape[1]))


LAYOUTS = {
    "few numbers": rare_rows(2),
    "many numbers": rare_rows(12),
    "two labels": rare_rows(2, [2]),
    "mixed": rare_rows(2, [2, 3, 4]),
    "missing numbers": rare_rows(3, missing=0.15),
    "mixed and missing": rare_rows(3, [2, 3], missing=0.1),
}
every_layout = pytest.mark.parametrize(
    ("X", "categorical"), LAYOUTS.values(), ids=LAYOUTS
)


@pytest.fixture(autouse=True)
def _several_blocks(monkeypatch):
    monkeypatch.setattr(_neighbors, "_BLOCK_ENTRIES", 700)


@every_layout
@pytest.mark.parametrize("k", [1, 5, 35])
def test_smoter_uses_exactly_the_k_nearest_neighbours(X, categorical, k):
    sampler, _, _ = grow(
        SMOTER, X, factor=20 * k, k_neighbors=k, categorical_features=categorical
    )
    sources, neighbors = parents(sampler)
    for row, distances in enumerate(distances_to_others(X, categorical)):
        used = np.unique(neighbors[sources == row])
        assert_allclose(np.sort(distances[used]), np.sort(distances)[:k], atol=1e-9)


@every_layout
def test_smoter_weights_targets_by_inverse_distance(X, categorical):
    y = np.linspace(30, 60, len(X))
    sampler, X_new, y_new = grow(SMOTER, X, y, 5, categorical_features=categorical)
    ranges = ranges_of(X)
    for row, found, a, b in zip(X_new, y_new, *parents(sampler), strict=True):
        to_a, to_b = (distance(row, X[i], ranges, categorical) for i in (a, b))
        weights = [to_b, to_a] if to_a + to_b else None
        assert found == pytest.approx(np.average(y[[a, b]], weights=weights))


def test_smoter_rows_are_spread_evenly_along_the_segment():
    X, _ = LAYOUTS["many numbers"]
    sampler, X_new, _ = grow(SMOTER, X, factor=60)
    a, b = parents(sampler)
    shares = (X_new - X[a]) / (X[b] - X[a])
    assert np.ptp(shares, axis=1).max() < 1e-9
    levels = np.linspace(0, 1, 5)
    assert_allclose(np.quantile(shares[:, 0], levels), levels, atol=0.04)


def test_smoter_takes_each_category_from_either_parent():
    X = np.array([["a", "x"], ["b", "y"]])
    _, X_new, y_new = grow(SMOTER, X, [30.0, 50.0], factor=500)
    labels = np.array(["".join(row) for row in X_new])
    for label, expected in {"ax": 30, "ay": 40, "bx": 40, "by": 50}.items():
        assert np.mean(labels == label) == pytest.approx(0.25, abs=0.05)
        assert_allclose(y_new[labels == label], expected)


def test_equal_parents_give_the_mean_of_their_targets():
    _, X_new, y_new = grow(SMOTER, np.full((2, 3), 0.1), [30.0, 50.0])
    assert (X_new == 0.1).all()
    assert (y_new == 40).all()


@pytest.mark.parametrize("n_columns", [1, 12])
def test_tied_rows_are_all_used_as_neighbours_but_never_of_themselves(n_columns):
    X = np.repeat([[0.0], [1.0]], 100, axis=0) * np.ones(n_columns)
    sources, neighbors = parents(grow(SMOTER, X)[0])
    assert (sources != neighbors).all()
    assert_array_equal(X[sources], X[neighbors])
    assert len(set(neighbors)) > 190


def test_one_far_outlier_does_not_blur_the_other_neighbours():
    X = np.r_[features(range(30), 12), np.full((1, 12), -1e9)]
    sources, neighbors = parents(grow(SMOTER, X, k_neighbors=1)[0])
    nearest = np.nanargmin(distances_to_others(X, []), axis=1)
    assert_array_equal(neighbors[sources < 30], nearest[sources[sources < 30]])


@pytest.mark.parametrize("n_labels", [127, 128, 129, 300])
def test_many_labels_are_told_apart(n_labels):
    labels = np.tile(np.arange(n_labels), 2)
    X = np.c_[labels, np.random.default_rng(0).random(len(labels)) / 2]
    X[0, 1] = 1.0
    sampler, _, _ = grow(SMOTER, X, factor=2, k_neighbors=1, categorical_features=[0])
    sources, neighbors = parents(sampler)
    assert_array_equal(labels[sources], labels[neighbors])


@every_binned_sampler
def test_every_rare_row_is_a_source_equally_often(Sampler):
    sources, _ = parents(grow(Sampler, features(range(10)), factor=3.5)[0])
    assert sorted(np.bincount(sources)) == [2] * 5 + [3] * 5


def test_noise_follows_the_standard_deviation_in_the_bin():
    y = target(n_common=50, n_high=5)
    X = features(y) * np.where(y > 20, 1, 1000)[:, None] * [1, 1e-3, 50]
    X, y = widened(X, y)
    sampler = GaussianNoiseSampler(
        MIDDLE, sampling_strategy={"rare": 800}, perturbation=0.1, random_state=0
    )
    new = np.column_stack(sampler.fit_resample(X, y))[sampler.is_synthetic_]
    old = np.c_[X, y]
    spread = old[(y > 20) & (y < 100)].std(axis=0, ddof=1)
    noise = (new - old[parents(sampler)[0]]) / spread / 0.1
    assert_allclose(noise.mean(axis=0), 0, atol=0.06)
    assert_allclose(np.cov(noise.T), np.eye(4), atol=0.08)
    assert np.mean(np.abs(noise) < 1) == pytest.approx(0.683, abs=0.02)


def test_noise_draws_categories_by_their_frequency_in_the_bin():
    X = np.array([*"aaabc", *"z" * 20])[:, None]
    y = np.r_[30.0:35, np.zeros(20)]
    sampler = GaussianNoiseSampler(HIGH, sampling_strategy=[1, 900], random_state=0)
    new = sampler.fit_resample(X, y)[0][sampler.is_synthetic_, 0]
    labels, counts = np.unique(new[parents(sampler)[0] == 4], return_counts=True)
    assert labels.tolist() == ["a", "b", "c"]
    assert_allclose(counts / counts.sum(), [0.6, 0.2, 0.2], atol=0.05)


@every_layout
@pytest.mark.parametrize("n_rows", [39, 40])
def test_smogn_interpolates_only_within_half_the_median(X, categorical, n_rows):
    X = X[:n_rows]
    sampler, _, _ = grow(
        SMOGN, X, factor=200, k_neighbors=8, categorical_features=categorical
    )
    sources, neighbors = parents(sampler)
    for row, distances in enumerate(distances_to_others(X, categorical)):
        nearest = np.argsort(distances)[:8]
        safe = {i for i in nearest if distances[i] < np.nanmedian(distances) / 2}
        # A noisy row is its own neighbour.
        expected = safe | ({row} if len(safe) < 8 else set())
        assert set(neighbors[sources == row]) == expected


@pytest.mark.parametrize(("perturbation", "size"), [(0.02, 0.02), (3.0, 0.5)])
def test_smogn_noise_is_the_smaller_of_perturbation_and_safe_distance(
    perturbation, size
):
    # The only other row is one range away, so the safe distance is 0.5.
    X, y = widened(np.array([[0.0], [8.0]]), np.array([30.0, 50.0]))
    sampler = SMOGN(
        MIDDLE,
        sampling_strategy={"rare": 2000},
        perturbation=perturbation,
        random_state=0,
    )
    X_new, y_new = (part[4:] for part in sampler.fit_resample(X, y))
    sources, _ = parents(sampler)
    assert np.std(X_new - X[sources]) == pytest.approx(size * 8 / 2**0.5, rel=0.05)
    assert np.std(y_new - y[sources]) == pytest.approx(size * 20 / 2**0.5, rel=0.05)


def test_smogn_median_from_a_sample_is_close_to_the_exact_one(monkeypatch):
    monkeypatch.setattr(_neighbors, "MEDIAN_SAMPLE", 300)
    X = np.linspace(0, 1, 600)[:, None]
    sampler, _, _ = grow(SMOGN, X, factor=4, k_neighbors=200)
    sources, neighbors = parents(sampler)
    gaps = np.abs(X - X.T)
    used = gaps[sources, neighbors] / (np.median(gaps, axis=1)[sources] / 2)
    assert 0.9 < used.max() < 1.2
    assert 0.05 < np.mean(sources == neighbors) < 0.3


def test_the_random_sampler_only_repeats_and_drops_rows():
    y = target(n_common=99, n_high=1)
    X = features(y)
    sampler = RandomSampler(HIGH, random_state=0)
    X_new, y_new = sampler.fit_resample(X, y)
    assert_array_equal(np.c_[X_new, y_new], np.c_[X, y][sampler.sample_indices_])
    assert np.sum(y_new > 20) == len(np.unique(y_new[y_new < 20])) == 50


LINEAR = ControlPointRelevance([(0, 0, 1), (1, 1, 1)])


def test_wercs_copies_in_proportion_to_relevance():
    y = np.repeat([0, 0.25, 0.75, 1], 1000)
    sampler = WERCS(LINEAR, oversample_fraction=2, random_state=0)
    copies = sampler.fit_resample(y[:, None], y)[1][sampler.is_synthetic_]
    values, counts = np.unique(copies, return_counts=True)
    assert values.tolist() == [0.25, 0.75, 1]
    assert_allclose(counts / 8000, [1 / 8, 3 / 8, 4 / 8], atol=0.02)


def test_wercs_removes_in_proportion_to_irrelevance():
    y = np.repeat([0, 0.25, 0.75, 1], 50_000)
    sampler = WERCS(LINEAR, undersample_fraction=0.02, random_state=0)
    kept = sampler.fit_resample(y[:, None], y)[1][~sampler.is_synthetic_]
    removed = 50_000 - np.unique(kept, return_counts=True)[1]
    assert removed[-1] == 0
    assert_allclose(removed / 4000, [4 / 8, 3 / 8, 1 / 8, 0], atol=0.025)


@pytest.mark.parametrize(
    ("options", "n_kept", "n_added"),
    [
        ({}, 50, 50),
        ({"oversample_fraction": 0}, 50, 0),
        ({"undersample_fraction": 0}, 100, 50),
        ({"oversample_fraction": 1.5, "undersample_fraction": 0.29}, 71, 150),
    ],
)
def test_wercs_sizes_are_shares_of_the_rows(options, n_kept, n_added):
    y = target()
    X = features(y)
    sampler = WERCS(HIGH, random_state=0, **options)
    X_new, y_new = sampler.fit_resample(X, y)
    assert sampler.is_synthetic_.tolist() == [False] * n_kept + [True] * n_added
    assert_array_equal(X_new, X[sampler.sample_indices_])
    assert_array_equal(y_new, y[sampler.sample_indices_])


def test_wercs_never_removes_a_fully_relevant_row():
    y = target(n_common=10, n_high=90)
    sampler = WERCS(HIGH, random_state=0)
    with pytest.warns(UserWarning, match="remove 50 rows, but only 10 have φ < 1"):
        sampler.fit_resample(features(y), y)
    kept = sampler.sample_indices_[~sampler.is_synthetic_]
    assert_array_equal(kept, np.flatnonzero(y > 20))


def test_wercs_refuses_to_leave_nothing():
    sampler = WERCS(LINEAR, oversample_fraction=0, undersample_fraction=1)
    with pytest.raises(ValueError, match="nothing would be left"):
        sampler.fit([[1], [2]], [0.2, 0.6])
