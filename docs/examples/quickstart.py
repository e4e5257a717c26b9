"""Earn more utility on the diabetes data, where fast progression is what matters."""

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from skutility import (
    BoxplotRelevance,
    Utility,
    UtilityWeightedRegressor,
    make_utility_scorer,
    total_benefit,
    total_cost,
)

X, y = load_diabetes(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=0)

# High values matter, and missing one is worse than a false alarm.
utility = Utility(BoxplotRelevance(extremes="high"), miss_weight=0.7).fit(y_train)


def tune(model, grid):
    pipeline = Pipeline([("scale", StandardScaler()), ("model", model)])
    search = GridSearchCV(pipeline, grid, scoring=make_utility_scorer(utility))
    return search.fit(X_train, y_train)


alphas = np.logspace(-1, 2, 4)
wrapped = UtilityWeightedRegressor(Ridge(), utility=utility, random_state=0)
searches = {
    "plain": tune(Ridge(), {"model__alpha": alphas}),
    "wrapped": tune(wrapped, {"model__estimator__alpha": alphas}),
}

print(f"Ridge, tuned for utility, on {len(y_test)} held-out patients")
print(f"{'':8}{'benefit':>9}{'cost':>9}{'utility':>9}{'RMSE':>9}")
for name, search in searches.items():
    y_pred = search.predict(X_test)
    benefit = total_benefit(y_test, y_pred, utility=utility)
    cost = total_cost(y_test, y_pred, utility=utility)
    rmse = root_mean_squared_error(y_test, y_pred)
    print(f"{name:8}{benefit:9.1f}{cost:9.1f}{benefit - cost:9.1f}{rmse:9.1f}")
