"""How often fit refuses new rows around a frozen model, and misses seen ones.

Each learner is trained on 60% of a data set's rows, of which at most 5,000 are used.
Frozen, it is then wrapped and fitted on four samples: its own training rows, a fifth of
them, all other rows, and a fifth of those. No sample has under 60 rows. Seen rows are
harmful if the central 90% of the model's errors on them covers under 0.75 of its errors
on the new rows. The folder is that of the benchmark `real_data`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.parallel import Parallel, delayed
from xgboost import XGBRegressor

from benchmarks.measure import print_table
from skutility import DistributionRegressor

LIGHTGBM = LGBMRegressor(verbose=-1, n_jobs=1, random_state=0)
LEARNERS = {
    "Ridge": make_pipeline(StandardScaler(), Ridge()),
    "Five neighbours": make_pipeline(StandardScaler(), KNeighborsRegressor()),
    "Tree with leaves of 5": DecisionTreeRegressor(min_samples_leaf=5, random_state=0),
    "Random forest": RandomForestRegressor(30, max_features=0.6, random_state=0),
    "LightGBM": LIGHTGBM,
    "LightGBM, bagged": clone(LIGHTGBM).set_params(subsample=0.7, subsample_freq=1),
    "XGBoost": XGBRegressor(n_jobs=1),
}


def is_refused(model: FrozenEstimator, X: pd.DataFrame, y: np.ndarray) -> bool:
    try:
        DistributionRegressor(model, method="forecast").fit(X, y)
    except ValueError as error:
        if "trained on rows" not in str(error):
            raise
        return True
    return False


def trials(path: Path, seed: int) -> list[dict]:
    table = pd.read_csv(path).sample(frac=1, random_state=seed)[:5000]
    y, X = (
        table.iloc[:, 0].to_numpy(float),
        pd.get_dummies(table.iloc[:, 1:], dtype=float),
    )
    X.columns = [f"x{at}" for at in range(X.shape[1])]
    old, new = np.split(np.arange(len(y)), [int(0.6 * len(y))])
    results = []
    for name, learner in LEARNERS.items():
        model = FrozenEstimator(clone(learner).fit(X.iloc[old], y[old]))
        errors = y - model.predict(X)
        for pool in old, new:
            for rows in pool, pool[: max(len(pool) // 5, 60)]:
                low, high = np.quantile(errors[rows], [0.05, 0.95])
                coverage = np.mean((low <= errors[new]) & (errors[new] <= high))
                results.append(
                    {
                        "learner": name,
                        "new": pool is new,
                        "harmful": pool is old and coverage < 0.75,
                        "large": len(rows) >= 200,
                        "refused": is_refused(model, X.iloc[rows], y[rows]),
                    }
                )
    return results


def summary(found: pd.DataFrame) -> list[str]:
    harmful = found[found.harmful]
    counts = (
        found.refused[found.new],
        ~harmful.refused[harmful.large],
        ~harmful.refused[~harmful.large],
    )
    return [f"{flags.sum()} of {len(flags)}" for flags in counts]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="folder of CSV files")
    parser.add_argument("--seed", type=int, default=1, help="of the samples")
    parser.add_argument("--jobs", type=int, default=1, help="parallel processes")
    args = parser.parse_args()
    jobs = (
        delayed(trials)(path, args.seed) for path in sorted(args.data.glob("*.csv"))
    )
    found = pd.DataFrame([row for rows in Parallel(args.jobs)(jobs) for row in rows])
    parts = [*found.groupby("learner", sort=False), ("All", found)]
    head = ["Model", "New rows refused", "Harmful rows missed, 200 or more", "Fewer"]
    print_table(head, [[name, *summary(part)] for name, part in parts])


if __name__ == "__main__":
    main()
