"""What a scan tells about a payoff: where it jumps, and whether it is concave."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Indices, Mask, blocks
from skutility.decision._probes import tried
from skutility.utility import Payoff, RowValues, take_values

# The most jumps that are kept for a row, and the most that move with the outcome.
_MAX_JUMPS, _MAX_MOVING = 512, 64
# Differences under this share of the values themselves may be rounding errors.
_ROUNDING = 1e-11
# Jumps are found again for a twin outcome, this share of the outcomes' range away, up
# to this many times as far from where they were.
_TWIN, _STEEPEST = 1e-5, 100
# Slopes that agree when multiplied by this and rounded are those of one jump.
_SLOPE_DIGITS = 1e4
# Enough halvings to narrow a cell down to two neighbouring floats.
_HALVINGS = 56


class Terrain(NamedTuple):
    """Predictions beside each jump of a payoff, by row or for all; NaN is padding.

    A ``fixed`` jump is a fee or a discount. Others move with the outcome, as the edges
    of a tolerance band do: their better side lies at ``offsets`` + ``slopes`` × y.
    Between its jumps, a ``concave`` payoff is finite and never bends upwards. A
    ``bumpy`` one does, so it may have further peaks.
    """

    fixed: Floats = np.empty((1, 0))
    offsets: Floats = np.empty((1, 0))
    slopes: Floats = np.empty((1, 0))
    concave: bool = False
    bumpy: bool = False

    @property
    def shared(self) -> "Terrain | None":
        """The terrain of all rows, if they do not differ."""
        same = not self.slopes.size and (self.fixed == self.fixed[:1]).all()
        first = Terrain(self.fixed[:1], concave=self.concave, bumpy=self.bumpy)
        return first if same else None

    @property
    def n_peaks(self) -> float:
        """The most peaks that expected utility can have."""
        known = self.concave and not self.slopes.size
        return 1 + self.fixed.shape[1] // 2 if known else np.inf

    @property
    def curved(self) -> bool:
        """Whether jumps move at more rates than the two sides of a band would."""
        steps = np.diff(np.sort(self.slopes, axis=1), axis=1)
        return bool(((steps > 1 / _SLOPE_DIGITS).sum(axis=1) > 1).any())


class Scan(NamedTuple):
    """A scan runs in ``cells`` between two ends, and over each of the ``marks``."""

    ends: tuple[float, float]
    whole: bool
    marks: Floats
    cells: int


def survey(
    payoff: Payoff,
    outcomes: Floats,
    values: RowValues,
    scan: Scan,
    follow: bool = True,
) -> Terrain:
    """Scan the predictions for some sorted outcomes of each row.

    Unless it is to ``follow`` the jumps that move, all count as fixed.
    """
    (n_rows, n_outcomes), ends, cells = outcomes.shape, scan.ends, scan.cells
    if ends[0] == ends[1]:
        return Terrain()
    spread = np.ptp(outcomes, axis=1)
    spread = np.where(spread > 0, spread, ends[1] / 2 - ends[0] / 2)
    found, concave, bumpy = [], True, False
    with np.errstate(all="ignore"):
        for rows in blocks(n_rows, width=cells * n_outcomes):
            y, own = outcomes[rows], take_values(values, rows)
            grid = _grid(y[:, n_outcomes // 2], spread[rows], own, scan)
            own = take_values(own, (slice(None), None, None))
            worth = tried(payoff, y[:, :, None], grid[:, None], own)
            bends, row, odd = _suspects(y, grid[:, None], worth)
            concave, bumpy = concave and bends.concave, bumpy or bends.bumpy
            found.append((row + rows.start, *odd))
        row, *rest = map(np.concatenate, zip(*found, strict=True))
        if not len(row):
            return Terrain(concave=concave, bumpy=bumpy)
        nudge = _TWIN * spread[row] * follow
        jumps = _examine(payoff, values, row, _Cells(*rest), nudge, n_rows)
        bumpy = bumpy or jumps.bumpy
        return jumps._replace(concave=concave and not bumpy, bumpy=bumpy)


def _grid(
    center: Floats,
    spread: Floats,
    values: RowValues,
    scan: Scan,
) -> Floats:
    """Return rising predictions for each row, which lie closest around its outcomes."""
    (low, high), cells = scan.ends, scan.cells
    if scan.whole:
        cells = int(min(cells, high - low))
    center, unit = center.clip(low, high)[:, None], spread[:, None] / 2
    first, last = (np.arcsinh((end - center) / unit) for end in scan.ends)
    grid = center + unit * np.sinh(
        first + (last - first) * np.linspace(0, 1, cells + 1)
    )
    grid[:, 0], grid[:, -1] = low, high
    # Doing nothing, or staying at a row's own value, may be the one way to spare a fee.
    marks = (np.full(len(grid), mark) for mark in (0, *scan.marks))
    for value in (*marks, *values.values()) if cells > 1 else ():
        rows = np.flatnonzero((low < value) & (value < high))
        at = np.abs(grid[rows, 1:-1] - value[rows, None]).argmin(axis=1)
        grid[rows, at + 1] = value[rows]
    if scan.whole:
        steps = np.arange(cells + 1)
        lead = np.maximum.accumulate(np.rint(grid) - steps, axis=1)
        return np.minimum(lead, high - cells) + steps
    return grid


class _Cells(NamedTuple):
    """Stretches in which the payoff of ``y`` leaves its ``trend`` by ``size``."""

    y: Floats
    left: Floats
    right: Floats
    trend: Floats
    size: Floats


def _suspects(
    y: Floats, grid: Floats, worth: Floats
) -> tuple[Terrain, Indices, _Cells]:
    """Tell how the payoff bends; list the row of each odd cell, and the cell."""
    widths = np.diff(grid)
    slopes = np.diff(worth) / widths
    noise = _ROUNDING * (np.abs(worth[..., 1:]) + np.abs(slopes * grid[..., 1:]))
    narrower = np.minimum(widths[..., 1:], widths[..., :-1])
    upwards = np.diff(slopes) * narrower > noise[..., 1:] + noise[..., :-1]
    # Along a curve or at a corner, a cell's slope lies between its neighbours'.
    beside = np.pad(slopes, ((0, 0), (0, 0), (1, 1)), mode="reflect")
    before, after = beside[..., :-2], beside[..., 2:]
    trend = slopes.clip(np.minimum(before, after), np.maximum(before, after))
    size = np.abs(slopes - trend) * widths
    bent = np.pad(upwards, ((0, 0), (0, 0), (1, 1)))
    odd = (size > noise) & (bent[..., 1:] | bent[..., :-1])
    row, which, cell = at = np.nonzero(odd)
    bumpy = bool((upwards & ~odd[..., 1:] & ~odd[..., :-1]).any())
    bends = Terrain(concave=not bumpy and bool(np.isfinite(worth).all()), bumpy=bumpy)
    sides = grid[row, 0, cell], grid[row, 0, cell + 1]
    return bends, row, _Cells(y[row, which], *sides, trend[at], size[at])


def _narrow(
    worth: Callable[[Floats], Floats], left: Floats, right: Floats, trend: Floats
) -> tuple[Floats, Floats, Floats]:
    """Halve each cell towards its jump; return the two sides, and the rise."""
    u_left, u_right = worth(left), worth(right)
    for _ in range(_HALVINGS):
        middle = left / 2 + right / 2
        u = worth(middle)
        first = np.abs(u - u_left - trend * (middle - left))
        on_left = first > np.abs(u_right - u - trend * (right - middle))
        left, u_left = np.where(on_left, left, middle), np.where(on_left, u_left, u)
        right, u_right = np.where(on_left, middle, right), np.where(on_left, u, u_right)
    # Halving never arrives at the floats beside 0, and rows would differ in how near.
    least = np.finfo(np.float32).tiny
    left, right = np.where(right == 0, -least, left), np.where(left == 0, least, right)
    return left, right, u_right - u_left


def _examine(
    payoff: Payoff,
    values: RowValues,
    row: Indices,
    cells: _Cells,
    nudge: Floats,
    n_rows: int,
) -> Terrain:
    """Keep the cells that hold a jump, and see which of those move with the outcome."""

    def worth_of(y: Floats, which: Mask | slice) -> Callable[[Floats], Floats]:
        own, y = take_values(values, row[which]), y[which]
        return lambda pred: tried(payoff, y, pred, own)

    y, trend, size, every = cells.y, cells.trend, cells.size, slice(None)
    left, right, rise = _narrow(worth_of(y, every), cells.left, cells.right, trend)
    real, twin = np.abs(rise) > size / 2, worth_of(y + nudge, every)
    moves = real & (np.abs(twin(right) - twin(left)) < size / 2)
    slope = np.zeros(len(y))
    if moves.any():
        at, reach = left[moves], _STEEPEST * nudge[moves]
        again, _, its_rise = _narrow(
            worth_of(y + nudge, moves), at - reach, at + reach, trend[moves]
        )
        slope[moves] = (again - at) / ((y + nudge) - y)[moves]
        moves[moves] = its_rise / rise[moves] > 0.5
    stays, size = real & ~moves, np.abs(rise)
    # An edge is tried from its better side, by more than its position is uncertain.
    offset = left - slope * y + np.sign(rise) * nudge / 1000
    lines = np.c_[
        np.rint(offset / nudge + np.sign(rise) / 4),
        np.rint(slope * _SLOPE_DIGITS),
        rise > 0,
    ]
    fixed = _by_row(row, left[:, None], size, stays, n_rows, _MAX_JUMPS)
    moving = _by_row(row, lines, size, moves, n_rows, _MAX_MOVING)
    left, right, offset, slope = (
        np.r_[a, np.nan] for a in (left, right, offset, slope)
    )
    sides = np.sort(np.c_[left[fixed], right[fixed]])
    # An odd cell that neither holds a jump nor touches one is a ramp or a narrow peak.
    touches = np.r_[False, cells.right[:-1] == cells.left[1:], False]
    explained = real | touches[:-1] & np.roll(real, 1) | touches[1:] & np.roll(real, -1)
    return Terrain(sides, offset[moving], slope[moving], bumpy=not explained.all())


def _by_row(
    row: Indices, keys: Floats, size: Floats, chosen: Mask, n_rows: int, most: int
) -> Indices:
    """Tabulate the positions of each row's largest distinct jumps, padded with −1."""
    at = np.flatnonzero(chosen)
    at = at[np.lexsort((*keys[at].T, row[at]))]
    at = at[
        (np.diff(np.c_[row[at], keys[at]], axis=0, prepend=-np.inf) != 0).any(axis=1)
    ]
    at = at[np.lexsort((-size[at], row[at]))]
    rank = np.arange(len(at)) - row[at].searchsorted(row[at])
    at, rank = at[rank < most], rank[rank < most]
    table = np.full((n_rows, rank.max(initial=-1) + 1), -1)
    table[row[at], rank] = at
    return table
