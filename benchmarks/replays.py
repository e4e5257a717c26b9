"""Replay series period by period, and compare `update` with a simple smoother.

Each replay fits a model on the past. It then forecasts one period at a time, and learns
each period's outcomes after a delay. A cell has the CRPS as a share of the CRPS without
updates, and the coverage of the central 90% interval.

The rival is what a forecaster would write: exponential smoothing of actual over
expected totals at three half-lives, and of the size of the errors. It picks among them
and "no change" by their recent error. Unlike `update`, it is told the delay.

The folder is that of the benchmark `series`, with two more files:

- homes.csv.gz: monthly home sales in 26 cities of Texas, from txhousing in the R
  package ggplot2 (Real Estate Center at Texas A&M).
- stations.csv.gz: daily riders at 20 stations, from Chicago in the R package modeldata
  (Kuhn and Johnson 2020).
"""

import argparse
import copy
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from scipy.special import softmax
from sklearn.linear_model import PoissonRegressor
from sklearn.utils.parallel import Parallel, delayed

from benchmarks import series
from benchmarks.measure import print_table
from skutility import Distribution, DistributionRegressor, crps

HALF_LIVES = np.array([1.5, 6, 24])


class Replay(NamedTuple):
    """Rows in time order. Those with a negative ``period`` train the model."""

    learner: Any
    X: pd.DataFrame
    y: np.ndarray
    period: np.ndarray
    delay: int = 0

    def in_periods_of(self, length: int, delay: int = 0) -> "Replay":
        return self._replace(period=self.period // length, delay=delay)

    def scaled(self, factor: float, start: float = 0.3, end: float = 1) -> "Replay":
        """Multiply the outcomes between two shares of the replayed time."""
        time = self.period / self.period.max()
        changed = (start <= time) & (time <= end)
        return self._replace(y=np.where(changed, np.round(factor * self.y), self.y))


def panel(wide: pd.DataFrame, n_past: int, **seasons: Any) -> Replay:
    """Fit a Poisson regression on the series' name and on the season."""
    n_periods, n_series = wide.shape
    labels = {name: np.repeat(values, n_series) for name, values in seasons.items()}
    labels["series"] = np.tile(wide.columns, n_periods)
    X = pd.get_dummies(pd.DataFrame(labels).astype(str), dtype=float)
    learner = PoissonRegressor(alpha=1e-3, solver="newton-cholesky")
    period = np.repeat(np.arange(n_periods) - n_past, n_series)
    return Replay(learner, X, wide.to_numpy(float).ravel(), period)


def homes(folder: Path, n_past: int, columns: slice = slice(None)) -> Replay:
    wide = pd.read_csv(folder / "homes.csv.gz", index_col=0).iloc[:, columns]
    return panel(wide, n_past, month=np.arange(len(wide)) % 12)


def stations(folder: Path, n_days: int, columns: slice = slice(None)) -> Replay:
    wide = pd.read_csv(folder / "stations.csv.gz", index_col=0, parse_dates=True)
    wide = wide.iloc[: 365 + n_days, columns]
    return panel(wide, 365, weekday=wide.index.dayofweek, month=wide.index.month)


def boosted(reader: Callable[[Path], series.Task], folder: Path, n_rows: int) -> Replay:
    """Replay the first new rows of a task, one by one or, for the juice, by week."""
    task = reader(folder)
    X_new, y_new = task.X_new[:n_rows], task.y_new[:n_rows]
    period = np.arange(len(y_new))
    if reader is series.juice:
        weeks = pd.read_csv(folder / "juice.csv.gz")["week"][X_new.index].to_numpy()
        period = weeks - weeks.min()
    return Replay(
        LGBMRegressor(verbose=-1, n_jobs=1),
        pd.concat([task.X, X_new]),
        np.r_[task.y, y_new],
        np.r_[np.full(len(task.y), -1), period],
    )


def replays(folder: Path) -> Iterator[tuple[str, Replay]]:
    cities, network = homes(folder, 72), stations(folder, 200)
    station = partial(stations, folder, 200)
    river, smog = (
        boosted(r, folder, n) for r, n in ((series.river, 500), (series.smog, 6000))
    )
    juice = boosted(series.juice, folder, 10_000)
    yield "Homes, monthly", cities
    yield "Homes, two months late", cities._replace(delay=2)
    yield "Homes, quarterly", cities.in_periods_of(3)
    yield "Homes, yearly", cities.in_periods_of(12)
    yield "Homes, one city", homes(folder, 84, slice(4, 5))
    yield "Homes, a tenth for a while", cities.scaled(0.1, 0.3, 0.35)
    yield "Stations, daily", network
    yield "Stations, a week late", network._replace(delay=7)
    yield "Stations, weekly", stations(folder, 700).in_periods_of(7)
    yield "Stations, halved", network.scaled(0.5)
    yield "One station, × 0.7", station(slice(5, 6)).scaled(0.7)
    yield "One station, tripled", station(slice(11, 12)).scaled(3)._replace(delay=3)
    yield "River, daily", river
    yield "River, weekly", river.in_periods_of(7)
    yield "River, doubled", river.scaled(2)
    yield "Smog, every 12 hours", smog.in_periods_of(12, delay=2)
    yield "Smog, weekly", smog.in_periods_of(168, delay=1)
    yield "Smog, doubled", smog.in_periods_of(24, delay=1).scaled(2)
    yield "Juice, weekly", juice
    yield "Juice, doubled", juice.scaled(2)


class Smoother:
    """The rival. Its history holds the discounted totals, as far back as the delay."""

    def __init__(self, delay: int) -> None:
        self.history = deque([np.full((2, len(HALF_LIVES)), 1e-9)], maxlen=delay + 1)
        self.loss, self.spread = np.zeros(1 + len(HALF_LIVES)), 1.0

    def factors(self, age: int) -> np.ndarray:
        actual, expected = self.history[age]
        return np.r_[1, actual / expected]

    def weights(self) -> np.ndarray:
        return softmax(3 * (np.arange(len(self.loss)) == 0) - self.loss)

    def adjusted(self, fitted: Distribution) -> Distribution:
        mean = self.weights() @ self.factors(-1) * fitted.mean()
        shape = Distribution(fitted.outcomes.clip(0) ** self.spread, fitted.weights)
        scale = (mean / shape.mean())[:, None]
        return Distribution(shape.outcomes * scale, shape.weights)

    def update(self, fitted: Distribution, y: np.ndarray) -> None:
        mean, issued = fitted.mean(), self.factors(0)
        deviations = np.abs(fitted.outcomes - mean[:, None])
        usual = np.average(deviations, axis=1, weights=fitted.weights)
        factor = self.weights() @ issued
        size = np.minimum(np.abs(y / factor - mean) / usual, 5).mean()
        self.spread += (size - self.spread) * (1 - 0.5 ** min(len(y) / 100, 1 / 4))
        errors = (y - np.outer(issued, mean)) / usual
        loss = 3 * np.log1p(errors**2 / 6).mean(axis=1)
        self.loss = 0.97 * self.loss + loss / self.history.maxlen
        totals = np.array([[y.sum()], [mean.sum()]])
        self.history.append(0.5 ** (1 / HALF_LIVES) * self.history[-1] + totals)


def play(replay: Replay) -> np.ndarray:
    """Return the relative CRPS and the coverage: fitted, updated and smoothed."""
    learner, X, y, period, delay = replay
    fitted = DistributionRegressor(learner, random_state=0)
    fitted.fit(X[period < 0], y[period < 0])
    updated, rival = copy.deepcopy(fitted), Smoother(delay)
    waiting, totals = deque(), np.zeros((3, 2))
    for rows in (period == now for now in np.unique(period[period >= 0])):
        plain = fitted.predict_distribution(X[rows])
        stated = plain, updated.predict_distribution(X[rows]), rival.adjusted(plain)
        for total, distribution in zip(totals, stated, strict=True):
            low, high = distribution.interval(0.9).T
            covered = (low <= y[rows]) & (y[rows] <= high)
            total += rows.sum() * crps(y[rows], distribution), covered.sum()
        waiting.append((rows, plain))
        if len(waiting) > delay:
            known, plain = waiting.popleft()
            updated.update(X[known], y[known])
            rival.update(plain, y[known])
    return totals / [totals[0, 0], np.sum(period >= 0)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="folder of the files")
    parser.add_argument("--jobs", type=int, default=1, help="parallel processes")
    args = parser.parse_args()
    cases = dict(replays(args.data))
    results = np.array(Parallel(args.jobs)(map(delayed(play), cases.values())))
    means = np.c_[
        np.exp(np.log(results[..., 0]).mean(axis=0)), results[..., 1].mean(axis=0)
    ]
    rows = [
        [name, *(f"{loss:.2f}; {coverage:.2f}" for loss, coverage in result)]
        for name, result in zip([*cases, "Mean"], [*results, means], strict=True)
    ]
    print_table(["Replay", "Without updates", "update", "Smoother"], rows)
    print("The mean of the CRPS is geometric.")


if __name__ == "__main__":
    main()
