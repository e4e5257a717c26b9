"""
Warn of a flood
===============

Predict an interval for tomorrow's river level and the probability of a flood. Raise an
alarm where that is cheaper than the risk.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import lfilter
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import TimeSeriesSplit

from skutility import AlarmUtility, DistributionRegressor, alarm_table, best_prediction

# Ten simulated years. The rain that falls is not quite the rain that was announced.
rng = np.random.default_rng(0)
announced = rng.gamma(0.4, 10, 3650)
rain = announced * rng.lognormal(0, 0.45, len(announced))
level = 0.5 + lfilter([0.05], [1, -0.7], rain) + rng.normal(0, 0.04, len(rain))
X, y = np.c_[level[:-1], announced[1:]], level[1:]
X_train, X_test, y_train, y_test = X[:-1000], X[-1000:], y[:-1000], y[-1000:]

boosting = HistGradientBoostingRegressor(max_depth=3)
model = DistributionRegressor(boosting, cv=TimeSeriesSplit(3), random_state=0)
distribution = model.fit(X_train, y_train).predict_distribution(X_test)

# A missed flood costs four false alarms, so a warning pays from a probability of 0.2.
limit = 2.5
advice = best_prediction(
    distribution, utility=AlarmUtility(limit, miss=-4, false_alarm=-1)
)
for name, y_pred in {"Mean": distribution.mean(), "Advice": advice}.items():
    table = alarm_table(y_test, y_pred, limit=limit)
    print(f"{name}: {table.misses} misses, {table.false_alarms} false alarms")

days = np.arange(120)
shown, alarm = distribution[days], advice[days] >= limit
_, (top, bottom) = plt.subplots(
    2, figsize=(7.4, 4.6), sharex=True, height_ratios=(2, 1), layout="constrained"
)
top.fill_between(days, *shown.interval(0.9).T, color="#9ECAE1", label="90% interval")
top.plot(days, y_test[days], "k.", markersize=4, label="Observed")
top.axhline(limit, color="#D55E00", linestyle="--", linewidth=1, label="Flood")
top.set(ylabel="River level (m)")
top.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
# A flood begins at the limit itself, which exceedance would leave out.
probability = shown.exceedance(np.nextafter(limit, -np.inf))
bottom.bar(days[~alarm], probability[~alarm], color="0.6")
bottom.bar(days[alarm], probability[alarm], color="#D55E00", label="Alarm")
bottom.axhline(0.2, color="0.3", linestyle=":", linewidth=1, label="1 in 5")
bottom.set(xlabel="Day", ylabel="P(flood)", ylim=(0, 1))
bottom.legend(loc="best")
plt.show()
