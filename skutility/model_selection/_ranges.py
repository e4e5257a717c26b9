"""The ranges of the cost ratio and miss_weight over which each model is best."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Cases, Floats
from skutility.model_selection._predictions import (
    Predictions,
    check_predictions,
    naming,
)
from skutility.utility import Surface, UtilityLike, surface_of

# Totals that differ by less than this share of their size differ by rounding alone.
ROUNDING = 1e-12


class BestRange(NamedTuple):
    """A range of the cost ratio, or of ``miss_weight``, over which a model is best.

    Read more in the :doc:`guide </comparing>`.

    Attributes
    ----------
    name : str
        The model's key in ``predictions``.
    low, high : float
        The ends of the range. At an end that two ranges share, both models earn the
        same. The last range of the cost ratio ends at infinity.

    See Also
    --------
    skutility.cost_ratio_ranges : Returns ranges of the cost ratio.
    skutility.miss_weight_ranges : Returns ranges of ``miss_weight``.
    """

    name: Hashable
    low: float
    high: float


class Lines(NamedTuple):
    """Each model's total utility as a straight line in one parameter."""

    names: list[Hashable]
    intercepts: Floats
    slopes: Floats


def _benefits_and_costs(data: Predictions, surface: Surface) -> Floats:
    def terms(y: Floats, pred: Floats) -> list[Floats]:
        parts = surface.parts(y, pred)
        return [parts.benefit, parts.cost]

    totals = []
    for name, y_pred in data.by_model.items():
        with naming(name):
            totals.append(Cases(data.y_true, y_pred, data.weights).sums(terms))
    return np.transpose(totals)


def cost_ratio_lines(data: Predictions, surface: Surface) -> Lines:
    """Return total utility, in units of ``max_benefit``, against the cost ratio."""
    unit = replace(surface, max_benefit=1.0, max_cost=1.0)
    benefits, costs = _benefits_and_costs(data, unit)
    return Lines(list(data.by_model), benefits, -costs)


def miss_weight_lines(data: Predictions, surface: Surface) -> Lines:
    """Return total utility against ``miss_weight``."""
    benefits, costs_at_0 = _benefits_and_costs(data, replace(surface, miss_weight=0.0))
    _, costs_at_1 = _benefits_and_costs(data, replace(surface, miss_weight=1.0))
    return Lines(list(data.by_model), benefits - costs_at_0, costs_at_0 - costs_at_1)


def best_ranges(lines: Lines, end: float) -> list[BestRange]:
    """Follow the highest line from 0 to ``end``."""
    names, intercepts, slopes = lines
    size = max(np.abs(intercepts).max(), np.abs(slopes).max())
    ranges: list[BestRange] = []
    low, remaining = 0.0, np.arange(len(names))
    while low < end * (1 - ROUNDING):
        heights = intercepts[remaining] + slopes[remaining] * low
        highest = remaining[heights >= heights.max() - ROUNDING * size * (1 + low)]
        # Of the lines that meet here, the steepest stay on top.
        best = highest[np.argmax(slopes[highest])]
        tied = highest[slopes[highest] >= slopes[best] - ROUNDING * size]
        remaining = np.flatnonzero(slopes > slopes[best] + ROUNDING * size)
        lead = intercepts[best] - intercepts[remaining]
        high = float(np.min(lead / (slopes[remaining] - slopes[best]), initial=end))
        high = high if high < end * (1 - ROUNDING) else end
        ranges += [BestRange(names[index], low, high) for index in tied]
        low = high
    return ranges


def cost_ratio_ranges(
    y_true: ArrayLike,
    predictions: Mapping[Any, ArrayLike],
    *,
    utility: UtilityLike,
    sample_weight: ArrayLike | None = None,
) -> list[BestRange]:
    """Return the ranges of ``max_cost / max_benefit`` over which each model is best.

    Total utility is a straight line in that ratio, so the ranges are exact. They hold
    for these predictions: a model that was trained for another ratio would predict
    differently.

    Read more in the :doc:`guide </comparing>`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True values.
    predictions : dict of array-like of shape (n_samples,), or data frame
        Each model's predictions by its name, matched with ``y_true`` by position.
    utility : Utility
        Already fitted on the training target, unless it needs no ``fit``. Its own
        ``max_cost`` and ``max_benefit`` play no part.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    list of BestRange
        ``(name, low, high)`` tuples that cover 0 to infinity, ascending. A model that
        is never best, or only at one point, has none. Models that tie over a range
        each have it.

    See Also
    --------
    skutility.miss_weight_ranges : The same for ``miss_weight``.
    skutility.plot.CostRatioDisplay : Draws each model's utility against the ratio.

    Examples
    --------
    "bold" earns 2 for two hits and pays 1 for two false alarms; "shy" earns 1 and
    pays 0.5 for a miss:

    >>> from skutility import ControlPointRelevance, Utility
    >>> from skutility.model_selection import cost_ratio_ranges
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> predictions = {"bold": [10, 10, 10, 10], "shy": [10, 0, 0, 0]}
    >>> cost_ratio_ranges([10, 10, 0, 0], predictions, utility=utility)
    [BestRange(name='bold', low=0.0, high=2.0),
     BestRange(name='shy', low=2.0, high=inf)]
    """
    surface = surface_of(utility, "cost_ratio_ranges")
    data = check_predictions(y_true, predictions, sample_weight)
    return best_ranges(cost_ratio_lines(data, surface), math.inf)


def miss_weight_ranges(
    y_true: ArrayLike,
    predictions: Mapping[Any, ArrayLike],
    *,
    utility: UtilityLike,
    sample_weight: ArrayLike | None = None,
) -> list[BestRange]:
    """Return the ranges of ``miss_weight`` over which each model is best.

    Total utility is a straight line in ``miss_weight``, so the ranges are exact. They
    hold for these predictions, and for the utility's ``max_cost`` and ``max_benefit``.

    Read more in the :doc:`guide </comparing>`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True values.
    predictions : dict of array-like of shape (n_samples,), or data frame
        Each model's predictions by its name, matched with ``y_true`` by position.
    utility : Utility
        Already fitted on the training target, unless it needs no ``fit``. Its own
        ``miss_weight`` plays no part.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.

    Returns
    -------
    list of BestRange
        ``(name, low, high)`` tuples that cover 0 to 1, ascending. A model that is
        never best, or only at one point, has none. Models that tie over a range each
        have it.

    See Also
    --------
    skutility.cost_ratio_ranges : The same for ``max_cost / max_benefit``.
    skutility.plot.CostRatioDisplay : Draws each model's utility against
        ``miss_weight``.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility
    >>> from skutility.model_selection import miss_weight_ranges
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> predictions = {"bold": [10, 10, 10, 10], "shy": [0, 0, 0, 0]}
    >>> miss_weight_ranges([10, 0, 0, 0], predictions, utility=utility)
    [BestRange(name='shy', low=0.0, high=0.5),
     BestRange(name='bold', low=0.5, high=1.0)]
    """
    surface = surface_of(utility, "miss_weight_ranges")
    data = check_predictions(y_true, predictions, sample_weight)
    return best_ranges(miss_weight_lines(data, surface), 1.0)
