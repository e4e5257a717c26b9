"""A fitted model's way from its rows to actions: a table, or else the search."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import Floats
from skutility.decision._allowed import Allowed
from skutility.decision._cache import Table
from skutility.decision._peaks import leader
from skutility.decision._search import QUICK, STEADY, Search
from skutility.distribution import Family, Located, Source
from skutility.utility import Payoff, RowValues, take_values

# A table is dropped if it loses more expected utility against the search than this
# share of the payoff's own mean deviation; from half of it on, its answers are checked.
_MAX_LOSS = 0.005
# Both are judged with the centre moved by these shares of the interquartile range. What
# the search gains by sitting on one of the quantiles that stand for a smooth
# distribution is then gone, as it is on real outcomes.
_SHIFTS = (-0.07, -0.03, 0.03, 0.07)


@dataclass(frozen=True)
class Policy:
    """Decides by the search; a table stands in for it wherever it is known to agree.

    Between two peaks, a few of the table's answers are tried on the row's own
    distribution. It ``checks`` all rows so where values between the answers are poor,
    as between whole numbers under a payoff with steps.
    """

    search: Search
    table: Table | None = None
    checks: bool = False

    @classmethod
    def fit(
        cls,
        source: Source,
        payoff: Payoff,
        allowed: Allowed,
        y: Floats,
        values: RowValues,
    ) -> Self:
        direct = cls(Search.for_target(payoff, allowed, y, values))
        chart, family = source.chart, source.family
        if chart is None or values or payoff.best_level() is not None:
            return direct
        table = Table.build(chart, family, direct.search, payoff)
        rows = Located(slice(None), chart.sample[:, 0], chart.sample)
        allowed = direct.search.allowed
        exact = direct.decide(family, rows, payoff, {}, allowed)
        stakes = direct.search.cut(family(chart.sample), payoff, {})
        excess = stakes.each(exact) - stakes.worth(exact)[:, None]
        risk = (np.abs(excess) * stakes.weights).sum(axis=1).mean()
        iqr = np.ptp(family(chart.sample).interval(0.5), axis=1)
        places = np.tile(chart.sample, (len(_SHIFTS), 1))
        places[:, 0] += np.outer(_SHIFTS, iqr).ravel()
        judge = direct.search.cut(family(places), payoff, {})
        for checks, loss in (False, _MAX_LOSS / 2), (True, _MAX_LOSS):
            cached = cls(direct.search, table, checks)
            both = np.c_[exact, cached.decide(family, rows, payoff, {}, allowed)]
            worth = judge.expected(np.tile(both, (len(_SHIFTS), 1))).mean(axis=0)
            if worth[1] >= worth[0] - loss * risk:
                return cached
        return direct

    def decide(
        self,
        family: Family,
        located: Located,
        payoff: Payoff,
        values: RowValues,
        allowed: Allowed,
    ) -> Floats:
        """Return each row's action; ties go towards its forecast.

        What is ``allowed`` by row takes the place of the range that ``fit`` saw.
        """
        _, forecast, places = located
        search = self.search.over(allowed) if allowed.by_row else self.search
        actions, left = np.empty(len(places)), np.arange(len(places))
        if self.table:
            choice, torn = self.table.look_up(places)
            actions = choice.towards(forecast)
            if len(rows := np.flatnonzero(torn | self.checks)):
                rivals = self.table.rivals(places[rows], actions[rows])
                actions[rows] = self._best_of(rivals, family, places[rows], payoff)
            actions = self.search.allowed.nearest(actions)
            # The best action of a wider range is the best of any part that holds it.
            known = self.table.covers(places) & self.search.covers(search.allowed)
            left = np.flatnonzero(~known | (search.allowed.clip(actions) != actions))
        effort = QUICK if values else STEADY
        for part, distribution in family.in_blocks(places[left]):
            own = take_values(values, rows := left[part])
            here, anchor = search.take(rows), forecast[rows]
            choice = here(distribution, payoff, anchor, own, effort)
            actions[rows] = choice.towards(anchor)
        return search.allowed.nearest(actions)

    def _best_of(
        self, rivals: Floats, family: Family, places: Floats, payoff: Payoff
    ) -> Floats:
        """Try each row's rivals on its own distribution; the first wins a tie."""
        rivals = self.search.allowed.nearest(rivals)
        actions, doubtful = rivals[:, 0].copy(), np.flatnonzero(np.ptp(rivals, axis=1))
        for part, distribution in family.in_blocks(places[doubtful]):
            tried = rivals[doubtful[part]]
            worth = self.search.cut(distribution, payoff, {}).expected(tried)
            actions[doubtful[part]] = leader(tried, worth, tried[:, :1])[0][:, 0]
        return actions

    def expect(
        self,
        family: Family,
        located: Located,
        payoff: Payoff,
        values: RowValues,
        actions: Floats,
    ) -> Floats:
        """Return the expected utility of each row's action."""
        return np.concatenate(
            [
                self.search.cut(part, payoff, take_values(values, rows)).worth(
                    actions[rows]
                )
                for rows, part in family.in_blocks(located.places)
            ]
        )
