"""Absurd sizes are cheap or refused at once, under a cap on memory."""

import numpy as np
import pytest
from scipy import sparse

from skutility.sampling import SMOTER, WERCS, RandomSampler
from tests.capped import check_under_cap
from tests.sampling.cases import HIGH, features, grow, parents, target

SETUP = """
import time
from skutility import ControlPointRelevance
from skutility.sampling import *

rng = np.random.default_rng(0)
X, y = rng.normal(size=(200_000, 8)), rng.uniform(0, 1, 200_000)
high = ControlPointRelevance([(0.7, 0), (0.8, 1)])
SMOTER(high).fit_resample(X[:5000], y[:5000])

def at_once(model):
    start = time.process_time()
    try:
        getattr(model, "fit_resample", model.fit)(X, y)
    finally:
        assert time.process_time() - start < 1, model
"""


@pytest.mark.slow
def test_absurd_sizes_are_cheap_or_refused_at_once():
    models = {
        "ResampledBaggingRegressor(n_estimators=10**12)": "n_estimators",
        "ResampledBaggingRegressor(n_jobs=10**9)": "n_jobs",
        "SMOTER(high, k_neighbors=20_000)": "k_neighbors",
        "SMOGN(high, k_neighbors=20_000)": "k_neighbors",
    }
    for factor in 1e6, 1e300, 1.7e308:
        models[f"WERCS(high, oversample_fraction={factor})"] = "oversample_fraction"
        for name in "SMOTER", "SMOGN", "GaussianNoiseSampler", "RandomSampler":
            for sizes in {"rare": factor}, [1, factor]:
                models[f"{name}(high, sampling_strategy={sizes})"] = "sampling_strategy"
    check_under_cap(
        SETUP,
        refused={f"at_once({m})": (name, "limit of") for m, name in models.items()},
        cheap=[
            f"assert len({name}(high, k_neighbors=10**12).fit_resample(X, y)[1]) == 2e5"
            for name in ("SMOTER", "SMOGN")
        ],
    )


@pytest.mark.parametrize(
    ("shape", "limit"),
    [((100, 3), 10**7), ((100, 1000), 10**5), ((10_000, 1000), 200_000)],
)
def test_the_limit_on_rows_follows_the_size_of_the_table(shape, limit):
    X, y = np.broadcast_to(0.0, shape), target(shape[0] - 20, 20)
    sampler = WERCS(HIGH, oversample_fraction=limit / len(y) - 0.5)
    assert sampler.fit(X, y).n_samples_out_ == limit
    with pytest.raises(ValueError, match=f"limit of {limit:,}"):
        sampler.set_params(undersample_fraction=0.4).fit(X, y)


def test_only_the_stored_cells_of_a_sparse_table_count():
    sampler = RandomSampler(HIGH, sampling_strategy={"rare": 10_000})
    assert sampler.fit(sparse.eye(100, 10**6), target()).n_samples_out_ == 200_080


def test_more_neighbours_than_a_large_bin_has_means_any_other_row():
    X = np.arange(1200.0)[:, None]
    sources, neighbors = parents(grow(SMOTER, X, factor=30, k_neighbors=10**12)[0])
    assert (sources != neighbors).all()
    assert set(neighbors) == set(range(1200))
    assert abs(np.corrcoef(sources, neighbors)[0, 1]) < 0.03


def test_neighbours_are_limited_only_where_they_must_be_searched():
    y = target(n_common=2000, n_high=1200)
    for k in 1000, 1199:
        SMOTER(HIGH, k_neighbors=k).fit(features(y), y)
    with pytest.raises(ValueError, match=r"k_neighbors is 1,001.*1,000.*pass 1,199"):
        SMOTER(HIGH, k_neighbors=1001).fit(features(y), y)
