"""Find a payoff's jumps and narrow peaks, which a coarse search would step over."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Indices, Mask, blocks
from skutility.decision._probes import try_payoff
from skutility.decision._problem import DecisionProblem
from skutility.utility import take_values

# Differences under this share of the values themselves may be rounding errors.
_ROUNDING = 1e-11
# A slope that rises by less than this share does not bend the payoff upwards.
_STRAIGHT = 1e-9
# Enough halvings to narrow a cell down to two neighbouring floats.
_HALVINGS = 56


class FlaggedCells(NamedTuple):
    """Pairs of actions to try: the ``sides`` of a ``jump``, or of a steep stretch.

    What is ``fixed`` lies at the same action for all outcomes, as a fee does.
    """

    row: Indices
    sides: Floats
    jump: Mask
    fixed: Mask


@np.errstate(all="ignore")
def scan(
    problem: DecisionProblem,
    ends: Floats,
    cells: int,
    whole: bool,
    near_top: bool = False,
) -> FlaggedCells:
    """Flag the cells of a grid in which an outcome's payoff leaves its trend.

    With ``near_top``, only those count in which the best action may lie.
    """
    payoff, (n_rows, n_outcomes), found = problem.payoff, problem.outcomes.shape, []
    # A built-in payoff lists its knots.
    for rows in blocks(n_rows * payoff.calls_user_code, width=cells * n_outcomes):
        part = problem.take(rows)
        grid = _grid(part, ends[rows], cells, whole)[:, None]
        own = take_values(part.values, (slice(None), None))
        utility = try_payoff(payoff, part.outcomes[:, :, None], grid, own)
        width, rise = np.diff(grid), np.diff(utility)
        slope = rise / width
        turn = np.diff(slope)
        is_convex = turn > _STRAIGHT * np.abs(slope[..., 1:])
        if not is_convex.any():
            continue
        # Along a curve or at a corner, a cell's slope lies between its neighbours'.
        neighbours = np.concatenate([slope[..., 1:2], slope, slope[..., -2:-1]], axis=2)
        if whole:
            # Between whole numbers, a corner in an end cell would pass for a jump.
            neighbours[..., 0], neighbours[..., -1] = np.inf, -np.inf
        least, most = (
            f(neighbours[..., :-2], neighbours[..., 2:]) for f in (np.fmin, np.fmax)
        )
        trend = np.minimum(np.maximum(slope, least), most)
        size = np.abs(slope - trend) * width
        noise = np.abs(utility[..., 1:]) + np.abs(slope * grid[..., 1:])
        is_flagged = (size > _ROUNDING * noise) & is_convex.any(axis=2, keepdims=True)
        # A peak with straight sides has no such cell, but rises from a corner.
        is_convex &= turn * width[..., 1:] > _ROUNDING * noise[..., 1:]
        foot = (
            is_convex[..., :-1]
            & ~is_convex[..., 1:]
            & ~is_flagged[..., :-2]
            & ~is_flagged[..., 1:-1]
        )
        is_flagged[..., 1:-1] |= foot
        size[..., 1:-1][foot] = np.inf
        if near_top:
            mean, variation = (
                part.weights[:, None] @ a for a in (utility, np.abs(rise))
            )
            most = np.fmax(mean[..., :-1], mean[..., 1:]) + variation
            most += problem.penalty.max_regret if problem.penalty else 0.0
            is_flagged &= most >= np.fmax.reduce(mean, axis=2, keepdims=True)
        fixed = is_flagged.all(axis=1, keepdims=True) & (not near_top)
        is_flagged[:, 1:] &= ~fixed
        row, which, cell = at = np.unravel_index(
            np.flatnonzero(is_flagged), is_flagged.shape
        )
        sides = grid[row, 0, cell], grid[row, 0, cell + 1]
        y, shared = part.outcomes[row, which], fixed[row, 0, cell]
        found.append((row + rows.start, y, *sides, trend[at], size[at], shared))
    if not found:
        return FlaggedCells(
            np.empty(0, np.intp), np.empty((0, 2)), *np.empty((2, 0), bool)
        )
    row, y, left, right, trend, size, fixed = map(np.hstack, zip(*found, strict=True))
    utility_of = partial(
        try_payoff, payoff, y, row=take_values(problem.values, (row, 0))
    )
    narrow, step = _narrow(utility_of, left, right, trend, whole)
    jump = np.abs(step) > size / 2
    return FlaggedCells(
        row, np.where(jump[:, None], narrow, np.c_[left, right]), jump, fixed
    )


def _grid(problem: DecisionProblem, ends: Floats, cells: int, whole: bool) -> Floats:
    """Return rising actions between each row's ends, closest around its outcomes."""
    outcomes, low, high = problem.outcomes, ends[:, :1], ends[:, 1:]
    center = outcomes[:, [outcomes.shape[1] // 2]].clip(low, high)
    unit = (outcomes[:, -1:] - outcomes[:, :1]) / 2
    unit = np.where(unit > 0, unit, high / 4 - low / 4)
    first, last = (np.arcsinh((end - center) / unit) for end in (low, high))
    steps = np.arange(cells + 1)
    grid = center + unit * np.sinh(first + (last - first) / cells * steps)
    grid[:, :1], grid[:, -1:] = low, high
    # Doing nothing, or staying at a row's own value, may be the one way to spare a fee.
    for value in np.zeros(low.shape), *problem.values.values():
        rows = np.flatnonzero((low < value) & (value < high))
        grid[rows, 1 + (grid[rows, 1:-2] < value[rows]).sum(axis=1)] = value[rows, 0]
    if whole:
        lead = np.maximum.accumulate(np.rint(grid) - steps, axis=1)
        grid = np.maximum(np.minimum(lead, high - cells) + steps, low)
    return grid


def _narrow(
    utility_of: Callable[[Floats], Floats],
    left: Floats,
    right: Floats,
    trend: Floats,
    whole: bool,
) -> tuple[Floats, Floats]:
    """Halve each cell towards its jump; return the two sides, and the step between."""
    u_left, u_right = utility_of(left), utility_of(right)
    for _ in range(_HALVINGS):
        middle = np.floor(left / 2 + right / 2) if whole else left / 2 + right / 2
        if not ((left < middle) & (middle < right)).any():
            break
        u = utility_of(middle)
        first = np.abs(u - u_left - trend * (middle - left))
        on_left = first > np.abs(u_right - u - trend * (right - middle))
        left, u_left = np.where(on_left, left, middle), np.where(on_left, u_left, u)
        right, u_right = np.where(on_left, middle, right), np.where(on_left, u, u_right)
    return np.c_[left, right], u_right - u_left - trend * (right - left)
