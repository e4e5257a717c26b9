"""The time and memory of decisions in money, as ratios within one run."""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.stats import norm

from benchmarks.measure import peak_megabytes, print_table
from benchmarks.protocol import make_learner
from skutility import (
    AsymmetricCost,
    CustomUtility,
    Distribution,
    UtilityWeightedRegressor,
    allocate,
)


def cpu_seconds(work: Callable[[], object], repeat: int = 3) -> float:
    """Return the least processor time of several runs."""
    times = []
    for _ in range(repeat):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def profit(demand, order, price=5.0):
    return price * np.minimum(demand, order) - 2 * order


def with_fee(demand, order, price):
    return profit(demand, order, price) - 150 * (order > 0)


def with_free_delivery(demand, order, price):
    return profit(demand, order, price) - 30 * (order * price < 600)


def shop(n: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return ten features, a demand whose spread depends on one of them, and prices."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 10))
    mean = 4.5 + 0.3 * X[:, 0] + 0.2 * np.sin(2 * X[:, 1]) + 0.1 * X[:, 2] * X[:, 3]
    noise = 0.2 * np.exp(0.3 * X[:, 4]) * rng.normal(size=n)
    return X, np.exp(mean + noise), rng.uniform(2.5, 9, n)


def predict(n_rows: int, n_train: int) -> None:
    by_price = partial(CustomUtility, per_row=["price"])
    cases = {
        "One price for all rows": (CustomUtility(profit), None),
        "`AsymmetricCost`": (AsymmetricCost(3, 2), None),
        "`AsymmetricCost`, a stake for each row": (AsymmetricCost("price", 2), None),
        "A price for each row": (by_price(profit), None),
        "The same, in whole units": (by_price(profit), "integer"),
        "The same, with a fee for any order": (by_price(with_fee), None),
        "The same, with free delivery from a value": (
            by_price(with_free_delivery),
            None,
        ),
    }
    X, y, price = shop(n_train, 0)
    X_new, _, new_price = shop(n_rows, 1)
    plain, rows = make_learner("boosting").fit(X, y), []
    for name, (utility, choices) in cases.items():
        needs_price = "one price" not in name.lower() and name != "`AsymmetricCost`"
        given, new = ({"price": p} if needs_price else {} for p in (price, new_price))
        model = UtilityWeightedRegressor(
            make_learner("boosting"), utility=utility, choices=choices, random_state=0
        ).fit(X, y, **given)
        work = partial(model.predict, X_new, **new)
        ours, theirs = cpu_seconds(work), cpu_seconds(partial(plain.predict, X_new))
        rows.append(
            [name, f"{ours:.2f}", f"{ours / theirs:.1f}", f"{peak_megabytes(work):.0f}"]
        )
    print_table([f"predict, {n_rows:,} rows", "Seconds", "× boosting", "Peak MB"], rows)


def budget(n_rows: int, n_train: int) -> None:
    rows, scores = [], norm.ppf(np.arange(0.005, 1, 0.01))
    for func in profit, with_fee:
        for n in n_rows // 100, n_rows // 10, n_rows:
            rng = np.random.default_rng(0)
            demand = Distribution(np.exp(rng.normal(4.5, 0.3, (n, 1)) + 0.2 * scores))
            work = partial(
                allocate,
                demand,
                utility=CustomUtility(func, per_row=["price"]),
                budget=40 * n,
                unit_cost=rng.uniform(0.5, 1.5, n),
                choices="integer",
                price=rng.uniform(2.5, 9, n),
            )
            seconds, peak = cpu_seconds(work, 1), peak_megabytes(work)
            cells = f"{seconds:.2f}", f"{1e6 * seconds / n:.0f}", f"{peak:.0f}"
            rows.append([func.__name__, f"{n:,}", *cells])
    print_table(["allocate", "Rows", "Seconds", "µs a row", "Peak MB"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (predict, budget)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rows", type=int, default=100_000, help="rows to decide")
    parser.add_argument("--train", type=int, default=100_000, help="rows to fit on")
    options = parser.parse_args()
    for name in options.only:
        parts[name](options.rows, options.train)


if __name__ == "__main__":
    main()
