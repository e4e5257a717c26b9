"""The time and the utility of three ways to tune a wrapped model.

Each CSV file, of which at most 4,000 rows are used, is split into three quarters for
training and one for testing. Twelve candidates of LightGBM are compared on three folds.
High values are relevant, and ``miss_weight`` is 0.7. The plain search and the one
inside the wrapper score squared error; the one around the wrapper scores utility.
Times are processor times on one thread.
"""

import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, train_test_split

from benchmarks.measure import print_table
from benchmarks.protocol import data_parser, one_hot, read_frames
from skutility import BoxplotRelevance, Utility, UtilityWeightedRegressor, utility_ratio

MAX_ROWS = 4000
BOOSTER = LGBMRegressor(n_jobs=1, verbose=-1)
GRID = {
    "learning_rate": [0.03, 0.1],
    "num_leaves": [7, 15, 31],
    "min_child_samples": [5, 20],
}
FOLDS = KFold(3, shuffle=True, random_state=0)
UTILITY = Utility(BoxplotRelevance("high"), miss_weight=0.7)
PLAIN, INSIDE = "Plain search, no wrapper", "Search inside the wrapper"


def wrap(model) -> UtilityWeightedRegressor:
    return UtilityWeightedRegressor(model, utility=UTILITY, random_state=0)


def evaluate(name: str, X: np.ndarray, y: np.ndarray, seed: int) -> list[dict]:
    warnings.simplefilter("ignore")
    rows = np.random.default_rng(seed).permutation(len(y))[:MAX_ROWS]
    X, X_test, y, y_test = train_test_split(X[rows], y[rows], shuffle=False)
    utility, results = clone(UTILITY).fit(y), []

    def run(way: str, model, spent: float = 0.0) -> float:
        started = time.process_time()
        model.fit(X, y)
        seconds = spent + time.process_time() - started
        share = utility_ratio(y_test, model.predict(X_test), utility=utility)
        results.append({"data": name, "way": way, "seconds": seconds, "share": share})
        return seconds

    search = GridSearchCV(BOOSTER, GRID, scoring="neg_mean_squared_error", cv=FOLDS)
    searching = run(PLAIN, search)
    run("Wrapper, untuned", wrap(BOOSTER))
    run("Plain search, then wrap its winner", wrap(search.best_estimator_), searching)
    run(INSIDE, wrap(search))
    grid = {f"estimator__{key}": values for key, values in GRID.items()}
    run("Search around the wrapper", GridSearchCV(wrap(BOOSTER), grid, cv=FOLDS))
    return results


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument(
        "--seeds", type=int, nargs="+", default=[0], help="of the split"
    )
    args = parser.parse_args()
    runs = Parallel(args.jobs)(
        delayed(evaluate)(name, one_hot(X), y, seed)
        for name, (X, y) in read_frames(args.data).items()
        for seed in args.seeds
    )
    results = pd.DataFrame([row for run in runs for row in run])
    seconds, share = (
        results.pivot_table(column, "data", "way", sort=False)
        for column in ("seconds", "share")
    )
    gaps = share.sub(share[INSIDE], axis=0)
    print_table(
        ["Way", "Seconds", "÷ plain search", "Share", "Against inside (± 1 s.e.)"],
        [
            [
                way,
                f"{seconds[way].mean():.1f}",
                f"{seconds[way].sum() / seconds[PLAIN].sum():.1f}",
                share[way].mean(),
                f"{gaps[way].mean():+.3f} ± {gaps[way].sem():.3f}",
            ]
            for way in share
        ],
    )


if __name__ == "__main__":
    main()
