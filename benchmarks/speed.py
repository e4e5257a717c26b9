"""Time and memory, each as a ratio to a yardstick measured in the same run.

The metrics are timed on Student's t with 3 degrees of freedom and the default
relevance, input checks included. Memory is what is allocated beyond the inputs. The
models get ten features. One row's ``predict`` is timed after fits on 2,000 and 20,000
rows, and the forest that predicts a million rows is fitted on 5,000.
"""

import argparse
import itertools
import pickle
import warnings
from functools import partial

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.metrics import mean_absolute_error

from benchmarks.measure import peak_megabytes, print_table, seconds
from benchmarks.protocol import LEARNERS, LOSSES, make_learner
from benchmarks.synthetic import outcomes
from skutility import (
    BoxplotRelevance,
    DistributionRegressor,
    KDERelevance,
    Utility,
    UtilityWeightedRegressor,
    sera,
    total_utility,
    utility_fbeta,
)

LIGHTGBM = LGBMRegressor(n_jobs=1, verbose=-1)


def values(n: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = rng.standard_t(3, n)
    return y, y + rng.normal(size=n)


def table(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return ten features and a target whose spread depends on one of them."""
    rng = np.random.default_rng(0)
    X, z = rng.normal(size=(n, 10)), rng.normal(size=(n, 1))
    return X, outcomes(X, z, "log-normal", "set by a feature").ravel()


def summed_metrics(n: int) -> dict[str, partial]:
    y, pred = values(n)
    by_range, bounded = (Utility(loss=loss).fit(y[:100_000]) for loss in LOSSES)
    return {
        "mean_absolute_error": partial(mean_absolute_error, y, pred),
        "total_utility, range": partial(total_utility, y, pred, utility=by_range),
        "total_utility, bounded": partial(total_utility, y, pred, utility=bounded),
        "utility_fbeta, bounded": partial(utility_fbeta, y, pred, utility=bounded),
        "sera": partial(sera, y, pred, relevance=by_range),
    }


def metrics() -> None:
    times = {name: seconds(work, 20) for name, work in summed_metrics(10**6).items()}
    rows = [
        [
            name,
            f"{times[name] * 1e3:.1f}",
            f"{times[name] / times['mean_absolute_error']:.1f}",
            f"{seconds(work) / times[name]:.1f}",
            f"{peak_megabytes(work):.0f}",
        ]
        for name, work in summed_metrics(10**7).items()
    ]
    print_table(["Metric", "ms at 1e6", "× MAE", "1e7 ÷ 1e6", "MB at 1e7"], rows)


def rivals() -> None:
    import imbreg
    from denseweight import DenseWeight

    y, pred = values(10**6)
    utility, control = Utility(loss="bounded").fit(y), imbreg.phi_control(y)
    pairs = {
        "KDERelevance.fit; denseweight": (
            partial(KDERelevance().fit, y),
            partial(DenseWeight().fit, y),
        ),
        "utility_fbeta; imbreg": (
            partial(utility_fbeta, y, pred, utility=utility),
            partial(imbreg.utility_f1_score, y, pred, control),
        ),
    }
    rows = []
    for name, (ours, theirs) in pairs.items():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            mine, other = seconds(ours, 5), seconds(theirs, 2)
        rows.append([name, mine, other, f"{other / mine:.0f}"])
    adjusted = seconds(partial(BoxplotRelevance(adjusted=True).fit, y))
    rows.append(["Adjusted box plot", adjusted, "", ""])
    print_table(["At 1e6 values", "Ours, s", "Theirs, s", "Times faster"], rows)


def regressor() -> None:
    rows = []
    for learner, n, loss in [
        ("boosting", 200_000, "range"),
        ("boosting", 200_000, "bounded"),
        ("boosting", 20_000, "range"),
        ("lightgbm", 3_000, "range"),
        ("lightgbm", 4_000, "bounded"),
        ("forest", 50_000, "range"),
        ("forest", 2_000, "range"),
    ]:
        X, y = table(n)
        plain = LIGHTGBM if learner == "lightgbm" else make_learner(learner)
        wrapped = UtilityWeightedRegressor(
            clone(plain), utility=Utility(loss=loss), random_state=0
        )
        models = plain, wrapped
        fit = [
            seconds(partial(model.fit, X, y), 2 if n > 20_000 else 7)
            for model in models
        ]
        predict = [seconds(partial(model.predict, X)) for model in models]
        size = [len(pickle.dumps(model)) / 1e6 for model in models]
        cells = (f"{a:.2f} → {b:.2f} ({b / a:.1f}×)" for a, b in (fit, predict, size))
        rows.append([learner, f"{n:,}", loss, *cells])
    print_table(["Learner", "Rows", "Loss", "fit, s", "predict, s", "Pickle, MB"], rows)


def scaling() -> None:
    """Try ten times the rows; around Ridge, nearly all the work is ours."""
    measured: dict[str, list[tuple[float, float]]] = {}
    forest = UtilityWeightedRegressor(make_learner("forest")).fit(*table(5_000))
    for n in (100_000, 1_000_000):
        X, y = table(n)
        ridge = UtilityWeightedRegressor(make_learner("ridge"), random_state=0)
        for name, work in {
            "fit around ridge": partial(ridge.fit, X, y),
            "predict around ridge": partial(ridge.predict, X),
            "predict around a forest": partial(forest.predict, X),
        }.items():
            result = seconds(work, 1), peak_megabytes(work)
            measured.setdefault(name, []).append(result)
    rows = [
        [
            name,
            *(f"{a:.1f} → {b:.1f} ({b / a:.1f}×)" for a, b in zip(*pair, strict=True)),
        ]
        for name, pair in measured.items()
    ]
    print_table(["1e5 → 1e6 rows", "Seconds", "Peak MB"], rows)


def one_row() -> None:
    """Time a single prediction, in which the fixed cost of a call is nearly all."""
    rows = []
    for learner, n in itertools.product(LEARNERS, (2_000, 20_000)):
        X, y = table(n + 1)
        plain = make_learner(learner)
        wrappers = DistributionRegressor, UtilityWeightedRegressor
        models = plain, *(wrap(clone(plain), random_state=0) for wrap in wrappers)
        alone, *wrapped = (
            1e3 * seconds(partial(model.fit(X[:n], y[:n]).predict, X[n:]), 20)
            for model in models
        )
        cells = (f"{ms:.2f} ({ms / alone:.1f}×)" for ms in wrapped)
        rows.append([learner, f"{n:,}", f"{alone:.2f}", *cells])
    print_table(["Learner", "Rows", "Plain, ms", "Mean, ms", "Decision, ms"], rows)


def main() -> None:
    every = metrics, rivals, regressor, scaling, one_row
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().only:
        parts[name]()


if __name__ == "__main__":
    main()
