"""
Rank methods over data sets
===========================

Cross-validate five methods on twelve data sets, and draw which of them differ.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from skutility import UtilityWeightedRegressor, compare_estimators
from skutility.plot import RankDisplay

rng = np.random.default_rng(0)
datasets = {}
for noise in np.linspace(0.3, 0.85, 12):
    X = rng.normal(size=(300, 3))
    y = np.exp(0.6 * X[:, 0] + 0.3 * X[:, 1] + rng.normal(0, noise, len(X)))
    datasets[f"noise {noise:.2f}"] = X, y

estimators = {
    "ridge": Ridge(),
    "tree": DecisionTreeRegressor(min_samples_leaf=10),
    "neighbours": KNeighborsRegressor(20),
    "wrapped ridge": UtilityWeightedRegressor(Ridge()),
    "wrapped neighbours": UtilityWeightedRegressor(KNeighborsRegressor(20)),
}
study = compare_estimators(estimators, datasets, cv=2, random_state=0)
print(study)

RankDisplay.from_comparison(study)
plt.show()
