"""Distributions hold on problems that nobody picked, and their judge is sound."""

import numpy as np
import pytest

from benchmarks.fresh_problems import judge, mean_crps, run
from benchmarks.laws import LAWS
from benchmarks.layouts import drift
from benchmarks.problems import make_problem, pick_kinds, true_means
from skutility import Distribution, DistributionRegressor, crps


@pytest.mark.slow
def test_the_first_problems_are_met_without_harm_and_with_honest_probabilities():
    results = run(range(100), max_rows=1500)
    assert results["flagged"].mean() <= 0.06
    assert results["harm"].max() < 1
    assert 0.87 <= results["covered"].mean() <= 0.93
    assert results["tail"].mean() <= 0.003
    assert results["impossible"].mean() <= 0.001


@pytest.mark.parametrize(
    ("stretch", "shift", "flag"),
    [(0.3, 0, "undercovers"), (4, 0, "overcovers"), (1, 2, "harmed")],
)
def test_a_distorted_estimator_is_flagged(stretch, shift, flag):
    class Distorted(DistributionRegressor):
        def predict_distribution(self, X, **params):
            found = super().predict_distribution(X, **params)
            mean = found.mean()[:, None]
            centre = mean + shift * np.ptp(found.interval(0.9), axis=1, keepdims=True)
            outcomes = centre + stretch * (found.outcomes - mean)
            return Distribution(outcomes, found.weights)

    kinds = ({*pick_kinds(np.random.default_rng(s)).values()} for s in range(2000))
    easy = (s for s, k in enumerate(kinds) if {"normal", "glm", "independent"} <= k)
    seed = next(s for s in easy if make_problem(s).kinds["size"] == "many")
    assert run([seed], Distorted, max_rows=1000).loc[0, ["flagged", flag]].all()


def test_the_truth_is_not_flagged():
    for seed in range(30):
        problem = make_problem(seed, 500)
        verdict = judge(problem, Distribution(problem.draws), problem.means)
        assert verdict["covered"] == pytest.approx(0.9, abs=0.005)
        assert verdict["tail"] == pytest.approx(0.001, abs=0.0005)
        assert verdict["impossible"] == 0
        errors = problem.draws - problem.means[:, None]
        assert abs(errors.mean()) < 5 * errors.std() / np.sqrt(errors.size)


def test_the_judge_scores_as_crps_does():
    rng = np.random.default_rng(0)
    found = Distribution(rng.poisson(3, (20, 9)), rng.integers(3, size=(20, 9)))
    y = rng.poisson(3, (20, 5))
    assert mean_crps(found, y) == pytest.approx(np.mean([crps(v, found) for v in y.T]))


@pytest.mark.parametrize("doubt", [0, 0.8])
@pytest.mark.parametrize("name", LAWS)
def test_draws_average_to_the_stated_mean(name, doubt):
    rng, law, n = np.random.default_rng(0), LAWS[name], 40_000
    s, z = np.array([[-1.5, 0, 2], [1, -0.5, 0.3]])
    e = np.array([3, 1, 0.25]) if law.exposable else np.ones(3)
    draws = law.draw(rng, *np.broadcast_arrays(rng.normal(s, doubt, (n, 3)), z, e))
    error = draws.mean(axis=0) - e * true_means(law, s, z, doubt)
    assert (np.abs(error) < 4.5 * draws.std(axis=0) / np.sqrt(n)).all()


def test_a_series_has_the_spread_of_its_new_rows_from_the_start():
    paths = drift(np.random.default_rng(0).standard_normal((30, 20_000)), 0.9)
    assert paths.std(axis=1) == pytest.approx(1, abs=0.03)
    assert np.mean(paths[1:] * paths[:-1]) == pytest.approx(0.9, abs=0.03)
