"""The share of attainable utility that each method earns on a folder of CSV files.

The protocol is that of ``benchmarks.protocol``. Rivals run with their defaults, SMOTER
at threshold 0.8. "RMSE" is the median, over data sets, of the multiple of the plain
model's.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.pipeline import Pipeline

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
from skutility import Utility, UtilityWeightedRegressor, total_utility

OURS = {
    "wrapped": {},
    "forecast": {"decision": "forecast"},
    "weighted": {"weighting": 0.5},
    "weights-only": {"weighting": 0.5, "decision": None},
}
RIVALS = ("denseweight", "smoter", "wercs")


def fit_other(method: str, learner: str, X: np.ndarray, y: np.ndarray):
    """Fit the plain model, or a rival's remedy; neither depends on the loss."""
    model, params = make_learner(learner), {}
    if method == "denseweight":
        from denseweight import DenseWeight

        prefix = "ridge__" if isinstance(model, Pipeline) else ""
        params[f"{prefix}sample_weight"] = DenseWeight().fit(y)
    elif method != "plain":
        import resreg

        phi = Utility().fit(y).relevance_.transform(y)
        options = {"relevance_threshold": 0.8} if method == "smoter" else {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            X, y = getattr(resreg, method)(X, y, phi, random_state=0, **options)
    return model.fit(X, y, **params)


def evaluate(X: np.ndarray, y: np.ndarray, method: str, learner: str, seed: int):
    """Return, for each loss, the share of attainable utility and the RMSE."""
    sums = {loss: np.zeros(3) for loss in LOSSES}
    for train, test in folds(len(y), seed):
        if method not in OURS:
            model = fit_other(method, learner, X[train], y[train])
        for loss in LOSSES:
            utility = Utility(loss=loss).fit(y[train])
            if method in OURS:
                model = UtilityWeightedRegressor(
                    make_learner(learner),
                    utility=utility,
                    random_state=0,
                    **OURS[method],
                ).fit(X[train], y[train])
            true, predicted = y[test], model.predict(X[test])
            sums[loss] += (
                total_utility(true, predicted, utility=utility),
                total_utility(true, true, utility=utility),
                np.sum((true - predicted) ** 2),
            )
    return {
        loss: (earned / attainable, np.sqrt(squares / len(y)))
        for loss, (earned, attainable, squares) in sums.items()
    }


def report(results: pd.DataFrame, methods: list[str], learners: list[str]) -> None:
    share, rmse = (results[name].unstack("method") for name in ("share", "rmse"))
    cells = [(loss, learner) for loss in LOSSES for learner in learners]
    header = [f"{loss}, {learner}" for loss, learner in cells]
    print_table(
        ["Share of attainable", *header],
        [[m, *(share.loc[cell][m].mean() for cell in cells)] for m in methods],
    )
    gain, price = share.sub(share.plain, axis=0), rmse.div(rmse.plain, axis=0)
    for method in (method for method in methods if method in OURS):
        own = [gain.loc[cell][method] for cell in cells]
        ratios = [price.loc[cell][method] for cell in cells]
        print_table(
            [method, *header],
            [
                ["Mean gain", *(f"{g.mean():+.3f}" for g in own)],
                ["Data sets won", *(f"{(g > 0).sum()} of {len(g)}" for g in own)],
                ["RMSE, median", *(f"{r.median():.2f}×" for r in ratios)],
                ["RMSE, worst", *(f"{r.max():.2f}×" for r in ratios)],
            ],
        )
    if "wrapped" in methods:
        rows = []
        for name in share.index.unique("data"):
            keys = [(*cell, name) for cell in cells]
            texts = (f"{share.plain[k]:.2f} {gain.wrapped[k]:+.3f}" for k in keys)
            rows.append([name, *texts])
        print_table(["Plain, and gain", *header], rows)


def draw(results: pd.DataFrame, learners: list[str], path: Path) -> None:
    import matplotlib.pyplot as plt

    share = results["share"].unstack("method")
    gain = share.sub(share.plain, axis=0)
    methods = [method for method in ("wrapped", *RIVALS) if method in gain]
    figure, axes = plt.subplots(
        2,
        len(learners),
        figsize=(7.4, 4.4),
        sharex=True,
        sharey=True,
        squeeze=False,
        layout="constrained",
    )
    for row, loss in zip(axes, LOSSES, strict=True):
        for ax, learner in zip(row, learners, strict=True):
            for place, method in enumerate(methods):
                values = gain.loc[loss, learner][method]
                color = "#0072B2" if method == "wrapped" else "#D55E00"
                heights = place + np.linspace(-0.22, 0.22, len(values))
                ax.scatter(values, heights, s=11, color=color, alpha=0.7, linewidths=0)
                ax.vlines(values.mean(), place - 0.38, place + 0.38, color="black")
            ax.axvline(0, color="grey", linewidth=0.7, zorder=0)
            ax.set_title(f"{learner}, {loss} loss", fontsize=10)
    labels = ["skutility" if method == "wrapped" else method for method in methods]
    axes[0, 0].set_yticks(range(len(methods)), labels)
    axes[0, 0].invert_yaxis()
    figure.supxlabel(
        "Gain over the plain model, in share of attainable utility "
        "(dot: a data set; bar: the mean)",
        fontsize=10,
    )
    figure.savefig(path, dpi=150)


def main() -> None:
    parser = data_parser(__doc__)
    choices = [*OURS, *RIVALS]
    parser.add_argument(
        "--methods", nargs="+", choices=choices, default=["wrapped", *RIVALS]
    )
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=LEARNERS)
    parser.add_argument(
        "--seeds", type=int, nargs="+", default=[0], help="of the folds"
    )
    parser.add_argument("--picture", type=Path, help="where to save a PNG of the gains")
    args = parser.parse_args()
    data = {name: (one_hot(X), y) for name, (X, y) in read_frames(args.data).items()}
    methods = ["plain", *args.methods]
    runs = [
        (name, method, learner, seed)
        for name in data
        for method in methods
        for learner in args.learners
        for seed in args.seeds
    ]
    figures = Parallel(args.jobs)(
        delayed(evaluate)(*data[name], *rest) for name, *rest in runs
    )
    results = pd.DataFrame(
        [
            (loss, learner, name, method, *by_loss[loss])
            for (name, method, learner, _), by_loss in zip(runs, figures, strict=True)
            for loss in LOSSES
        ],
        columns=["loss", "learner", "data", "method", "share", "rmse"],
    )
    results = results.groupby(["loss", "learner", "data", "method"]).mean()
    report(results, methods, args.learners)
    if args.picture:
        draw(results, args.learners, args.picture)


if __name__ == "__main__":
    main()
