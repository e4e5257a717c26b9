"""What trial calls tell about a user's payoff: where it is defined, and its faults."""

import numpy as np

from skutility._input import Floats, warn
from skutility.decision._allowed import Allowed
from skutility.utility import Payoff, RowValues, take_values

# The whole numbers that are always tried for a spike, and the most spikes kept.
_SMALL, _MAX_SPIKES = np.arange(101.0), 64
_FAILURES = (ValueError, ArithmeticError, LookupError, AssertionError)
# How far beyond the target, in multiples of its range, a payoff is tried.
_STEPS = np.geomspace(1e-3, 2e3, 60)
# A check of the payoff's sign pairs this many outcomes, and warns if exact predictions
# are worse in this share of the pairs that differ.
_PAIRED, _MOSTLY = 21, 0.95
# Choices count as being in the units of y if the outcomes round to this many of them.
_IN_UNITS = 3


def try_payoff(payoff: Payoff, y: Floats, pred: Floats, row: RowValues) -> Floats:
    """Evaluate the payoff where it may be undefined; return NaN if it raises."""
    try:
        return payoff.trial(y, pred, **row)
    except _FAILURES:
        shapes = (a.shape for a in (y, pred, *row.values()))
        return np.full(np.broadcast_shapes(*shapes), np.nan)


def defined_range(
    payoff: Payoff, y: Floats, allowed: Allowed, row: RowValues
) -> tuple[float, float]:
    """Return the floor and the ceiling within which the payoff accepts an outcome."""
    lowest, highest = float(y.min()), float(y.max())
    if not payoff.calls_user_code:
        return -np.inf, np.inf

    # Outcomes far from limited actions may overflow, and be no less possible for that.
    free = Allowed(whole=allowed.whole) if allowed.listed is None else allowed

    def accepts(trials: Floats, known: float) -> bool:
        values = np.r_[trials, known]
        tables = (
            try_payoff(payoff, values[:, None], among.nearest(values)[None, :], row)
            for among in (allowed, free)
        )
        # A steep side may overflow far from the outcome; that is a huge loss.
        return any(np.isfinite(table.max(axis=1)).all() for table in tables)

    limits = []
    for end, sign in (lowest, -1), (highest, 1):
        towards_zero = sign * end < 0
        beyond = np.r_[end + sign * (highest - lowest) * _STEPS, [0.0] * towards_zero]
        nearer_zero = end * np.geomspace(0.01, 1, 20)
        if accepts(beyond, end):
            limits.append(sign * np.inf)
        else:
            limits.append(
                nearer_zero[0] if towards_zero and accepts(nearer_zero, end) else end
            )
    return limits[0], limits[1]


def find_spikes(
    payoff: Payoff, outcomes: Floats, low: float, high: float, row: RowValues
) -> Floats:
    """Return round predictions that are far better than all values around them.

    If there are several, the payoff states the allowed actions by a penalty on others.
    """
    if not payoff.calls_user_code or low == high:
        return np.empty(0)
    step = 10.0 ** np.floor(np.log10(high / 500 - low / 500))
    multiples = np.arange(np.ceil(low / step), np.floor(high / step) + 1)
    round_values = multiples * step if step >= 1 else multiples / np.rint(1 / step)
    # Packs may be small against the target's range.
    round_values, step = (
        np.union1d(round_values, _SMALL[_SMALL.clip(low, high) == _SMALL]),
        min(step, 1),
    )
    y = np.quantile(outcomes, [0.5], method="nearest")
    at, left, right = (
        try_payoff(payoff, y, round_values + shift * step, row)
        for shift in (0, -0.3, 0.3)
    )
    with np.errstate(all="ignore"):
        gain = at - np.maximum(left, right)
        spikes = (gain > 100 * np.abs(left - right) + 1e-9 * np.abs(at)) | (
            gain == np.inf
        )
    if len(found := round_values[spikes & (np.abs(round_values - y) > step)]) > 1:
        warn(
            "The payoff is far better at single values, such as "
            f"{found[0] + 0:g} and {found[1] + 0:g}, than anywhere around them, and "
            "a search may miss those. List the allowed actions with choices=[...], "
            "or use choices='integer'."
        )
    return found[:_MAX_SPIKES]


def check_on_target(
    payoff: Payoff, y: Floats, allowed: Allowed, values: RowValues
) -> None:
    """Let a faulty function fail on real values, and warn if it looks like a loss."""
    if not payoff.calls_user_code:
        return
    rows = np.argsort(y)[np.linspace(0, len(y) - 1, _PAIRED).astype(np.intp)]
    truth, row = y[rows, None], take_values(values, rows[:, None])
    allowed, some = (
        allowed.take(rows),
        y[rows] if allowed.short_list is None else allowed.short_list,
    )
    actions = allowed.nearest(np.tile(some, (_PAIRED, 1)))
    # An array that the function closes over cannot have the length of both calls.
    payoff.trial(truth[1:], actions[1:, :1], **take_values(row, slice(1, None)))
    if _is_loss(payoff, truth, payoff.trial(truth, actions, **row), allowed, row):
        warn(
            "Exact predictions are the worst under this utility, and higher is taken "
            "to be better. If the function is a loss, use "
            "CustomUtility(func, greater_is_better=False).",
        )


def _is_loss(
    payoff: Payoff, truth: Floats, table: Floats, allowed: Allowed, row: RowValues
) -> bool:
    """Tell whether exact predictions earn less than those in the rows of ``table``."""
    exact = truth if allowed.listed is None else allowed.nearest(truth)
    if allowed.listed is not None and len(np.unique(exact)) < _IN_UNITS:
        return False
    with np.errstate(all="ignore"):
        excess = table - try_payoff(payoff, truth, exact, row)
    if (excess > 0).sum() <= _MOSTLY * (np.abs(excess) > 0).sum():
        return False
    if allowed.listed is not None:
        return True
    # A bid that only equals the rival's may lose, though slightly more is the best.
    nudge = 1e-9 * np.ptp(truth) * np.array([-1, 1])
    beside = try_payoff(payoff, truth, truth + nudge, row)
    return bool((beside.max(axis=1) > table.max(axis=1)).mean() < 0.5)
