"""Utility on a scale from a baseline to exact predictions."""

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Cases, Floats, as_row_values, as_target
from skutility.decision import Allowed, best_constant, evenly_spaced
from skutility.metrics._targets import Score, Utilities, per_target
from skutility.utility import Payoff, cases_for, payoff_of

# The search for the best constant starts from this many quantiles and as many even
# steps, and ends within this share of the target's range.
_CANDIDATES, _PRECISION = 65, 1e-8


@per_target
def utility_skill(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    utility: Utilities,
    baseline: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    multioutput: str = "uniform_average",
    **row_values: ArrayLike,
) -> Score:
    """Return the gain in utility over a baseline, as a share of the possible gain.

    This is (U − U₀)/(U_exact − U₀), where U, U₀ and U_exact are the total utilities of
    the predictions, the baseline and exact predictions. It suits pure costs too; for
    squared error it is R². If exact predictions earn no more than the baseline, the
    result is 1 where the predictions earn as much, and otherwise 0.

    Read more in the :doc:`guide </metrics>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_targets)
        True and predicted values, matched by position.
    utility : utility, or list of one for each target
        Already fitted on the training target, unless it needs no ``fit``.
    baseline : float or array-like of the shape of ``y_pred``, default=None
        The predictions that earn U₀. None is the constant that earns the most on these
        cases, searched for over the range of ``y_true`` and, for your own payoff
        function, at 0.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each case counts.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to average the scores of several targets, or to return one for each.
    **row_values : float or array-like of shape (n_samples,)
        Per-row values that the utility needs, such as prices, by name.

    Returns
    -------
    float
        Higher is better: 1 for exact predictions, and 0 for the baseline.

    See Also
    --------
    skutility.utility_ratio : Utility as a share of what exact predictions earn.
    skutility.mean_utility : The utility per case.

    Examples
    --------
    The best constant, 20, costs 10 in all, and the predictions cost 4:

    >>> from skutility import AsymmetricCost, utility_skill
    >>> utility_skill([10, 20], [11, 19], utility=AsymmetricCost(under=3))
    0.6
    """
    payoff = payoff_of(utility)
    cases = cases_for(payoff, y_true, y_pred, sample_weight, row_values)
    earned, exact = cases.sums(
        lambda y, pred, **row: [payoff(y, pred, **row), payoff(y, y, **row)]
    )
    if baseline is None:
        _, floor = best_constant_for(cases, payoff, as_target(y_true))
    else:
        constant = as_row_values(baseline, "baseline", len(cases))
        other = cases_for(payoff, y_true, constant, sample_weight, row_values)
        (floor,) = other.sums(lambda y, pred, **row: [payoff(y, pred, **row)])
    if exact - floor <= 1e-12 * abs(floor):
        return float(earned >= floor - 1e-12 * abs(floor))
    return (earned - floor) / (exact - floor)


def best_constant_for(cases: Cases, payoff: Payoff, y: Floats) -> tuple[float, float]:
    """Return the best prediction that is the same in all rows, and what it earns."""

    def totals(constants: Floats) -> Floats:
        with np.errstate(all="ignore"):
            sums = cases.sums(
                lambda y, _, **row: (
                    payoff.trial(y, c, **row) for c in constants[:, None]
                )
            )
        return np.where(np.isfinite(sums), sums, -np.inf)

    shares = np.linspace(0, 1, _CANDIDATES)
    first = {name: column[:1] for name, column in cases.row_values.items()}
    knots = evenly_spaced(payoff.knots, _CANDIDATES)
    spread = np.quantile(y, shares, method="nearest"), y.min() + np.ptp(y) * shares
    zero = [0.0] * payoff.calls_user_code
    tried = np.hstack([*spread, zero, knots, *payoff.own_knots(**first)])
    best = best_constant(totals, tried, y, Allowed(), 0, _PRECISION)
    return best.item(), totals(best).item()
