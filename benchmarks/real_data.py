"""The share of attainable utility that each method earns on a folder of CSV files.

The protocol is that of ``benchmarks.protocol``: the target is in the first column, text
is one-hot encoded, and there are five shuffled folds. The learners are Ridge on
standardised features, default histogram boosting, and a random forest of 60 trees with
leaves of 3 and a third of the features.

The quantile forest has 100 trees, whole leaves of 5 and a third of the features, and is
followed by ``best_prediction``. The other rivals run with their defaults, SMOTER at
threshold 0.8. "rescaled" and "tuned-quantile" are in ``benchmarks.baselines``. "RMSE"
is the multiple of the plain model's.

With ``--stakes high``, only high values are relevant and ``miss_weight`` is 0.7. With
``--stakes alarms``, the relevance rises from the 90% to the 95% quantile of the
training target, and ``miss_weight`` is 0.95.

To add a method, give it a line in ``METHODS``.
"""

import copy
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline

from benchmarks.baselines import Rescaled, TunedQuantile
from benchmarks.calibration import fit_quantile_forest, quantiles_of
from benchmarks.measure import print_table
from benchmarks.protocol import (
    LEARNERS,
    LOSSES,
    data_parser,
    make_learner,
    one_hot,
    read_frames,
    splitter,
)
from skutility import (
    BaseRelevance,
    BoxplotRelevance,
    Utility,
    UtilityWeightedRegressor,
    best_prediction,
    compare_estimators,
    total_utility,
)


class TopValues(BaseRelevance):
    """Fully relevant in the top 5% of the target, and irrelevant under its top 10%."""

    def learn(self, y: np.ndarray, sample_weight: np.ndarray | None) -> None:
        low, high = np.quantile(y, [0.9, 0.95])
        self.ramp_ = low, max(high, low + 1e-3 * y.std())

    def formula(self, y: np.ndarray) -> np.ndarray:
        return np.interp(y, self.ramp_, [0, 1])


STAKES = {
    "even": Utility(),
    "high": Utility(BoxplotRelevance("high"), miss_weight=0.7),
    "alarms": Utility(TopValues(), miss_weight=0.95),
}


class Rival(RegressorMixin, BaseEstimator):
    """A learner that is trained with another package's weights or resampling."""

    def __init__(self, learner: BaseEstimator, remedy: str):
        self.learner = learner
        self.remedy = remedy

    def fit(self, X: np.ndarray, y: np.ndarray):
        params = {}
        if self.remedy == "denseweight":
            from denseweight import DenseWeight

            prefix = "ridge__" if isinstance(self.learner, Pipeline) else ""
            params[f"{prefix}sample_weight"] = DenseWeight().fit(y)
        else:
            import resreg

            phi = Utility().fit(y).relevance_.transform(y)
            options = {"relevance_threshold": 0.8} if self.remedy == "smoter" else {}
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                X, y = getattr(resreg, self.remedy)(
                    X, y, phi, random_state=0, **options
                )
        self.learner_ = clone(self.learner).fit(X, y, **params)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.learner_.predict(X)


class SearchedQuantileForest(RegressorMixin, BaseEstimator):
    """The value of highest expected utility under a quantile forest's distribution."""

    def __init__(self, utility: Utility):
        self.utility = utility

    def fit(self, X: np.ndarray, y: np.ndarray):
        self.forest_, self.utility_ = (
            fit_quantile_forest(X, y),
            clone(self.utility).fit(y),
        )
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return best_prediction(quantiles_of(self.forest_, X), utility=self.utility_)


class Method(NamedTuple):
    """How to make a method's estimator, and which keywords ``make`` takes.

    One that takes no ``utility`` is fitted once for both losses, and one that takes
    no ``learner`` once for all learners. One of ``ours`` gets a table of its gains.
    """

    make: Callable[..., BaseEstimator]
    takes: tuple[str, ...] = ("learner",)
    ours: bool = False


def wrapped(**options) -> Method:
    def make(learner, utility):
        return UtilityWeightedRegressor(
            learner, utility=utility, random_state=0, **options
        )

    return Method(make, ("learner", "utility"), ours=True)


RIVALS = ("denseweight", "smoter", "wercs")
STRONG_RIVALS = ("rescaled", "tuned-quantile", "quantile-forest")
METHODS = {
    "plain": Method(lambda learner: learner),
    "wrapped": wrapped(),
    "exact": wrapped(max_regret=0),
    "rescaled": Method(Rescaled, ("learner", "utility")),
    "tuned-quantile": Method(TunedQuantile, ("utility",)),
    "dummy": Method(partial(wrapped().make, DummyRegressor()), ("utility",)),
    "quantile-forest": Method(SearchedQuantileForest, ("utility",)),
    "forecast": wrapped(decision="forecast"),
    "weighted": wrapped(weighting=0.5),
    "weights-only": wrapped(weighting=0.5, decision=None),
    "no-decision": wrapped(decision=None),
    **{name: Method(partial(Rival, remedy=name)) for name in RIVALS},
}


def model_for(
    method: str, learner: str, loss: str, stakes: str
) -> tuple[str, BaseEstimator]:
    """Return a cell's name and estimator; cells that share a name share a fit."""
    make, takes, _ = METHODS[method]
    names = {"learner": learner, "utility": loss}
    utility = clone(STAKES[stakes]).set_params(loss=loss)
    values = {"learner": make_learner(learner), "utility": utility}
    name = " ".join([method, *(names[key] for key in takes)])
    return name, make(**{key: values[key] for key in takes})


def earned(y_true, y_pred, *, utility: Utility, loss: str) -> float:
    # The fold's relevance serves both losses.
    utility = copy.copy(utility).set_params(loss=loss)
    return total_utility(y_true, y_pred, utility=utility)


def attainable(y_true, y_pred, *, utility: Utility, loss: str) -> float:
    return earned(y_true, y_true, utility=utility, loss=loss)


SUMS = {
    "rows": lambda y_true, y_pred: len(y_true),
    "squares": lambda y_true, y_pred: np.sum((y_true - y_pred) ** 2),
    **{
        f"{func.__name__} {loss}": partial(func, loss=loss)
        for func, loss in product((earned, attainable), LOSSES)
    },
}


def evaluate(
    data: dict, cells: list[tuple[str, str, str]], stakes: str, seed: int, **options
) -> pd.DataFrame:
    """Return the share of attainable utility and the RMSE of each cell and data set."""
    models = {cell: model_for(*cell, stakes) for cell in cells}
    study = compare_estimators(
        dict(models.values()),
        data,
        utility=STAKES[stakes],
        cv=splitter(seed),
        metrics=SUMS,
        **options,
    )
    by_fit = study.to_frame().groupby(["estimator", "dataset"])[list(SUMS)]
    # A sum that lacks a fold is no figure.
    sums = by_fit.sum(min_count=splitter(seed).get_n_splits())
    figures = {}
    for (method, learner, loss), (name, _) in models.items():
        own = sums.loc[name]
        figures[loss, learner, method] = pd.DataFrame(
            {
                "share": own[f"earned {loss}"] / own[f"attainable {loss}"],
                "rmse": np.sqrt(own["squares"] / own["rows"]),
            }
        )
    return pd.concat(figures, names=["loss", "learner", "method", "data"])


def report(results: pd.DataFrame, methods: list[str], learners: list[str]) -> None:
    share, rmse = (results[name].unstack("method") for name in ("share", "rmse"))
    cells = list(product(share.index.unique("loss")[::-1], learners))
    header = [f"{loss}, {learner}" for loss, learner in cells]
    print_table(
        ["Share of attainable", *header],
        [
            [m, *(share.loc[cell][m].mean(skipna=False) for cell in cells)]
            for m in methods
        ],
    )
    gain, price = share.sub(share.plain, axis=0), rmse.div(rmse.plain, axis=0)
    for method in (method for method in methods if METHODS[method].ours):
        own = [gain.loc[cell][method] for cell in cells]
        ratios = [price.loc[cell][method] for cell in cells]
        print_table(
            [method, *header],
            [
                ["Mean gain", *(f"{g.mean():+.3f}" for g in own)],
                ["Data sets won", *(f"{(g > 0).sum()} of {len(g)}" for g in own)],
                ["RMSE, mean", *(f"{r.mean():.2f}×" for r in ratios)],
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
    methods = [name for name in ("wrapped", *STRONG_RIVALS, *RIVALS) if name in gain]
    losses = share.index.unique("loss")[::-1]
    figure, axes = plt.subplots(
        len(losses),
        len(learners),
        figsize=(7.4, 1.9 + 0.5 * len(methods)),
        sharex=True,
        sharey=True,
        squeeze=False,
        layout="constrained",
    )
    for row, loss in zip(axes, losses, strict=True):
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
    choices = [method for method in METHODS if method != "plain"]
    parser.add_argument(
        "--methods",
        nargs="+",
        choices=choices,
        default=["wrapped", "dummy", *STRONG_RIVALS, *RIVALS],
    )
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=LEARNERS)
    parser.add_argument("--losses", nargs="+", choices=LOSSES, default=LOSSES)
    parser.add_argument("--stakes", choices=STAKES, default="even")
    parser.add_argument(
        "--seeds", type=int, nargs="+", default=[0], help="of the folds"
    )
    parser.add_argument("--picture", type=Path, help="where to save a PNG of the gains")
    parser.add_argument(
        "--verbose", action="store_true", help="print each finished fit"
    )
    args = parser.parse_args()
    data = {name: (one_hot(X), y) for name, (X, y) in read_frames(args.data).items()}
    methods = ["plain", *args.methods]
    cells = list(product(methods, args.learners, args.losses))
    options = {"n_jobs": args.jobs, "verbose": args.verbose}
    results = sum(
        evaluate(data, cells, args.stakes, seed, **options) for seed in args.seeds
    ) / len(args.seeds)
    results = results.sort_index()
    report(results, methods, args.learners)
    if args.picture:
        draw(results, args.learners, args.picture)


if __name__ == "__main__":
    main()
