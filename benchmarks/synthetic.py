"""How much of the way from the plain model to the Bayes optimum the wrapper goes.

The true distribution of every row is known, so each prediction is scored by its true
expected utility, and the optimum is found by brute force. Histogram boosting is fitted
on 20,000 rows, with three seeds. The first two targets have a smooth signal with a
product of two features; the third is made of jumps.
"""

import argparse
import itertools

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import norm
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.measure import print_table
from benchmarks.protocol import LOSSES
from skutility import Utility, UtilityWeightedRegressor

N_TRAIN, N_TEST = 20_000, 2_000
QUANTILES = norm.ppf((np.arange(100) + 0.5) / 100)
TARGETS = ("log-normal", "skewed plus normal", "rules")
NOISES = ("even", "set by a feature")


def outcomes(X: np.ndarray, z: np.ndarray, target: str, noise: str) -> np.ndarray:
    """Return y for rows X and standard normal noise z, one column of y per column."""
    signal = 0.5 * X[:, [0]] + 0.3 * np.sin(2 * X[:, [1]]) + 0.2 * X[:, [2]] * X[:, [3]]
    if target == "rules":
        # Jumps and a three-way interaction, which no smooth correction can follow.
        signal = 0.6 * (X[:, [0]] > 0.5) + 0.3 * np.abs(X[:, [1]] - X[:, [2]])
        signal += 0.8 * (X[:, 1:4] > 0).all(axis=1, keepdims=True)
    spread = 0.5 if noise == "even" else 0.1 + 0.8 * norm.cdf(X[:, [4]])
    if target == "skewed plus normal":
        return np.exp(signal) + 1.5 * spread * z
    return np.exp(signal + spread * z)


def run(target: str, noise: str, loss: str, seed: int, decision: str) -> list[float]:
    """Return the expected utility of the plain model, the wrapper and the optimum."""
    rng = np.random.default_rng(seed)
    X, X_test = rng.normal(size=(N_TRAIN, 10)), rng.normal(size=(N_TEST, 10))
    y = outcomes(X, rng.normal(size=(N_TRAIN, 1)), target, noise).ravel()
    model = UtilityWeightedRegressor(
        HistGradientBoostingRegressor(random_state=0),
        utility=Utility(loss=loss),
        decision=decision,
        random_state=0,
    ).fit(X, y)
    truth = outcomes(X_test, QUANTILES, target, noise)

    def expected(prediction: np.ndarray) -> np.ndarray:
        spread_out = np.broadcast_to(prediction.reshape(-1, 1), truth.shape)
        values = model.utility_(truth.ravel(), spread_out.ravel())
        return values.reshape(truth.shape).mean(axis=1)

    plain = expected(model.estimator_.predict(X_test))
    wrapped = expected(model.predict(X_test))
    knots = model.utility_.relevance_.control_points_[:, 0]
    grid = np.r_[knots, np.quantile(y, np.linspace(0, 1, 100))]
    optimum = np.max([expected(c) for c in (*grid, *truth.T)], axis=0)
    return [plain.mean(), wrapped.mean(), optimum.mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--decision", default="auto")
    parser.add_argument("--jobs", type=int, default=-1, help="parallel processes")
    args = parser.parse_args()
    rows = []
    for setting in itertools.product(TARGETS, NOISES, LOSSES):
        runs = Parallel(args.jobs)(
            delayed(run)(*setting, seed, args.decision) for seed in args.seeds
        )
        plain, wrapped, optimum = np.mean(runs, axis=0)
        closed = f"{(wrapped - plain) / (optimum - plain):.0%}"
        rows.append([*setting, plain, wrapped, optimum, closed])
    header = ["Target", "Noise", "Loss", "Plain", "Wrapped", "Optimum", "Closed"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
