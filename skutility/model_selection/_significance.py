"""Ranks and tests of several estimators over several data sets (Demšar 2006).

A ``table`` has a row for each data set and a column for each estimator. It is
complete, and higher is better.
"""

from collections.abc import Collection, Hashable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats

from skutility._input import Floats


class FriedmanTest(NamedTuple):
    """Friedman's chi-square, corrected for ties, and its p-value."""

    statistic: float
    pvalue: float


class WilcoxonTest(NamedTuple):
    """Two estimators, the one of better mean rank first, and how they compare."""

    first: Hashable
    second: Hashable
    wins: int
    ties: int
    losses: int
    statistic: float
    pvalue: float
    adjusted_pvalue: float


def mean_ranks_of(table: Floats) -> Floats:
    """Return each estimator's mean rank, where 1 is the best and ties share ranks."""
    return stats.rankdata(-table, axis=1).mean(axis=0)


def friedman_test(table: Floats) -> FriedmanTest:
    """Test whether all estimators rank alike."""
    if (table == table[:, :1]).all():
        return FriedmanTest(0.0, 1.0)
    statistic, pvalue = stats.friedmanchisquare(*table.T)
    return FriedmanTest(float(statistic), float(pvalue))


def wilcoxon_tests(table: Floats, names: Sequence[Hashable]) -> list[WilcoxonTest]:
    """Test every pair, and adjust the p-values for the number of pairs."""
    tests = []
    for first, second in combinations(range(len(names)), 2):
        # Left to SciPy, a tie would turn the exact test into an approximate one.
        differ = table[:, first] != table[:, second]
        leads = table[differ, first] - table[differ, second]
        statistic, pvalue = stats.wilcoxon(leads) if len(leads) else (0, 1)
        counts = (int(np.sum(which)) for which in (leads > 0, ~differ, leads < 0))
        wins, ties, losses = counts
        found = (wins, ties, losses, float(statistic), float(pvalue))
        tests.append(WilcoxonTest(names[first], names[second], *found, np.nan))
    adjusted = _holm(np.array([test.pvalue for test in tests])).tolist()
    return [t._replace(adjusted_pvalue=p) for t, p in zip(tests, adjusted, strict=True)]


def _holm(pvalues: Floats) -> Floats:
    order = np.argsort(pvalues)
    adjusted = np.empty(len(pvalues))
    adjusted[order] = np.maximum.accumulate(
        pvalues[order] * np.arange(len(order), 0, -1)
    )
    return adjusted.clip(max=1)


def datasets_needed(n_pairs: int, alpha: float) -> int:
    """Return the fewest data sets with which a pair can differ after Holm's step."""
    # To win on all of n data sets has a two-sided p-value of 2/2ⁿ.
    return int(np.ceil(np.log2(2 * n_pairs / alpha)))


def alike_runs(
    ranked: Sequence[Hashable], different: Collection[tuple[Hashable, Hashable]]
) -> list[list[Hashable]]:
    """Return the longest runs of two or more neighbours of which no pair differs."""
    runs, end = [], 0
    for start in range(len(ranked)):
        last_end, end = end, max(end, start + 1)
        while end < len(ranked) and not any(
            (name, ranked[end]) in different for name in ranked[start:end]
        ):
            end += 1
        if end > max(last_end, start + 1):
            runs.append(list(ranked[start:end]))
    return runs
