"""A fitted model's way from its rows to actions: a table, or else the search."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility.decision._allowed import Allowed
from skutility.decision._lookup import LookupTable
from skutility.decision._open_ends import check_bounded
from skutility.decision._penalty import Penalty
from skutility.decision._search import QUICK, STEADY, Search
from skutility.decision._ties import nearest_best
from skutility.distribution import Family, Located, Source
from skutility.utility import Payoff, RowValues, take_values

# A table is dropped if it loses more expected utility against the search than this
# share of the payoff's own mean deviation; from half of it on, its answers are checked.
_MAX_LOSS = 0.005
# Both are judged on copies of each row, with the mean moved by up to this share of the
# interquartile range. What the search gains by sitting on one of the quantiles that
# stand for a smooth distribution is then gone, as it is on real outcomes.
_COPIES, _SHIFT = 4, 0.1


@dataclass(frozen=True)
class DecisionRule:
    """Decides by the search; a table stands in for it wherever it is known to agree.

    Between two peaks, a few of the table's answers are tried on the row's own
    distribution. It ``checks`` all rows so where values between the answers are poor,
    as between whole numbers under a payoff with steps.
    """

    search: Search
    table: LookupTable | None = None
    checks: bool = False

    @classmethod
    def fit(
        cls,
        source: Source,
        payoff: Payoff,
        allowed: Allowed,
        y: Floats,
        values: RowValues,
        penalty: Penalty | None,
    ) -> Self:
        search = Search.for_target(payoff, allowed, y, values)
        direct = cls(replace(search, penalty=penalty))
        chart, family = source.chart, source.family
        if chart is None or values or not (penalty or payoff.best_level() is None):
            return direct
        rows = Located(slice(None), chart.sample[:, 0], chart.sample)
        allowed, sample = direct.search.allowed, family(chart.sample)
        table = LookupTable.build(chart, family, direct.search, payoff, sample)
        exact = check_bounded(direct.search(sample, payoff, {}, STEADY))
        stakes = direct.search.cut(sample, payoff, {})
        excess = stakes.each(exact) - stakes.worth(exact)[:, None]
        risk = (np.abs(excess) * stakes.weights).sum(axis=1).mean()
        iqr = np.ptp(sample.interval(0.5), axis=1)
        places = np.tile(chart.sample, (_COPIES, 1))
        places[:, 0] += np.tile(iqr, _COPIES) * np.linspace(
            -_SHIFT, _SHIFT, len(places)
        )
        judge = direct.search.cut(family(places), payoff, {})
        for checks, loss in (False, _MAX_LOSS / 2), (True, _MAX_LOSS):
            cached = cls(direct.search, table, checks)
            both = np.c_[exact, cached.decide(family, rows, payoff, {}, allowed)]
            worth = judge.expected(np.tile(both, (_COPIES, 1))).mean(axis=0)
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
        """Return each row's action.

        What is ``allowed`` by row takes the place of the range that ``fit`` saw.
        """
        places, effort = located.places, QUICK if values else STEADY
        search = self.search.over(allowed) if allowed.by_row else self.search
        actions, left = np.empty(len(places)), np.arange(len(places))
        if table := self.table:
            found = table.look_up(places)
            actions = self._checked(table, *found, family, places, payoff)
            left = self._unanswered(table, places, actions, search.allowed)
        for part, distribution in family.in_blocks(places[left]):
            own = take_values(values, rows := left[part])
            actions[rows] = search.take(rows)(distribution, payoff, own, effort)
        return search.allowed.nearest(check_bounded(actions))

    def _unanswered(
        self, table: LookupTable, places: Floats, actions: Floats, allowed: Allowed
    ) -> Indices:
        """Return the rows that the table does not cover, or whose limits it breaks."""
        # The best action of a wider range is the best of any part that holds it.
        known = table.covers(places) & self.search.covers(allowed)
        return np.flatnonzero(~(known & (allowed.clip(actions) == actions)))

    def _checked(
        self,
        table: LookupTable,
        actions: Floats,
        multimodal: Mask,
        family: Family,
        places: Floats,
        payoff: Payoff,
    ) -> Floats:
        """Where in doubt, try the table's alternatives on the row's distribution."""
        nearest, known = self.search.allowed.nearest, ~np.isnan(actions)
        if len(rows := np.flatnonzero((multimodal | self.checks) & known)):
            options = nearest(table.alternatives(places[rows], actions[rows]))
            differ = np.ptp(options, axis=1) > 0
            rows, options = rows[differ], options[differ]
            for part, distribution in family.in_blocks(places[rows]):
                tried = options[part]
                worth = self.search.cut(distribution, payoff, {}).expected(tried)
                actions[rows[part]] = nearest_best(tried, worth, tried[:, :1])
        actions[known] = nearest(actions[known])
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
