"""A correction counts only as far as independent clusters of rows support it."""

import numpy as np
import pytest

from skutility._residual_model._shrinkage import shrinkage_factor, shrunk_slope


def test_the_factor_is_james_and_steins_on_the_sums_of_the_clusters():
    effects, clusters = np.array([1.0, 2, 3, 2, 2, 2]), np.array([0, 1, 2, 3, 3, 3])
    # The sums 1, 2, 3 and 6 make 12, with a variance of 4 × 14/3.
    assert shrinkage_factor(effects, clusters) == pytest.approx(
        1 - 2.25 * (56 / 3) / 144
    )
    assert shrinkage_factor(-effects, clusters) == 0
    assert shrinkage_factor(np.r_[np.zeros(99), 1e6], np.arange(100)) == 0


def test_rows_of_one_cluster_are_one_piece_of_evidence(rng):
    predicted, noise = rng.normal(size=(2, 8)).repeat(200, axis=1)
    actual, weights = 0.1 * predicted + noise, np.ones(1600)
    actual *= np.sign(predicted @ actual)
    assert shrunk_slope(predicted, actual, weights, np.arange(1600)) > 0
    assert shrunk_slope(predicted, actual, weights, np.arange(1600) // 200) == 0
