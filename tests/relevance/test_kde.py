import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import iqr

from skutility import BoxplotRelevance, KDERelevance

RNG = np.random.default_rng(0)
TARGETS = {
    "normal": RNG.normal(size=500),
    "cauchy": RNG.standard_cauchy(2000),
    "outlier at 1e9": np.r_[RNG.normal(size=300), 1e9],
    "outlier beyond the grid's precision": np.r_[RNG.normal(size=30), 1e150],
    "mostly zeros": np.r_[np.zeros(80), 1.0:21],
    "counts": RNG.poisson(3, 3000).astype(float),
    "lone outliers too faint to keep": RNG.lognormal(0, 2, 60_000),
}


@pytest.mark.parametrize("y", TARGETS.values(), ids=TARGETS)
def test_binning_stays_close_to_the_exact_estimate(y):
    relevance = KDERelevance().fit(y)
    width = relevance.bandwidth_
    sample = np.quantile(y, np.linspace(0, 1, 60), method="nearest")
    near_mode = relevance.mode_ + np.linspace(-width, width, 81)
    at = np.r_[sample, sample + 0.7 * width, near_mode, y.max() / 2]
    density = np.array([np.exp(-0.5 * ((y - a) / width) ** 2).sum() for a in at])
    assert_allclose(relevance.transform(at), 1 - density / density.max(), 0, 1e-3)


@pytest.mark.parametrize("name", ["normal", "cauchy", "mostly zeros"])
def test_the_bandwidth_is_silvermans(name):
    y = TARGETS[name]
    spread = min(y.std(ddof=1), iqr(y) / 1.34 or np.inf)
    assert KDERelevance().fit(y).bandwidth_ == pytest.approx(
        0.9 * spread * len(y) ** -0.2
    )


def test_it_finds_the_rare_middle_that_a_box_plot_misses():
    y = np.r_[TARGETS["normal"] - 8, TARGETS["normal"] + 8]
    assert KDERelevance().fit(y).transform([0])[0] > 0.99
    assert BoxplotRelevance("both").fit(y).transform([0])[0] < 0.01


@pytest.mark.parametrize(("extremes", "sign"), [("high", 1), ("low", -1)])
def test_one_tail_is_zeroed_beyond_the_mode(extremes, sign):
    y = TARGETS["normal"]
    one, both = KDERelevance(extremes).fit(y), KDERelevance().fit(y)
    counted = sign * (y - both.mode_) > 0
    assert_allclose(one.transform(y), both.transform(y) * counted)


def test_a_hopelessly_small_bandwidth_is_refused():
    with pytest.raises(ValueError, match="larger bandwidth"):
        KDERelevance(bandwidth=1e-3).fit(np.arange(100_000))
