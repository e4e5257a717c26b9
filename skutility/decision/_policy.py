"""A fitted model's way from its rows to actions: a table, or else the search."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skutility._input import Floats
from skutility.decision._allowed import Allowed
from skutility.decision._cache import Table
from skutility.decision._search import QUICK, Search
from skutility.distribution import Family, Located, Source
from skutility.utility import Payoff, RowValues, take_values

# A table is dropped if it loses more expected utility against the search than this
# share of the payoff's own mean deviation.
_MAX_LOSS = 0.005
# Both are judged with the centre moved by these shares of the interquartile range. What
# the search gains by sitting on one of the quantiles that stand for a smooth
# distribution is then gone, as it is on real outcomes.
_SHIFTS = (-0.07, -0.03, 0.03, 0.07)


@dataclass(frozen=True)
class Policy:
    """Decides by the search; a table stands in for it wherever it is known to agree."""

    search: Search
    table: Table | None = None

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
        cached = replace(
            direct, table=Table.build(chart, family, direct.search, payoff)
        )
        rows = Located(slice(None), chart.sample[:, 0], chart.sample)
        exact, quick = (
            policy.decide(family, rows, payoff, {}) for policy in (direct, cached)
        )
        stakes = direct.search.cut(family(chart.sample), payoff, {})
        excess = stakes.each(exact) - stakes.worth(exact)[:, None]
        risk = (np.abs(excess) * stakes.weights).sum(axis=1).mean()
        iqr, losses = np.ptp(family(chart.sample).interval(0.5), axis=1), []
        for shift in _SHIFTS:
            places = np.c_[rows.forecast + shift * iqr, chart.sample[:, 1:]]
            stakes = direct.search.cut(family(places), payoff, {})
            worth = stakes.expected(np.c_[exact, quick])
            losses.append((worth[:, 0] - worth[:, 1]).mean())
        return cached if np.mean(losses) <= _MAX_LOSS * risk else direct

    def decide(
        self, family: Family, located: Located, payoff: Payoff, values: RowValues
    ) -> Floats:
        """Return each row's action; ties go towards its forecast."""
        _, forecast, places = located
        actions, left = np.empty(len(places)), np.arange(len(places))
        if self.table:
            actions = self.table.look_up(places).towards(forecast)
            left = np.flatnonzero(~self.table.covers(places))
        for part, distribution in family.in_blocks(places[left]):
            rows = left[part]
            own = take_values(values, rows)
            choice = self.search(distribution, payoff, forecast[rows], own, QUICK)
            actions[rows] = choice.towards(forecast[rows])
        return self.search.allowed.nearest(actions)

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
