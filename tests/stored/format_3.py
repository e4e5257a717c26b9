"""Fit models that use every mechanism of the release of format 3, and store answers.

Run ``python -m tests.stored.format_3 FILE`` with that release on the path.
"""

import gzip
import pickle
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import BayesianRidge, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import skutility as su
from tests.common import newsvendor, priced_newsvendor
from tests.stored.format_1 import rows
from tests.stored.format_2 import answers


class Case(NamedTuple):
    """A model, what ``fit`` and ``update`` get, and new rows with their keywords."""

    model: Any
    X: Any
    y: Any
    X_new: Any
    fit_params: Any = None
    keywords: Any = None
    later_rows: Any = None


def wrap(estimator, **options):
    options = {"utility": su.CustomUtility(newsvendor), "random_state": 0} | options
    return su.UtilityWeightedRegressor(estimator, **options)


def cases():
    (old, y), (new, y_new) = rows(200, 0), rows(60, 1)
    X, X_new, rng = old["array"], 1.5 * new["array"], np.random.default_rng(3)

    def plain(model, target=y, **more):
        return Case(model, X, target, X_new, **more)

    high = su.Utility(su.BoxplotRelevance("high"), miss_weight=0.7, loss="bounded")
    flat = su.Utility(su.ControlPointRelevance([(4, 0), (5, 1)]))
    logs = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
    search = GridSearchCV(Ridge(), {"alpha": [0.1, 10]}, cv=2)
    signed = np.log(y) * (X[:, 2] > 0)
    found = {
        "residuals": plain(wrap(Ridge(), utility=None)),
        "bounded loss": plain(wrap(Ridge(), utility=high)),
        "ties": plain(wrap(Ridge(), utility=flat, decision="forecast")),
        "alarm": plain(wrap(Ridge(), utility=su.AlarmUtility(2.0))),
        "alone": plain(su.DistributionRegressor(search, random_state=0)),
        "forest": plain(wrap(RandomForestRegressor(8, min_samples_leaf=8))),
        "native": plain(wrap(BayesianRidge(), decision="native"), y.round()),
        "no decision": plain(wrap(Ridge(), utility=None, decision=None)),
        "constant": plain(wrap(Ridge()), np.ones(len(y))),
        "logarithms": plain(wrap(logs), y**2),
        "zeros": plain(wrap(Ridge()), y * (X[:, 2] > 0)),
        "point mass": plain(wrap(Ridge(), utility=su.AsymmetricCost(3)), signed),
        "grid": plain(wrap(Ridge(), choices="integer"), (2 * y).round()),
        "pull to a grid": plain(wrap(Ridge()), (3 + X[:, 0]).round()),
        "two limits": plain(wrap(Ridge(), bounds=(0, 3)), y.clip(max=3)),
        "censored": plain(wrap(Ridge()), y.clip(max=2), fit_params={"censored": y > 2}),
        "groups": plain(wrap(Ridge()), fit_params={"groups": np.arange(200) // 5}),
        "rules": plain(su.UtilityRuleRegressor(utility=high, random_state=0)),
    }
    for name, model in ("", Ridge()), (", native", BayesianRidge()):
        updated = wrap(model, decision="native" if name else "auto")
        found[f"updated{name}"] = plain(updated, later_rows=(X_new, 3 * y_new + 4))

    days, asked = rng.uniform(1, 9, len(y)), {"exposure": rng.uniform(0.5, 20, 60)}
    exposed = {"fit_params": {"exposure": days}, "keywords": asked}
    counts = rng.poisson(days * y)
    found["exposure"] = plain(wrap(PoissonRegressor()), counts, **exposed)
    native = wrap(BayesianRidge(), decision="native")
    found["exposure, native"] = plain(native, counts, **exposed)
    weighted = wrap(Ridge(), decision=None)
    found["exposure, no decision"] = plain(weighted, counts, **exposed)

    for name, model in {
        "price": wrap(
            Ridge(), utility=su.CustomUtility(priced_newsvendor, per_row=["price"])
        ),
        "shelf": wrap(Ridge(), action_bounds=(0, "shelf")),
    }.items():
        given, asked = ({name: rng.uniform(1.5, 6, n)} for n in (len(y), 60))
        found[f"{name} by row"] = plain(model, fit_params=given, keywords=asked)

    again = rng.integers(60, size=len(y))
    found["duplicate rows"] = Case(wrap(Ridge()), X[again], y[again], X[:60])
    often = rng.integers(80, size=400)
    tree = wrap(DecisionTreeRegressor(), utility=high)
    found["mostly duplicates"] = Case(tree, X[often], y[often], X[:90])
    time = np.arange(240.0)[:, None]
    series = time[:200, 0] / 40 + np.cos(time[:200, 0] / 10) + 0.1 * y
    found["ordered rows"] = Case(wrap(Ridge()), time[:200], series, time[170:])

    encoder = OneHotEncoder(handle_unknown="ignore")
    encode = make_column_transformer((encoder, ["kind"]), ("passthrough", [0]))
    kinds = old["frame"]["kind"]
    by_kind = X[:, 0] + rng.normal(size=200) * np.where(kinds == kinds.iloc[0], 5, 0.5)
    unknown = new["frame"].astype({"kind": object})
    unknown.loc[::5, "kind"] = "new"
    inside = wrap(make_pipeline(encode, Ridge()))
    found["categories"] = Case(inside, old["frame"], by_kind, unknown)
    booster = wrap(HistGradientBoostingRegressor(max_iter=5, max_leaf_nodes=4))
    frames = (part["frame"].astype({"kind": "category"}) for part in (old, new))
    found["category dtype"] = Case(booster, next(frames), by_kind, next(frames))

    many, y_many = rows(10_500, 2)
    unsteady = DecisionTreeRegressor(max_leaf_nodes=100, splitter="random")
    found["fold averaging"] = Case(wrap(unsteady), many["array"], y_many, X_new)
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    stored = {}
    for name, case in cases().items():
        model = case.model.fit(case.X, case.y, **case.fit_params or {})
        if case.later_rows:
            model.update(*case.later_rows)
        stored[name] = model, answers(model, case.X_new, case.keywords or {})
    Path(sys.argv[1]).write_bytes(gzip.compress(pickle.dumps(stored), mtime=0))
