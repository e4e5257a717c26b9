"""Fit regressors of every kind with a release, and store them with their answers.

Run ``python -m tests.stored.format_1 FILE`` with that release on the path.
"""

import gzip
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    ExtraTreesRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import skutility as su
from tests.common import newsvendor


def rows(n, seed):
    """Return the features as an array and as a frame with categories, and y."""
    rng = np.random.default_rng(seed)
    X, kind = rng.normal(size=(n, 3)), rng.choice(["a", "b", "c"], n)
    noise = rng.normal(size=n) * np.where(X[:, 2] > 0, 0.6, 0.2)
    y = np.exp(0.6 * X[:, 0] + 0.3 * X[:, 1] ** 2 / (1 + X[:, 1] ** 2) + noise)
    frame = pd.DataFrame(X, columns=[*"uvw"]).assign(kind=pd.Categorical(kind))
    return {"array": X, "frame": frame}, y * np.where(kind == "b", 1.5, 1)


def models():
    """Yield each model's name, the form of X that it takes, and the model."""

    def wrap(estimator, **options):
        return su.UtilityWeightedRegressor(estimator, random_state=0, **options)

    bounded, profit = su.Utility(loss="bounded"), su.CustomUtility(newsvendor)
    forest = RandomForestRegressor(12, min_samples_leaf=6)
    boosting = HistGradientBoostingRegressor(max_iter=8, max_depth=2)
    encode = make_column_transformer(
        (OneHotEncoder(), ["kind"]), (StandardScaler(), [*"uvw"])
    )
    yield "ridge", "array", wrap(Ridge())
    yield "bounded", "array", wrap(Ridge(), utility=bounded, decision="forecast")
    yield "custom", "array", wrap(Ridge(), utility=profit)
    yield "fold models", "array", wrap(DecisionTreeRegressor(min_samples_leaf=4))
    yield "categories", "frame", wrap(boosting, utility=bounded)
    yield "pipeline inside", "frame", wrap(make_pipeline(encode, Ridge()))
    outer = make_pipeline(StandardScaler(), wrap(Ridge(), decision="forecast"))
    grid = {"utilityweightedregressor__weighting": [0, 0.5]}
    yield "search outside", "array", GridSearchCV(outer, grid, cv=2)
    yield "no decision", "array", wrap(Ridge(), decision=None)
    yield "constant", "array", wrap(Ridge(), utility=profit)
    yield "forest", "array", wrap(forest)
    yield "forest, custom", "array", wrap(forest, utility=profit)
    inner = make_pipeline(encode, forest)
    yield "forest, bounded", "frame", wrap(inner, utility=bounded)
    extra = ExtraTreesRegressor(8, min_samples_leaf=10)
    yield "forest, no bootstrap", "array", wrap(extra, decision="forest")


def answers(model, X):
    methods = (name for name in ("predict", "predict_utility") if hasattr(model, name))
    return {name: getattr(model, name)(X) for name in methods}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    (X, y), (X_new, _) = rows(300, 0), rows(600, 1)
    stored = {}
    for name, form, model in models():
        model.fit(X[form], np.ones(len(y)) if name == "constant" else y)
        stored[name] = model, form, answers(model, X_new[form])
    Path(sys.argv[1]).write_bytes(gzip.compress(pickle.dumps(stored), mtime=0))
