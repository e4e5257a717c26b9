"""Rows in time order: a river, smog and juice sales, around LightGBM.

The past trains and the future tests. The folder holds:

- fulda.csv.gz: daily flow and weather of the river Fulda, which is fulda_climate.csv in
  https://github.com/thouska/spotpy.
- beijing.csv.gz: hourly PM2.5 and weather from 2012 to 2014, out of pollution.csv in
  https://github.com/jbrownlee/Datasets.
- juice.csv.gz: 30 stores of orangeJuice (Montgomery 1997) in the R package bayesm
  3.1-6, with lags and an assumed pack size added.

The second table scales up the flow and rain of the river's likeliest flood days. More
water should not make a flood less likely, so the largest fall is best at 0.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.model_selection import TimeSeriesSplit

from benchmarks.measure import print_table
from skutility import DistributionRegressor, crps

SETTINGS = {"default": {}, "TimeSeriesSplit": {"cv": TimeSeriesSplit()}}
FLOOD_FLOW, LIKELY, MIN_FLOOD_DAYS = 250.0, 0.3, 10
FACTORS, SHOWN_FACTORS = np.linspace(1, 3, 21), (1, 1.5, 2, 3)


class Task(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    X_new: pd.DataFrame
    y_new: pd.Series


def split(X: pd.DataFrame, y: pd.Series, past: np.ndarray) -> Task:
    """Split the rows that have no gaps."""
    whole = ~(X.isna().any(axis=1) | y.isna())
    train, test = whole & past, whole & ~past
    return Task(X[train], y[train], X[test], y[test])


def add_season(X: pd.DataFrame) -> pd.DataFrame:
    turn = 2 * np.pi * X.index.dayofyear.to_numpy() / 365.25
    return X.assign(season_sin=np.sin(turn), season_cos=np.cos(turn))


def lagged(values: pd.Series, name: str, lags: tuple[int, ...]) -> dict:
    return {f"{name}_lag_{lag}": values.shift(lag) for lag in lags}


def river(folder: Path) -> Task:
    """The next day's flow; the years before 1985 train."""
    days = pd.read_csv(folder / "fulda.csv.gz", index_col="date")
    days.index = pd.to_datetime(days.index, format="%d.%m.%Y")
    flow, rain = days["Q"], days["Prec"]
    features = {
        **lagged(flow, "flow", (0, 1, 2)),
        **lagged(rain, "rain", (0, 1, 2)),
        "flow_change": flow.diff(),
        **{f"rain_in_{span}": rain.rolling(span).sum() for span in (7, 30)},
        "temperature": days["tmean"],
    }
    X = add_season(pd.DataFrame(features))
    return split(X, flow.shift(-1), days.index.year < 1985)


def smog(folder: Path) -> Task:
    """PM2.5 in 24 hours; 2014 tests, after a gap of four days."""
    hours = pd.read_csv(folder / "beijing.csv.gz")
    hours.index = pd.to_datetime(hours[["year", "month", "day", "hour"]])
    features = {
        **lagged(hours["pm2.5"], "pm", (0, 1, 3, 6, 24)),
        **hours[["DEWP", "TEMP", "PRES", "Iws", "hour"]],
        **pd.get_dummies(hours["cbwd"], prefix="wind", dtype=float),
        "pressure_change": hours["PRES"].diff(6),
    }
    y = hours["pm2.5"].shift(-24)
    y.loc["2013-12-28":"2013-12-31"] = np.nan
    return split(add_season(pd.DataFrame(features)), y, hours.index.year < 2014)


def juice(folder: Path) -> Task:
    """A brand's weekly units in a store; the weeks after the 135th test."""
    sales = pd.read_csv(folder / "juice.csv.gz")
    units, week = sales.pop("units"), sales.pop("week").to_numpy()
    X = sales.astype(dict.fromkeys(["store", "brand"], "category"))
    return split(X, units, week <= 135)


def scores(model: DistributionRegressor, task: Task) -> list[float]:
    """Return the CRPS, and the share of outcomes in the central 90%."""
    found = model.predict_distribution(task.X_new)
    covered = task.y_new.between(*found.interval(0.9).T)
    return [crps(task.y_new, found), covered.mean()]


def flood_response(model: DistributionRegressor, X: pd.DataFrame, level: float) -> list:
    """Return the number of flood days, their mean chances, and the largest fall."""
    stated = model.predict_distribution(X).exceedance(level)
    days = X.iloc[np.argsort(-stated)[: max(np.sum(stated > LIKELY), MIN_FLOOD_DAYS)]]
    is_water = X.columns.str.startswith(("flow", "rain"))
    scaled = (days * np.where(is_water, factor, 1) for factor in FACTORS)
    chances = np.array(
        [model.predict_distribution(d).exceedance(level) for d in scaled]
    )
    shown = np.interp(SHOWN_FACTORS, FACTORS, chances.mean(axis=1))
    return [len(days), *shown, np.max(np.maximum.accumulate(chances) - chances)]


def main() -> None:
    readers = {reader.__name__: reader for reader in (river, smog, juice)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="folder of the files")
    parser.add_argument("--only", nargs="+", choices=readers, default=list(readers))
    args = parser.parse_args()
    results, floods = [], []
    for name in args.only:
        task = readers[name](args.data)
        for setting, params in SETTINGS.items():
            # By default it takes every core, and crawls if one of them is busy.
            learner = LGBMRegressor(verbose=-1, n_jobs=1)
            model = DistributionRegressor(learner, random_state=0, **params)
            model.fit(task.X, task.y)
            results.append([name, setting, *scores(model, task)])
            if name == "river":
                floods += [
                    [setting, f"{level:.0f}", *flood_response(model, task.X_new, level)]
                    for level in (FLOOD_FLOW, task.y.quantile(0.99))
                ]
    print_table(["Data", "Setting", "CRPS", "In the central 90%"], results)
    if floods:
        chances = (f"Chance at {factor}×" for factor in SHOWN_FACTORS)
        print_table(["Setting", "Flow over", "Days", *chances, "Largest fall"], floods)


if __name__ == "__main__":
    main()
