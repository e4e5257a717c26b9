"""Fit every kind of distribution with the release of format 2, and store its answers.

Run ``python -m tests.stored.format_2 FILE`` with that release on the path.
"""

import gzip
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import BayesianRidge, PoissonRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import skutility as su
from skutility.sampling import ResampledBaggingRegressor
from tests.common import newsvendor, priced_newsvendor
from tests.stored.format_1 import rows

LEVELS = [0, 0.01, 0.3, 0.5, 0.9, 1]


def cases():
    """Yield a name, a model, X, y and keywords for ``fit``, then X and keywords."""
    (old, y), (new, _) = rows(200, 0), rows(80, 1)
    X, X_new, rng = old["array"], 1.5 * new["array"], np.random.default_rng(2)
    profit = su.CustomUtility(newsvendor)

    def wrap(estimator, **options):
        options = {"utility": profit, "random_state": 0} | options
        return su.UtilityWeightedRegressor(estimator, **options)

    def plain(name, model, target=y):
        return name, model, X, target, {}, X_new, {}

    forest = RandomForestRegressor(12, min_samples_leaf=6)
    yield plain("residuals", wrap(Ridge(), utility=None))
    yield plain("alone", su.DistributionRegressor(Ridge(), random_state=0))
    yield plain("forecast", wrap(Ridge(), decision="forecast"))
    yield plain("forest", wrap(forest, utility=su.Utility(loss="bounded")))
    yield plain("native", wrap(BayesianRidge(), decision="native"), y.round())
    yield plain("fold models", wrap(DecisionTreeRegressor(min_samples_leaf=2)))
    yield plain("no decision", wrap(Ridge(), decision=None, choices=[0, 1, 5]))
    yield plain("constant", wrap(Ridge()), np.ones(len(y)))
    yield plain("quantile", wrap(Ridge(), utility=su.AsymmetricCost(3), bounds=(0, 50)))
    yield plain("alarm", wrap(Ridge(), utility=su.AlarmUtility(2.0)))
    zeros = y * (X[:, 2] > 0)
    yield plain("point mass", wrap(Ridge()), zeros)
    yield plain("point mass, forecast", wrap(Ridge(), decision="forecast"), zeros)
    yield plain("grid", wrap(Ridge(), choices="integer"), (2 * y).round())
    yield plain("grid, forecast", wrap(Ridge(), decision="forecast"), y.round())
    logs = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
    yield plain("logarithms", wrap(logs), y**2)
    yield plain("rules", su.UtilityRuleRegressor(utility=profit, random_state=0))
    tree = DecisionTreeRegressor(max_depth=2)
    yield plain("bagging", ResampledBaggingRegressor(tree, random_state=0))

    days, asked = rng.uniform(1, 9, len(y)), {"exposure": rng.uniform(0.5, 20, 80)}
    counts, given = rng.poisson(days * y), {"exposure": days}
    yield "exposure", wrap(PoissonRegressor()), X, counts, given, X_new, asked
    native = wrap(BayesianRidge(), decision="native")
    yield "exposure, native", native, X, counts, given, X_new, asked
    again = rng.integers(60, size=len(y))
    yield "repeats", wrap(Ridge()), X[again], y[again], {}, X[:80], {}
    time = np.arange(280.0)[:, None]
    series = time[:200, 0] / 40 + np.cos(time[:200, 0] / 10) + 0.1 * y
    yield "time", wrap(Ridge()), time[:200], series, {}, time[170:], {}
    utility = su.CustomUtility(priced_newsvendor, per_row=["price"])
    given, asked = ({"price": rng.uniform(2, 9, n)} for n in (len(y), 80))
    yield "prices", wrap(Ridge(), utility=utility), X, y, given, X_new, asked
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), ("passthrough", [0]))
    inside = wrap(make_pipeline(encode, Ridge()))
    yield "pipeline", inside, old["frame"], y, {}, new["frame"], {}


def answers(model, X, keywords):
    found = {"predict": model.predict(X, **keywords)}
    if hasattr(model, "predict_utility"):
        found["predict_utility"] = model.predict_utility(X, **keywords)
    if hasattr(model, "predict_quantiles"):
        found["quantiles"] = model.predict_quantiles(X, LEVELS, **keywords)
        found["mean"] = model.predict_distribution(X, **keywords).mean()
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    stored = {}
    for name, model, X, y, given, X_new, asked in cases():
        model.fit(X, y, **given)
        stored[name] = model, answers(model, X_new, asked)
    distribution = stored["point mass"][0].predict_distribution(rows(5, 1)[0]["array"])
    stored["distribution"] = distribution, distribution.quantile(LEVELS)
    Path(sys.argv[1]).write_bytes(gzip.compress(pickle.dumps(stored), mtime=0))
