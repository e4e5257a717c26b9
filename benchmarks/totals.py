"""Totals over groups of rows: how many lie in their central 90% interval?

Each model is fitted with groups, and asked about new ones: once with the correlation
that it learned, and once as if rows were independent. A total that is an end of its
interval counts in part, so 0.9 is right for counts and zeros too.

The simulated groups have 20 rows, and their shocks do not follow the model's copula.
With a folder, which holds the files of the benchmarks series and claims, real data
follow. The juice is summed by week. The policies have no dates, so they are dealt at
random into books of 100, which share no shock.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.linear_model import PoissonRegressor, Ridge, TweedieRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import claims, series
from benchmarks.measure import print_table
from skutility import Distribution, DistributionRegressor, crps

ROWS, GROUPS, NEW_GROUPS, BOOK = 20, 300, 1000, 100


class Rows(NamedTuple):
    X: Any
    y: np.ndarray
    groups: np.ndarray
    exposure: np.ndarray | None = None


def level(rng: np.random.Generator, x: np.ndarray, shock: np.ndarray) -> tuple:
    return x + 0.5 * shock + rng.normal(size=len(x)), None


def sizes(rng: np.random.Generator, x: np.ndarray, shock: np.ndarray) -> tuple:
    """The largest row of a group is some 200 times the smallest."""
    return np.exp(1.5 * x + 0.2 * shock + 0.3 * rng.normal(size=len(x))), None


def counts(rng: np.random.Generator, x: np.ndarray, shock: np.ndarray) -> tuple:
    return rng.poisson(np.exp(0.5 * x + 0.4 * shock - 0.5)), None


def rare_claims(rng: np.random.Generator, x: np.ndarray, shock: np.ndarray) -> tuple:
    """About one row in 20 has a claim."""
    years = rng.uniform(0.1, 1, len(x))
    events = rng.poisson(0.07 * years * np.exp(0.5 * x + 0.8 * shock))
    return rng.gamma(2 * events, 500), years


PROBLEMS = {
    "Normal errors": (level, Ridge()),
    "Very different sizes": (sizes, TweedieRegressor(power=2, alpha=0)),
    "Counts": (counts, PoissonRegressor(alpha=0)),
    "Rare claims": (rare_claims, TweedieRegressor(power=1.5, alpha=0)),
}


def simulate(law: Callable, shocked: bool, n_groups: int, rng: Any) -> Rows:
    groups = np.repeat(np.arange(n_groups), ROWS)
    X = rng.normal(size=(len(groups), 2))
    y, exposure = law(rng, X[:, 0], shocked * rng.normal(size=n_groups)[groups])
    return Rows(X, y, groups, exposure)


def real(folder: Path) -> Iterator[tuple[str, Any, Rows, Rows]]:
    task = series.juice(folder)
    week = pd.read_csv(folder / "juice.csv.gz")["week"]
    halves = (Rows(X, y, week[y.index]) for X, y in (task[:2], task[2:]))
    yield "Juice", LGBMRegressor(verbose=-1, n_jobs=1), *halves
    tweedie = make_pipeline(StandardScaler(), TweedieRegressor(power=1.5, alpha=0.1))
    rng = np.random.default_rng(0)
    for name in claims.COLUMNS:
        halves = (
            Rows(X, cost, rng.permutation(len(cost)) // BOOK, years)
            for X, cost, years in claims.read(folder, name)
        )
        yield name.capitalize(), tweedie, *halves


def inside(found: Distribution, total: np.ndarray) -> float:
    """Return the number of totals whose levels lie between 0.05 and 0.95."""
    low, high = found.cdf(np.nextafter(total, -np.inf)), found.cdf(total)
    shares = ((low >= 0.05) & (high <= 0.95)).astype(float)
    overlap = high.clip(0.05, 0.95) - low.clip(0.05, 0.95)
    return np.divide(overlap, high - low, out=shares, where=high > low).sum()


def evaluate(learner: Any, old: Rows, new: Rows) -> list[float]:
    """Return the correlation, then the coverage and CRPS with it and without."""
    model = DistributionRegressor(learner, random_state=0)
    model.fit(old.X, old.y, groups=old.groups, exposure=old.exposure)
    total = pd.Series(new.y).groupby(new.groups).sum().to_numpy(float)
    both = [
        model.predict_total(
            new.X, new.groups, correlation=stated, random_state=0, exposure=new.exposure
        )
        for stated in (None, 0)
    ]
    shares = (inside(found, total) / len(total) for found in both)
    return [model.correlation_, *shares, crps(total, both[0]) / crps(total, both[1])]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, help="folder of the files")
    parser.add_argument("--seeds", type=int, default=2, help="runs of a simulation")
    args = parser.parse_args()
    header = ["Totals", "Correlation", "Inside", "If independent", "CRPS ÷ independent"]
    results = []
    for name, (law, learner) in PROBLEMS.items() if args.seeds else ():
        for shocked in False, True:
            runs = [
                evaluate(
                    learner,
                    *(simulate(law, shocked, n, rng) for n in (GROUPS, NEW_GROUPS)),
                )
                for rng in map(np.random.default_rng, range(args.seeds))
            ]
            shock = "yes" if shocked else "no"
            results.append(
                [name, shock, NEW_GROUPS * args.seeds, *np.mean(runs, axis=0)]
            )
    if results:
        print_table(["Simulated", "Shock", *header], results)
    if args.data:
        results = [
            [name, len(np.unique(new.groups)), *evaluate(learner, old, new)]
            for name, learner, old, new in real(args.data)
        ]
        print_table(["Data", *header], results)


if __name__ == "__main__":
    main()
