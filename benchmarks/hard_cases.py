"""Zeros, counts, trends and copies: the wrapper must do no harm, and keep its promise.

Figures are skill on new rows: 0 is the best constant, and 1 is exact prediction. A case
holds if the wrapper earns what the plain model and the constant earn, less 0.02, and
``predict_utility`` is right within 0.03 and one standard error. It takes every row for
a new one, so on duplicate rows it may promise less.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Lasso, PoissonRegressor, Ridge
from sklearn.model_selection import LeaveOneOut

from benchmarks.measure import print_table
from skutility import BoxplotRelevance, CustomUtility, Utility, UtilityWeightedRegressor

N_NEW = 4000


class Case(NamedTuple):
    """``target`` gets two features (or the time), normal noise and a generator.

    ``rows`` is "random", "in time", "copied" for training rows that stand five times,
    or "duplicates" for training and new rows that are drawn from one short list.
    With ``may_earn_more``, the expected utility is known to be too low.
    """

    target: Callable[..., np.ndarray]
    utility: Any
    model: Any = Ridge()
    n_train: int = 1500
    rows: str = "random"
    cv: Any = 5
    weight: float | None = None
    may_earn_more: bool = False


class Skill(NamedTuple):
    plain: float
    wrapped: float
    promised: float
    doubt: float
    may_earn_more: bool

    @property
    def holds(self) -> bool:
        harmless = self.wrapped >= max(self.plain, 0) - 0.02
        excess, slack = self.promised - self.wrapped, 0.03 + self.doubt
        least = -np.inf if self.may_earn_more else -slack
        return harmless and least <= excess <= slack


def alarm(level: float, event: Callable[[np.ndarray], np.ndarray]) -> CustomUtility:
    return CustomUtility(lambda y, p: (p >= level) * (2.0 * event(y) - 1))


def hit(tolerance: float) -> CustomUtility:
    return CustomUtility(lambda y, p: 1.0 * (np.abs(y - p) <= tolerance))


def rain(a, b, z, rng):
    return (a + 0.7 * z > 0.3) * rng.lognormal(size=len(a))


def claims(a, b, z, rng):
    return (a + 2 * z > 3) * 900 * rng.lognormal(size=len(a))


def trades(a, b, z, rng):
    return (b + rng.normal(size=len(a)) > 0) * (a + z)


def marks(a, b, z, rng):
    return np.minimum(90 + 10 * a + 6 * z, 100)


def grades(a, b, z, rng):
    return np.round(4 + a + 0.4 * z)


def stars(a, b, z, rng):
    return np.round(7 + 1.5 * a + z).clip(1, 10) / 2


def dozens(a, b, z, rng):
    return 12.0 * rng.poisson(np.exp(0.7 + 0.5 * a))


def counts(a, b, z, rng):
    return rng.poisson(np.exp(0.2 + 0.7 * a))


def rare_counts(a, b, z, rng):
    return rng.poisson(np.exp(-2.5 + a))


def prices(a, b, z, rng):
    return np.exp(3 + 1.5 * a + 0.6 * z)


def skewed(a, b, z, rng):
    return np.exp(0.6 * a + 0.3 * b + 0.7 * z)


FOREST = RandomForestRegressor(40, min_samples_leaf=5)
BOOSTING = HistGradientBoostingRegressor(max_iter=40)
POISSON = PoissonRegressor(alpha=0)
LOG_RIDGE = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
HIGH = Utility(BoxplotRelevance("high"))
STOCK = CustomUtility(lambda y, p: 5 * np.minimum(y, p) - 2 * p)
ABSOLUTE = CustomUtility(lambda y, p: -np.abs(y - p))
RELATIVE = CustomUtility(lambda y, p: -np.abs(1 - p / y))
IN_TIME = {"rows": "in time", "n_train": 260}
CASES = {
    "zeros: any rain": Case(rain, alarm(1, lambda y: y > 0)),
    "zeros: any rain, forest": Case(rain, alarm(1, lambda y: y > 0), FOREST),
    "zeros: the median is 0": Case(claims, ABSOLUTE, FOREST),
    "zeros: between gains and losses": Case(trades, alarm(0.5, lambda y: y != 0)),
    "ceiling: full marks": Case(marks, alarm(98, lambda y: y == 100), BOOSTING),
    "grid: y >= 5": Case(grades, alarm(4.5, lambda y: y >= 5)),
    "grid: y > 4": Case(grades, alarm(4.5, lambda y: y > 4)),
    "grid: y > 4, forest": Case(grades, alarm(4.5, lambda y: y > 4), FOREST),
    "grid: the exact count": Case(
        counts, CustomUtility(lambda y, p: 1.0 * (y == np.round(p))), POISSON
    ),
    "grid: half stars": Case(stars, alarm(4.25, lambda y: y > 4), BOOSTING),
    "grid: dozens": Case(dozens, hit(1), POISSON),
    "grid: rare counts": Case(rare_counts, alarm(0.5, lambda y: y >= 1), POISSON),
    "trend: rising counts": Case(
        lambda t, _, z, rng: np.round(2 + t / 40 + 0.2 * z),
        STOCK,
        rows="in time",
        n_train=240,
    ),
    # The true mean is a staircase. A smooth one spreads over the two nearest counts.
    "trend: the exact count": Case(
        lambda t, _, z, rng: np.round(t / 40 + 0.1 * z),
        hit(0.4),
        may_earn_more=True,
        **IN_TIME,
    ),
    "trend: with seasons": Case(
        lambda t, _, z, rng: t / 40 + np.cos(t / 10) + 0.2 * z, ABSOLUTE, **IN_TIME
    ),
    "trend: decay": Case(
        lambda t, _, z, rng: np.exp(5 - t / 100 + 0.05 * z), STOCK, LOG_RIDGE, **IN_TIME
    ),
    "trend: growth": Case(
        lambda t, _, z, rng: np.exp(t / 100 + 0.05 * z), ABSOLUTE, LOG_RIDGE, **IN_TIME
    ),
    "trend: down through zero": Case(
        lambda t, _, z, rng: 30 - t / 10 + z, ABSOLUTE, **IN_TIME
    ),
    "relative: percentage error": Case(prices, RELATIVE, FOREST),
    "relative: debts": Case(lambda *row: -prices(*row), RELATIVE, BOOSTING),
    "narrow: tolerance band": Case(
        lambda a, b, z, rng: 100 + 20 * a + 10 * z, hit(2), FOREST
    ),
    "unseen: copies of rows": Case(
        lambda a, b, z, rng: a + z, HIGH, n_train=100, rows="copied"
    ),
    "unseen: leave one out": Case(
        lambda a, b, z, rng: np.exp(z), HIGH, Lasso(), 200, cv=LeaveOneOut()
    ),
    "unseen: no row is out of bag": Case(
        skewed, HIGH, RandomForestRegressor(40, max_samples=0.8), 400, weight=10.0
    ),
    "unseen: the model overwrites X": Case(skewed, HIGH, Ridge(copy_X=False)),
    "seen: duplicate rows": Case(
        skewed, HIGH, RandomForestRegressor(40), 600, rows="duplicates"
    ),
}


def draw(case: Case, rng: np.random.Generator) -> list[np.ndarray]:
    """Return X and y for training, then for testing."""
    n = case.n_train
    if case.rows == "in time":
        a = b = np.arange(400.0)
        X = a[:, None]
    else:
        scores = rng.normal(size=(n + N_NEW, 3))
        # Off centre, so that a model which centres X in place leaves a mark.
        (a, b, _), X = scores.T, 3 * scores + 10
    y = case.target(a, b, rng.normal(size=len(X)), rng)
    order = rng.integers(n // 2, size=len(y)) if case.rows == "duplicates" else None
    train, test = np.split(np.arange(len(y)) if order is None else order, [n])
    train = train.repeat(5 if case.rows == "copied" else 1)
    return [X[train], y[train], X[test], y[test]]


def one_run(case: Case, seed: int) -> np.ndarray:
    X, y, X_new, y_new = draw(case, np.random.default_rng(seed))
    weights = {"sample_weight": np.full(len(y), case.weight)} if case.weight else {}
    model = UtilityWeightedRegressor(
        case.model, utility=case.utility, cv=case.cv, random_state=seed
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.fit(X.copy(), y, **weights)
    plain = clone(model.estimator_).fit(X.copy(), y).predict(X_new.copy())

    def earned(y_true: np.ndarray, y_pred: Any) -> np.ndarray:
        return model.utility_(y_true, np.broadcast_to(y_pred, y_true.shape))

    constants = np.quantile(y, np.linspace(0, 1, 101))
    best = constants[np.argmax([earned(y, value).sum() for value in constants])]
    floor = earned(y_new, best).mean()
    ceiling = np.max([earned(y_new, p) for p in (y_new, *constants)], axis=0).mean()
    ours, promised = earned(y_new, model.predict(X_new)), model.predict_utility(X_new)
    means = np.mean([earned(y_new, plain), ours, promised], axis=1) - floor
    doubt = ours.std() * np.sqrt(1 / len(np.unique(X, axis=0)) + 1 / len(ours))
    return np.r_[means, doubt] / (ceiling - floor)


def skill(case: Case, seeds: tuple[int, ...] = (0, 1, 2)) -> Skill:
    figures = np.mean([one_run(case, seed) for seed in seeds], axis=0).tolist()
    return Skill(*figures, case.may_earn_more or case.rows == "duplicates")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--jobs", type=int, default=-1, help="parallel processes")
    args = parser.parse_args()
    found = Parallel(args.jobs)(delayed(skill)(c, args.seeds) for c in CASES.values())
    print_table(
        ["Case", "Plain", "Wrapped", "Promised", "Holds"],
        [
            [name, *figures[:3], "yes" if figures.holds else "no"]
            for name, figures in zip(CASES, found, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
