"""The CRPS equals that of scoringrules and of scores."""

import numpy as np
import pytest
import scoringrules
import xarray as xr
from scipy.stats import norm
from scores import probability

from skutility import Distribution, FunctionRelevance, crps

RNG = np.random.default_rng(0)
Y, MEMBERS = RNG.gamma(2, 3, 200), RNG.gamma(2, 3, (200, 30))
OPTIONS = {"estimator": "nrg", "backend": "numpy"}


def between(low, high):
    return FunctionRelevance(lambda z: (low < z) & (z < high)).fit(Y)


@pytest.mark.parametrize(("low", "high"), [(9, np.inf), (-np.inf, 2), (4, 4.5)])
def test_a_stretch_of_values_scores_as_in_scoringrules(low, high):
    expected = scoringrules.twcrps_ensemble(Y, MEMBERS, low, high, **OPTIONS)
    found = crps(Y, MEMBERS, relevance=between(low, high))
    assert found == pytest.approx(expected.mean(), rel=1e-9)


def test_a_smooth_weight_and_weighted_members_score_as_in_scoringrules():
    def chain(z):
        return (z - 9) * norm.cdf(z, 9, 2) + 4 * norm.pdf(z, 9, 2)

    weights = RNG.dirichlet(np.ones(30), 200)
    expected = scoringrules.twcrps_ensemble(
        Y, MEMBERS, v_func=chain, ens_w=weights, **OPTIONS
    )
    relevance = FunctionRelevance(norm(9, 2).cdf)
    found = crps(Y, Distribution(MEMBERS, weights), relevance=relevance)
    assert found == pytest.approx(expected.mean(), rel=1e-9)


@pytest.mark.parametrize(("tail", "ends"), [("upper", (7, np.inf)), ("lower", (-1, 7))])
def test_a_tail_and_weighted_cases_score_as_in_scores(tail, ends):
    weights = np.arange(200.0)
    expected = probability.tail_tw_crps_for_ensemble(
        xr.DataArray(MEMBERS, dims=["case", "member"]),
        xr.DataArray(Y, dims="case"),
        "member",
        7,
        tail=tail,
        weights=xr.DataArray(weights, dims="case"),
    )
    found = crps(Y, MEMBERS, relevance=between(*ends), sample_weight=weights)
    assert found == pytest.approx(float(expected), rel=1e-9)


def test_quantiles_of_a_normal_score_as_that_normal():
    levels = [0.025, 1 / 3, 0.9]
    given = Distribution.from_quantiles([norm(6, 4).ppf(levels)] * 200, levels)
    expected = scoringrules.crps_normal(Y, 6, 4, backend="numpy")
    assert crps(Y, given) == pytest.approx(expected.mean(), rel=1e-3)
