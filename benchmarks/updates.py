"""Follow a changing process with `update`, and do no harm where nothing changes.

The first table fits on 2,000 simulated rows, and changes the process after 0 or 300
more. It shows the share of 2,000 fresh outcomes that the central 90% holds, before any
update and 200 rows after the change, as the mean and the range over seeds. The CRPS is
the mean over that stretch's ends at 50, 100, 150 and 200 rows, as a multiple of the
CRPS without updates. A level is in standard deviations of the former errors.

With --data, the folder of the benchmark `series`, the second table replays the new
rows in time order. The river is updated daily, the smog daily with the outcomes known
24 hours before, and the juice weekly. MAPIE's adaptive conformal intervals (ACI) get
the same model's forecasts, its errors on five blocks of held-out rows, and the same
outcomes; the best of three step sizes is shown. The interval score is the width of the
central 90% plus 20 times the distance by which it misses. In the rows marked "raised",
the outcomes of the second half are doubled, and the features are left as they are.
"""

import argparse
import copy
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.linear_model import LinearRegression, PoissonRegressor, Ridge
from sklearn.model_selection import cross_val_predict

from benchmarks.measure import print_table
from benchmarks.series import Task, juice, river, smog
from skutility import DistributionRegressor, crps

CHANGES = (0, 1), (1, 1.5), (3, 2), (-5, 0.5), (20, 3)
STEPS, RAISED = (0.002, 0.01, 0.05), 2


def simulated(kind: str, rng, n: int, level: float = 0, spread: float = 1) -> tuple:
    X = rng.normal(size=(n, 2))
    noise = rng.standard_t(3, n) / 3**0.5 if kind == "heavy" else rng.normal(size=n)
    y = 2 * X[:, 0] + level + spread * noise
    return X, np.exp(y / 4) if kind == "skewed" else y


def covered(model: DistributionRegressor, X: np.ndarray, y: np.ndarray) -> float:
    low, high = model.predict_interval(X).T
    return np.mean((low <= y) & (y <= high))


def after_change(fitted: DistributionRegressor, kind: str, change, seed: int) -> list:
    rng, model = np.random.default_rng([1, seed]), copy.deepcopy(fitted)
    if seed % 2:
        model.update(*simulated(kind, rng, 300))
    X, y = simulated(kind, rng, 2000, *change)
    scores = []
    for _ in range(4):
        model.update(*simulated(kind, rng, 50, *change))
        scores.append(crps(y, model.predict_distribution(X)))
    ratio = np.mean(scores) / crps(y, fitted.predict_distribution(X))
    return [covered(fitted, X, y), covered(model, X, y), ratio]


def simulations(seeds: range) -> None:
    rows = []
    for kind in "normal", "heavy", "skewed":
        learner = PoissonRegressor(alpha=0) if kind == "skewed" else Ridge()
        fits = [
            DistributionRegressor(learner).fit(
                *simulated(kind, np.random.default_rng([0, seed]), 2000)
            )
            for seed in seeds
        ]
        for change in CHANGES:
            found = [
                after_change(fitted, kind, change, seed)
                for fitted, seed in zip(fits, seeds, strict=True)
            ]
            before, after, ratio = np.transpose(found)
            span = f"{after.min():.2f} to {after.max():.2f}"
            label = "{:+g}, ×{:g}".format(*change)
            rows.append([kind, label, before.mean(), after.mean(), span, ratio.mean()])
    head = ["Errors", "Level, spread", "Held before", "After", "Range", "CRPS"]
    print_table(head, rows)


def replay(periods: np.ndarray, wait: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows whose outcomes have just arrived, and the rows to forecast."""
    rows = [np.flatnonzero(periods == period) for period in np.unique(periods)]
    return zip([rows[0][:0]] * wait + rows, rows, strict=False)


def interval_scores(y: pd.Series, intervals: np.ndarray) -> list[float]:
    low, high = intervals.T
    miss = np.maximum(low - y, 0) + np.maximum(y - high, 0)
    return [np.mean(miss == 0), np.mean(high - low + 20 * miss)]


def ours(model: DistributionRegressor, task: Task, steps: list) -> list[float]:
    X, y, total, intervals = task.X_new, task.y_new, 0.0, []
    for known, rows in steps:
        if len(known):
            model.update(X.iloc[known], y.iloc[known])
        stated = model.predict_distribution(X.iloc[rows])
        total += len(rows) * crps(y.iloc[rows], stated)
        intervals.append(stated.interval(0.9))
    return [total / len(y), *interval_scores(y, np.vstack(intervals))]


def conformal(learner: LGBMRegressor, task: Task, steps: list) -> list[float]:
    from mapie.regression import TimeSeriesRegressor

    # The forecast is the only feature of a model that passes it on.
    held_out = cross_val_predict(learner, task.X, task.y)[:, None]
    forecast, y = learner.predict(task.X_new)[:, None], task.y_new.to_numpy()
    passing, results = LinearRegression().fit([[0], [1]], [0, 1]), []
    widest = np.abs(task.y - held_out[:, 0]).max() * np.array([-1, 1])
    for step in STEPS:
        rival = TimeSeriesRegressor(passing, method="aci", cv="prefit")
        rival.fit(held_out, task.y)
        intervals, options = [], {"confidence_level": 0.9}
        for known, rows in steps:
            if len(known):
                rival.adapt_conformal_inference(
                    forecast[known], y[known], gamma=step, **options
                )
            _, found = rival.predict(
                forecast[rows], allow_infinite_bounds=True, **options
            )
            # An infinite interval would score infinitely badly.
            intervals.append(
                found[:, :, 0].clip(*(forecast[rows] + widest).T[:, :, None])
            )
        results.append(interval_scores(task.y_new, np.vstack(intervals)))
    return min(results, key=lambda result: result[1])


def series(folder: Path, with_rival: bool) -> None:
    rows = []
    for reader in river, smog, juice:
        task = reader(folder)
        if reader is juice:
            weeks = pd.read_csv(folder / "juice.csv.gz")["week"]
            periods = weeks[task.X_new.index].to_numpy()
        else:
            periods = task.X_new.index.normalize().to_numpy()
        steps = [*replay(periods, wait=2 if reader is smog else 1)]
        model = DistributionRegressor(LGBMRegressor(verbose=-1, n_jobs=1))
        model.fit(task.X, task.y)
        once = [*replay(np.zeros(len(periods)), wait=1)]
        later = periods >= np.sort(periods)[len(periods) // 2]
        raised = task._replace(y_new=task.y_new * np.where(later, RAISED, 1))
        for label, given in (
            (reader.__name__, task),
            (f"{reader.__name__}, raised", raised),
        ):
            rows.append([label, "without update", *ours(model, given, once)])
            rows.append(
                [label, "with update", *ours(copy.deepcopy(model), given, steps)]
            )
            if with_rival:
                with warnings.catch_warnings(action="ignore"):
                    found = conformal(model.estimator_, given, steps)
                rows.append([label, "MAPIE's ACI", "", *found])
    print_table(["Data", "Method", "CRPS", "Held", "Interval score"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, help="folder of the files")
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=10, help="how many seeds")
    parser.add_argument("--no-rival", action="store_true", help="leave MAPIE out")
    args = parser.parse_args()
    if args.seeds:
        simulations(range(args.start, args.start + args.seeds))
    if args.data:
        series(args.data, not args.no_rival)


if __name__ == "__main__":
    main()
