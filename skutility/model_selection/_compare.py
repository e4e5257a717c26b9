"""Measure several models' predictions side by side."""

import math
import reprlib
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from skutility._input import (
    MAX_CELLS,
    Cases,
    Floats,
    Indices,
    Mask,
    as_target,
    check_integer,
    check_limit,
    check_number,
)
from skutility.metrics import (
    best_constant_for,
    check_options,
    total_benefit,
    total_cost,
    total_utility,
    utility_precision,
    utility_ratio,
    utility_recall,
)
from skutility.model_selection._bootstrap import (
    MAX_RESAMPLES,
    bootstrap_interval,
    effective_count,
)
from skutility.model_selection._groups import related_rows
from skutility.model_selection._predictions import check_predictions, naming
from skutility.model_selection._ranges import (
    ROUNDING,
    best_ranges,
    cost_ratio_lines,
    miss_weight_lines,
)
from skutility.model_selection._report import PredictionComparison
from skutility.utility import (
    Surface,
    UtilityLike,
    cases_for,
    payoff_of,
    row_values as values_for,
    take_values,
)

_COSTS = ("false_alarm_cost", "miss_cost", "confusion_cost", "other_cost")


def compare_predictions(
    y_true: ArrayLike,
    predictions: Mapping[Any, ArrayLike],
    *,
    utility: UtilityLike,
    baseline: Hashable = None,
    threshold: float = 0.8,
    zero_division: str | float = math.nan,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    block_size: int | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Any = 0,
    **row_values: ArrayLike,
) -> PredictionComparison:
    """Compare models by the utility of their predictions for the same cases.

    The result says where utility was earned and lost, whether the differences exceed
    sampling noise, and whether the winner depends on the utility's cost ratio and
    ``miss_weight``.

    Read more in the :doc:`guide </comparing>`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True values, of cases that the models were not trained on.
    predictions : dict of array-like of shape (n_samples,), or data frame
        Each model's predictions by its name, matched with ``y_true`` by position.
    utility : utility
        Already fitted on the training target, unless it needs no ``fit``. Benefit,
        cost, precision, recall and the ranges of the cost ratio and ``miss_weight`` are
        reported only for a ``Utility``.
    baseline : name of a model in ``predictions``, default=None
        The model from which the differences are measured, such as the one in use
        today. None is the model with the most utility.
    threshold : float in [0, 1], default=0.8
        A true value is an event, and a prediction is an alarm, if its relevance is at
        least this.
    zero_division : "warn", 0, 1 or nan, default=nan
        Precision if there is no alarm, and recall if there is no event. NaN is shown
        as "n/a"; ``"warn"`` is 0 with a warning.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts. The bootstrap draws whole rows with their
        weights, so a heavy row is still one observation.
    groups : array-like of shape (n_samples,), default=None
        A label for each case, such as its patient, shop or day. The bootstrap then
        draws whole groups, whose cases need not be independent.
    block_size : int, default=None
        For cases in order of time, instead of ``groups``: the bootstrap draws
        non-overlapping blocks of this many consecutive rows. A block should outlast the
        autocorrelation of the errors: double the size until the intervals stop growing.
    confidence_level : float in (0, 1), default=0.95
        How often an interval should cover the true difference.
    n_resamples : int, default=2000
        Number of bootstrap resamples, from 100 to 1,000,000.
    random_state : int, RandomState instance or None, default=0
        Seeds the bootstrap. By default the same input gives the same report.
    **row_values : float or array-like of shape (n_samples,)
        Per-row values that the utility needs, such as prices, by name.

    Returns
    -------
    PredictionComparison
        Print it, show it in a notebook, or call its ``to_frame()``.

    See Also
    --------
    skutility.PredictionComparison : The result, and the meaning of its columns.
    skutility.compare_estimators : Compares estimators over several data sets.
    skutility.plot.CostRatioDisplay : Draws how the winner depends on the costs.

    Notes
    -----
    The intervals are percentile intervals from a paired bootstrap (Efron and Tibshirani
    1993): all models are scored on the same resampled cases. They treat the cases, or
    else the groups, as independent. The models are fixed, so the intervals do not cover
    the effect of training on other data. They are not adjusted for the number of
    models: among many equal models, one will seem to lead.

    With fewer than 20 relevant cases the intervals are too narrow. The report then does
    not say whether a difference exceeds noise, and the result's ``too_few_cases`` is
    true. The count is an effective sample size: the relevant cases of one group or
    block count as one, and unequal weights or group sizes lower it. For a utility
    without a relevance, the cases on which the models earn different amounts are
    counted.

    Two things differ from the textbook bootstrap:

    - With ``groups`` or ``block_size``, the intervals are widened for a small number of
      groups, as Student's t interval is. For blocks, they are also widened for the
      correlation between neighbouring blocks.
    - More than 5,000 rows, groups or blocks are pooled at random into 5,000 pools, and
      whole pools are drawn. This bounds time and memory, and varies an interval's width
      by about 1%.

    References
    ----------
    Efron, B. and Tibshirani, R. J. (1993). *An Introduction to the Bootstrap*. Chapman
    and Hall.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, Utility
    >>> from skutility.model_selection import compare_predictions
    >>> utility = Utility(ControlPointRelevance([(0, 0), (10, 1)]))
    >>> predictions = {"shy": [10, 0, 0, 0], "bold": [10, 10, 10, 10]}
    >>> result = compare_predictions([10, 10, 0, 0], predictions, utility=utility)
    >>> result.best
    'bold'
    >>> result.scores["bold"]["false_alarm_cost"], result.scores["shy"]["difference"]
    (1.0, -0.5)
    """
    check_options(threshold=threshold, zero_division=zero_division)
    level = check_number(confidence_level, "confidence_level", 0, 1, strict=True)
    n_resamples = check_integer(n_resamples, "n_resamples", 100)
    check_limit(n_resamples, "n_resamples", MAX_RESAMPLES)
    rng = check_random_state(random_state)
    payoff = payoff_of(utility)
    surface = payoff if isinstance(payoff, Surface) else None
    y, by_model, weights = data = check_predictions(y_true, predictions, sample_weight)
    if baseline is not None and not (
        isinstance(baseline, Hashable) and baseline in by_model
    ):
        raise ValueError(
            f"baseline must be the name of a model in predictions, one of "
            f"{', '.join(map(repr, by_model))}; got {reprlib.repr(baseline)}."
        )
    check_limit(n_resamples * len(by_model), "n_resamples × models", MAX_CELLS)
    counted = _counted(len(y), sample_weight)
    related = related_rows(groups, block_size, counted)
    values = take_values(values_for(payoff, row_values, len(counted)), counted)

    shared: dict[str, Any] = {"utility": utility, "sample_weight": weights, **values}
    events = {**shared, "threshold": threshold, "zero_division": zero_division}
    # A payoff that only ever charges has no attainable utility to take a share of.
    has_share = surface is not None or total_utility(y, y, **shared) > 0
    scores: dict[Hashable, dict[str, float]] = {}
    earned = np.empty((len(by_model), len(y)))
    for index, (name, y_pred) in enumerate(by_model.items()):
        cases = cases_for(payoff, y, y_pred, weights, values)
        with naming(name):
            earned[index] = cases.each(payoff)
            row = scores[name] = {"total_utility": total_utility(y, y_pred, **shared)}
            if has_share:
                row["utility_ratio"] = utility_ratio(y, y_pred, **shared)
            if surface is not None:
                row["total_benefit"] = total_benefit(y, y_pred, **shared)
                row["total_cost"] = total_cost(y, y_pred, **shared)
                row["precision"] = utility_precision(y, y_pred, **events)
                row["recall"] = utility_recall(y, y_pred, **events)
            row |= _plain_errors(np.abs(y - y_pred), weights)
            if surface is not None:
                row |= _split_cost(cases, surface, threshold)

    totals = np.array([row["total_utility"] for row in scores.values()])
    differences = totals - totals.max()
    differences[differences >= -ROUNDING * abs(totals.max())] = 0.0
    ranking = np.argsort(-differences, kind="stable")
    names = list(scores)
    reference = ranking[0] if baseline is None else names.index(baseline)
    differences -= differences[reference]
    earned -= earned[reference].copy()
    if weights is not None:
        earned *= weights
    lows, highs = bootstrap_interval(
        earned, level, n_resamples, rng, related, in_order=block_size is not None
    )
    for index, row in enumerate(scores.values()):
        row["difference"] = float(differences[index])
        row["difference_low"] = float(lows[index])
        row["difference_high"] = float(highs[index])

    ranked = {names[index]: scores[names[index]] for index in ranking}
    constant = best_constant_for(cases_for(payoff, y, y, weights, values), payoff, y)
    details: dict[str, Any] = {
        "baseline": baseline,
        "best_constant": constant[0],
        "best_constant_utility": constant[1],
        "_level": level,
    }
    if related is not None:
        noun = "block" if groups is None else "group"
        details |= {"_n_groups": int(related.max()) + 1, "_group_noun": noun}
    if surface is None:
        # Without a relevance, the cases that matter are those that separate the models.
        support = _effective_count(
            np.count_nonzero(earned, axis=0) > 0, weights, related
        )
        return PredictionComparison(ranked, len(y), _support=support, **details)
    relevant = surface.curve(y) >= threshold
    return PredictionComparison(
        ranked,
        len(y),
        n_relevant=int(relevant.sum()),
        cost_ratio_ranges=best_ranges(cost_ratio_lines(data, surface), math.inf),
        miss_weight_ranges=best_ranges(miss_weight_lines(data, surface), 1.0),
        _support=_effective_count(relevant, weights, related),
        _threshold=float(threshold),
        **details,
    )


def _plain_errors(errors: Floats, weights: Floats | None) -> dict[str, float]:
    # In extreme units the squares would overflow or vanish.
    scale = float(errors.max()) or 1.0
    mean_square = np.average((errors / scale) ** 2, weights=weights)
    return {
        "mae": float(np.average(errors, weights=weights)),
        "rmse": scale * math.sqrt(mean_square),
    }


def _split_cost(cases: Cases, surface: Surface, threshold: float) -> dict[str, float]:
    def terms(y: Floats, pred: Floats) -> list[Floats]:
        phi_true, phi_pred, _, cost = surface.parts(y, pred)
        event, alarm = phi_true >= threshold, phi_pred >= threshold
        lowest_between, _ = surface.curve.extent(y, pred, phi_true, phi_pred)
        confused = event & alarm & (lowest_between < threshold)
        other = (event == alarm) & ~confused
        kinds = (alarm & ~event, event & ~alarm, confused, other)
        return [cost * kind for kind in kinds]

    return dict(zip(_COSTS, cases.sums(terms), strict=True))


def _counted(n_cases: int, sample_weight: ArrayLike | None) -> Mask:
    """Return which of the given rows are cases, since their weight is not zero."""
    if sample_weight is None:
        return np.ones(n_cases, dtype=bool)
    return as_target(sample_weight, "sample_weight") > 0


def _effective_count(
    chosen: Mask, weights: Floats | None, groups: Indices | None
) -> int:
    """Return how many independent cases of equal weight the chosen ones are worth."""
    if not chosen.any():
        return 0
    sizes = np.ones(chosen.sum()) if weights is None else weights[chosen]
    if groups is not None:
        sizes = np.bincount(groups[chosen], sizes)
    return round(effective_count(sizes))
