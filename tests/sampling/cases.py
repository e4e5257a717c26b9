"""Samplers and data that the tests of resampling share."""

import numpy as np
import pytest

from skutility import ControlPointRelevance
from skutility.sampling import SMOGN, SMOTER, WERCS, GaussianNoiseSampler, RandomSampler

SYNTHESIZING = [SMOTER, SMOGN, GaussianNoiseSampler]
BINNED = [*SYNTHESIZING, RandomSampler]
SAMPLERS = [*BINNED, WERCS]
every_synthesizer = pytest.mark.parametrize("Sampler", SYNTHESIZING)
every_binned_sampler = pytest.mark.parametrize("Sampler", BINNED)
every_sampler = pytest.mark.parametrize("Sampler", SAMPLERS)

# φ is 0 up to 10 and 1 from 20; TAILS mirrors that below 0.
HIGH = ControlPointRelevance([(10, 0), (20, 1)])
TAILS = ControlPointRelevance([(-20, 1), (-10, 0), (10, 0), (20, 1)])
# φ is 1 from 20 to 100, and 0 up to 10 and from 200.
MIDDLE = ControlPointRelevance([(10, 0), (20, 1), (100, 1), (200, 0)])


def target(n_common=80, n_high=20, n_low=0, seed=0):
    """Return a shuffled target with exactly these numbers of rows in each bin."""
    rng = np.random.default_rng(seed)
    low, high = rng.uniform(-60, -30, n_low), rng.uniform(30, 60, n_high)
    return rng.permutation(np.r_[low, rng.uniform(0, 9, n_common), high])


def features(y, n_columns=3, seed=1):
    return np.random.default_rng(seed).normal(size=(len(y), n_columns))


def grow(Sampler, X_rare, y_rare=None, factor=20, **options):
    """Resample one rare bin, given as an array. Return the sampler and the new rows.

    One common row is put last, so the sampler's positions are those in ``X_rare``.
    """
    if y_rare is None:
        y_rare = np.random.default_rng(2).uniform(30, 60, len(X_rare))
    sampler = Sampler(
        HIGH, sampling_strategy={"rare": factor}, random_state=0, **options
    )
    X, y = sampler.fit_resample(np.concatenate([X_rare, X_rare[:1]]), np.r_[y_rare, 0])
    return sampler, X[sampler.is_synthetic_], y[sampler.is_synthetic_]


def widened(X, y, reach=1e4):
    """Add two common rows so far out that no noise meets a column's ends."""
    far = np.full((1, X.shape[1]), reach)
    return np.r_[X, far, -far], np.r_[y, reach, -reach]


def parents(sampler):
    """Return the positions of both parents of each new row."""
    second = getattr(sampler, "neighbor_indices_", sampler.sample_indices_)
    return sampler.sample_indices_[sampler.is_synthetic_], second[sampler.is_synthetic_]
