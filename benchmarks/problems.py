"""Random prediction problems whose truth is known: one for every seed.

A seed picks a law of the target, a signal, a layout of rows, a size and a model to
wrap. The first three features carry the signal, the fourth may set the noise, and the
rest are idle.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import HuberRegressor, PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from benchmarks.laws import LAWS, Law
from benchmarks.layouts import LAYOUTS, RELATED

N_NEW, N_DRAWS, MAX_ROWS = 600, 150, 10_000
STRENGTHS = (0.5, 1.0, 2.0)
CATEGORY_CUTS = np.array([-1.0, -0.4, 0.1, 0.7, 1.5])
CATEGORY_EFFECTS = np.array([0.9, -1.1, 0.3, -0.6, 1.2, -1.4])

# Each has a variance near 1 on standard normal features, except "none".
SIGNALS = {
    "linear": lambda a, b, c: 0.7 * a - 0.6 * b + 0.4 * c,
    "curved": lambda a, b, c: 0.6 * a + np.cos(2 * b) + 0.5 * c * np.tanh(a),
    "steps": lambda a, b, c: 1.5 * (a > 0.4) - 1.6 * ((b < 0) & (c > -0.6)),
    "interaction": lambda a, b, c: 1.2 * a * np.tanh(2 * b) + 0.3 * c,
    "categories": lambda a, b, c: CATEGORY_EFFECTS[category(b)] + 0.3 * (a + c),
    "none": lambda a, b, c: np.zeros_like(a),
}
# How often each is picked, relative to the others.
SIGNAL_ODDS = dict.fromkeys(SIGNALS, 2) | {"none": 1}
LAYOUT_ODDS = dict.fromkeys(LAYOUTS, 1) | {"independent": 4}
MODEL_ODDS = {"glm": 4, "boosting": 3, "forest": 3} | dict.fromkeys(
    ["neighbours", "tree", "constant", "huber", "median"], 1
)


class Problem(NamedTuple):
    """Training data, and the truth in new rows: exact ``means``, and ``draws`` of y.

    ``stake`` is the variance of those means. Without a signal there may be none, and
    any error would look huge against it, so the weakest linear signal stands in.
    """

    kinds: dict[str, str]
    model: BaseEstimator
    units: float
    X: np.ndarray
    y: np.ndarray
    fit_params: dict[str, np.ndarray]
    X_new: np.ndarray
    predict_params: dict[str, np.ndarray]
    means: np.ndarray
    draws: np.ndarray
    stake: float


def category(feature: np.ndarray) -> np.ndarray:
    return CATEGORY_CUTS.searchsorted(feature)


def encoded(X: np.ndarray) -> np.ndarray:
    """Replace the second feature by its category, one-hot."""
    indicators = np.eye(len(CATEGORY_EFFECTS))[category(X[:, 1])]
    return np.c_[np.delete(X, 1, axis=1), indicators]


def pick(rng: np.random.Generator, odds: dict[str, int]) -> str:
    return str(rng.choice(np.repeat(list(odds), list(odds.values()))))


def make_model(name: str, law: Law, seed: int) -> BaseEstimator:
    leaf = 100 if law.sparse else 8
    trees = {"min_samples_leaf": leaf, "random_state": seed}
    boosted = {"max_iter": 30, "learning_rate": 0.15, "max_leaf_nodes": 8, **trees}
    poisson = PoissonRegressor(alpha=1e-4, solver="newton-cholesky")
    loss = "poisson" if law.nonnegative else "squared_error"
    return {
        "glm": poisson if law.nonnegative else Ridge(),
        "boosting": HistGradientBoostingRegressor(loss=loss, **boosted),
        "forest": RandomForestRegressor(30, max_features=0.5, **trees),
        "neighbours": KNeighborsRegressor(2 * leaf),
        "tree": DecisionTreeRegressor(max_depth=6, **trees),
        "constant": DummyRegressor(),
        "huber": HuberRegressor(),
        "median": HistGradientBoostingRegressor(loss="absolute_error", **boosted),
    }[name]


def true_means(law: Law, s: np.ndarray, z: np.ndarray, doubt: float) -> np.ndarray:
    """Average the law's mean over a normal hidden cause, by quadrature."""
    nodes, weights = hermegauss(20)
    means = [law.mean(s + doubt * node, z) for node in nodes]
    return np.average(means, axis=0, weights=weights)


def pick_kinds(rng: np.random.Generator) -> dict[str, str]:
    law = str(rng.choice(list(LAWS)))
    exposed, weighted = rng.random(2) < [0.6 * LAWS[law].exposable, 0.15]
    models = dict(MODEL_ODDS)
    if exposed or weighted:
        del models["neighbours"]  # It takes no weights.
    if LAWS[law].sparse:
        del models["huber"]  # Its scale shrinks to zero.
    return {
        "law": law,
        "signal": pick(rng, SIGNAL_ODDS),
        "rows": pick(rng, LAYOUT_ODDS),
        "model": pick(rng, models),
        "exposure": "exposed" if exposed else "unexposed",
        "weights": "weighted" if weighted else "unweighted",
    }


def make_problem(seed: int, max_rows: int = MAX_ROWS) -> Problem:
    """Return a seed's problem; ``max_rows`` caps its training rows before copying."""
    rng = np.random.default_rng(seed)
    kinds = pick_kinds(rng)
    law, signal = LAWS[kinds["law"]], SIGNALS[kinds["signal"]]
    least = 3000 if law.sparse else 600 if kinds["rows"] in RELATED else 80
    n = min(int(np.exp(rng.uniform(*np.log([least, MAX_ROWS])))), max_rows)
    kinds["size"] = "few" if n < 400 else "many"
    strength, width = rng.choice(STRENGTHS), rng.integers(4, 11)
    features = (rng.standard_normal((rows, width)) for rows in (n, N_NEW))
    layout = LAYOUTS[kinds["rows"]](rng, *features)
    X, X_new, units = layout.X, layout.X_new, layout.units

    e, e_new, fit_params, predict_params = np.ones(n), np.ones(N_NEW), {}, {}
    if kinds["exposure"] == "exposed":
        # New exposures reach beyond the known ones on both sides.
        e, e_new = rng.uniform(0.05, 1, n), rng.choice([0.02, 0.25, 1, 3], N_NEW)
        fit_params["exposure"], predict_params["exposure"] = e, e_new
    if kinds["weights"] == "weighted":
        # Given the features they say nothing of y, so the truth stays as it is.
        weights = rng.lognormal(0.3 * X[:, 0], 0.6)
        fit_params["sample_weight"] = weights
        units = min(units, weights.sum() ** 2 / (weights @ weights))
    if layout.groups is not None:
        fit_params["groups"] = layout.groups

    s = strength * signal(*X.T[:3]) + layout.hidden
    y = law.draw(rng, s, X[:, 3], e).astype(float)
    s_new, z_new = strength * signal(*X_new.T[:3]) + layout.hidden_new, X_new[:, 3]
    s_drawn = rng.normal(s_new, layout.doubt, (N_DRAWS, N_NEW))
    draws = law.draw(rng, *np.broadcast_arrays(s_drawn, z_new, e_new)).T.astype(float)
    means = e_new * true_means(law, s_new, z_new, layout.doubt)
    stake = means.var()
    if kinds["signal"] == "none":
        weak = s_new + min(STRENGTHS) * SIGNALS["linear"](*X_new.T[:3])
        stake = np.var(e_new * true_means(law, weak, z_new, layout.doubt))

    if kinds["signal"] == "categories":
        X, X_new = encoded(X), encoded(X_new)
    rows = layout.arrange(y)
    return Problem(
        kinds=kinds,
        model=make_model(kinds["model"], law, seed),
        units=units,
        X=X[rows],
        y=y[rows],
        fit_params={name: values[rows] for name, values in fit_params.items()},
        X_new=X_new,
        predict_params=predict_params,
        means=means,
        draws=draws,
        stake=stake,
    )
