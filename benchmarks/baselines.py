"""What a data scientist would write without this package, tuned for the same utility.

Both choose their parameters on out-of-fold predictions from three shuffled folds.
"""

from itertools import product

import numpy as np
from lightgbm import LGBMRegressor
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict

from skutility import Utility, make_utility_scorer

FOLDS = KFold(3, shuffle=True, random_state=0)
QUANTILE_LEVELS = [0.35, 0.5, 0.65, 0.8, 0.9, 0.97]


class Rescaled(RegressorMixin, BaseEstimator):
    """``a * forecast + b``, with the a and b that earn the most utility."""

    def __init__(self, learner: BaseEstimator, utility: Utility):
        self.learner = learner
        self.utility = utility

    def fit(self, X: np.ndarray, y: np.ndarray):
        utility, self.mean_, self.std_ = clone(self.utility).fit(y), y.mean(), y.std()
        forecast = cross_val_predict(self.learner, X, y, cv=FOLDS)

        def loss(line: np.ndarray) -> float:
            return -utility(y, self._apply(line, forecast)).mean()

        # Utility has several peaks, so a grid chooses where the optimiser starts.
        start = min(product(np.linspace(0, 3, 13), np.linspace(-1, 2, 13)), key=loss)
        simplex = start + 0.125 * np.array([[0, 0], [1, 0], [0, 1]])
        options = {"initial_simplex": simplex}
        self.line_ = minimize(loss, start, method="Nelder-Mead", options=options).x
        self.learner_ = clone(self.learner).fit(X, y)
        return self

    def _apply(self, line: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        return self.mean_ + line[0] * (forecast - self.mean_) + line[1] * self.std_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._apply(self.line_, self.learner_.predict(X))


class TunedQuantile(RegressorMixin, BaseEstimator):
    """LightGBM's quantile regression, at the level that earns the most utility."""

    def __init__(self, utility: Utility):
        self.utility = utility

    def fit(self, X: np.ndarray, y: np.ndarray):
        booster = LGBMRegressor(objective="quantile", n_jobs=1, verbose=-1)
        scorer = make_utility_scorer(clone(self.utility).fit(y))
        grid = {"alpha": QUANTILE_LEVELS}
        self.search_ = GridSearchCV(booster, grid, scoring=scorer, cv=FOLDS).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.search_.predict(X)
