"""Tell from a fitted regressor's own state that it was trained on given rows.

Each test needs y to agree as well as X: the same X with new outcomes is honest data.
"""

import copy
import json
import re
from typing import Any

import numpy as np

from skutility._input import Floats, take_rows

# The most that a test leaves to chance, for rows that the model has not seen.
_CHANCE = 1e-5
# New rows repeat a lone training row in at most 1/e of the cases, by Good–Turing.
_MOST_ROWS = 0.5
# Fewer rows or leaves may agree by luck, and more trees add only time.
_FEWEST_ROWS, _FEWEST_LEAVES, _TREES = 30, 6, 5


def balances(core: Any, X: Any, y: Floats) -> bool:
    """Least squares, and most other fits of a mean, leave errors that sum to zero."""
    return _sums_to_zero(y, np.ravel(core.predict(X)))


def _sums_to_zero(y: Floats, forecast: Floats | float) -> bool:
    errors = y - forecast
    usual = errors.std() * len(y) ** 0.5
    # Outcomes on a coarse grid, or centred ones, have the same total too easily.
    steps = np.diff(np.sort(y))
    step = steps[steps > 1e-9 * np.abs(y).max()].min(initial=np.inf)
    centred = abs(y.sum()) < _CHANCE * usual
    return not centred and max(abs(errors.sum()), step / 10) < _CHANCE * usual


def in_trees(core: Any, X: Any, y: Floats) -> bool:
    """scikit-learn's trees keep the size and the mean of each leaf."""
    trees = [core] if hasattr(core, "tree_") else core.estimators_[:_TREES]
    X = (
        X
        if hasattr(X, "tocsr") or hasattr(trees[0], "feature_names_in_")
        else np.asarray(X)
    )
    _, value, count = np.unique(y, return_inverse=True, return_counts=True)
    single, recalled = count[value] == 1, []
    for at, tree in enumerate(trees):
        columns = getattr(core, "estimators_features_", None)
        leaves = tree.apply(X if columns is None else X[:, columns[at]])
        means, sizes = tree.tree_.value.ravel(), tree.tree_.n_node_samples
        alone = (sizes[leaves] == 1) & np.isclose(means[leaves], y, 1e-12, 0)
        recalled.append(alone[single])
    if single.sum() >= _FEWEST_ROWS and np.mean(recalled) > _MOST_ROWS:
        return True
    samples = getattr(core, "estimators_samples_", None)
    drawn = np.arange(sizes[0]) if samples is None else samples[len(trees) - 1]
    if drawn.max() >= len(y) or tree.get_n_leaves() < _FEWEST_LEAVES:
        return False
    counts = np.bincount(leaves[np.unique(drawn)], minlength=len(sizes))
    is_leaf = tree.tree_.children_left < 0
    errors = np.bincount(leaves[drawn], y[drawn] - means[leaves[drawn]])
    exact = np.abs(errors).max() < 1e-9 * np.abs(y).sum()
    return len(drawn) >= _FEWEST_ROWS and exact and (counts == sizes)[is_leaf].all()


def among_neighbours(core: Any, X: Any, y: Floats) -> bool:
    """A row that a model of neighbours holds is its own nearest one."""
    rows = np.flatnonzero(y != np.median(y))
    rows = rows[:: 1 + len(rows) // 500]
    X = take_rows(X, rows)
    nearest, second = core.kneighbors(X, 2)[0].T
    held = nearest < 1e-3 * second
    recalled = np.ravel(copy.copy(core).set_params(n_neighbors=1).predict(X))
    same = np.isclose(recalled, y[rows], 1e-6, 0)[held].all()
    return same and held.sum() >= max(_FEWEST_ROWS, _MOST_ROWS * len(rows))


def in_process(core: Any, X: Any, y: Floats) -> bool:
    """A Gaussian process keeps its rows, with y perhaps standardised."""
    same = np.array_equal(core.X_train_, X)
    return same and np.corrcoef(np.ravel(core.y_train_), y)[0, 1] > 1 - 1e-12


def in_first_round(core: Any, X: Any, y: Floats) -> bool:
    """A booster starts from the mean of y, and keeps the sizes of its leaves."""
    start, sizes, first = _first_round(core, X)
    # Rows are often appended to those on which the booster was trained.
    lengths = {len(y), min(len(y), max(round(sizes.sum()), _FEWEST_ROWS))}
    return any(
        _sums_to_zero(y[:n], start) or _grown_on(sizes, first[:n], y[:n])
        for n in lengths
    )


def _grown_on(sizes: Floats, first: Floats, y: Floats) -> bool:
    """Tell whether each leaf has its size, and is start + rate·Σ(y − ȳ) / (n + λ)."""
    values, leaf, n = np.unique(first, return_inverse=True, return_counts=True)
    sizes = np.sort(sizes[sizes > 0]) * len(y) / sizes.sum()
    if len(n) != len(sizes) or not np.allclose(np.sort(n), sizes, 0, 0.1):
        return False
    values = values.astype(np.float64) - values.mean()
    terms = np.c_[np.bincount(leaf, (y - y.mean()) / y.std()), values, n, n**0]
    misfit = values * n - terms @ np.linalg.lstsq(terms, values * n, rcond=None)[0]
    return len(n) >= _FEWEST_LEAVES and misfit.std() < _CHANCE * (values * n).std()


def _first_round(core: Any, X: Any) -> tuple[float, Floats, Floats]:
    """Return the starting value, and the first tree's leaf sizes and output."""
    if hasattr(core, "booster_"):  # LightGBM
        tree = core.booster_.model_to_string(num_iteration=1)
        start = re.findall(r"internal_value=(\S+)", tree)[0]
        sizes = re.findall(r"leaf_count=(.+)", tree)[0].split()
        first = core.booster_.predict(X, num_iteration=1, raw_score=True)
    elif hasattr(core, "get_booster"):  # XGBoost
        config = json.loads(core.get_booster().save_config())
        start = config["learner"]["learner_model_param"]["base_score"].strip("[]")
        tree = core.get_booster()[:1].get_dump(with_stats=True)[0]
        sizes = re.findall(r"leaf=.*cover=(\S+)", tree)
        first = core.predict(X, iteration_range=(0, 1), output_margin=True)
    elif hasattr(core, "get_leaf_weights"):  # CatBoost
        start = core.get_scale_and_bias()[1]
        sizes = core.get_leaf_weights()[: core.get_tree_leaf_counts()[0]]
        first = core.predict(X, ntree_end=1, prediction_type="RawFormulaVal")
    else:  # GradientBoostingRegressor
        start, nodes = core.init_.constant_.item(), core.estimators_[0, 0].tree_
        sizes = nodes.n_node_samples[nodes.children_left < 0]
        first = next(core.staged_predict(X))
    return float(start), np.array(sizes, dtype=np.float64), first
