"""What resampling does to utility, recall and SERA, and how the threshold matters.

Run as ``python -m benchmarks.samplers --data FOLDER``; the protocol is that of
``benchmarks.protocol``. The samplers have their default settings, and see each training
fold before its text columns are encoded. The plain model always runs, as the yardstick.
"Bagging" grows the forest's trees, on the forest's encoded columns, from resampled bags
in place of bootstrap samples. "Wrapped" is the learner inside
``UtilityWeightedRegressor``, and runs only if ``--methods`` names it.

Recall is ``utility_recall`` at its default threshold, whatever the sampler's; folds
count by their number of relevant cases. SERA and RMSE are multiples of the plain
model's: the median over the data sets, since one wild linear extrapolation would
dominate a mean. "Wins" counts the data sets on which a method earns more utility than
the plain model.
"""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

import skutility
from benchmarks.measure import print_table
from benchmarks.protocol import (
    LEARNERS,
    LOSSES,
    data_parser,
    folds,
    make_learner,
    one_hot,
    read_frames,
)
from skutility import Utility, sera, total_utility, utility_recall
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
METHODS = ("plain", *BINNED, "wercs", *BAGGED, "wrapped")
THRESHOLD = 0.8
THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)


class Run(NamedTuple):
    method: str
    learner: str
    threshold: float = THRESHOLD


def predictions(
    runs: list[Run],
    X: pd.DataFrame,
    y: np.ndarray,
    X_test: np.ndarray,
    utilities: dict[str, Utility],
) -> Iterator[tuple[Run, str, np.ndarray]]:
    """Yield each run's predictions for each loss; only the wrapped model's differ."""
    resampled = {}
    for run in runs:
        learner = make_learner(run.learner)
        if run.method == "wrapped":
            for loss, utility in utilities.items():
                model = skutility.UtilityWeightedRegressor(
                    learner, utility=utility, random_state=0
                )
                yield run, loss, model.fit(one_hot(X), y).predict(X_test)
            continue
        if run.method in BAGGED:
            model = bagged(learner, run.method).fit(one_hot(X), y)
        else:
            key = run.method, run.threshold
            if key not in resampled:
                resampled[key] = resample(*key, X, y)
            X_train, y_train = resampled[key]
            model = learner.fit(one_hot(X_train), y_train)
        predicted = model.predict(X_test)
        yield from ((run, loss, predicted) for loss in utilities)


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
    if method == "plain":
        return X, y
    sampler = WERCS() if method == "wercs" else BINNED[method](threshold=threshold)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The rare bin at")
        return sampler.set_params(random_state=0).fit_resample(X, y)


def evaluate(name: str, X: pd.DataFrame, y: np.ndarray, runs: list[Run]) -> list[dict]:
    """Return sums over the test cases, for each fold, run and loss of one data set."""
    text = X.columns.difference(X.select_dtypes(["number", "bool"]).columns)
    # As categories, the columns are encoded alike whichever rows are left.
    X = X.astype(dict.fromkeys(text, "category"))
    records = []
    for train, test in folds(len(y)):
        utilities = {loss: Utility(loss=loss).fit(y[train]) for loss in LOSSES}
        true, X_test = y[test], one_hot(X.iloc[test])
        relevance = utilities[LOSSES[0]].relevance_
        n_relevant = np.count_nonzero(relevance.transform(true) >= THRESHOLD)
        for run, loss, predicted in predictions(
            runs, X.iloc[train], y[train], X_test, utilities
        ):
            utility = utilities[loss]
            recall = utility_recall(true, predicted, utility=utility, zero_division=0)
            records.append(
                {
                    **run._asdict(),
                    "loss": loss,
                    "data": name,
                    "earned": total_utility(true, predicted, utility=utility),
                    "attainable": total_utility(true, true, utility=utility),
                    "recalled": recall * n_relevant,
                    "relevant": n_relevant,
                    "sera": sera(true, predicted, relevance=relevance),
                    "squares": np.sum((true - predicted) ** 2),
                }
            )
    return records


def summarize(sums: pd.DataFrame, run: Run, loss: str) -> dict[str, float | int]:
    own, plain = sums.loc[(*run, loss)], sums.loc[(*Run("plain", run.learner), loss)]
    return {
        "Utility": (own.earned / own.attainable).mean(),
        "Wins": int((own.earned > plain.earned).sum()),
        "Recall": (own.recalled / own.relevant).mean(),
        "SERA": (own.sera / plain.sera).median(),
        "RMSE": np.sqrt(own.squares / plain.squares).median(),
    }


def print_details(sums: pd.DataFrame, runs: list[Run], loss: str) -> None:
    utility = sums.earned / sums.attainable
    table = pd.DataFrame(
        {f"{run.learner} {run.method}": utility.loc[(*run, loss)] for run in runs}
    )
    print_table(["Utility on", *table.columns], table.itertuples())


def print_sweep(sums: pd.DataFrame, runs: list[Run], measure: str, loss: str) -> None:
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
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS[:-1])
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
    results = Parallel(options.jobs)(
        delayed(evaluate)(name, X, y, runs)
        for name, (X, y) in read_frames(options.data).items()
    )
    records = pd.DataFrame([record for result in results for record in result])
    sums = records.groupby([*Run._fields, "loss", "data"]).sum()
    for loss in LOSSES:
        figures = {run: summarize(sums, run, loss) for run in main_runs}
        print(f"\n{loss} loss, {len(results)} data sets")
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
