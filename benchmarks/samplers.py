"""What resampling does to utility, recall and SERA, and how the threshold matters.

Run as ``python -m benchmarks.samplers --data FOLDER``; the protocol is that of
``benchmarks.protocol``. The samplers have their default settings, and see each training
fold before its text columns are encoded. The plain model always runs, as the yardstick.
"Bagging" grows the forest's trees, on the forest's encoded columns, from resampled bags
in place of bootstrap samples.

Recall is ``utility_recall`` at its default threshold, whatever the sampler's; folds
count by their number of relevant cases. SERA and RMSE are multiples of the plain
model's: the median over the data sets, since one wild linear extrapolation would
dominate a mean. "Wins" counts the data sets on which a method earns more utility than
the plain model.
"""

import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

from benchmarks.measure import print_table
from benchmarks.protocol import (
    LEARNERS,
    LOSSES,
    data_parser,
    make_learner,
    one_hot,
    read_frames,
)
from skutility import Utility, compare_estimators, sera, total_utility, utility_recall
from skutility.sampling import (
    SMOGN,
    SMOTER,
    WERCS,
    GaussianNoiseSampler,
    RandomSampler,
    ResampledBaggingRegressor,
)

BINNED = {
    "random": RandomSampler,
    "smoter": SMOTER,
    "smogn": SMOGN,
    "noise": GaussianNoiseSampler,
}
BAGGED = {
    "bagging": {},
    "bagging-smoter-varied": {"sampler": SMOTER(), "rare_share": "varied"},
}
METHODS = ("plain", *BINNED, "wercs", *BAGGED)
THRESHOLD = 0.8
THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)
FOLDS = KFold(5, shuffle=True, random_state=0)
SUMS = ["earned", "attainable", "recalled", "relevant", "sera", "squares"]


class Run(NamedTuple):
    method: str
    learner: str
    threshold: float = THRESHOLD


Sums: TypeAlias = dict[tuple[Run, str], pd.DataFrame]


class Model(RegressorMixin, BaseEstimator):
    """A run as one estimator: resample, encode, learn."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        method, learner, threshold = self.run
        self.learner_ = make_learner(learner)
        if method in BAGGED:
            self.learner_ = bagged(self.learner_, method)
        elif method != "plain":
            X, y = resample(method, threshold, X, y)
        self.learner_.fit(one_hot(X), y)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.learner_.predict(one_hot(X))


def bagged(forest: RandomForestRegressor, method: str) -> ResampledBaggingRegressor:
    tree = DecisionTreeRegressor(
        max_features=forest.max_features, min_samples_leaf=forest.min_samples_leaf
    )
    return ResampledBaggingRegressor(
        tree, n_estimators=forest.n_estimators, random_state=0, **BAGGED[method]
    )


def resample(
    method: str, threshold: float, X: pd.DataFrame, y: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    sampler = WERCS() if method == "wercs" else BINNED[method](threshold=threshold)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The rare bin at")
        return sampler.set_params(random_state=0).fit_resample(X, y)


def fold_sum(
    name: str, loss: str, true: np.ndarray, predicted: np.ndarray, utility: Utility
) -> float:
    """Return a sum over a fold's cases, so that the folds of a data set add up."""
    utility = Utility(utility.relevance_, loss=loss)
    relevant = np.count_nonzero(utility.relevance.transform(true) >= THRESHOLD)
    recall = utility_recall(true, predicted, utility=utility, zero_division=0)
    return {
        "earned": total_utility(true, predicted, utility=utility),
        "attainable": total_utility(true, true, utility=utility),
        "recalled": recall * relevant,
        "relevant": relevant,
        "sera": sera(true, predicted, relevance=utility),
        "squares": np.sum((true - predicted) ** 2),
    }[name]


def evaluate(folder: Path, runs: list[Run], n_jobs: int) -> Sums:
    """Return each run's sums under each loss, with a row for each data set."""
    datasets = {}
    for name, (X, y) in read_frames(folder).items():
        text = X.columns.difference(X.select_dtypes(["number", "bool"]).columns)
        # As categories, the columns are encoded alike whichever rows are left.
        datasets[name] = X.astype(dict.fromkeys(text, "category")), y
    study = compare_estimators(
        {run: Model(run) for run in runs},
        datasets,
        cv=FOLDS,
        metrics={
            f"{loss} {name}": partial(fold_sum, name, loss)
            for loss in LOSSES
            for name in SUMS
        },
        n_jobs=n_jobs,
    )
    return {
        (run, loss): pd.DataFrame(
            [
                [scores[run][f"{loss} {name}"].sum() for name in SUMS]
                for scores in study.scores.values()
            ],
            list(study.scores),
            SUMS,
        )
        for run in runs
        for loss in LOSSES
    }


def summarize(sums: Sums, run: Run, loss: str) -> dict[str, float | int]:
    own, plain = sums[run, loss], sums[Run("plain", run.learner), loss]
    return {
        "Utility": (own.earned / own.attainable).mean(skipna=False),
        "Wins": int((own.earned > plain.earned).sum()),
        "Recall": (own.recalled / own.relevant).mean(),
        "SERA": (own.sera / plain.sera).median(),
        "RMSE": np.sqrt(own.squares / plain.squares).median(),
    }


def print_details(sums: Sums, runs: list[Run], loss: str) -> None:
    table = pd.DataFrame(
        {
            f"{run.learner} {run.method}": sums[run, loss].eval("earned / attainable")
            for run in runs
        }
    )
    print_table(["Utility on", *table.columns], table.itertuples())


def print_sweep(sums: Sums, runs: list[Run], measure: str, loss: str) -> None:
    rows = []
    for learner in LEARNERS:
        for method in BINNED:
            line = [Run(method, learner, threshold) for threshold in THRESHOLDS]
            if set(line) <= set(runs):
                line += [Run("wercs", learner), Run("plain", learner)]
                values = [summarize(sums, run, loss)[measure] for run in line]
                rows.append([learner, method, *values])
    if rows:
        print(f"\n{measure} by threshold, {loss} loss")
        print_table(
            ["Learner", "Method", *map(str, THRESHOLDS), "wercs", "plain"], rows
        )


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument(
        "--sweep",
        nargs="*",
        choices=LEARNERS,
        default=["ridge", "boosting"],
        help="learners on which the swept samplers try every threshold",
    )
    parser.add_argument("--swept", nargs="+", choices=BINNED, default=["smoter"])
    parser.add_argument("--details", action="store_true", help="show each data set")
    options = parser.parse_args()
    swept = [m for m in options.swept if m in options.methods and options.sweep]
    needed = {"plain", *options.methods, *(["wercs"] if swept else [])}
    main_runs = [
        Run(m, name)
        for name in LEARNERS
        for m in METHODS
        if m in needed and (name == "forest" or m not in BAGGED)
    ]
    sweep = [
        Run(m, name, t) for name in options.sweep for m in swept for t in THRESHOLDS
    ]
    runs = list(dict.fromkeys(main_runs + sweep))
    sums = evaluate(options.data, runs, options.jobs)
    for loss in LOSSES:
        figures = {run: summarize(sums, run, loss) for run in main_runs}
        print(f"\n{loss} loss, {len(sums[runs[0], loss])} data sets")
        print_table(
            ["Learner", "Method", *figures[main_runs[0]]],
            [[run.learner, run.method, *row.values()] for run, row in figures.items()],
        )
        if options.details:
            print_details(sums, main_runs, loss)
    for loss in LOSSES:
        print_sweep(sums, runs, "Utility", loss)
    print_sweep(sums, runs, "Recall", LOSSES[0])
    print_sweep(sums, runs, "SERA", LOSSES[0])


if __name__ == "__main__":
    main()
