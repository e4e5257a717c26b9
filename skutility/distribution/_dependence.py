"""Measure for how many rows the errors of a series stay correlated."""

from typing import NamedTuple, Self

import numpy as np
from scipy.signal import correlate
from scipy.stats import rankdata

from skutility._input import Floats

# The latest rows are enough to measure it.
_MAX_ROWS = 10_000
# Autocorrelations are summed up to this multiple of their sum (Sokal's window), and to
# at most this share of the rows. Further ones would add only noise.
_WINDOW, _MAX_WINDOW_SHARE = 3, 0.1
# Errors that last for more rows than this, or for this share of the whole history, are
# worth following: forecasts seldom reach as far ahead.
_MAX_LAG, _MAX_LAG_SHARE = 24, 0.02


class Dependence(NamedTuple):
    """The serial dependence of errors, in rows. Both numbers are 1 if there is none.

    The integrated ``autocorrelation_time`` is the number of neighbouring rows that hold
    as much evidence as one independent row. The ``lag`` is the number of rows for
    which one error helps to predict the next, from the squared autocorrelations.
    """

    autocorrelation_time: float = 1.0
    lag: float = 1.0

    @classmethod
    def of(cls, errors: Floats) -> Self:
        """Measure it on the ranks of errors that stand in time order."""
        ranks = rankdata(errors[-_MAX_ROWS:])
        ranks -= ranks.mean()
        if not ranks.any():
            return cls()
        n_lags = int(_MAX_WINDOW_SHARE * len(ranks)) + 1
        products = correlate(ranks, ranks)[len(ranks) - 1 :][:n_lags]
        correlations = products / products[0]
        sums = 2 * np.cumsum(correlations) - 1
        if (settled := np.arange(n_lags) >= _WINDOW * sums).any():
            sums = sums[: settled.argmax() + 1]
        # After its peak, a season's negative correlations would hide the dependence.
        used = correlations[: sums.argmax() + 1]
        longest = np.clip(_MAX_LAG_SHARE * len(ranks), 1, _MAX_LAG)
        return cls(float(2 * used.sum() - 1), float(min(2 * used @ used - 1, longest)))

    def with_design_effect(self, design_effect: float) -> Self:
        """Allow for clusters of rows that share a shock, in any order of the rows."""
        return self._replace(
            autocorrelation_time=max(self.autocorrelation_time, design_effect),
            lag=max(self.lag, min(design_effect, _MAX_LAG)),
        )
