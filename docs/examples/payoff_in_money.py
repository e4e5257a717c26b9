"""
How many loaves to bake
=======================

State the profit in euros, and let the wrapper choose the order. It bakes more than the
forecast, and most of all at weekends, when demand is least certain.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import Ridge

from skutility import CustomUtility, UtilityWeightedRegressor, total_utility

PRICE, COST = 4.0, 1.0


def profit(demand, baked):
    return PRICE * np.minimum(demand, baked) - COST * baked


# Simulated days. Demand falls with rain, and at weekends is higher and less certain.
rng = np.random.default_rng(0)
rain, weekend = rng.uniform(size=3000), np.arange(3000) % 7 >= 5
demand = 200 - 60 * rain + 80 * weekend + rng.normal(0, np.where(weekend, 50, 15))
X = np.c_[rain, weekend]
past, future = slice(2000), slice(2000, None)

utility = CustomUtility(profit)
model = UtilityWeightedRegressor(Ridge(), utility=utility, random_state=0)
model.fit(X[past], demand[past])
forecast, decision = model.estimator_.predict(X[future]), model.predict(X[future])

for name, baked in [("the forecast", forecast), ("the decision", decision)]:
    euros = total_utility(demand[future], baked, utility=utility)
    print(f"Baking {name} earns {euros:,.0f} euros in 1,000 days")

# An unsold loaf loses 1 and a missed sale 3, so the best order is the 75% quantile:
# in theory 10 loaves over the mean on weekdays, and 34 at weekends.
extra = decision - forecast
print(f"Extra loaves on weekdays: {extra[~weekend[future]].mean():.0f}")
print(f"Extra loaves at weekends: {extra[weekend[future]].mean():.0f}")

days = np.arange(28)
_, ax = plt.subplots(figsize=(7.4, 3.4), layout="constrained")
ax.plot(days, demand[future][days], "ko", markersize=4, label="Demand")
ax.step(days, forecast[days], where="mid", color="0.6", label="Forecast")
ax.step(days, decision[days], where="mid", color="#0072B2", label="Loaves baked")
ax.set(xlabel="Day", ylabel="Loaves")
ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
plt.show()
