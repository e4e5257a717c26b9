"""Random censored problems: is the stated survival as near the truth as Kaplan–Meier's?

Each seed draws 50 to 5,000 rows, a law of y, the strength of the features' effect, a
model, and a censored share of 20 to 90%. Rows are censored by one date, by random
dates, or by a stock that roughly follows each row's mean.

The stated probability that y exceeds a value is averaged over the rows, and compared
with the true one, at nine deciles of the recorded values. A problem's error is the
largest of these nine differences. It passes if that is at most 0.05, or at most the
error of the Kaplan–Meier estimate, which a stock that follows the mean biases.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from scipy import stats
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.utils.parallel import Parallel, delayed

from benchmarks.measure import print_table
from skutility import DistributionRegressor

# Each law gives the rows' distributions, for their scales.
LAWS = {
    "exponential": lambda scale: stats.expon(scale=100 * scale),
    "Weibull": lambda scale: stats.weibull_min(2, scale=100 * scale),
    "log-normal": lambda scale: stats.lognorm(0.8, scale=100 * scale),
    "log-logistic": lambda scale: stats.fisk(3, scale=100 * scale),
    "counts": lambda scale: stats.nbinom(8, 8 / (8 + 30 * scale)),
}
MODELS = {
    "ridge": Ridge(),
    "log-linear": TransformedTargetRegressor(
        Ridge(), func=np.log1p, inverse_func=np.expm1
    ),
    "boosting": LGBMRegressor(n_estimators=40, num_leaves=8, verbose=-1, n_jobs=1),
    "forest": RandomForestRegressor(15, min_samples_leaf=10),
}
SCHEMES = "one date", "random dates", "stock"
DECILES = np.arange(1, 10) / 10


def limits(
    scheme: str, y: np.ndarray, scale: np.ndarray, share: float, rng
) -> np.ndarray:
    """Return the value at which each row is cut off, so that this share is censored."""
    shape = {
        "one date": np.ones(len(y)),
        "random dates": rng.uniform(0.05, 1, len(y)),
        "stock": scale * rng.lognormal(0, 0.2, len(y)),
    }[scheme]
    return shape * np.quantile(y / shape, 1 - share, method="higher")


def attempt(seed: int) -> dict:
    rng = np.random.default_rng(seed)
    law, model, scheme = (rng.choice(list(kind)) for kind in (LAWS, MODELS, SCHEMES))
    n_rows, share = int(50 * 100 ** rng.random()), rng.uniform(0.2, 0.89)
    X = rng.normal(size=(n_rows, 3))
    scale = np.exp(rng.choice([0, 0.3, 0.6]) * (X[:, 0] - 0.5 * X[:, 1]))
    truth = LAWS[law](scale)
    y = truth.rvs(random_state=rng).astype(float)
    limit = limits(scheme, y, scale, share, rng)
    limit = np.ceil(limit) if law == "counts" else limit
    recorded, censored = np.minimum(y, limit), y >= limit
    # Just under a recorded value, the survival is still observed.
    values = np.quantile(recorded, DECILES, method="lower") * (1 - 1e-6)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fitted = DistributionRegressor(MODELS[model], random_state=seed)
        stated = fitted.fit(X, recorded, censored=censored).predict_distribution(X)
    data = stats.CensoredData.right_censored(recorded * (1 - 1e-9 * censored), censored)
    true = np.array([truth.sf(value).mean() for value in values])
    ours = np.array([stated.exceedance(value).mean() for value in values])
    return {
        "seed": seed,
        "scheme": scheme,
        "law": law,
        "model": model,
        "rows": "under 300 rows" if n_rows < 300 else "300 rows or more",
        "share": "under 60% censored" if share < 0.6 else "60% or more",
        "error": np.abs(ours - true).max(),
        "rival": np.abs(stats.ecdf(data).sf.evaluate(values) - true).max(),
        "mean": stated.mean().mean() / truth.mean().mean(),
        "unsettled": any("still moving" in str(found.message) for found in caught),
    }


def summary(found: pd.DataFrame) -> list:
    passes = [
        found.error <= np.maximum(0.05, found.rival + margin) for margin in (0, 0.02)
    ]
    means = (
        found.error,
        found.rival,
        *passes,
        np.abs(np.log(found["mean"])),
        found.unsettled,
    )
    return [len(found), *(float(values.mean()) for values in means)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200, help="how many seeds")
    parser.add_argument("--jobs", type=int, default=1, help="parallel processes")
    args = parser.parse_args()
    seeds = range(args.start, args.start + args.count)
    found = pd.DataFrame(Parallel(args.jobs)(map(delayed(attempt), seeds)))
    kinds = "scheme", "law", "model", "rows", "share"
    parts = [part for kind in kinds for part in found.groupby(kind)] + [("all", found)]
    head = ["Problems", "Number", "Mean error", "Kaplan–Meier's", "Pass"]
    head += ["Pass, with 0.02 to spare", "Log error of the mean", "Warned"]
    print_table(head, [[name, *summary(part)] for name, part in parts])


if __name__ == "__main__":
    main()
