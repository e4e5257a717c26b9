"""
Rules for a flood warden
========================

Learn a few readable rules from a table that has text and missing values.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skutility import AsymmetricCost, UtilityRuleRegressor
from skutility.plot import RuleDisplay

rng = np.random.default_rng(0)
rain = rng.gamma(1.5, 12, 1500).round(1)
ground = rng.choice(["dry", "damp", "soaked", "frozen"], 1500)
thaw = rng.random(1500) < 0.2
runoff = np.where(np.isin(ground, ["soaked", "frozen"]), 0.05, 0.015)
level = (0.8 + runoff * rain + 0.7 * thaw) * rng.lognormal(0, 0.15, 1500)
rain[rng.random(1500) < 0.03] = np.nan
days = pd.DataFrame({"rain": rain, "ground": ground, "thaw": thaw})

# A metre too low costs four times as much as a metre too high.
model = UtilityRuleRegressor(utility=AsymmetricCost(4), max_rules=7, random_state=0)
print(model.fit(days, level).export_text())

RuleDisplay.from_estimator(model).ax_.set_xlabel("River level to plan for (m)")
plt.show()
