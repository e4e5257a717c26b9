"""Objects that users stored with a release open, and give the same results.

``data/format_1.pkl.gz`` was written by ``store`` with the oldest supported
dependencies. It is never written again: a new format gets a file of its own.
"""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import skutility as su
from skutility.sampling import SMOGN, SMOTER, WERCS, GaussianNoiseSampler
from tests.common import RELEVANCES, newsvendor
from tests.regressor.data import skewed

X, Y = skewed(200)


def results(thing):
    """Put an object to its main use."""
    if hasattr(thing, "predict"):
        return thing.predict(X)
    if hasattr(thing, "fit_resample"):
        return np.r_[thing.sample_indices_, thing.fit_resample(X, Y)[1]]
    if hasattr(thing, "fit"):
        return thing(Y, Y[::-1])
    if callable(thing):
        return thing(Ridge().fit(X, Y), X, Y)
    return [row["total_utility"] for row in thing.scores.values()]


def store(path):
    utility = su.Utility().fit(Y)
    things = [su.Utility(r, loss="bounded").fit(Y) for r in RELEVANCES.values()]
    things += [
        su.CustomUtility(newsvendor),
        su.InterpolatedUtility([(0, 0, 0), (9, 0, -5), (9, 9, 5)]),
        su.make_utility_scorer(utility, "recall"),
        su.compare_predictions(Y, {"a": Y / 2, "b": Y[::-1]}, utility=utility),
    ]
    for Sampler in SMOTER, SMOGN, GaussianNoiseSampler, WERCS:
        things.append(Sampler(random_state=0))
        things[-1].fit_resample(X, Y)
    for estimator, options in [
        (DecisionTreeRegressor(), {}),
        (Ridge(), {"decision": "forecast"}),
        (Ridge(), {"decision": None}),
        (RandomForestRegressor(5, max_depth=2), {}),
    ]:
        model = su.UtilityWeightedRegressor(estimator, random_state=0, **options)
        things.append(model.fit(X, Y))
    with pytest.warns(UserWarning, match="constant"):
        things.append(clone(model).fit(X, np.ones(len(X))))
    stored = [(thing, results(thing)) for thing in things]
    Path(path).write_bytes(gzip.compress(pickle.dumps(stored), mtime=0))


@pytest.fixture
def stored():
    if sklearn.__version__ != "1.6.0":
        pytest.skip("Pickles hold for one scikit-learn; the task 'oldest' runs this.")
    path = Path(__file__).parents[1] / "data" / "format_1.pkl.gz"
    return pickle.loads(gzip.decompress(path.read_bytes()))


def test_objects_of_format_1_give_their_stored_results(stored):
    assert len(stored) == 26
    for thing, expected in stored:
        if getattr(thing, "decision_", None) == "forest":
            # A forest kept outcomes and not answers, so today's search decides.
            assert thing.score(X, Y) >= thing.utility_(Y, expected).mean()
        elif not isinstance(thing, GaussianNoiseSampler):
            assert_allclose(results(thing), expected, atol=1e-6, err_msg=repr(thing))


def test_stored_gaussian_noise_differs_only_where_it_passed_the_highest_target(stored):
    ((sampler, then),) = (s for s in stored if isinstance(s[0], GaussianNoiseSampler))
    rows_then, y_then = np.split(then, [len(sampler.sample_indices_)])
    rows, y = np.split(results(sampler), [len(rows_then)])
    passed = y_then > Y.max()
    assert rows.tolist() == rows_then.tolist()
    assert y[passed].tolist() == [Y.max(), Y.max()]
    assert_allclose(y[~passed], y_then[~passed], atol=1e-6)
