"""A restaurant's daily orders: a published table, then all ingredients and levels.

The folder holds yaz_data.csv and yaz_target.csv, from the package ddop 0.7.6. As in its
tutorial, the date is dropped; weekday, month and year are one-hot encoded; and the
first 573 of the 765 days train. The paired 95% intervals come from resampling weeks.

The second table has the service levels 0.1, 0.25, 0.5, 0.75 and 0.9. The number of
neighbours is chosen by ten folds of the training days. LightGBM has its defaults, and
the quantile forest 100 trees, leaves of 5 and a third of the features.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from benchmarks.calibration import fit_quantile_forest
from benchmarks.measure import print_table
from benchmarks.protocol import LEARNERS, make_learner
from skutility import (
    AsymmetricCost,
    DistributionRegressor,
    UtilityWeightedRegressor,
    best_prediction,
    compare_predictions,
)

N_DAYS, N_TRAIN, WEEK = 765, 573, 7
CALENDAR = {"weekday": 7, "month": 12, "year": 3}
NUMBERS = ["is_holiday", "is_closed", "weekend"]
NUMBERS += ["wind", "clouds", "rain", "sunshine", "temperature"]
INGREDIENTS = ["calamari", "fish", "shrimp", "chicken", "koefte", "lamb", "steak"]
LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
PUBLISHED = {
    "Sample quantile": 59.95,
    "Network": 49.80,
    "Linear newsvendor": 49.28,
    "Tree weights": 46.74,
    "Regression plus buffer": 46.46,
    "37 neighbours": 46.28,
}


def read_table(path: Path, labels: dict[str, int], numbers: list[str]) -> pd.DataFrame:
    try:
        table = pd.read_csv(path, index_col=False)[[*labels, *numbers]]
        table = table.astype(dict.fromkeys(numbers, float))
        if len(table) != N_DAYS or table.isna().any(axis=None):
            raise ValueError(f"it has {len(table)} rows, or some empty cells")
        if np.isinf(table[numbers]).any(axis=None):
            raise ValueError("it holds an infinite value")
        for name, count in labels.items():
            if table[name].nunique() != count:
                raise ValueError(f"{name} has the values {set(table[name])}")
    except (OSError, KeyError, ValueError) as error:
        raise SystemExit(
            f"Cannot use {path}: {error}. It must be ddop's comma-separated file, with "
            f"one header row and {N_DAYS} days."
        ) from error
    return table


def read(folder: Path) -> tuple[np.ndarray, pd.DataFrame]:
    """Return the features, and the demand for each ingredient."""
    days = read_table(folder / "yaz_data.csv", CALENDAR, NUMBERS)
    X = pd.get_dummies(days, columns=[*CALENDAR]).to_numpy(dtype=float)
    return X, read_table(folder / "yaz_target.csv", {}, INGREDIENTS)


def quantile(values: np.ndarray, level: float) -> np.ndarray:
    return np.quantile(values, level, axis=-1, method="inverted_cdf")


def nearest_days(X: np.ndarray, X_new: np.ndarray) -> np.ndarray:
    """Return the 200 nearest training days, on standardised features."""
    scale = StandardScaler().fit(X).transform
    return NearestNeighbors(n_neighbors=200).fit(scale(X)).kneighbors(scale(X_new))[1]


def tuned_neighbours(X, y, X_new, level: float) -> np.ndarray:
    """Order the neighbours' quantile; ten shuffled folds choose how many they are."""
    sizes, cost = (
        [*range(3, 60, 2), *range(60, 201, 10)],
        AsymmetricCost(level, 1 - level),
    )
    earned = np.zeros(len(sizes))
    for train, test in KFold(10, shuffle=True, random_state=0).split(X):
        near = y[train][nearest_days(X[train], X[test])]
        earned += [cost(y[test], quantile(near[:, :k], level)).sum() for k in sizes]
    return quantile(y[nearest_days(X, X_new)[:, : sizes[earned.argmax()]]], level)


def against(y, orders: dict, name: str, rival: str, utility, **stakes) -> str:
    """Return how much more one method costs than a rival, with a 95% interval."""
    pair = {key: orders[key].ravel() for key in (name, rival)}
    weeks = np.broadcast_to(np.arange(y.shape[-1]) // WEEK, y.shape).ravel()
    result = compare_predictions(
        y.ravel(), pair, utility=utility, groups=weeks, **stakes
    )
    worse, sign = (rival, 1) if result.best == name else (name, -1)
    keys = "difference", "difference_low", "difference_high"
    gap, *ends = (sign * result.scores[worse][key] / y.size for key in keys)
    return f"{gap:+.3f} ({min(ends):+.3f} to {max(ends):+.3f})"


def published(X: np.ndarray, demand: pd.DataFrame) -> None:
    y, cost = demand["steak"].to_numpy(), AsymmetricCost(under=15, over=5)
    (X, X_new), (y, y_new) = np.split(X, [N_TRAIN]), np.split(y, [N_TRAIN])
    orders = {
        "Sample quantile": np.full(len(y_new), quantile(y, 0.75)),
        "37 neighbours": quantile(y[nearest_days(X, X_new)[:, :37]], 0.75),
    }
    for name in LEARNERS:
        model = UtilityWeightedRegressor(
            make_learner(name), utility=cost, random_state=0
        )
        orders[f"Wrapped {name}"] = model.fit(X, y).predict(X_new)
    rows = []
    for name in PUBLISHED | orders:
        row = [name, f"{PUBLISHED[name]:.2f}" if name in PUBLISHED else "", "", ""]
        if name in orders:
            row[2] = f"{-cost(y_new, orders[name]).mean():.2f}"
        if name in orders and name != "37 neighbours":
            row[3] = against(y_new, orders, name, "37 neighbours", cost)
        rows.append(row)
    print_table(["Steak", "Published", "Run here", "Against 37 neighbours"], rows)


def all_orders(X, y, X_new) -> dict[str, list[np.ndarray]]:
    """Return each method's orders of one ingredient, at each service level."""
    from lightgbm import LGBMRegressor

    forest = fit_quantile_forest(X, y)
    boosting = (
        LGBMRegressor(objective="quantile", alpha=q, verbose=-1) for q in LEVELS
    )
    orders = {
        "Sample quantile": [np.full(len(X_new), quantile(y, q)) for q in LEVELS],
        "Tuned neighbours": [tuned_neighbours(X, y, X_new, q) for q in LEVELS],
        "Quantile LightGBM": [model.fit(X, y).predict(X_new) for model in boosting],
        "Quantile forest": [*forest.predict(X_new, quantiles=list(LEVELS)).T],
    }
    for name in LEARNERS:
        model = DistributionRegressor(make_learner(name), random_state=0).fit(X, y)
        outlook = model.predict_distribution(X_new)
        orders[f"Wrapped {name}"] = [
            best_prediction(outlook, utility=AsymmetricCost(q, 1 - q)) for q in LEVELS
        ]
    return orders


def levels(X: np.ndarray, demand: pd.DataFrame) -> None:
    past, future = np.split(demand.to_numpy().T, [N_TRAIN], axis=1)
    found = [all_orders(X[:N_TRAIN], y, X[N_TRAIN:]) for y in past]
    # The axes are the ingredient, the level and the day.
    orders = {name: np.array([each[name] for each in found]) for name in found[0]}
    y, level = np.broadcast_arrays(future[:, None], np.array(LEVELS)[:, None])
    cost = AsymmetricCost("short", "over")
    stakes = {"short": level.ravel(), "over": 1 - level.ravel()}
    costs = {
        name: -cost(y.ravel(), order.ravel(), **stakes).reshape(y.shape)
        for name, order in orders.items()
    }
    rivals = [name for name in costs if not name.startswith("Wrapped")]
    rival = min(rivals, key=lambda name: costs[name].mean())
    rows = [
        [
            name,
            *each.mean(axis=(0, 2)),
            each.mean(),
            "" if name == rival else against(y, orders, name, rival, cost, **stakes),
        ]
        for name, each in costs.items()
    ]
    print_table(["Level", *map(str, LEVELS), "Mean", f"Against {rival.lower()}"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (published, levels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of the files")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    X, demand = read(options.data)
    for name in options.only:
        parts[name](X, demand)


if __name__ == "__main__":
    main()
