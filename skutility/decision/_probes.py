"""What trial calls tell about a user's payoff: where it is defined, and where it jumps."""

import warnings
from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility.decision._allowed import Allowed
from skutility.utility import Payoff, RowValues, take_values

_FAILURES = (ValueError, ArithmeticError, LookupError)
# How far beyond the target, in multiples of its range, a payoff is tried.
_STEPS = np.geomspace(1e-3, 2e3, 60)
# A scan's cells, the most jumps that are kept, and the most that move with the outcome.
_CELLS, _MAX_JUMPS, _MAX_MOVING = 4096, 128, 4
# Jumps are found again for a twin outcome, this share of the range away.
_TWIN = 1e-6
# A check of the payoff's sign pairs this many outcomes, and warns if exact predictions
# are worse in this share of the pairs that differ.
_PAIRED, _MOSTLY = 21, 0.95


def _tried(payoff: Payoff, y: Floats, pred: Floats, row: RowValues) -> Floats:
    """Return the payoff of values about which the user promised nothing, or NaN."""
    try:
        return payoff.trial(y, pred, **row)
    except _FAILURES:
        return np.full(np.broadcast_shapes(y.shape, pred.shape), np.nan)


def defined_range(
    payoff: Payoff, y: Floats, allowed: Allowed, row: RowValues
) -> tuple[float, float]:
    """Return the floor and the ceiling within which the payoff accepts an outcome."""
    lowest, highest = float(y.min()), float(y.max())
    if not payoff.calls_user_code:
        return -np.inf, np.inf

    def accepts(trials: Floats, known: float) -> bool:
        values = np.r_[trials, known]
        actions = allowed.nearest(values)
        table = _tried(payoff, values[:, None], actions[None, :], row)
        # A steep side may overflow far from the outcome; that is ruin, not an error.
        return not np.isnan(table).any() and bool(np.isfinite(table.max(axis=1)).all())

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


class Jumps(NamedTuple):
    """Predictions on both sides of each jump of a payoff.

    A ``fixed`` one is a fee or a discount. Others move with the outcome, as the edges
    of a tolerance band do: they lie at ``offsets`` + ``slopes`` × y.
    """

    fixed: Floats = np.empty(0)
    offsets: Floats = np.empty(0)
    slopes: Floats = np.empty(0)


def find_jumps(
    payoff: Payoff, outcomes: Floats, ends: tuple[float, float], row: RowValues
) -> Jumps:
    """Scan the predictions between two ends, for a low, a middle and a high outcome."""
    low, high = ends
    if not payoff.calls_user_code or low == high:
        return Jumps()
    # The scan is finer where outcomes are many.
    shares = np.linspace(0, 1, 33)
    nodes = np.union1d(
        np.quantile(outcomes, shares).clip(*ends), low + (high - low) * shares
    )
    grid = np.interp(
        np.linspace(0, len(nodes) - 1, _CELLS), np.arange(len(nodes)), nodes
    )
    # A margin lets a jump at an end show, as that of a fee for any order does at 0.
    margin = (high - low) / _CELLS * np.arange(1, 4)
    nudge, fixed, moving = _TWIN * (high - low), [np.empty(0)], {}
    for y in np.unique(np.quantile(outcomes, [0.05, 0.5, 0.95], method="nearest")):
        wide = np.r_[low - margin[::-1], grid, high + margin]
        usable = not np.isnan(_tried(payoff, np.array([y]), wide[[0, -1]], row)).any()
        scan = np.unique(wide if usable else grid)
        sides, twins = (_jumps_at(payoff, at, scan, row) for at in (y, y + nudge))
        stays = np.isin(sides[:, 0], twins[:, 0])
        fixed.append(sides[stays].ravel())
        for at in sides[~stays, 0] if len(twins) else ():
            slope = (twins[np.abs(twins[:, 0] - at).argmin(), 0] - at) / nudge
            slope = round(slope, 6)
            if abs(slope) < 100:
                moving[round((at - slope * y) / nudge), slope] = at - slope * y
    lines = [*moving.items()][:_MAX_MOVING]
    # Each edge is tried from both sides, by more than its position is uncertain.
    offsets = [at + side * nudge / 1000 for _, at in lines for side in (-1, 1)]
    slopes = np.repeat([slope for (_, slope), _ in lines], 2)
    return Jumps(np.unique(np.concatenate(fixed)), np.array(offsets), slopes)


def _jumps_at(payoff: Payoff, y: float, grid: Floats, row: RowValues) -> Floats:
    """Return the two neighbouring predictions at each of the largest jumps."""

    def worth(pred: Floats) -> Floats:
        return _tried(payoff, np.array([y]), pred, row)

    with np.errstate(all="ignore"):
        values, widths = worth(grid), np.diff(grid)
        slopes = np.diff(values) / widths
        # Along a curve or at a corner, a cell's slope lies between its neighbours'.
        trend = np.median([slopes[:-2], slopes[1:-1], slopes[2:]], axis=0)
        size = np.nan_to_num(np.abs(slopes[1:-1] - trend) * widths[1:-1], posinf=0)
        size[size <= 1e-9 * (np.abs(values[1:-2]) + np.abs(trend) * widths[1:-1])] = 0
        cells = np.argsort(-size, kind="stable")[
            : min(_MAX_JUMPS, np.count_nonzero(size))
        ]
        if not len(cells):
            return np.empty((0, 2))
        (left, right), (u_left, u_right) = (
            (a[cells + 1], a[cells + 2]) for a in (grid, values)
        )
        for _ in range(60):
            # Trying 0 first finds a jump there exactly, which halving would not.
            middle = np.where((left < 0) & (right > 0), 0.0, left / 2 + right / 2)
            u = worth(middle)
            on_left = np.abs(u - u_left - trend[cells] * (middle - left)) > np.abs(
                u_right - u - trend[cells] * (right - middle)
            )
            left, u_left = np.where(on_left, left, middle), np.where(on_left, u_left, u)
            right, u_right = (
                np.where(on_left, middle, right),
                np.where(on_left, u, u_right),
            )
        return np.c_[left, right][np.abs(u_right - u_left) > size[cells] / 2]


def warn_if_ruinous(
    payoff: Payoff, outcomes: Floats, ends: tuple[float, float], row: RowValues
) -> None:
    """Warn if a payoff states the allowed actions by a penalty on all others."""
    low, high = ends
    if not payoff.calls_user_code or low == high:
        return
    step = 10.0 ** np.floor(np.log10((high - low) / 500))
    round_values = np.round(np.arange(np.ceil(low / step), high / step + 1) * step, 12)
    y = np.quantile(outcomes, [0.5], method="nearest")
    at, left, right = (
        _tried(payoff, y, round_values + shift * step, row) for shift in (0, -0.3, 0.3)
    )
    with np.errstate(all="ignore"):
        gain = at - np.maximum(left, right)
        spikes = (gain > 100 * np.abs(left - right) + 1e-9 * np.abs(at)) | (
            gain == np.inf
        )
    if len(found := round_values[spikes & (np.abs(round_values - y) > step)]) > 1:
        warnings.warn(
            "The payoff is far better at single values, such as "
            f"{found[0] + 0:g} and {found[1] + 0:g}, than anywhere around them, and a search "
            "cannot find those. List the allowed actions with choices=[...], or use "
            "choices='integer'.",
            UserWarning,
            stacklevel=2,
        )


def check_on_target(
    payoff: Payoff, y: Floats, allowed: Allowed, values: RowValues
) -> None:
    """Let a faulty function fail on real values, and warn if it looks like a loss."""
    if not payoff.calls_user_code:
        return
    rows = np.argsort(y)[np.linspace(0, len(y) - 1, _PAIRED).astype(np.intp)]
    truth, row = y[rows, None], take_values(values, rows[:, None])
    actions = allowed.nearest(y[rows]) if allowed.few is None else allowed.few
    # An array that the function closes over cannot have the length of both calls.
    payoff.trial(truth[1:], actions[:1], **take_values(row, slice(1, None)))
    with np.errstate(all="ignore"):
        excess = payoff.trial(truth, actions, **row) - _tried(payoff, truth, truth, row)
    if (excess > 0).sum() > _MOSTLY * (np.abs(excess) > 0).sum():
        warnings.warn(
            "Exact predictions are the worst under this utility, and higher is taken to "
            "be better. If the function is a loss, use "
            "CustomUtility(func, greater_is_better=False).",
            UserWarning,
            stacklevel=2,
        )
