"""
RMSE against utility
====================

Least squares pulls forecasts towards ordinary levels, so it misses many floods. The
same model, wrapped to maximise utility, accepts a higher RMSE to catch them.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

from skutility import Utility, UtilityWeightedRegressor, compare_predictions
from skutility.plot import UtilitySurfaceDisplay

rng = np.random.default_rng(0)
X = rng.normal(size=(6000, 2))  # rain and soil moisture
level = np.exp(0.4 * X[:, 0] + 0.2 * X[:, 1] + rng.normal(0, 0.3, len(X)))
X_train, X_test, y_train, y_test = train_test_split(
    X, level, test_size=0.5, random_state=0
)

# The rare high levels matter, and a miss is worse than a false alarm.
utility = Utility(miss_weight=0.7).fit(y_train)

boosting = HistGradientBoostingRegressor(max_depth=3, max_iter=50, random_state=0)
models = {
    "ridge": Ridge(),
    "boosting": boosting,
    "wrapped": UtilityWeightedRegressor(boosting, utility=utility, random_state=0),
}
predictions = {
    name: model.fit(X_train, y_train).predict(X_test) for name, model in models.items()
}

comparison = compare_predictions(y_test, predictions, utility=utility)
print(comparison)

_, axes = plt.subplots(1, 2, figsize=(7.4, 3.6), layout="constrained", sharey=True)
for ax, name in zip(axes, ["boosting", "wrapped"], strict=True):
    UtilitySurfaceDisplay.from_predictions(
        y_test,
        predictions[name],
        utility=utility,
        limits=(0, 5),
        ax=ax,
        colorbar=ax is axes[-1],
        max_points=600,
    )
    scores = comparison.scores[name]
    ax.set_title(
        f"{name}: RMSE {scores['rmse']:.2f}, utility {scores['total_utility']:.0f}"
    )
    ax.label_outer()
plt.show()
