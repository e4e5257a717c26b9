"""Families of distributions, in which a few numbers say which member a row has."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata
from sklearn.isotonic import isotonic_regression

from skutility._input import Floats
from skutility.distribution._beyond import NearOrFar, abrupt_ends
from skutility.distribution._distribution import Distribution, unchecked
from skutility.distribution._errors import LocalErrors, Sample
from skutility.distribution._link import Link
from skutility.distribution._shape import Grid, Shape
from skutility.distribution._source import Chart, Family
from skutility.distribution._windows import (
    LEVELS,
    MASSES,
    between_rows,
    bracket,
    masses,
    nodes_for,
    usual_width,
    windows,
)

# With atoms each row has its own weights, so half the levels take the same memory.
_HALF = slice(None, None, 2)
_HALF_MASSES = masses(LEVELS[_HALF])
# How far beyond the centres that were seen, in multiples of the target's range, the
# monotone quantiles are worked out.
_BEYOND = np.r_[np.geomspace(0.01, 2, 24), 5, 30, 1e3, 1e9]
# A chart's size trades the time of fit against the error of interpolation: the centre's
# nodes, by the number of further axes, and its margins, as shares of its range.
_CENTER_NODES, _MARGINS = (256, 128, 48), np.array([0.02, 0.05, 0.1])
# The steps of the other axes; the spread's are on a log scale, and omit rare extremes.
_SPREAD_STEP, _MAX_STEPS, _RARE = 0.25, 10, 0.001
# The most places that are kept for checking a table.
_SAMPLE = 200


def _center_nodes(centers: Floats, count: int, beyond: Floats) -> Floats:
    """Cover centres closely, both where they are many and where they are few."""
    low, high = centers.min(), centers.max()
    many = np.quantile(centers, np.linspace(0, 1, count))
    even = np.linspace(low, high, count // 2)
    return np.unique(np.r_[low - beyond, many, even, high + beyond])


def chart_of(places: Floats) -> Chart:
    """Choose nodes for the centre and, where they exist, the spread and the chance."""
    center, *others = places.T
    count = min(_CENTER_NODES[len(others)], 3 * round(len(center) ** 0.5))
    axes = [_center_nodes(center, count, np.ptp(center) * _MARGINS)]
    if others:
        low, high = np.quantile(others[0], [_RARE, 1 - _RARE])
        steps = np.ceil(np.log(high / low) / _SPREAD_STEP)
        axes.append(np.geomspace(low, high, 1 + min(int(steps), _MAX_STEPS)))
    if len(others) > 1:
        axes.append(np.linspace(others[1].min(), others[1].max(), _MAX_STEPS))
    return Chart(axes, places[:: 1 + len(places) // _SAMPLE].copy())


@dataclass(frozen=True)
class AtomShares:
    """How often the cases around each of the ``nodes`` sat on each of the ``atoms``."""

    atoms: Floats
    nodes: Floats
    shares: Floats

    @classmethod
    def fit(cls, keys: Floats, y: Floats, weights: Floats, atoms: Floats) -> Self:
        order = np.argsort(keys, kind="stable")
        keys, weights, on = keys[order], weights[order], y[order, None] == atoms
        width = usual_width(len(y))
        nodes = nodes_for(keys, width)
        near = windows(keys, weights, nodes, (width,))
        return cls(atoms, nodes, np.array([kernel @ on[at] for at, kernel in near]))

    def __call__(self, keys: Floats) -> Floats:
        return between_rows(self.shares, self.nodes, keys)


@dataclass(frozen=True)
class ShapedFamily(Family):
    """Outcomes that keep the target's shape: its atoms, and errors for the rest.

    A place is a centre, a factor on the spread and, if a model of it is known, the
    chance of being on an atom.
    """

    atoms: AtomShares | None
    errors: LocalErrors | None

    @classmethod
    def fit(cls, sample: Sample, shape: Shape, shrink: float = 1.0) -> Self:
        sample = sample.take(np.argsort(sample.center, kind="stable"))
        others, atoms = ~shape.on_atom(sample.y), None
        if not others.all():
            atoms = AtomShares.fit(sample.center, sample.y, sample.weights, shape.atoms)
        errors = (
            LocalErrors.fit(sample.take(others), shape, shrink)
            if others.any()
            else None
        )
        return cls(atoms, errors)

    def broad(self, sample: Sample, shape: Shape) -> Self:
        """Return the family for rows far from the cases; see ``LocalErrors.broad``."""
        sample = sample.take(np.argsort(sample.center, kind="stable"))
        others = sample.take(~shape.on_atom(sample.y))
        atoms = self.atoms and AtomShares.fit(
            sample.center, sample.y, sample.weights, shape.atoms
        )
        return type(self)(atoms, self.errors and self.errors.broad(others))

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


@dataclass(frozen=True)
class MonotoneFamily(Family):
    """Quantiles at ``nodes`` of the forecast, none of which falls as it rises."""

    nodes: Floats
    table: Floats
    atoms: Floats
    grid: Grid | None

    @classmethod
    def fit(cls, sample: Sample, shape: Shape) -> Self:
        nodes = _center_nodes(
            sample.center, _CENTER_NODES[0], np.ptp(sample.y) * _BEYOND
        )
        # Proportional errors bend at zero.
        nodes = np.union1d(nodes, 0.0)
        family = ShapedFamily.fit(sample, shape)
        # Steady growth has an abrupt end only on the scale of its errors.
        link = family.errors.typical.link if family.errors else Link()
        link = link if np.all(link.sign * sample.center > 0) else Link()
        (low,), (high,) = link.inverse(abrupt_ends(link(sample.center)[:, None]))
        places = np.c_[nodes, np.where((nodes < low) | (nodes > high), -1.0, 1.0)]
        table = NearOrFar(family, family.broad(sample, shape))(places).quantile(LEVELS)
        cases = np.bincount(
            bracket(nodes, sample.center)[0][0], sample.weights, len(nodes)
        )
        # Isotonic regression of ranks picks among the values, so atoms and grids stay.
        ranks = rankdata(table, axis=None).reshape(table.shape) - 1
        weights = cases + 1e-6 * cases.mean()
        rising = [isotonic_regression(rank, sample_weight=weights) for rank in ranks.T]
        table = np.sort(table, axis=None)[np.rint(rising).astype(np.intp).T]
        return cls(nodes, np.maximum.accumulate(table, axis=1), shape.atoms, shape.grid)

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
