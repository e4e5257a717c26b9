"""
Choose without exact costs
==========================

Three models forecast a river's level. The higher a model aims, the more floods it
catches and the more false alarms it raises. So the winner depends on the costs.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import train_test_split

from skutility import ControlPointRelevance, Utility, cost_ratio_ranges
from skutility.plot import CostRatioDisplay

rng = np.random.default_rng(0)
X = rng.normal(size=(6000, 2))  # rain and soil moisture
level = np.exp(0.4 * X[:, 0] + 0.2 * X[:, 1] + rng.normal(0, 0.2, len(X)))
X_train, X_test, y_train, y_test = train_test_split(
    X, level, test_size=0.5, random_state=0
)

predictions = {}
for name, quantile in {"cautious": 0.25, "moderate": 0.6, "bold": 0.9}.items():
    model = HistGradientBoostingRegressor(
        loss="quantile", quantile=quantile, max_depth=3, random_state=0
    )
    predictions[name] = model.fit(X_train, y_train).predict(X_test)

# Floods begin at 1.8 m and are serious from 2.2 m. The cost ratio of 1.5 is a guess.
utility = Utility(ControlPointRelevance([(1.8, 0), (2.2, 1)]), max_cost=1.5)

for name, low, high in cost_ratio_ranges(y_test, predictions, utility=utility):
    print(f"{name} is best for a cost ratio from {low:.2f} to {high:.2f}")

_, axes = plt.subplots(1, 2, figsize=(7.4, 4.2), layout="constrained")
for ax, parameter in zip(axes, ["cost_ratio", "miss_weight"], strict=True):
    CostRatioDisplay.from_predictions(
        y_test, predictions, utility=utility, parameter=parameter, ax=ax
    )
plt.show()
