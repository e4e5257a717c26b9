"""How far the level and the spread have moved since the fit.

This is Bayesian change-point detection, as a hidden Markov model. The state is a level
and a spread from a grid, and whether the level is an amount or a factor. It starts as
it was in the fit, and in each row it has a small chance of jumping anywhere. Each new y
reweighs the states by its likelihood.
"""

import copy
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from skutility._input import Floats, Mask, blocks, warn
from skutility.distribution._change import Change, Latent
from skutility.distribution._source import Located, Source
from skutility.distribution._swings import swings_of

# Levels are in typical standard deviations, out to 370, and spreads are logarithms.
_LEVELS = 5 * np.sinh(np.arange(-120, 121) / 24)
_SPREADS = np.arange(-24, 29) / 12
# The chance of a jump for each independent row.
_HAZARD = 5e-4
# After a jump, the level and the spread each have this chance of being as in the fit.
# Otherwise the level is Cauchy, and the spread normal with this standard deviation.
_AS_FITTED, _SPREAD_SIZE = 0.3, 0.7
# Any state allows a wild value this density at the centre, and less further out. So
# one such value proves nothing, and a few in a row are needed.
_WILD = 0.01
# A value counts as the stretch of this many standard deviations around it, and as no
# further off than the second number.
_HAIR, _FAR = 0.05, 1e6
# The rows whose ranks are kept to judge their dependence, and how often that is done.
_MEMORY, _EVERY = 4096, 32


def _with_fitted(nodes: Floats, density: Floats) -> Floats:
    chances = density * np.gradient(nodes)
    return (1 - _AS_FITTED) * chances / chances.sum() + _AS_FITTED * (nodes == 0)


_JUMPS = np.outer(
    _with_fitted(_SPREADS, np.exp(-((_SPREADS / _SPREAD_SIZE) ** 2) / 2)),
    _with_fitted(_LEVELS, 1 / (1 + _LEVELS**2)),
)
_START = np.outer(_SPREADS == 0, _LEVELS == 0) / 2


@dataclass
class Drift:
    """The ``chances`` by kind, spread and level, and the latest rows' ``ranks``.

    The largest of the ``swings`` is the number of rows that make one independent row.
    """

    swings: Floats
    chances: Floats = field(default_factory=lambda: np.array([_START, _START]))
    ranks: Floats = field(default_factory=lambda: np.zeros((2, _MEMORY)))
    n_seen: int = 0

    @property
    def change(self) -> Change:
        """The likely change, which is none at all until there is fair evidence."""
        kind = self.chances.sum(axis=(1, 2)).argmax()
        level, doubt = _middle(_LEVELS, self.chances[kind].sum(axis=0))
        spread, unsure = _middle(_SPREADS, self.chances[kind].sum(axis=1))
        # Doubt about either widens: the spread is taken near its upper quartile.
        return Change(level, bool(kind), np.hypot(np.exp(spread + unsure / 2), doubt))

    def apply(
        self, source: Source, located: Located, exposure: Floats | None
    ) -> Located:
        """Move a block's distributions, and its forecasts with them."""
        (rows, forecast, places), change = located, self.change
        if change.level == 0 and change.wider == 1:
            return located
        own = None if exposure is None else exposure[rows]
        moved = source.shifted(places, own, change)
        step = source.family.mean(moved) - source.family.mean(places)
        return Located(rows, forecast + step, moved)

    def after(
        self,
        source: Source,
        located: Located,
        exposure: Floats | None,
        y: Floats,
        censored: Mask,
    ) -> Self:
        """Return the drift after a block of the rows whose values are given."""
        drift, (rows, _, places) = copy.deepcopy(self), located
        y, censored, n_barred = y[rows], censored[rows], 0
        for part in blocks(len(y), width=len(_LEVELS)):
            own = None if exposure is None else exposure[rows][part]
            latent = source.latent(places[part], own, y[part], _LEVELS)
            latent.cell[censored[part], 1] = np.inf
            n_barred += int(np.sum(latent.barred & ~censored[part]))
            for row in range(len(latent.cell)):
                drift._observe(Latent._make(column[row] for column in latent))
        if n_barred:
            warn(
                f"{n_barred} of the new outcomes lie past a limit of the training "
                "target, which updates do not move. If such values will go on, fit "
                "again."
            )
        return drift

    def _observe(self, row: Latent) -> None:
        low, high = row.cell.clip(-_FAR, _FAR)
        if high - low < _HAIR:
            low, high = low - _HAIR / 2, high + _HAIR / 2
        narrower = np.exp(-_SPREADS)[:, None]
        below, up_to = (
            np.interp((end - row.moves[:, None]) * narrower, row.errors, row.levels)
            for end in (low, high)
        )
        now = np.unravel_index(self.chances.argmax(), self.chances.shape)
        self.ranks[:, self.n_seen % _MEMORY] = below[now], up_to[now]
        self.n_seen += 1
        if not self.n_seen % _EVERY:
            in_order = np.roll(self.ranks, -self.n_seen, axis=1)
            found = swings_of(in_order[:, -self.n_seen :])
            self.swings = np.r_[found, self.swings[len(found) :]]
        share = 1 / self.swings.max(initial=1)
        wild = _WILD * min(high - low, 1) / np.hypot(1, np.clip(0, low, high))
        self.chances += _HAZARD * share / 2 * _JUMPS
        self.chances *= (up_to - below + wild) ** share
        self.chances /= self.chances.sum()


def _middle(nodes: Floats, chances: Floats) -> tuple[float, float]:
    """Return the mean and the range of the middle half, as a normal's mean and size.

    A state that is far away but unlikely moves neither.
    """
    inside = np.diff((chances.cumsum() / chances.sum()).clip(0.25, 0.75), prepend=0.25)
    return nodes @ inside / inside.sum(), np.ptp(nodes[inside > 0]) / 1.35
