"""The search for the action of highest expected utility, for many rows at once."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats, Indices, blocks
from skutility.decision._allowed import SHORT_LIST, Allowed
from skutility.decision._climb import climb
from skutility.decision._peaks import (
    Choice,
    choose,
    highest_peaks,
    leader,
    neighbours,
    without_slight_gains,
)
from skutility.decision._probes import defined_range, find_spikes
from skutility.decision._stakes import Stakes
from skutility.decision._terrain import Scan, Terrain, survey
from skutility.distribution import Distribution, quantiles_at, unchecked
from skutility.utility import Payoff, RowValues, Surface, take_values

# A payoff that all rows share is scanned once, so finely: at these quantiles of the
# outcomes, in this many cells.
_SCANNED, _CELLS = (0, 0.05, 0.5, 0.95, 1), 4096
# Whether a block's rows differ in their jumps is told by this many of them, and by
# those with the lowest and the highest of each value.
_SPOT_CHECKS = 4
# This many outcomes stand for all, where a fine grid is searched for narrow peaks,
# and this many peaks are kept.
_STRATA, _BUMPS = 8, 6
# The outcomes in a block of rows. A scan takes many small steps, so this is more than
# fits the CPU's cache.
_BLOCK = 200_000


class Effort(NamedTuple):
    """How hard a search tries.

    The first candidates are ``ranked`` outcomes, ``even`` steps, and at most so many
    ``knots`` and ``edges`` of each moving jump. ``zooms`` is the number of peaks in
    each round, and ``cells`` the size of a row's own scan. A payoff of at most
    ``climbs`` concave pieces takes the short way, which cannot tell how far ties run.
    """

    ranked: int
    even: int
    zooms: tuple[int, ...]
    knots: int = 48
    edges: int = 24
    cells: int = 256
    climbs: int = 0

    def edges_each(self, terrain: Terrain) -> int:
        """More moving jumps than a double band has must share its number of edges."""
        return max(2, self.edges * 4 // max(4, terrain.slopes.shape[1]))


# For a shared payoff; for rows with values of their own; for a user's own distribution.
STEADY = Effort(ranked=17, even=6, zooms=(2, 2) + (1,) * 4)
QUICK = Effort(ranked=9, even=3, zooms=(2, 2) + (1,) * 3, climbs=3)
THOROUGH = Effort(
    ranked=65, even=24, zooms=(4, 3, 2, 2) + (1,) * 12, knots=256, edges=512, cells=1024
)


@dataclass(frozen=True)
class Search:
    """Where to look for the best action. It holds no payoff, so it can be pickled.

    A row's range is that of its outcomes and of ``reach``, which may be empty.
    ``knots`` are tried in every row. Outcomes are cut off where ``domain`` ends.
    Without a ``terrain``, it depends on the rows' own values.
    """

    allowed: Allowed
    reach: tuple[float, float]
    knots: Floats
    spikes: Floats
    terrain: Terrain | None
    domain: tuple[float, float] = (-np.inf, np.inf)

    @classmethod
    def plan(
        cls,
        payoff: Payoff,
        allowed: Allowed,
        outcomes: Floats,
        values: RowValues,
        reach: tuple[float, float] = (np.inf, -np.inf),
    ) -> Self:
        """Study the payoff, given a sample of outcomes that holds their extremes."""
        reach = (
            allowed.low if np.isfinite(allowed.low) else reach[0],
            allowed.high if np.isfinite(allowed.high) else reach[1],
        )
        hull = min(reach[0], outcomes.min()), max(reach[1], outcomes.max())
        ends = (
            allowed.around(np.array(hull))[0][0],
            allowed.around(np.array(hull))[1][1],
        )
        spikes = np.empty(0)
        if not allowed.discrete:
            spikes = find_spikes(payoff, outcomes, ends, _typical(values))
        terrain: Terrain | None = None
        if not payoff.calls_user_code or allowed.few is not None:
            terrain = Terrain(concave=payoff.concave)
        elif not values:
            y = np.quantile(outcomes, _SCANNED, method="nearest")
            terrain = survey(
                payoff, y[None], {}, Scan(ends, allowed.whole, spikes, _CELLS)
            )
        knots = payoff.knots
        if isinstance(payoff, Surface):
            knots = np.union1d(knots, payoff.curve.turning_points)
        return cls(allowed, reach, knots, spikes, terrain)

    @classmethod
    def for_target(
        cls, payoff: Payoff, allowed: Allowed, y: Floats, values: RowValues
    ) -> Self:
        """Plan a model's search, which covers 0 and the target's whole range."""
        domain = defined_range(payoff, y, allowed, _typical(values))
        reach = float(y.min()), float(y.max())
        if not isinstance(payoff, Surface):
            reach = min(reach[0], max(0, domain[0])), max(reach[1], min(0, domain[1]))
        search = cls.plan(payoff, allowed, y, values, reach)
        if allowed.listed is None:
            low, high = np.clip(domain, allowed.low, allowed.high)
            inside = (np.ceil(low), np.floor(high)) if allowed.whole else (low, high)
            allowed = replace(allowed, low=min(inside), high=max(inside))
        return replace(search, allowed=allowed, knots=payoff.knots, domain=domain)

    def cut(
        self, distribution: Distribution, payoff: Payoff, values: RowValues
    ) -> Stakes:
        return Stakes.of(distribution, payoff, values, self.domain)

    def __call__(
        self,
        distribution: Distribution,
        payoff: Payoff,
        anchor: Floats,
        values: RowValues,
        effort: Effort,
    ) -> Choice:
        """Maximise each row's expected utility; ties go towards its anchor."""
        found = []
        # The candidates take room too, however few the outcomes are.
        width = max(distribution.outcomes.shape[1], 4 * effort.ranked)
        for rows in blocks(len(anchor), _BLOCK, width):
            part, own = distribution[rows], take_values(values, rows)
            stakes = self.cut(part, payoff, own)
            if (level := payoff.best_level(**own)) is not None:
                found.append(self._quantile(stakes, quantiles_at(part, level[:, None])))
            else:
                # Very wide bounds may overflow, and such actions lose anyway.
                with np.errstate(over="ignore"):
                    found.append(self._maximise(stakes, anchor[rows, None], effort))
        return Choice(*(np.concatenate(column) for column in zip(*found, strict=True)))

    def _quantile(self, stakes: Stakes, quantile: Floats) -> Choice:
        """Return the best action where expected utility has one peak, at a quantile."""
        quantile = quantile.clip(*self._range(stakes))
        best, above = (side[:, 0] for side in self.allowed.around(quantile))
        if (best != above).any():
            lower, upper = stakes.expected(np.c_[best, above]).T
            best = np.where(upper > lower, above, best)
        return Choice(best, best, best)

    def _range(self, stakes: Stakes) -> tuple[Floats, Floats]:
        """Return the range of each row's outcomes and of ``reach``.

        Where ``reach`` ends at 0, a far tail alone takes no action past it.
        """
        low = np.minimum(stakes.outcomes[:, :1], self.reach[0])
        high = np.maximum(stakes.outcomes[:, -1:], self.reach[1])
        if self.reach[0] == 0 < self.reach[1]:
            low[stakes.mean > 0] = 0
        if self.reach[0] < 0 == self.reach[1]:
            high[stakes.mean < 0] = 0
        return low, high

    def _ends(self, stakes: Stakes) -> tuple[Floats, Floats]:
        """Return the lowest and the highest action that is searched in each row."""
        low, high = self._range(stakes)
        return self.allowed.around(low)[0], self.allowed.around(high)[1]

    def _terrain(self, stakes: Stakes, effort: Effort) -> Terrain:
        low, high = self._ends(stakes)
        scan = Scan(
            (low.min(), high.max()), self.allowed.whole, self.spikes, effort.cells
        )
        terrain, values = self.terrain, take_values(stakes.values, np.s_[:, 0])
        y = _spaced(stakes.outcomes, 3)
        if terrain is None and len(y) > _SPOT_CHECKS:
            spots = np.linspace(0, len(y) - 1, _SPOT_CHECKS).astype(np.intp)
            extremes = [[v.argmin(), v.argmax()] for v in (y[:, -1], *values.values())]
            rows = np.union1d(spots, extremes)
            terrain = survey(
                stakes.payoff, y[rows], take_values(values, rows), scan
            ).shared
        if terrain is None:
            terrain = survey(stakes.payoff, y, values, scan)
        if terrain.curved and stakes.outcomes.shape[1] <= effort.edges:
            scan = scan._replace(cells=QUICK.cells)
            return survey(stakes.payoff, stakes.outcomes, values, scan, follow=False)
        return terrain

    def _bumps(self, stakes: Stakes, effort: Effort) -> Floats:
        """Return the highest peaks on a fine grid, as a few outcomes show them."""
        low, high = self._ends(stakes)
        shares = np.linspace(0, 1, effort.cells)
        grid = self.allowed.nearest(low * (1 - shares) + high * shares)
        if stakes.outcomes.shape[1] > _STRATA:
            levels = (np.arange(_STRATA) + 0.5) / _STRATA
            few = unchecked(stakes.outcomes, stakes.weights).quantile(levels)
            stakes = stakes._replace(
                outcomes=few, weights=np.full(few.shape, 1 / _STRATA)
            )
        peaks = highest_peaks(grid, stakes.expected(grid), low, _BUMPS)
        step = (high - low) * shares[1]
        return np.hstack([at + side * step for at, _ in peaks for side in (-1, 0, 1)])

    def _every(self, stakes: Stakes, effort: Effort) -> Floats | None:
        """Return all of each row's choices, if trying them costs about as much."""
        if (few := self.allowed.few) is not None:
            return np.broadcast_to(few, (len(stakes.outcomes), len(few)))
        low, high = self._ends(stakes)
        span = (high / 2 - low / 2).max()
        if self.allowed.whole and span <= effort.ranked + effort.even:
            return np.minimum(low + np.arange(2 * span + 1), high)
        return None

    def candidates(
        self, stakes: Stakes, effort: Effort, terrain: Terrain | None = None
    ) -> Floats:
        """Return each row's first candidates, which are allowed actions."""
        if (every := self._every(stakes, effort)) is not None:
            return every
        outcomes, allowed, (low, high) = (
            stakes.outcomes,
            self.allowed,
            self._ends(stakes),
        )
        terrain = self._terrain(stakes, effort) if terrain is None else terrain
        shares = np.linspace(0, 1, 2 + effort.even)
        plain = [
            stakes.mean[:, None],
            _spaced(outcomes, effort.ranked).clip(*self._range(stakes)),
            low * (1 - shares) + high * shares,
        ]
        if allowed.listed is not None:
            plain.append(_spaced(allowed.listed[None], SHORT_LIST // 4))
        if terrain.bumpy:
            plain.append(self._bumps(stakes, effort).clip(low, high))
        on_edges = _spaced(outcomes, effort.edges_each(terrain))[:, :, None]
        corners = [
            np.fmin(np.fmax(terrain.fixed, low), high),
            self._edges(stakes, terrain, on_edges),
            _spaced(self.knots[None], effort.knots),
            *stakes.payoff.own_knots(**stakes.values),
        ]
        return np.hstack(
            [allowed.nearest(_table(plain, len(low))), self._beside(corners, len(low))]
        )

    def _edges(self, stakes: Stakes, terrain: Terrain, outcomes: Floats) -> Floats:
        """Return where the moving jumps lie, for outcomes by row and by jump."""
        low, high = self._ends(stakes)
        edges = terrain.offsets[:, None] + terrain.slopes[:, None] * outcomes
        return np.fmin(np.fmax(edges.reshape(len(low), -1), low), high)

    def _beside(self, corners: list[Floats], n_rows: int) -> Floats:
        sides = self.allowed.around(_table(corners, n_rows))
        return np.hstack(sides[: 1 + self.allowed.discrete])

    def _passed_over(
        self, stakes: Stakes, effort: Effort, terrain: Terrain, best: Floats
    ) -> Floats:
        """Return the knots and edges around the leader, where not all were tried.

        Expected utility may turn at each of them, and a zoom cannot follow that.
        """
        corners, outcomes = [np.empty((1, 0))], stakes.outcomes
        if len(self.knots) > effort.knots:
            at = self.knots.searchsorted(best)
            corners.append(
                self.knots[_around(at, effort.knots, len(self.knots))][:, :, 0]
            )
        if terrain.slopes.size and outcomes.shape[1] > (
            count := effort.edges_each(terrain)
        ):
            with np.errstate(all="ignore"):
                y = (best - terrain.offsets) / terrain.slopes
            at = (outcomes[:, :, None] < y[:, None]).sum(axis=1)
            near = _around(at, count, outcomes.shape[1])
            near_outcomes = np.take_along_axis(outcomes[:, :, None], near, axis=1)
            corners.append(self._edges(stakes, terrain, near_outcomes))
        return self._beside(corners, len(best))

    def _maximise(self, stakes: Stakes, anchor: Floats, effort: Effort) -> Choice:
        allowed, terrain = self.allowed, self._terrain(stakes, effort)
        anchor = stakes.snapped(anchor).clip(allowed.low, allowed.high)
        if terrain.n_peaks <= effort.climbs and allowed.listed is None:
            best = climb(stakes, allowed, self._ends(stakes), terrain.fixed, anchor)
            return Choice(best, best, best)
        if terrain.n_peaks == 1:
            # One peak needs few first candidates; a further round halves the gaps left.
            rounds = len(effort.zooms) + (effort.ranked // QUICK.ranked).bit_length()
            effort = QUICK._replace(zooms=(1,) * rounds)
        tried = np.hstack(
            [allowed.nearest(anchor), self.candidates(stakes, effort, terrain)]
        )
        # The anchor may be the mean but for rounding, and the two would pass for a tie.
        gap = 1e-14 * np.abs(stakes.outcomes).max(axis=1)
        same = np.abs(tried[:, 1] - tried[:, 0]) <= gap
        tried[same, 1] = tried[same, 0]
        worth = stakes.expected(tried)
        stakes.check_defined(tried, worth)
        if self._every(stakes, effort) is None:
            more = self._passed_over(
                stakes, effort, terrain, leader(tried, worth, anchor)[0]
            )
            if more.size:
                tried, worth = np.c_[tried, more], np.c_[worth, stakes.expected(more)]
            more, more_worth = self._zoom(stakes, tried, worth, anchor, effort.zooms)
            tried, worth = np.c_[tried, more], np.c_[worth, more_worth]
        if isinstance(stakes.payoff, Surface):
            worth = without_slight_gains(tried, worth)
        return choose(tried, worth, anchor)

    def _zoom(
        self,
        stakes: Stakes,
        tried: Floats,
        worth: Floats,
        anchor: Floats,
        rounds: tuple[int, ...],
    ) -> tuple[Floats, Floats]:
        """Narrow in on the highest peaks; return what was tried, and its worth."""
        peaks, unit = [], np.ptp(stakes.outcomes, axis=1, keepdims=True)
        for best, top in highest_peaks(tried, worth, anchor, rounds[0]):
            peaks.append(np.c_[best, top, *neighbours(tried, best, unit)])
        all_tried, all_worth = [], []
        for count in rounds:
            if count < len(peaks):
                stack = np.array(peaks)
                order = np.argsort(-stack[:, :, 1:2], axis=0, kind="stable")[:count]
                peaks = list(np.take_along_axis(stack, order, axis=0))
            for peak in peaks:
                best, top, left, right = np.hsplit(peak, 4)
                closer = self._closer(stakes.outcomes, left, best, right)
                all_tried.append(closer)
                all_worth.append(stakes.expected(closer))
                near = np.c_[best, closer]
                best, top, _ = leader(near, np.c_[top, all_worth[-1]], anchor)
                peak[:] = np.c_[
                    best, top, *neighbours(np.c_[near, left, right], best, unit)
                ]
        return np.hstack(all_tried), np.hstack(all_worth)

    def _closer(
        self, outcomes: Floats, left: Floats, best: Floats, right: Floats
    ) -> Floats:
        """Return a candidate on either side of the best.

        Payoffs often have a corner where ŷ equals an outcome, so it is the middle one
        of the outcomes on that side. If there are none, it is halfway, and on a log
        scale where the gap dwarfs the outcomes.
        """
        closer, center = [], outcomes[:, :1]
        unit = np.maximum(outcomes[:, -1:] - center, np.abs(center))
        unit[unit == 0] = 1
        for low, high in (left, best), (best, right):
            first, last = (outcomes <= low).sum(axis=1), (outcomes < high).sum(axis=1)
            at = np.minimum((first + last) // 2, outcomes.shape[1] - 1)
            middle = self.allowed.nearest(
                np.take_along_axis(outcomes, at[:, None], axis=1)
            )
            ends = np.arcsinh((np.hstack([low, high]) - center) / unit)
            far = center + unit * np.sinh(ends.mean(axis=1, keepdims=True))
            halfway = np.where(
                high - low > unit, far.clip(low, high), low / 2 + high / 2
            )
            halfway = self.allowed.nearest(halfway)
            closer.append(np.where((low < middle) & (middle < high), middle, halfway))
        result = np.hstack(closer)
        if self.allowed.discrete:
            # What was rounded back to the best is replaced by the choice beside it.
            result = np.where(
                result == best, np.hstack(self.allowed.beside(best)), result
            )
        return result


def _typical(values: RowValues) -> RowValues:
    """Return the values of one row, for trying the payoff."""
    return take_values(values, slice(1))


def _spaced(columns: Floats, count: int) -> Floats:
    places = np.linspace(0, columns.shape[1] - 1, min(count, columns.shape[1]))
    return columns[:, places.round().astype(np.intp)]


def _around(at: Indices, count: int, size: int) -> Indices:
    """Return ``count`` positions around each of a row's, along the second axis."""
    start = (at - count // 2).clip(0, size - count)
    return start[:, None] + np.arange(count)[:, None]


def _table(parts: list[Floats], n_rows: int) -> Floats:
    """Join columns, of which some are the same for all rows."""
    wide = (np.atleast_2d(part) for part in parts)
    return np.hstack([np.broadcast_to(part, (n_rows, part.shape[1])) for part in wide])
