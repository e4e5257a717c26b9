"""Test whether the order of the rows matters, and measure how much it does."""

from typing import NamedTuple, Self

import numpy as np
from scipy.signal import correlate
from scipy.stats import chi2, rankdata

from skutility._input import Floats
from skutility._persistence import storable

# The Box–Pierce test: its lags, which cover the width of most panels, and its level. A
# false alarm costs only further fits.
_TESTED_LAGS, _TEST_LEVEL, _MIN_TESTED_ROWS = 50, 1e-4, 30
# The latest rows are enough to measure the dependence.
_MAX_ROWS = 10_000
# Autocorrelations are summed up to this multiple of their sum (Sokal's window), and to
# at most this share of the rows. Further ones would add only noise.
_WINDOW, _MAX_WINDOW_SHARE = 3, 0.1
# Errors that last for more rows than this, or for this share of the whole history, are
# worth following: forecasts seldom reach as far ahead.
_MAX_LAG, _MAX_LAG_SHARE = 24, 0.02


def is_autocorrelated(values: Floats) -> bool:
    """Test for positive autocorrelation, by the Box–Pierce test on ranks."""
    ranks = rankdata(values) - (len(values) + 1) / 2
    lags = range(1, 1 + min(_TESTED_LAGS, len(values) // 5))
    if len(values) < _MIN_TESTED_ROWS or not ranks.any():
        return False
    products = np.array([ranks[lag:] @ ranks[:-lag] for lag in lags])
    statistics = len(values) * np.cumsum((products / (ranks @ ranks)).clip(0) ** 2)
    return bool((statistics > chi2.isf(_TEST_LEVEL, lags)).any())


def is_nearly_sorted(values: Floats) -> bool:
    """Tell whether steps in one direction are twenty times as common as the others."""
    fewer, more = np.sort([(np.diff(values) < 0).sum(), (np.diff(values) > 0).sum()])
    return bool(fewer < more / 20)


@storable
class SerialDependence(NamedTuple):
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
