"""Sales that met the stock: the juice's demand, cut off in 36% of the training rows.

The folder is that of the benchmark `series`. A row's stock is a multiple of its usual
sales. If "planned", those come from a regression on price and promotions, and vary at
random by 30%. If "blind", they are the median of the last eight weeks, so promotions
nearly always sell out. New weeks are not cut off.

"Served" is the share of new rows whose demand the 95% quantile covers. Profit is the
mean over new rows, for the best order at each row's price and cost. XGBoost's
survival:aft has normal errors, whose scale and number of rounds are chosen on the last
fifth of the training rows, and orders its quantile at the level 1 − cost / price.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost
from lightgbm import LGBMRegressor
from scipy.stats import norm
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from benchmarks.measure import print_table
from benchmarks.series import Task, juice
from skutility import CustomUtility, UtilityWeightedRegressor

CUT_SHARE, SERVICE, SCALES = 0.36, 0.95, (0.3, 0.4, 0.5, 0.7, 1.0)


def profit(demand, order, price, cost):
    return price * np.minimum(demand, order) - cost * order


def log_linear() -> TransformedTargetRegressor:
    """Ridge regression of the logarithm of sales on those of prices and past sales."""
    columns = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["brand"]),
        (FunctionTransformer(np.log), ["price", "relp", "rival", "lag1", "med8"]),
        ("passthrough", ["deal", "feat"]),
    )
    model = make_pipeline(columns, Ridge())
    return TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)


def linear() -> Pipeline:
    columns = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["brand"]),
        ("drop", ["store"]),
        remainder=StandardScaler(),
    )
    return make_pipeline(columns, Ridge())


LEARNERS = {
    "boosting": lambda: LGBMRegressor(verbose=-1, n_jobs=1),
    "linear": linear,
    "log-linear": log_linear,
}


def stock_of(task: Task, policy: str) -> np.ndarray:
    usual = task.X["med8"].to_numpy()
    if policy == "planned":
        noise = np.random.default_rng(0).normal(0, 0.3, len(usual))
        usual = log_linear().fit(task.X, task.y).predict(task.X) * np.exp(noise)
    return np.ceil(usual * np.quantile(task.y / usual, 1 - CUT_SHARE) - 0.5).clip(1)


def measured(task: Task, quantiles: np.ndarray, orders: np.ndarray) -> list[float]:
    earned = profit(task.y_new, orders, task.X_new["price"], task.X_new["cost"])
    return [np.mean(task.y_new <= quantiles), earned.mean()]


def wrapped(task: Task, learner: str, y: pd.Series, censored=None) -> list[float]:
    utility = CustomUtility(profit, per_row={"price": "price", "cost": "cost"})
    model = UtilityWeightedRegressor(LEARNERS[learner](), utility=utility)
    model.fit(task.X, y, censored=censored)
    quantiles = model.predict_quantiles(task.X_new, SERVICE)
    return measured(task, quantiles, model.predict(task.X_new))


def survival(task: Task, sales: pd.Series, censored: pd.Series) -> list[float]:
    def matrix(rows: slice) -> xgboost.DMatrix:
        return xgboost.DMatrix(
            task.X.iloc[rows],
            label_lower_bound=sales.iloc[rows],
            label_upper_bound=sales.mask(censored, np.inf).iloc[rows],
            enable_categorical=True,
        )

    def settings(scale: float) -> dict:
        aft = {"objective": "survival:aft", "aft_loss_distribution_scale": scale}
        return aft | {"eta": 0.1, "nthread": 1, "base_score": sales.median()}

    last = len(sales) * 4 // 5
    early, check = matrix(slice(last)), [(matrix(slice(last, None)), "check")]
    options = {"evals": check, "early_stopping_rounds": 10, "verbose_eval": False}
    tried = {s: xgboost.train(settings(s), early, 300, **options) for s in SCALES}
    scale = min(tried, key=lambda s: tried[s].best_score)
    rounds = tried[scale].best_iteration + 1
    model = xgboost.train(settings(scale), matrix(slice(None)), rounds)
    median = model.predict(xgboost.DMatrix(task.X_new, enable_categorical=True))
    level = (1 - task.X_new["cost"] / task.X_new["price"]).clip(0, 1)
    found = (median * np.exp(scale * norm.ppf(q)) for q in (SERVICE, level))
    return measured(task, *found)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    policies = ["planned", "blind"]
    parser.add_argument("--data", type=Path, required=True, help="folder of the files")
    parser.add_argument("--stock", nargs="+", choices=policies, default=policies)
    args = parser.parse_args()
    task = juice(args.data)
    rows = [["uncut", name, *wrapped(task, name, task.y), "", ""] for name in LEARNERS]
    for policy in args.stock:
        stock = stock_of(task, policy)
        sales, censored = np.minimum(task.y, stock), task.y >= stock
        label = f"{policy}, {censored.mean():.0%} cut"
        for name in LEARNERS:
            told = wrapped(task, name, sales, censored)
            rows.append([label, name, *told, *wrapped(task, name, sales)])
        rows.append([label, "survival:aft", *survival(task, sales, censored), "", ""])
    untold = "Served without `censored`", "Profit without"
    print_table(["Stock", "Model", "Served", "Profit", *untold], rows)


if __name__ == "__main__":
    main()
