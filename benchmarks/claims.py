"""Insurance premiums around a Tweedie model: do they add up to the claims?

The folder holds cars.csv.gz and motorcycles.csv.gz, which are dataCar (de Jong and
Heller 2008) and dataOhlsson (Ohlsson and Johansson 2010) in the R package insuranceData
1.0. A random half of the policies trains. Figures are of that half unless they say
otherwise, and are given for two seeds. Only the wrapped model could depend on the seed,
so the last line shows what chance does: the same rows in another order. A large claim
is one above the 95% quantile of the positive claims, and its excess is the part above.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import TweedieRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import print_table
from skutility import DistributionRegressor

SEEDS = (0, 1)
# The columns of the cost, the years insured, and the number of claims.
COLUMNS = {
    "cars": ("claimcst0", "exposure", "numclaims"),
    "motorcycles": ("skadkost", "duration", "antskad"),
}


class Policies(NamedTuple):
    X: pd.DataFrame
    cost: np.ndarray
    years: np.ndarray


def read(folder: Path, name: str) -> list[Policies]:
    """Return the training half and the test half."""
    table = pd.read_csv(folder / f"{name}.csv.gz")
    cost, years, _ = (table.pop(column).to_numpy(float) for column in COLUMNS[name])
    X = pd.get_dummies(table, dtype=float)
    trains = np.random.default_rng(0).random(len(X)) < 0.5
    halves = (half & (years > 0) for half in (trains, ~trains))
    return [Policies(X[rows], cost[rows], years[rows]) for rows in halves]


def evaluate(train: Policies, test: Policies, seed: int) -> tuple[dict, np.ndarray]:
    """Return the figures, and the premiums of the training half."""
    X, cost, years = train
    tweedie = make_pipeline(StandardScaler(), TweedieRegressor(power=1.5, alpha=0.1))
    model = DistributionRegressor(tweedie, random_state=seed)
    found = model.fit(X, cost, exposure=years).predict_distribution(X, exposure=years)
    premiums, large = found.mean(), np.quantile(cost[cost > 0], 0.95)
    expected_excess = np.sum(found.weights * np.maximum(found.outcomes - large, 0))
    rates = model.estimator_.predict(X) / model.exposure_unit_
    figures = {
        "Wrapped model ÷ claims": rates @ years / cost.sum(),
        "Ours ÷ claims": premiums.sum() / cost.sum(),
        "Ours for a year × exposure ÷ claims": (
            model.predict(X, exposure=1.0) @ years / cost.sum()
        ),
        "Least premium": premiums.min(),
        "Expected ÷ real excess of large claims": (
            expected_excess / np.maximum(cost - large, 0).sum()
        ),
        "Ours ÷ claims, test half": (
            model.predict(test.X, exposure=test.years).sum() / test.cost.sum()
        ),
    }
    return figures, premiums


def column(train: Policies, test: Policies) -> dict[str, str]:
    (one, first), (other, second) = (evaluate(train, test, seed) for seed in SEEDS)
    order = np.random.default_rng(0).permutation(len(train.cost))
    shuffled = Policies(train.X.iloc[order], train.cost[order], train.years[order])
    third = evaluate(shuffled, test, SEEDS[0])[1][order.argsort()]
    cells = {name: f"{one[name]:.3f}; {other[name]:.3f}" for name in one}
    for cause, premiums in ("the seed", second), ("the rows' order", third):
        change = np.median(2 * np.abs(premiums - first) / (premiums + first))
        cells[f"Median change of a premium with {cause}"] = f"{change:.1%}"
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of the files")
    parser.add_argument("--only", nargs="+", choices=COLUMNS, default=list(COLUMNS))
    args = parser.parse_args()
    table = pd.DataFrame({name: column(*read(args.data, name)) for name in args.only})
    print_table(["", *table], table.itertuples())


if __name__ == "__main__":
    main()
