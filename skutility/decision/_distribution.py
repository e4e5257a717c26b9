"""Compact estimates of a distribution."""

import numpy as np

from skutility._input import Floats, Indices


def strata(count: int) -> tuple[Floats, Floats]:
    """Return quantile levels that summarise a distribution, and the mass of each.

    The strata narrow towards both ends, where rare but costly outcomes lie.
    """
    edges = (1 - np.cos(np.linspace(0, np.pi, count + 1))) / 2
    return (edges[:-1] + edges[1:]) / 2, np.diff(edges)


def quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return weighted quantiles of unsorted values."""
    order = np.argsort(values, kind="stable")
    cumulative = np.cumsum(weights[order])
    return values[order[np.searchsorted(cumulative, levels * cumulative[-1])]]


def nearest_cases(
    forecasts: Floats, center: float, weights: Floats
) -> tuple[Indices, Floats]:
    """Weigh the cases whose sorted ``forecasts`` lie near ``center``.

    A narrow and a wide window count equally: the one follows changes along the
    forecast, and the other steadies it. Equal forecasts are never told apart.
    """
    n = len(forecasts)
    narrow = min(n, round(5 * n**0.4))
    wide = min(n, 4 * narrow)
    at = int(np.searchsorted(forecasts, center))
    nearby = np.sort(np.abs(forecasts[max(0, at - wide) : at + wide] - center))
    radii = 1.001 * nearby[[narrow - 1, wide - 1]]
    cases = np.arange(
        np.searchsorted(forecasts, center - radii[1], side="left"),
        np.searchsorted(forecasts, center + radii[1], side="right"),
    )
    distance, total = np.abs(forecasts[cases] - center), np.zeros(len(cases))
    for radius in radii:
        share = np.minimum(distance, radius) / radius if radius else distance > 0
        kernel = weights[cases] * (1.0 - share**2)
        total += kernel / kernel.sum()
    return cases, total
