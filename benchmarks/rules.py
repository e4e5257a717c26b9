"""What a few rules earn on a folder of CSV files, and how long they take to fit.

The protocol is that of ``benchmarks.protocol``, but the rules also get the text columns
as they are. The tree that they are compared with has as many leaves, and is grown for
squared error.
"""

import time
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.parallel import Parallel, delayed

from benchmarks.measure import print_table
from benchmarks.protocol import (
    LOSSES,
    data_parser,
    folds,
    make_learner,
    one_hot,
    read_frames,
)
from skutility import Utility, UtilityRuleRegressor, total_utility

METHODS = ("rules", "rules, one-hot", "rules, cv=None", "tree", "boosting")
# Mean bounded utility and rules of ubar in uba 0.7.7, with its defaults.
UBAR = {"boston": (0.167, 60), "a1": (0.098, 13), "Accel": (0.116, 150)}


def make_model(method: str, loss: str) -> BaseEstimator:
    if method == "tree":
        return DecisionTreeRegressor(max_leaf_nodes=12, random_state=0)
    if method == "boosting":
        return make_learner(method)
    model = UtilityRuleRegressor(utility=Utility(loss=loss), random_state=0)
    return model.set_params(cv=None) if method == "rules, cv=None" else model


def measure(X: pd.DataFrame, y: np.ndarray, method: str, loss: str, seed: int) -> dict:
    """Return one data set's figures over all folds."""
    if method not in ("rules", "rules, cv=None"):
        X = pd.DataFrame(one_hot(X))
    earned, attainable, sizes = 0.0, 0.0, []
    for train, test in folds(len(y), seed):
        model = make_model(method, loss).fit(X.iloc[train], y[train])
        utility = Utility(loss=loss).fit(y[train])
        earned += total_utility(y[test], model.predict(X.iloc[test]), utility=utility)
        attainable += total_utility(y[test], y[test], utility=utility)
        sizes.append(len(getattr(model, "rules_", ())))
    return {
        "share": earned / attainable,
        "mean": earned / len(y),
        "rules": np.mean(sizes),
    }


def report(results: pd.DataFrame) -> None:
    share = results["share"].unstack("loss")
    means = share.groupby("method", sort=False).mean()
    print_table(["Share of attainable", *means], means.itertuples())
    if "rules" not in means.index:
        return
    own = results.loc["rules"].unstack("loss")
    header = [f"{figure}, {loss}" for loss in means for figure in ("share", "rules")]
    rows = [
        [name, *(c for k in means for c in (row["share", k], f"{row['rules', k]:.1f}"))]
        for name, row in own.iterrows()
    ]
    print_table(["Data set", *header], rows)
    if "bounded" in means:
        ours = own.xs("bounded", axis=1, level="loss")
        rows = [
            [name, ours["mean"][name], f"{ours['rules'][name]:.1f}", *theirs]
            for name, theirs in UBAR.items()
            if name in ours.index
        ]
        print_table(["Mean bounded utility", "rules", "count", "ubar", "count"], rows)


def report_speed(n_rows: int) -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 20))
    y = np.exp(0.5 * X[:, 0] + 0.3 * X[:, 1] * X[:, 2] + rng.normal(0, 0.4, n_rows))
    models = {"forest": make_learner("forest")}
    models |= {f"rules, {loss}": make_model("rules", loss) for loss in LOSSES}
    times = {}
    for name, model in models.items():
        start = time.process_time()
        model.fit(X, y)
        times[name] = time.process_time() - start
    rows = ([k, f"{t:.1f}", f"{t / times['forest']:.2f}×"] for k, t in times.items())
    print_table([f"Fit on {n_rows:,} × 20", "CPU seconds", "Of the forest's"], rows)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=METHODS)
    parser.add_argument("--losses", nargs="+", choices=LOSSES, default=LOSSES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="of folds")
    parser.add_argument("--rows", type=int, default=100_000, help="to time; 0 skips")
    args = parser.parse_args()
    data = read_frames(args.data)
    if cells := [*product(args.methods, data, args.losses, args.seeds)]:
        figures = Parallel(args.jobs)(
            delayed(measure)(*data[name], method, loss, seed)
            for method, name, loss, seed in cells
        )
        index = pd.MultiIndex.from_tuples(
            cells, names=["method", "data", "loss", "seed"]
        )
        report(pd.DataFrame(figures, index).groupby(index.names[:3], sort=False).mean())
    if args.rows:
        report_speed(args.rows)


if __name__ == "__main__":
    main()
