"""How far the search goes on a side that no bound closes.

A user's payoff may be best far from any outcome, or have no best action at all. Where
the outcomes have one sign, 0 is a limit: nobody orders less than nothing.
"""

import numpy as np

from skutility._input import Floats
from skutility.decision._allowed import Allowed
from skutility.decision._probes import try_payoff
from skutility.utility import Limit, Payoff, RowValues, Surface, take_values

# The payoff of this many training rows is tried at these distances beyond the target,
# in multiples of its range.
_ROWS, _DISTANCES = 21, np.r_[0, np.geomspace(1e-3, 100, 1000)]
# A smaller relative rise may be a rounding error.
_ROUNDING = 1e-9
# A search that ends on an open side goes on to this multiple of its range.
_FAR = 1e9


def may_peak_anywhere(payoff: Payoff) -> bool:
    """Tell whether the best action may lie beyond the outcomes and the known knots."""
    return payoff.calls_user_code and not isinstance(payoff, Surface)


@np.errstate(over="ignore")
def farthest(ends: Floats, lowest: Limit, highest: Limit, allowed: Allowed) -> Floats:
    """Return how far each row's two ``ends`` may move out, given the range of y."""
    size = np.ptp(ends, axis=1) + np.abs(ends).max(axis=1)
    far = _FAR * np.where(size > 0, size, 1)
    low = np.where(lowest >= 0, np.minimum(ends[:, 0], 0), -far)
    high = np.where((lowest < 0) & (highest <= 0), np.maximum(ends[:, 1], 0), far)
    is_open = np.isinf(np.c_[allowed.low, allowed.high])
    return np.where(is_open, allowed.nearest(np.c_[low, high]), ends)


def infinite_if_far(actions: Floats, ends: Floats, limits: Floats) -> Floats:
    """Replace the actions that ran to a limit of ``farthest``, other than 0."""
    moved = np.where(limits == ends, 0, np.abs(limits)).max(axis=1)
    ran_away = (moved > 0) & (np.abs(actions) > moved / 10)
    return np.where(ran_away, np.copysign(np.inf, actions), actions)


def useful_range(
    payoff: Payoff, y: Floats, allowed: Allowed, values: RowValues
) -> tuple[float, float]:
    """Widen the target's range to hold every action that may be the best.

    An action is left out if, for every outcome, a nearer one earns as much. That finds
    a discount beyond the largest sale. A payoff that is still rising at the far end is
    left to the search, since other outcomes of a row may outweigh it.
    """
    rows = np.argsort(y)[np.linspace(0, len(y) - 1, _ROWS).astype(np.intp)]
    ends = [float(y.min()), float(y.max())]
    own = take_values(values, rows[:, None])
    for side, sign, bound in (0, -1, allowed.low), (1, 1, allowed.high):
        if np.isfinite(bound) or (sign * y <= 0).all():
            continue
        actions = allowed.nearest(ends[side] + sign * np.ptp(y) * _DISTANCES)
        table = try_payoff(payoff, y[rows, None], actions[None], own)
        with np.errstate(all="ignore"):
            record = np.fmax.accumulate(table, axis=1)
            rises = np.diff(record) > _ROUNDING * np.abs(record[:, 1:])
        if len(steps := np.flatnonzero(rises[~rises[:, -1]].any(axis=0))):
            ends[side] = float(actions[steps[-1] + 2])
    return ends[0], ends[1]


def check_bounded(actions: Floats) -> Floats:
    """Refuse the infinite actions by which a search reports that it found no best."""
    if len(found := actions[np.isinf(actions)]):
        raise ValueError(
            "The expected utility keeps rising as the prediction goes to "
            f"{'+' if found[0] > 0 else '-'}infinity, so no prediction is the best. "
            "Limit the predictions with action_bounds, or with bounds in "
            "best_prediction and allocate. If the function is a loss, use "
            "CustomUtility(func, greater_is_better=False)."
        )
    return actions
