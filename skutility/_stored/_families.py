"""The families of format 2, in which a few numbers say which member a row has."""

from dataclasses import dataclass

import numpy as np

from skutility._input import Floats
from skutility._persistence import storable
from skutility._statistics import bracket
from skutility._stored._errors import LocalErrors
from skutility._stored._levels import LEVELS, MASSES, between_rows, masses
from skutility.distribution import Distribution, Lattice, unchecked

# With atoms each row has its own weights, so half the levels take the same memory.
_HALF = slice(None, None, 2)
_HALF_MASSES = masses(LEVELS[_HALF])


@storable
@dataclass(frozen=True)
class AtomShares:
    """How often the cases around each of the ``nodes`` sat on each of the ``atoms``."""

    atoms: Floats
    nodes: Floats
    shares: Floats

    def __call__(self, keys: Floats) -> Floats:
        return between_rows(self.shares, self.nodes, keys)


@storable
@dataclass(frozen=True)
class ShapedFamily:
    """Outcomes that keep the target's shape: its atoms, and errors for the rest.

    A place is a centre, a factor on the spread and, if a model of it is known, the
    chance of being on an atom.
    """

    atoms: AtomShares | None
    errors: LocalErrors | None

    def __call__(self, places: Floats) -> Distribution:
        center, spread = places[:, 0], places[:, 1]
        if self.atoms is None:
            assert self.errors
            return unchecked(self.errors.quantiles(center, spread, slice(None)), MASSES)
        shares = self.atoms(center)
        outcomes = np.tile(self.atoms.atoms, (len(center), 1))
        chance = shares.sum(axis=1, keepdims=True).clip(0, 1)
        if self.errors and places.shape[1] > 2:
            chance = places[:, 2:]
            # Where no case was on an atom, they share the chance as they do overall.
            shares += 1e-9 * self.atoms.shares.mean(axis=0)
            shares *= chance / shares.sum(axis=1, keepdims=True)
        if self.errors:
            outcomes = np.c_[outcomes, self.errors.quantiles(center, spread, _HALF)]
            shares = np.c_[shares, (1 - chance) * _HALF_MASSES]
        return unchecked(outcomes, shares)


@storable
@dataclass(frozen=True)
class MonotoneFamily:
    """Quantiles at ``nodes`` of the forecast, none of which falls as it rises."""

    nodes: Floats
    table: Floats
    atoms: Floats
    grid: Lattice | None

    def __call__(self, places: Floats) -> Distribution:
        (below, above), along = bracket(self.nodes, places[:, 0])
        low, high, along = self.table[below], self.table[above], along[:, None]
        values = np.minimum(low + along * (high - low), high)
        if len(self.atoms):
            on_atom = np.isin(self.table, self.atoms)
            jumps = on_atom[below] | on_atom[above]
            values = np.where(jumps, np.where(along > 0.5, high, low), values)
        if self.grid:
            values = self.grid.snap(values)
        return unchecked(np.maximum.accumulate(values, axis=1), MASSES)
