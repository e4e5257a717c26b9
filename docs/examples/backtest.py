"""
Backtest with updates
=====================

Replay three years month by month. One year in, a new factory adds to the smog. A model
that was fitted once loses its coverage, while one that is updated recovers.
"""

import copy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from skutility import AlarmUtility, Distribution, UtilityWeightedRegressor
from skutility.plot import ReliabilityDisplay

# Simulated smog. One year into the replay, a new factory adds to it.
rng = np.random.default_rng(0)
X, noise = rng.normal(size=(2184, 2)), rng.normal(size=2184)
factory = np.arange(2184) >= 1456
y = 100 + X @ [25, 10] + np.where(factory, 25 + 25 * noise, 15 * noise)

# A warning costs 1, and smog without one costs 10.
utility = AlarmUtility(150, hit=-1, false_alarm=-1, miss=-10)
fitted = UtilityWeightedRegressor(Ridge(), utility=utility).fit(X[:1092], y[:1092])

_, axes = plt.subplot_mosaic("AC;BC", figsize=(7.4, 4.2), layout="constrained")
for name, color in {"Fitted once": "#0072B2", "Updated": "#D55E00"}.items():
    model, log, distributions = copy.deepcopy(fitted), [], []
    for month in np.arange(1092, 2184).reshape(-1, 26):
        distributions.append(model.predict_distribution(X[month]))
        low, high = distributions[-1].interval(0.9).T
        covered = (low <= y[month]) & (y[month] <= high)
        earned = utility(y[month], model.predict(X[month]))
        log.append(np.c_[covered, earned, model.predict_utility(X[month])])
        if name == "Updated":
            model.update(X[month], y[month])

    days = pd.DataFrame(np.vstack(log), columns=["covered", "earned", "expected"])
    periods = days.groupby(days.index // 182 + 1).mean()
    axes["A"].plot(periods["covered"], marker="o", color=color)
    axes["B"].plot(periods["earned"], marker="o", color=color)
    axes["B"].plot(periods["expected"], linestyle=":", color=color)
    distribution = Distribution(
        np.vstack([month.outcomes for month in distributions]),
        np.vstack([month.weights for month in distributions]),
    )
    ReliabilityDisplay.from_predictions(
        y[1092:], distribution, limit=150, inclusive=True, name=name, ax=axes["C"]
    )

axes["A"].axhline(0.9, color="0.5", linewidth=1)
axes["A"].set(ylabel="In the 90% interval", xticklabels=[])
axes["B"].set(xlabel="Half year", ylabel="Utility of a day")
above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "fontsize": "small"}
axes["B"].legend(["Earned", "Expected"], ncols=2, **above)
axes["C"].legend(**above)
plt.show()
