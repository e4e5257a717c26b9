"""The protocol that every benchmark on real data follows.

A data set is a CSV file whose first column is the target; text columns are one-hot
encoded. It is split into five shuffled folds, and the default ``Utility`` is fitted on
each training fold. A data set's figure is the utility earned on all test folds divided
by the utility attainable there.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

LOSSES = ("range", "bounded")
LEARNERS = ("ridge", "boosting", "forest")


def make_learner(name: str) -> BaseEstimator:
    return {
        "ridge": make_pipeline(StandardScaler(), Ridge()),
        "boosting": HistGradientBoostingRegressor(random_state=0),
        "forest": RandomForestRegressor(
            60, max_features=1 / 3, min_samples_leaf=3, random_state=0
        ),
    }[name]


def read_frames(folder: Path) -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    """Return each data set's features as they are in the file, and its target."""
    paths = sorted(folder.glob("*.csv"))
    if not paths:
        raise SystemExit(f"No CSV files in {folder}.")
    return {path.stem: _read_frame(path) for path in paths}


def _read_frame(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    try:
        table = pd.read_csv(path)
        y = table.iloc[:, 0].to_numpy(dtype=float)
        if table.empty or table.isna().any(axis=None):
            raise ValueError("it has no rows, or some empty cells")
    except ValueError as error:
        raise SystemExit(
            f"Cannot use {path}: {error}. It must be a full comma-separated table with "
            "one header row, and a numeric target in its first column."
        ) from error
    return table.iloc[:, 1:], y


def one_hot(frame: pd.DataFrame) -> np.ndarray:
    return pd.get_dummies(frame).to_numpy(dtype=float)


def splitter(seed: int = 0) -> KFold:
    return KFold(5, shuffle=True, random_state=seed)


def folds(n_rows: int, seed: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return splitter(seed).split(np.arange(n_rows))


def data_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="folder of CSV files")
    parser.add_argument("--jobs", type=int, default=-1, help="parallel processes")
    return parser
