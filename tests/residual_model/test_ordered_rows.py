"""Series and sites get true intervals without being declared."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from benchmarks import layouts
from skutility import DistributionRegressor, crps
from tests.regressor.data import Spy, linear
from tests.residual_model.problems import coverage

FOREST = RandomForestRegressor(15, min_samples_leaf=3, random_state=0)


def drawn(layout, seed):
    rng = np.random.default_rng(seed)
    found = layout(rng, *rng.normal(size=(2, 1200, 4)))
    y = found.X[:, 1] + found.hidden + 0.3 * rng.normal(size=1200)
    hidden = rng.normal(found.hidden_new, found.doubt, 1200)
    y_new = found.X_new[:, 1] + hidden + 0.3 * rng.normal(size=1200)
    return found.X, y, found.X_new, y_new


@pytest.mark.parametrize("estimator", [Ridge(), FOREST])
@pytest.mark.parametrize("layout", [layouts.series, layouts.sites])
def test_later_times_and_new_sites_are_covered_and_not_harmed(layout, estimator):
    held, ratios = [], []
    for seed in range(3):
        X, y, X_new, y_new = drawn(layout, seed)
        model = DistributionRegressor(estimator).fit(X, y)
        held.append(coverage(model, X_new, y_new))
        errors = (m.predict(X_new) - y_new for m in (model, model.estimator_))
        ratios.append(np.divide(*map(np.linalg.norm, errors)))
    assert 0.84 < np.mean(held) < 0.96
    assert np.mean(ratios) < 1.03


def test_rows_of_known_sites_keep_their_sharp_intervals():
    X, y, X_new, y_new = drawn(layouts.revisits, 0)
    default, shuffled = (
        DistributionRegressor(FOREST, cv=cv).fit(X, y).predict_distribution(X_new)
        for cv in (5, KFold(shuffle=True, random_state=0))
    )
    assert crps(y_new, default) < 1.1 * crps(y_new, shuffled)


@pytest.mark.parametrize(
    ("in_order", "options", "groups", "n_fits"),
    [
        (False, {}, None, 4),
        (True, {}, None, 9),
        (True, {"cv": KFold(5)}, None, 6),
        (True, {}, np.arange(400) % 20, 4),
    ],
)
def test_blocks_are_held_out_only_if_rows_are_in_order_and_nothing_is_said(
    in_order, options, groups, n_fits
):
    X, y, *_ = linear(400)
    rows = X[:, 0].argsort() if in_order else slice(None)
    Spy.fits.clear()
    DistributionRegressor(Spy(), **options).fit(X[rows], y[rows], groups=groups)
    assert len(Spy.fits) == n_fits


@pytest.mark.parametrize("visits", [3, 8, 40])
def test_a_stored_model_holds_only_coarse_cells_of_a_persons_values(visits):
    rng = np.random.default_rng(0)
    people = rng.normal([80, 170], 12, (100, 2))
    X = people.repeat(visits, axis=0)
    y = 0.1 * X[:, 0] + rng.normal(size=100).repeat(visits) + rng.normal(size=len(X))
    kept = DistributionRegressor(Ridge()).fit(X, y)._parameter_model_.blend
    weights = np.unique(kept.centroids[:, 0] * kept.step_size[0] + kept.origin[0])
    assert np.diff(weights).min() > 0.2 * people[:, 0].std()
