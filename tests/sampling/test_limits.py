"""Absurd sizes are cheap or refused at once, under a cap on memory."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from skutility.sampling import SMOTER, WERCS, RandomSampler
from tests.sampling.cases import HIGH, features, grow, parents, target

CAPPED = """
import resource, time, warnings
import numpy as np
from skutility import ControlPointRelevance
from skutility.sampling import *

warnings.simplefilter("error")
rng = np.random.default_rng(0)
X, y = rng.normal(size=(200_000, 8)), rng.uniform(0, 1, 200_000)
high = ControlPointRelevance([(0.7, 0), (0.8, 1)])
# The first product makes the linear algebra library reserve its buffers.
SMOTER(high).fit_resample(X[:5000], y[:5000])
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + 300 * 10**6
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

def refused(name, model):
    start = time.process_time()
    try:
        getattr(model, "fit_resample", model.fit)(X, y)
    except ValueError as error:
        assert name in str(error) and "limit of" in str(error), error
    else:
        raise AssertionError(model)
    assert time.process_time() - start < 1, model

for factor in 1e6, 1e300, 1.7e308:
    refused("oversample_fraction", WERCS(high, oversample_fraction=factor))
    for Sampler in SMOTER, SMOGN, GaussianNoiseSampler, RandomSampler:
        for strategy in {"rare": factor}, [1, factor]:
            refused("sampling_strategy", Sampler(high, sampling_strategy=strategy))
refused("n_estimators", ResampledBaggingRegressor(n_estimators=10**12))
for Sampler in SMOTER, SMOGN:
    refused("k_neighbors", Sampler(high, k_neighbors=20_000))
    assert len(Sampler(high, k_neighbors=10**12).fit_resample(X, y)[1]) == len(y)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_absurd_sizes_are_cheap_or_refused_at_once():
    run = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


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
