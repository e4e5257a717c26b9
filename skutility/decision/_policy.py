"""A fitted model's way from its rows to actions: a table, or else the search."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skutility._input import Floats
from skutility.decision._allowed import Allowed
from skutility.decision._cache import Table
from skutility.decision._search import QUICK, STEADY, Search
from skutility.distribution import Family, Located, Source
from skutility.utility import Payoff, RowValues, take_values

# A table is dropped if it loses more expected utility against the search than this
# share of the payoff's own mean deviation.
_MAX_LOSS = 0.005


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
        stakes = direct.search.cut(family(chart.sample), payoff, {})
        exact, quick = (
            policy.decide(family, rows, payoff, {}) for policy in (direct, cached)
        )
        worth = stakes.expected(np.c_[exact, quick])
        risk = (np.abs(stakes.each(exact) - worth[:, :1]) * stakes.weights).sum(axis=1)
        agrees = (worth[:, 0] - worth[:, 1]).mean() <= _MAX_LOSS * risk.mean()
        return cached if agrees else direct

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
            own, effort = take_values(values, rows), QUICK if values else STEADY
            choice = self.search(distribution, payoff, forecast[rows], own, effort)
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
