import tracemalloc

import numpy as np
import pytest
from scipy import stats

from skutility import ControlPointRelevance, Utility
from skutility.model_selection import compare_predictions
from tests.model_selection.intervals import interval


@pytest.mark.slow
def test_the_interval_covers_a_known_difference_at_its_stated_rate():
    # A fifth of the cases are events. "bold" hits 80% of them, and raises a false alarm
    # on 20% of the others; "shy" hits 50%. A hit earns 1 and an error costs 0.5.
    n, trials = 200, 300
    bold_lead = n * (0.2 * (0.8 - 0.5) * 1.5 - 0.8 * 0.2 * 0.5)
    utility = Utility(ControlPointRelevance([(0, 0), (1, 1)]))
    rng = np.random.default_rng(0)
    covered = 0
    for trial in range(trials):
        y, luck = rng.random(n) < 0.2, rng.random(n)
        predictions = {"bold": luck < np.where(y, 0.8, 0.2), "shy": y & (luck < 0.5)}
        result = compare_predictions(
            y,
            predictions,
            utility=utility,
            n_resamples=400,
            random_state=trial,
        )
        truth = -bold_lead if result.best == "bold" else bold_lead
        _, other = result.scores.values()
        covered += other["difference_low"] <= truth <= other["difference_high"]
    assert covered / trials == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize(("n", "level"), [(1_000, 0.8), (7_500, 0.95), (100_000, 0.9)])
def test_the_paired_interval_matches_normal_theory_with_and_without_pools(n, level):
    rng = np.random.default_rng(0)
    common, weights = rng.normal(0, 100, n), rng.uniform(0.5, 1.5, n)
    # Sorted and periodic, so that pools of neighbours or of every k-th row would show.
    gaps = np.sort(rng.normal(-8, 1, n)) + np.arange(n) % 2
    terms = gaps * weights
    found = interval(
        common, common + gaps, sample_weight=weights, confidence_level=level
    )
    expected = stats.norm.interval(level, scale=terms.std() * np.sqrt(n))
    assert found - terms.sum() == pytest.approx(expected, rel=0.08)


def test_a_constant_lead_has_no_uncertainty():
    values = np.random.default_rng(0).normal(size=7_500)
    assert interval(values, values - 1) == pytest.approx([-7_500, -7_500])


def test_the_interval_is_seeded_by_default():
    first, second = np.random.default_rng(0).normal([1, 0], 1, (50, 2)).T
    assert (interval(first, second) == interval(first, second)).all()
    assert (interval(first, second) != interval(first, second, random_state=1)).all()


def test_memory_does_not_grow_with_resamples_times_rows():
    values = np.random.default_rng(0).normal(size=4_000)
    tracemalloc.start()
    try:
        interval(values + 1, values[::-1], n_resamples=4_000)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4e6  # All draws at once would take 128e6 bytes.
