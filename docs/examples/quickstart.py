"""Earn more utility on the diabetes data, where fast progression is what matters."""

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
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


def tuned_ridge(scoring):
    search = GridSearchCV(Ridge(), {"alpha": np.logspace(-1, 2, 4)}, scoring=scoring)
    return make_pipeline(StandardScaler(), search)


# The plain model is tuned for utility. The wrapped one needs only an accurate mean.
plain = tuned_ridge(make_utility_scorer(utility))
wrapped = UtilityWeightedRegressor(tuned_ridge("r2"), utility=utility)

print(f"Tuned Ridge, on {len(y_test)} held-out patients")
print(f"{'':8}{'benefit':>9}{'cost':>9}{'utility':>9}{'RMSE':>9}")
for name, model in {"plain": plain, "wrapped": wrapped}.items():
    y_pred = model.fit(X_train, y_train).predict(X_test)
    benefit = total_benefit(y_test, y_pred, utility=utility)
    cost = total_cost(y_test, y_pred, utility=utility)
    rmse = root_mean_squared_error(y_test, y_pred)
    print(f"{name:8}{benefit:9.1f}{cost:9.1f}{benefit - cost:9.1f}{rmse:9.1f}")
