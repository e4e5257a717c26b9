"""New rows are ones that could exist."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skutility.sampling import SMOTER, GaussianNoiseSampler
from tests.sampling.cases import HIGH, every_synthesizer, features, parents, target

Y = target(n_common=240, n_high=60)
RNG = np.random.default_rng(4)
TABLE = pd.DataFrame(
    {
        "rain": RNG.gamma(2, 10, 300),
        "paved": RNG.integers(2, size=300),
        "soil": RNG.choice(["clay", "loam", "sand"], 300),
        "bank": RNG.choice(["left", "right"], 300),
        "site": pd.Categorical(RNG.integers(12, size=300), categories=range(13)),
    }
)
GROUPS = ["soil", "bank", "site"]


def resample(Sampler, X, y=Y, **options):
    if Sampler is not SMOTER:
        options.setdefault("perturbation", 0.5)
    sampler = Sampler(HIGH, sampling_strategy={"rare": 10}, random_state=0, **options)
    return sampler, *sampler.fit_resample(X, y)


def as_frame(X, names):
    return pd.DataFrame(np.asarray(X).astype(float), columns=names)


@every_synthesizer
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2", object])
def test_new_values_stay_within_what_each_column_has_shown(Sampler, dtype):
    score = RNG.normal(95, 10, 300).clip(0, 100)
    area = RNG.exponential(500, 300) * (RNG.random(300) < 0.1)
    X, y = np.c_[score, area].astype(dtype), Y.clip(max=50)
    _, X_new, y_new = resample(Sampler, X, y)
    assert_array_equal(X_new.min(axis=0), X.min(axis=0))
    assert_array_equal(X_new.max(axis=0), X.max(axis=0))
    assert y_new.max() == 50
    assert len(np.unique(X_new[:, 1])) > len(np.unique(X[:, 1]))


def test_the_range_is_the_columns_and_not_the_bins():
    _, X_new, y_new = resample(GaussianNoiseSampler, Y[:, None])
    assert ((X_new > 10) & (X_new < 30)).any()
    assert ((y_new > 10) & (y_new < 30)).any()


@pytest.mark.parametrize("perturbation", [1, 1.7e308])
def test_any_noise_stops_at_finite_ends_in_the_columns_own_type(perturbation):
    fine = Decimal("0.1234567890123456789012")
    X = pd.DataFrame(
        {
            "gaps": np.r_[np.inf, -np.inf, np.nan, RNG.random(297)],
            "large": pd.array([None, *(2**62 + RNG.integers(1, 99, 299))], "Int64"),
            "decimal": [fine * int(i) for i in RNG.integers(1, 9, 300)],
        }
    )
    _, X_new, _ = resample(GaussianNoiseSampler, X, perturbation=perturbation)
    for name in X:
        old, new = (
            [v for v in frame[name].dropna().tolist() if abs(v) != np.inf]
            for frame in (X, X_new)
        )
        assert (min(new), max(new)) == (min(old), max(old)), name


FORMS = {
    "booleans": lambda frame: frame,
    "floats": lambda frame: frame.astype(float),
    "bytes": lambda frame: frame.astype(dict.fromkeys(frame.columns[1:], "uint8")),
    "nullable": lambda frame: frame.convert_dtypes(),
    "sparse columns": lambda frame: frame.astype(pd.SparseDtype(float, 0)),
    "array": lambda frame: frame.to_numpy(float),
    "objects": lambda frame: frame.to_numpy(object),
    "polars": lambda frame: pl.DataFrame(frame.to_dict("list")),
}


@every_synthesizer
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_new_row_has_exactly_one_1_in_each_group(Sampler, form):
    encoded = pd.get_dummies(TABLE)
    new = as_frame(resample(Sampler, form(encoded))[1], encoded.columns)
    assert new.drop(columns="rain").isin([0, 1]).all(axis=None)
    for group in GROUPS:
        assert (new.filter(like=group).sum(axis=1) == 1).all(), group


@every_synthesizer
@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("drop_first", [False, True])
def test_groups_are_found_in_any_order_and_with_a_level_dropped(
    Sampler, named, drop_first
):
    encoded = pd.get_dummies(TABLE, drop_first=drop_first, dtype=float)
    encoded = encoded.sample(frac=1, axis=1, random_state=0)
    mask = (encoded.columns != "rain") & named
    X_new = resample(Sampler, encoded.to_numpy(), categorical_features=mask)[1]
    new = as_frame(X_new, encoded.columns)
    for group in GROUPS:
        sums = set(new.filter(like=group).sum(axis=1))
        assert sums == ({0, 1} if drop_first else {1}), group


@every_synthesizer
def test_a_group_that_is_missing_in_some_rows_stays_whole(Sampler):
    encoded = pd.get_dummies(TABLE["soil"], dtype=float)
    encoded.iloc[::5] = np.nan
    sampler, X_new, _ = resample(Sampler, np.c_[encoded, features(Y)])
    group = X_new[sampler.is_synthetic_, :3]
    missing = np.isnan(group).all(axis=1)
    assert 0.1 < missing.mean() < 0.4
    assert (group[~missing].sum(axis=1) == 1).all()


def test_noise_draws_a_group_by_its_frequency_in_the_bin():
    X = np.eye(4)[[0, 0, 0, 1, 2, *[3] * 20]]
    sampler = GaussianNoiseSampler(HIGH, sampling_strategy=[1, 900], random_state=0)
    new = sampler.fit_resample(X, np.r_[30.0:35, np.zeros(20)])[0][25:]
    from_last = new[parents(sampler)[0] == 4]
    assert_allclose(from_last.mean(axis=0), [0.6, 0.2, 0.2, 0], atol=0.05)


@pytest.mark.parametrize("n_common", [0, 5000])
def test_separate_groups_are_mixed_like_separate_categories(n_common):
    # Only the last rows show that the groups are separate.
    first = [0, 1, *[0] * n_common, 0, 1]
    second = [0, 1, *[0] * n_common, 1, 0]
    X = np.c_[np.eye(2)[first], np.eye(2)[second]]
    sampler = SMOTER(HIGH, sampling_strategy=[1, 500], random_state=0)
    new = sampler.fit_resample(X, np.r_[30, 50, np.zeros(n_common + 2)])[0][len(X) :]
    rows, counts = np.unique(new, axis=0, return_counts=True)
    assert rows.tolist() == [[0, 1, 0, 1], [0, 1, 1, 0], [1, 0, 0, 1], [1, 0, 1, 0]]
    assert_allclose(counts / len(new), 0.25, atol=0.05)


@every_synthesizer
def test_a_share_that_is_0_or_1_only_in_the_bin_is_still_a_number(Sampler):
    X = np.where(Y > 20, TABLE["paved"], RNG.random(300))[:, None]
    options = {} if Sampler is GaussianNoiseSampler else {"k_neighbors": 59}
    sampler, X_new, _ = resample(Sampler, X, **options)
    assert not np.isin(X_new[sampler.is_synthetic_], [0, 1]).all()


@every_synthesizer
@pytest.mark.parametrize("encoded", [[], ["shop"], ["region"], ["shop", "region"]])
def test_a_shop_stays_in_its_region_while_other_categories_mix(Sampler, encoded):
    shop = np.random.default_rng(0).integers(12, size=300)
    X = TABLE[["rain", "soil"]].assign(
        shop=shop.astype(str), region=(shop // 4).astype(str)
    )
    X = pd.get_dummies(X, columns=encoded)
    options = {} if Sampler is GaussianNoiseSampler else {"k_neighbors": 59}
    new = resample(Sampler, X, **options)[1]
    assert len(new.filter(regex="shop|region").drop_duplicates()) == 12
    rare = X[Y > 20].drop(columns="rain").drop_duplicates()
    assert len(new[-500:].drop(columns="rain").drop_duplicates()) > len(rare)
