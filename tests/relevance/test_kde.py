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


@pytest.mark.filterwarnings("ignore:The target takes only")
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


RATINGS = np.repeat([1.0, 2, 3, 4, 5], [50, 100, 250, 400, 200])


@pytest.mark.parametrize("step", [1, 0.5, 12])
def test_ratings_with_a_narrow_bandwidth_warn_and_the_advice_helps(step):
    y, gap = RATINGS * step, [3.5 * step]
    for bandwidth in "silverman", step / 10:
        with pytest.warns(UserWarning, match=f"only 5 values.*Pass bandwidth={step} "):
            assert KDERelevance(bandwidth=bandwidth).fit(y).transform(gap) > 0.9
    assert KDERelevance(bandwidth=step).fit(y).transform(gap) < 0.1


def test_ratings_counted_by_weights_warn_too():
    values, counts = np.unique(RATINGS, return_counts=True)
    with pytest.warns(UserWarning, match="far under that spacing"):
        KDERelevance().fit(values, sample_weight=counts)


@pytest.mark.parametrize(
    "y",
    [RATINGS[::50], (TARGETS["normal"] * 10).round(), np.repeat([0, 20], 500)],
    ids=["few rows", "fine steps", "two modes"],
)
def test_other_whole_numbers_do_not_warn(y):
    KDERelevance().fit(y)
