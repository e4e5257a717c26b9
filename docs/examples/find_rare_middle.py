"""
Rare values between two modes
=============================

A pump runs at about 20 or about 80 litres a second. The few readings in between, from
a valve that sticks half open, are the ones that matter. A box plot does not find them.
"""

import matplotlib.pyplot as plt
import numpy as np

from skutility import BoxplotRelevance, KDERelevance
from skutility.plot import RelevanceDisplay

rng = np.random.default_rng(0)
stuck = rng.uniform(42, 58, 40)
flow = np.r_[rng.normal(20, 5, 1000), rng.normal(80, 5, 1000), stuck]

box_plot = BoxplotRelevance(extremes="both").fit(flow)
density = KDERelevance(bandwidth=2.0).fit(flow)

for relevance in (box_plot, density):
    found = np.sum(relevance.transform(stuck) >= 0.8)
    print(f"{type(relevance).__name__} finds {found} of {len(stuck)} stuck readings")

_, ax = plt.subplots(figsize=(7.4, 3.8), layout="constrained")
RelevanceDisplay.from_estimator(box_plot, flow, ax=ax)
RelevanceDisplay.from_estimator(density, ax=ax)
ax.set_xlabel("Flow (litres a second)")
plt.show()
