"""New numbers are right whatever their sign, size and dtype."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skutility.sampling import SMOTER, GaussianNoiseSampler
from skutility.sampling._arithmetic import between, moved
from tests.sampling.cases import (
    HIGH,
    every_binned_sampler,
    features,
    grow,
    parents,
    target,
)

every_integer = pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "i8", "u8"])


def integers(dtype):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return st.sampled_from([low, high]) | st.integers(low, high)


@every_integer
@given(data=st.data(), step=st.floats(-300, 300) | st.floats(allow_nan=False))
def test_integers_move_exactly_and_stop_at_their_limits(dtype, data, step):
    start, limits = data.draw(integers(dtype)), np.iinfo(dtype)
    exact = start + round(min(max(step, -1e30), 1e30))
    expected = min(max(exact, limits.min), limits.max)
    assert moved(np.array([start], dtype), np.array([step])).tolist() == [expected]


@every_integer
@given(data=st.data(), share=st.floats(0, 1))
def test_integers_are_interpolated_without_wrap_around(dtype, data, share):
    a, b = data.draw(integers(dtype)), data.draw(integers(dtype))
    found = int(
        between(np.array([a], dtype), np.array([b], dtype), np.array([share]))[0]
    )
    assert min(a, b) <= found <= max(a, b)
    assert abs(found - (a + Fraction(share) * (b - a))) <= 0.5 + abs(b - a) * 1e-15


@every_binned_sampler
def test_a_feature_of_mixed_sign_is_not_clipped(Sampler):
    X = np.linspace(-5, 5, 20)[:, None]
    _, X_new, _ = grow(Sampler, X)
    assert np.mean(X_new < 0) == pytest.approx(0.5, abs=0.05)
    assert (X_new != 0).all()


@every_binned_sampler
@pytest.mark.parametrize(("scale", "shift"), [(1e150, 0), (1e-150, 0), (1, 1e9)])
def test_units_do_not_matter(Sampler, scale, shift):
    y = target(n_common=90, n_high=10)
    X = features(y, 12)
    X_new, y_new = Sampler(random_state=0).fit_resample(X, y)
    X_far, y_far = Sampler(random_state=0).fit_resample(
        X * scale + shift, y * scale + shift
    )
    assert_allclose((X_far - shift) / scale, X_new, atol=1e-5)
    assert_allclose((y_far - shift) / scale, y_new, atol=1e-4)


@every_binned_sampler
def test_large_integers_behave_like_small_ones(Sampler):
    X = (features(range(15)) * 300).astype(np.int64)
    assert_array_equal(grow(Sampler, X + 2**62)[1] - 2**62, grow(Sampler, X)[1])


@every_binned_sampler
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble])
def test_the_largest_floats_do_not_overflow(Sampler, dtype):
    largest = min(np.finfo(dtype).max, np.finfo(np.float64).max)
    X = np.array([[-largest], [0], [largest]], dtype)
    _, X_new, y_new = grow(Sampler, X)
    assert X_new.dtype == dtype
    assert np.isfinite(X_new).all()
    assert np.isfinite(y_new).all()


def test_noise_does_not_wrap_unsigned_integers():
    X = np.array([[0], [255]], dtype=np.uint8)
    sampler, X_new, _ = grow(GaussianNoiseSampler, X, perturbation=0.1)
    assert 0 < np.abs(X_new - X[parents(sampler)[0]].astype(int)).max() < 80


def test_noise_keeps_decimals_within_their_precision():
    X = pl.DataFrame(
        {"a": [Decimal("0.99"), Decimal("-0.99"), None]}, {"a": pl.Decimal(2, 2)}
    )
    sampler = GaussianNoiseSampler(HIGH, sampling_strategy=[1, 20], random_state=0)
    X_new, _ = sampler.fit_resample(X, [30, 40, 0])
    assert X_new["a"].null_count() == 1
    assert X_new["a"].n_unique() > 3


@every_binned_sampler
def test_infinite_features_are_copied_and_spoil_nothing_else(Sampler):
    X = features(range(12))
    X[0, 0], X[1, 0] = np.inf, -np.inf
    sampler, X_new, y_new = grow(Sampler, X)
    sources, neighbors = parents(sampler)
    assert not np.isnan(X_new).any()
    assert np.isfinite(y_new).all()
    assert np.isfinite(X_new[(sources > 1) & (neighbors > 1)]).all()


def test_interpolation_keeps_the_share_of_missing_values():
    _, X_new, _ = grow(SMOTER, np.array([[np.nan, 0], [1.0, 1]]), factor=500)
    assert np.isnan(X_new[:, 0]).mean() == pytest.approx(0.5, abs=0.05)
