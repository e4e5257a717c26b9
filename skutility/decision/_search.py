"""The search for the action of highest expected utility, for many rows at once.

1. Try a few of each row's outcomes, the ends of its range, the payoff's knots, and the
   quantile that would be best if the payoff were two straight lines.
2. Scan the payoff of three outcomes for jumps, and try both sides of each. If they move
   with the outcome, as the edges of a tolerance band do, scan that of all outcomes.
3. Branch and bound: split each gap between tried actions that may hide a better one.
4. If the best action lies on a side that no bound closes, search on beyond it.

A payoff whose best action is known to be a quantile needs none of this.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats, Indices, Mask, blocks
from skutility._persistence import storable
from skutility.decision._allowed import Allowed
from skutility.decision._maximise import entries_by_row, maximise
from skutility.decision._open_ends import (
    farthest,
    infinite_if_far,
    may_peak_anywhere,
    useful_range,
)
from skutility.decision._penalty import Penalty
from skutility.decision._probes import defined_range, find_spikes, try_payoff
from skutility.decision._problem import DecisionProblem, evenly_spaced
from skutility.decision._scan import FlaggedCells, scan
from skutility.decision._ties import choose
from skutility.distribution import Distribution, quantiles_at
from skutility.utility import Payoff, RowValues, Surface, take_values

# The outcomes in a block of rows. A search takes many small steps, so this is more than
# fits the CPU's cache.
_BLOCK = 200_000
# At most this many outcomes are scanned. Among more, one barely moves the expectation.
_SCANNED = 1024
# A jump in the outermost cell of a scan has no neighbour to show that it is one. So the
# scanned outcome keeps this share of the range away from its ends.
_MARGIN = 0.05


class Effort(NamedTuple):
    """How hard a search tries.

    It starts from so many ``outcomes``, ``even`` steps and at most so many ``knots``,
    and scans in so many ``cells``. ``precision`` is a share of the mean deviation.
    """

    outcomes: int
    even: int
    knots: int = 48
    cells: int = 128
    precision: float = 1e-3


# QUICK is for a payoff that differs by row, STANDARD for one that all rows share, and
# THOROUGH for best_prediction and allocate.
QUICK = Effort(outcomes=2, even=0)
STANDARD = Effort(outcomes=15, even=6)
THOROUGH = Effort(outcomes=63, even=126, knots=4096, cells=1024, precision=1e-6)


@storable
@dataclass(frozen=True)
class Search:
    """Where to look for the best action. It holds no payoff, so it can be pickled.

    Attributes
    ----------
    allowed
        The actions that exist.
    reach
        On a side without a limit, the search covers the row's outcomes and this range.
    knots, spikes
        The payoff's corners and its isolated peaks, which are tried in every row.
    domain
        Where the payoff is defined. Outcomes are clipped to it.
    penalty
        It is subtracted from the expected utility.
    """

    allowed: Allowed
    reach: tuple[float, float]
    knots: Floats
    spikes: Floats
    domain: tuple[float, float] = (-np.inf, np.inf)
    penalty: Penalty | None = None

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
        spikes, knots, hull = np.empty(0), payoff.knots, allowed.hull
        if not allowed.discrete:
            known = np.r_[outcomes.min(), outcomes.max(), reach, hull.low, hull.high]
            known = hull.clip(known[np.isfinite(known)])
            row = take_values(values, slice(1))
            spikes = find_spikes(payoff, outcomes, known.min(), known.max(), row)
        if isinstance(payoff, Surface):
            knots = np.union1d(knots, payoff.curve.turning_points)
        return cls(allowed, reach, knots, spikes)

    @classmethod
    def for_target(
        cls, payoff: Payoff, allowed: Allowed, y: Floats, values: RowValues
    ) -> Self:
        """Plan a model's search, over 0, the target's range and all rows' limits."""
        first = take_values(values, slice(1))
        domain = defined_range(payoff, y, allowed.take(0), first)
        reach = float(y.min()), float(y.max())
        if may_peak_anywhere(payoff):
            low, high = useful_range(payoff, y, allowed.hull, values)
            reach = max(low, domain[0]), min(high, domain[1])
        if not isinstance(payoff, Surface):
            reach = min(reach[0], max(0, domain[0])), max(reach[1], min(0, domain[1]))
        search = cls.plan(payoff, allowed, y, values, reach)
        # The relevance's turning points may be many, so a model keeps only the knots.
        return replace(search, knots=payoff.knots, domain=domain).over(allowed.hull)

    def over(self, allowed: Allowed) -> Self:
        """Return the search among other actions, as far as the domain holds them."""
        if allowed.listed is None:
            low, high = (np.clip(end, allowed.low, allowed.high) for end in self.domain)
            ends = allowed.around(low)[1], allowed.around(high)[0]
            allowed = replace(allowed, low=np.minimum(*ends), high=np.maximum(*ends))
        return replace(self, allowed=allowed)

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, allowed=self.allowed.take(rows))

    def covers(self, other: Allowed) -> Mask:
        """Tell for which rows the allowed range lies within the searched one."""
        ends = np.array([self.allowed.low, self.allowed.high])
        low, high = np.where(np.isfinite(ends), ends, self.reach)
        below = (other.low == ends[0]) | (other.low >= low)
        return below & ((other.high == ends[1]) | (other.high <= high))

    def problem(
        self, distribution: Distribution, payoff: Payoff, values: RowValues
    ) -> DecisionProblem:
        return DecisionProblem.of(
            distribution, payoff, values, self.domain, self.penalty
        )

    def __call__(
        self,
        distribution: Distribution,
        payoff: Payoff,
        values: RowValues,
        effort: Effort,
    ) -> Floats:
        """Return each row's best action, which is infinite if there is no best.

        Ties go towards the row's mean.
        """
        found, n_knots = [], min(len(self.knots), effort.knots)
        # The candidates take room too, however few the outcomes are.
        width = max(distribution.outcomes.shape[1], 4 * effort.outcomes + n_knots)
        for rows in blocks(len(distribution), _BLOCK, width):
            part, own = distribution[rows], take_values(values, rows)
            problem, here = self.problem(part, payoff, own), self.take(rows)
            if not self.penalty and (level := payoff.best_level(**own)) is not None:
                found.append(
                    here._quantile(problem, quantiles_at(part, level[:, None]))
                )
            else:
                best = here._maximise(problem, effort)
                found.append(here._beyond_open_ends(problem, best, effort))
        return np.concatenate(found)

    def _quantile(self, problem: DecisionProblem, quantile: Floats) -> Floats:
        """Return the best action where expected utility has one peak, at a quantile."""
        quantile = quantile.clip(*np.hsplit(self._ends(problem), 2))
        best, above = (side[:, 0] for side in self.allowed.around(quantile))
        if (best != above).any():
            lower, upper = problem.objective(np.c_[best, above]).T
            best = np.where(upper > lower, above, best)
        return best

    def _maximise(self, problem: DecisionProblem, effort: Effort) -> Floats:
        allowed, first = self.allowed, self.candidates(problem, effort)
        tolerance = effort.precision * problem.mean_deviation * (not allowed.discrete)
        actions, utility = maximise(
            problem.objective_of_rows, first, problem.outcomes, allowed.hull, tolerance
        )
        problem.check_defined(actions, utility)
        mean = allowed.clip(problem.mean[:, None])
        return choose(actions, utility, mean, tolerance[:, None])

    def _beyond_open_ends(
        self, problem: DecisionProblem, best: Floats, effort: Effort
    ) -> Floats:
        """Search on in the rows whose expected utility still rises on an open side."""
        if not may_peak_anywhere(problem.payoff):
            return best
        ends = self._ends(problem)
        on_end = np.c_[best <= ends[:, 0], best >= ends[:, 1]]
        limits = np.where(on_end, self.farthest(ends), ends)
        if len(rows := np.flatnonzero((limits != ends).any(axis=1))):
            low, high = limits[rows].T
            wider = replace(self, allowed=replace(self.allowed, low=low, high=high))
            found = wider._maximise(problem.take(rows), effort)
            best[rows] = infinite_if_far(found, ends[rows], limits[rows])
        return best

    def farthest(self, ends: Floats) -> Floats:
        """Return the lowest and the highest action to which a search may go on."""
        # The target's range tells its sign; without one, each row's outcomes do.
        lowest, highest = self.reach if np.isfinite(self.reach[0]) else ends.T
        return farthest(ends, lowest, highest, self.allowed)

    def _ends(self, problem: DecisionProblem) -> Floats:
        """Return the lowest and the highest action that is searched in each row.

        Where ``reach`` ends at 0, a far tail alone takes no action past it.
        """
        low = np.minimum(problem.outcomes[:, 0], self.reach[0])
        high = np.maximum(problem.outcomes[:, -1], self.reach[1])
        if self.reach[0] == 0 < self.reach[1]:
            low[problem.mean > 0] = 0
        if self.reach[0] < 0 == self.reach[1]:
            high[problem.mean < 0] = 0
        allowed = self.allowed
        low = np.where(np.isfinite(allowed.low), allowed.low, low)
        high = np.where(np.isfinite(allowed.high), allowed.high, high)
        return np.c_[allowed.around(low)[0], allowed.around(high)[1]]

    def fixed_jumps(self, problem: DecisionProblem, effort: Effort) -> Floats:
        """Return both sides of the jumps that do not move with the outcome."""
        flagged = self._scan_three_outcomes(problem, self._ends(problem), effort)
        return flagged.sides[flagged.jump & flagged.fixed].ravel()

    def _scan_three_outcomes(
        self, problem: DecisionProblem, ends: Floats, effort: Effort
    ) -> FlaggedCells:
        """Scan the payoff of each row's lowest, middle and highest outcome."""
        outcomes = problem.outcomes
        three = outcomes[:, np.linspace(0, outcomes.shape[1] - 1, 3).astype(np.intp)]
        # A jump that moves with the outcome shows only for one well inside the range.
        margin = _MARGIN * np.minimum(np.ptp(ends, axis=1), np.ptp(three, axis=1))
        inside = three[:, 1].clip(ends[:, 0] + margin, ends[:, 1] - margin)
        rows = np.flatnonzero(inside != three[:, 1])
        nearest = np.abs(outcomes[rows] - inside[rows, None]).argmin(axis=1)
        three[rows, 1] = outcomes[rows, nearest]
        few = replace(problem, outcomes=three)
        return scan(few, ends, effort.cells, self.allowed.whole)

    def _ends_and_jumps(
        self, problem: DecisionProblem, ends: Floats, effort: Effort
    ) -> Floats:
        """Return each row's ends, and the actions that a scan flags between them."""
        flagged = self._scan_three_outcomes(problem, ends, effort)
        row, sides = [np.arange(len(ends)), flagged.row], [ends, flagged.sides]
        if len(moving := np.unique(flagged.row[flagged.jump & ~flagged.fixed])):
            every = problem.take(moving).thinned(_SCANNED)
            flagged = scan(
                every, ends[moving], effort.cells, self.allowed.whole, near_top=True
            )
            row.append(moving[flagged.row[flagged.jump]])
            sides.append(flagged.sides[flagged.jump])
        at = entries_by_row(np.concatenate(row), len(ends))
        return np.concatenate(sides)[at].reshape(len(ends), -1)

    def candidates(self, problem: DecisionProblem, effort: Effort) -> Floats:
        """Return each row's first candidates, which are allowed actions."""
        allowed, payoff, n_rows = self.allowed, problem.payoff, len(problem.outcomes)
        if (few := allowed.short_list) is not None:
            return allowed.clip(_columns([few], n_rows))
        low, high = np.hsplit(ends := self._ends(problem), 2)
        shares = np.linspace(0, 1, 2 + effort.even)
        plain = [
            problem.mean[:, None],
            evenly_spaced(problem.outcomes, 2 + effort.outcomes)[:, 1:-1],
            low * (1 - shares) + high * shares,
            self.spikes,
        ]
        corners = [
            self._ends_and_jumps(problem, ends, effort),
            _newsvendor_quantile(problem, effort.precision, allowed.whole).clip(
                low, high
            ),
            evenly_spaced(self.knots, effort.knots),
            *payoff.own_knots(**problem.values),
        ]
        sides = allowed.around(_columns(corners, n_rows))[: 1 + allowed.discrete]
        return np.hstack(
            [allowed.nearest(_columns(plain, n_rows).clip(low, high)), *sides]
        )


def _newsvendor_quantile(
    problem: DecisionProblem, precision: float, whole: bool
) -> Floats:
    """Return the newsvendor's quantile for the payoff's slopes around an exact action.

    Where it is the best, the values just to either side prove that at once.
    """
    tolerance = np.ones(1) if whole else precision * problem.mean_deviation / 2
    y, steps = problem.mean[:, None], np.outer(tolerance, [-1, 0, 1])
    with np.errstate(all="ignore"):
        short, exact, over = try_payoff(problem.payoff, y, y + steps, problem.values).T
        level = (exact - short) / (2 * exact - short - over)
    at = (problem.weights[:, :-1].cumsum(axis=1) < level[:, None]).sum(axis=1)
    return np.take_along_axis(problem.outcomes, at[:, None], 1) + steps


def _columns(parts: list[Floats], n_rows: int) -> Floats:
    """Join columns, of which some are the same for all rows."""
    wide = (np.atleast_2d(part) for part in parts)
    return np.hstack([np.broadcast_to(part, (n_rows, part.shape[1])) for part in wide])
