"""The search for the action of highest expected utility, for many rows at once."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats, Mask, blocks
from skutility.decision._allowed import SHORT_LIST, Allowed
from skutility.decision._probes import (
    Jumps,
    defined_range,
    find_jumps,
    warn_if_ruinous,
)
from skutility.decision._stakes import Stakes
from skutility.distribution import Distribution, quantiles_at
from skutility.utility import Payoff, RowValues, Surface, take_values

# Expected utilities this close, relative to their size, differ only by rounding.
_TIE = 1e-12
_HAIR = 1e-7
# Where a relevance's utility is level around the anchor, the next improvement may be far
# away and tiny. A gain under this share of the range of values is not worth the move.
_SLACK = 5e-4
# Knots that are many lie close together, and the zoom finds those that are left out.
_MAX_KNOTS = 48


class Effort(NamedTuple):
    """The numbers of first candidates, and of the peaks zoomed in on in each round."""

    ranked: int
    even: int
    zooms: tuple[int, ...]


# For each row at predict; for a table's nodes; and for a user's own distribution.
QUICK = Effort(ranked=9, even=2, zooms=(1,) * 4)
STEADY = Effort(ranked=17, even=6, zooms=(1,) * 4)
THOROUGH = Effort(ranked=65, even=40, zooms=(4, 3, 2, 2) + (1,) * 8)


class Choice(NamedTuple):
    """Each row's best action, and the stretch around it that ties."""

    best: Floats
    tied_from: Floats
    tied_to: Floats

    def towards(self, forecast: Floats) -> Floats:
        """Return the best action that is nearest to the forecast."""
        tied = self.tied_from < self.tied_to
        return np.where(tied, forecast.clip(self.tied_from, self.tied_to), self.best)


@dataclass(frozen=True)
class Search:
    """Where to look for the best action. It holds no payoff, so it can be pickled.

    A row's range is that of its outcomes and of ``reach``, which may be empty.
    ``knots`` are tried in every row. Outcomes are cut off where ``domain`` ends.
    """

    allowed: Allowed
    reach: tuple[float, float]
    knots: Floats
    jumps: Jumps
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
        hull = np.array([min(reach[0], outcomes.min()), max(reach[1], outcomes.max())])
        low, high = hull.clip(allowed.low, allowed.high)
        row, jumps = _typical(values), Jumps()
        if allowed.listed is None:
            jumps = find_jumps(payoff, outcomes, (low, high), row)
        if not allowed.discrete:
            warn_if_ruinous(payoff, outcomes, (low, high), row)
        knots = payoff.knots
        if isinstance(payoff, Surface):
            knots = np.union1d(knots, payoff.curve.turning_points)
        return cls(allowed, reach, knots, jumps)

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
        knots = payoff.knots[:: 1 + len(payoff.knots) // _MAX_KNOTS]
        return replace(search, allowed=allowed, knots=knots, domain=domain)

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
        for rows in blocks(len(anchor), width=distribution.outcomes.shape[1] // 2 + 1):
            part, own = distribution[rows], take_values(values, rows)
            stakes = self.cut(part, payoff, own)
            if (level := payoff.best_level(**own)) is not None:
                found.append(self._quantile(stakes, quantiles_at(part, level[:, None])))
            else:
                found.append(self._maximise(stakes, anchor[rows, None], effort))
        return Choice(*(np.concatenate(column) for column in zip(*found, strict=True)))

    def _quantile(self, stakes: Stakes, quantile: Floats) -> Choice:
        """Return the best action where expected utility has one peak, at a quantile."""
        best, above = (side[:, 0] for side in self.allowed.around(quantile))
        if (best != above).any():
            lower, upper = stakes.expected(np.c_[best, above]).T
            best = np.where(upper > lower, above, best)
        return Choice(best, best, best)

    def candidates(self, stakes: Stakes, effort: Effort) -> Floats:
        """Return each row's first candidates, which are allowed actions."""
        outcomes, allowed, jumps = stakes.outcomes, self.allowed, self.jumps
        n_rows = len(outcomes)
        if allowed.few is not None:
            return np.broadcast_to(allowed.few, (n_rows, len(allowed.few)))
        low = np.minimum(outcomes[:, :1], self.reach[0]).clip(allowed.low, allowed.high)
        high = np.maximum(outcomes[:, -1:], self.reach[1]).clip(
            allowed.low, allowed.high
        )
        even = low + (high - low) * np.linspace(0, 1, 2 + effort.even)
        # Expected utility may jump at every outcome, where the zoom cannot follow it.
        on_edges = _spaced(outcomes, effort.ranked * (1 + len(effort.zooms) // 3))
        moving = jumps.offsets + jumps.slopes * on_edges[:, :, None]
        own = stakes.payoff.own_knots(**stakes.values)
        corners = np.c_[
            np.broadcast_to(jumps.fixed, (n_rows, len(jumps.fixed))).clip(low, high),
            moving.reshape(n_rows, -1).clip(low, high),
            np.broadcast_to(self.knots, (n_rows, len(self.knots))),
            *(np.broadcast_to(knot, (n_rows, 1)) for knot in own),
        ]
        # A row's own value may be a threshold, such as its least order.
        guesses = [column.clip(low, high) for column in stakes.values.values()]
        plain = np.c_[stakes.mean, _spaced(outcomes, effort.ranked), even, *guesses]
        if allowed.listed is not None:
            listed = _spaced(allowed.listed[None, :], SHORT_LIST // 4)
            plain = np.c_[plain, np.repeat(listed, n_rows, axis=0)]
        sides = allowed.around(corners)[: 1 + allowed.discrete]
        return np.c_[allowed.nearest(plain), *sides]

    def _maximise(self, stakes: Stakes, anchor: Floats, effort: Effort) -> Choice:
        anchor = anchor.clip(self.allowed.low, self.allowed.high)
        tried = np.c_[self.allowed.nearest(anchor), self.candidates(stakes, effort)]
        worth = stakes.expected(tried)
        stakes.check_defined(tried, worth)
        if self.allowed.few is None:
            more, more_worth = self._zoom(stakes, tried, worth, anchor, effort.zooms)
            tried, worth = np.c_[tried, more], np.c_[worth, more_worth]
        if isinstance(stakes.payoff, Surface):
            level = np.abs(worth - worth[:, :1]) <= _TIE * np.abs(worth[:, :1])
            on_plateau = (level & (tried != tried[:, :1])).any(axis=1)
            gain = worth.max(axis=1) - worth[:, 0]
            stays = on_plateau & (gain <= _SLACK * np.ptp(worth, axis=1))
            worth[stays[:, None] & ~level] = -np.inf
        # What the zoom left a hair from the summit would tie with it, and blur a corner.
        summit = np.take_along_axis(tried, worth.argmax(axis=1)[:, None], axis=1)
        close = np.abs(tried - summit) <= _HAIR * np.abs(summit - anchor)
        tried = np.where(
            close & (worth < worth.max(axis=1, keepdims=True)), summit, tried
        )
        worth = np.where(tried == summit, worth.max(axis=1, keepdims=True), worth)
        best, _, tied = _leader(tried, worth, anchor)
        tied_from = -_end_of_tie(-tried, tied, -best)
        return Choice(best[:, 0], tied_from, _end_of_tie(tried, tied, best))

    def _zoom(
        self,
        stakes: Stakes,
        tried: Floats,
        worth: Floats,
        anchor: Floats,
        rounds: tuple[int, ...],
    ) -> tuple[Floats, Floats]:
        """Narrow in on the highest peaks; return what was tried, and its worth."""
        peaks = []
        for best, top in _peaks(tried, worth, anchor, rounds[0]):
            peaks.append(np.c_[best, top, *_neighbours(tried, best)])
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
                best, top, _ = _leader(near, np.c_[top, all_worth[-1]], anchor)
                peak[:] = np.c_[best, top, *_neighbours(np.c_[near, left, right], best)]
        return np.hstack(all_tried), np.hstack(all_worth)

    def _closer(
        self, outcomes: Floats, left: Floats, best: Floats, right: Floats
    ) -> Floats:
        """Return two candidates on either side of the best.

        One is halfway. Payoffs often have a corner where ŷ equals an outcome, so the
        other is the middle one of the outcomes on that side, if there are any.
        """
        closer = []
        for low, high in (left, best), (best, right):
            first, last = (outcomes <= low).sum(axis=1), (outcomes < high).sum(axis=1)
            at = np.minimum((first + last) // 2, outcomes.shape[1] - 1)
            middle = np.take_along_axis(outcomes, at[:, None], axis=1)
            halfway = low / 2 + high / 2
            closer += [
                halfway,
                np.where((first < last)[:, None], middle, (halfway + best) / 2),
            ]
        result = self.allowed.nearest(np.hstack(closer))
        if self.allowed.discrete:
            # What was rounded back to the best is replaced by the choice beside it.
            result = np.where(
                result == best,
                np.c_[self.allowed.beside(best)].repeat(2, axis=1),
                result,
            )
        return result


def _typical(values: RowValues) -> RowValues:
    """Return the values of one row, for trying the payoff."""
    return take_values(values, slice(1))


def _spaced(columns: Floats, count: int) -> Floats:
    places = np.linspace(0, columns.shape[1] - 1, min(count, columns.shape[1]))
    return columns[:, places.round().astype(np.intp)]


def _leader(
    tried: Floats, worth: Floats, anchor: Floats
) -> tuple[Floats, Floats, Mask]:
    """Return the best candidate that is nearest the anchor, its worth, and its ties."""
    top = worth.max(axis=1, keepdims=True)
    tied = worth >= top - _TIE * np.abs(top)
    distance = np.where(tied, np.abs(tried - anchor), np.inf)
    return (
        np.take_along_axis(tried, distance.argmin(axis=1)[:, None], axis=1),
        top,
        tied,
    )


def _peaks(
    tried: Floats, worth: Floats, anchor: Floats, count: int
) -> list[tuple[Floats, Floats]]:
    """Return the leader and the next highest local maxima, each with its worth."""
    best, top, _ = _leader(tried, worth, anchor)
    if count == 1:
        return [(best, top)]
    order = np.argsort(tried, axis=1)
    tried, worth = (np.take_along_axis(a, order, axis=1) for a in (tried, worth))
    # Of a run of equal values, which repeated candidates make, the last stands for all.
    padded = np.pad(worth, ((0, 0), (1, 1)), constant_values=-np.inf)
    rise, fall = worth > padded[:, :-2], worth < padded[:, :-2]
    changed = np.maximum.accumulate((rise | fall) * np.arange(worth.shape[1]), axis=1)
    is_peak = np.take_along_axis(rise, changed, axis=1) & (worth > padded[:, 2:])
    height = np.where(is_peak & (tried != best), worth, -np.inf)
    highest = np.argsort(-height, axis=1, kind="stable")[:, : count - 1]
    others = (
        np.take_along_axis(a, highest, axis=1).T[:, :, None] for a in (tried, worth)
    )
    return [(best, top), *zip(*others, strict=True)]


def _neighbours(values: Floats, center: Floats) -> tuple[Floats, Floats]:
    """Return each row's nearest value on either side, or else the centre."""
    # Two formulas can give one candidate twice, a rounding error apart.
    gap = 1e-15 * np.abs(center) + 1e-12 * np.ptp(values, axis=1, keepdims=True)
    left = np.where(values < center - gap, values, -np.inf).max(axis=1, keepdims=True)
    right = np.where(values > center + gap, values, np.inf).min(axis=1, keepdims=True)
    return np.where(np.isinf(left), center, left), np.where(
        np.isinf(right), center, right
    )


def _end_of_tie(tried: Floats, tied: Mask, best: Floats) -> Floats:
    """Return how far the tie runs to the right; infinitely, if no candidate ends it."""
    worse = np.where(~tied & (tried > best), tried, np.inf).min(axis=1)
    end = np.where(tried < worse[:, None], tried, -np.inf).max(axis=1)
    stretch = np.where(tied, tried, np.inf).min(axis=1) < end
    return np.where(np.isinf(worse) & stretch, np.inf, end)
