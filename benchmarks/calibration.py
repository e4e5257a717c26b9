"""Whether stated probabilities hold, on a folder of CSV files and on synthetic data.

The protocol is that of ``benchmarks.protocol``, on at most 2,500 rows of each set.
"Stated" is the probability that a distribution gives to its own interval, which is over
the nominal level where an end is a count or an exact zero. crepes is a normalised
conformal system on the out-of-bag errors of a forest of 100.

The tails are the shares of 50,000 new rows under the 1% and over the 99% quantile,
after a fit on 5,000 rows of each target of ``benchmarks.synthetic``.
"""

import itertools
import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestRegressor

from benchmarks.measure import print_table
from benchmarks.protocol import data_parser, folds, make_learner, one_hot, read_frames
from benchmarks.synthetic import NOISES, TARGETS, outcomes
from skutility import Distribution, DistributionRegressor, crps

MAX_ROWS = 2500
OURS = ("boosting", "forest")
RIVALS = ("quantile forest", "crepes")
LEVELS = (np.arange(200) + 0.5) / 200


def fit_quantile_forest(X: np.ndarray, y: np.ndarray):
    from quantile_forest import RandomForestQuantileRegressor

    # By default a leaf keeps only one of its rows, which makes a weaker rival.
    return RandomForestQuantileRegressor(
        100,
        min_samples_leaf=5,
        max_samples_leaf=None,
        max_features=1 / 3,
        random_state=0,
    ).fit(X, y)


def quantiles_of(forest, X: np.ndarray) -> Distribution:
    return Distribution(forest.predict(X, quantiles=LEVELS.tolist()))


def conformal(X: np.ndarray, y: np.ndarray, X_new: np.ndarray) -> Distribution:
    """A forest of 100, with crepes' normalised system on its out-of-bag errors."""
    from crepes import ConformalPredictiveSystem
    from crepes.extras import DifficultyEstimator

    forest = RandomForestRegressor(
        100, max_features=1 / 3, oob_score=True, random_state=0
    ).fit(X, y)
    errors = y - forest.oob_prediction_
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        difficulty = DifficultyEstimator().fit(X, residuals=errors, scaler=True)
        system = ConformalPredictiveSystem().fit(errors, sigmas=difficulty.apply(X))
        cpds = system.predict(
            forest.predict(X_new), sigmas=difficulty.apply(X_new), return_cpds=True
        )
    return Distribution(cpds)


def predict(method: str, X: np.ndarray, y: np.ndarray, X_new: np.ndarray):
    if method == "quantile forest":
        return quantiles_of(fit_quantile_forest(X, y), X_new)
    if method == "crepes":
        return conformal(X, y, X_new)
    model = DistributionRegressor(make_learner(method), random_state=0)
    return model.fit(X, y).predict_distribution(X_new)


def evaluate(X: np.ndarray, y: np.ndarray, method: str) -> np.ndarray:
    """Return the observed and the stated coverage of 90% intervals, and the CRPS."""
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:MAX_ROWS])
    X, y, sums = X[rows], y[rows], np.zeros(3)
    for train, test in folds(len(y)):
        found = predict(method, X[train], y[train], X[test])
        low, high = found.interval(0.9).T
        sums += (
            ((low <= y[test]) & (y[test] <= high)).sum(),
            (found.cdf(high) - found.cdf(np.nextafter(low, -np.inf))).sum(),
            crps(y[test], found) * len(test),
        )
    return sums / len(y)


def tails(target: str, noise: str, method: str) -> list[float]:
    """Return the shares of new rows under the 1% and over the 99% quantile."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(55_000, 10))
    y = outcomes(X, rng.normal(size=(len(X), 1)), target, noise).ravel()
    found = predict(method, X[:5000], y[:5000], X[5000:])
    low, high = found.quantile([0.01, 0.99]).T
    return [(y[5000:] < low).mean(), (y[5000:] > high).mean()]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--methods", nargs="+", choices=OURS + RIVALS)
    args = parser.parse_args()
    methods, run = args.methods or [*OURS, *RIVALS], Parallel(args.jobs)
    data = {name: (one_hot(X), y) for name, (X, y) in read_frames(args.data).items()}
    jobs = (delayed(evaluate)(*pair, m) for m in methods for pair in data.values())
    observed, stated, score = np.reshape(run(jobs), (len(methods), -1, 3)).T
    yardstick = methods.index(RIVALS[0]) if RIVALS[0] in methods else 0
    ratio = score / score[:, [yardstick]]
    columns = observed.mean(0), observed.min(0), stated.mean(0), ratio.mean(0)
    print_table(
        [
            "90% intervals",
            "Covered",
            "Worst set",
            "Stated",
            f"CRPS ÷ {methods[yardstick]}",
        ],
        zip(methods, *columns, strict=True),
    )
    print_table(
        ["Covered / stated", *methods],
        [
            [name, *(f"{a:.3f} / {b:.3f}" for a, b in zip(*pair, strict=True))]
            for name, *pair in zip(data, observed, stated, strict=True)
        ],
    )
    settings = list(itertools.product(TARGETS, NOISES))
    shares = run(delayed(tails)(*setting, m) for setting in settings for m in OURS)
    print_table(
        [
            "Target",
            "Noise",
            *(f"{m}, {side}" for m in OURS for side in ("under", "over")),
        ],
        [
            [*setting, *(f"{share:.2%}" for share in row)]
            for setting, row in zip(
                settings, np.reshape(shares, (len(settings), -1)), strict=True
            )
        ],
    )


if __name__ == "__main__":
    main()
