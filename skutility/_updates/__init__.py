"""Follow a change in level or spread after the fit, by exponential smoothing.

Start with ``Tracker`` in ``_tracker``. It runs three ``Smoother`` objects, and their
corrections make up the ``Adjustment`` that is applied to new rows. The package works on
distributions, and does not know where they came from.
"""

from skutility._updates._adjustment import AdjustedFamily, Adjustment
from skutility._updates._tracker import Tracker
