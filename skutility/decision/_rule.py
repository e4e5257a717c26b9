"""How a fitted model decides: by a look-up table where safe, or by the search."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility._persistence import storable
from skutility.decision._allowed import Allowed
from skutility.decision._lookup import LookupTable
from skutility.decision._open_ends import check_bounded
from skutility.decision._penalty import Penalty
from skutility.decision._search import QUICK, STANDARD, Search
from skutility.decision._ties import nearest_best
from skutility.distribution import Family, Parameters, RowBlock
from skutility.utility import Payoff, RowValues, take_values

# A table is tested on at most this many training rows.
_TEST_ROWS = 200
# It is dropped if its regret against the search passes this share of the payoff's own
# mean deviation. From half of that on, each of its answers is verified.
_TABLE_TOLERANCE = 0.005
# The regret is measured on copies of each row, whose mean is moved by up to this share
# of the interquartile range. That removes what the search gains by sitting exactly on
# one of the quantiles that stand for a smooth distribution.
_COPIES, _JITTER = 4, 0.1


class Goal(NamedTuple):
    """The payoff, its per-row ``values`` such as prices, and the allowed actions."""

    payoff: Payoff
    values: RowValues
    allowed: Allowed

    def take(self, rows: Indices | slice) -> "Goal":
        return Goal(
            self.payoff, take_values(self.values, rows), self.allowed.take(rows)
        )


@storable
@dataclass(frozen=True)
class DecisionRule:
    """Decides by the search; a table stands in for it wherever it is known to agree.

    In a multimodal cell, a few of the table's answers are compared on the row's own
    distribution. With ``checks``, that is done for all rows: values between the
    answers may be poor, as between whole numbers under a payoff with steps.
    """

    search: Search
    table: LookupTable | None = None
    checks: bool = False

    @classmethod
    def fit(cls, goal: Goal, y: Floats, penalty: Penalty | None) -> Self:
        """Plan the search for a training target."""
        search = Search.for_target(goal.payoff, goal.allowed, y, goal.values)
        return cls(replace(search, penalty=penalty))

    def with_table(self, goal: Goal, family: Family, training: Parameters) -> Self:
        """Tabulate the search over the range of these parameters, if that is safe."""
        search, payoff = self.search, goal.payoff
        if goal.values or not (search.penalty or payoff.best_level() is None):
            # The answer depends on more than the parameters, or is a mere quantile.
            return self
        tested = training.take(slice(None, None, 1 + len(training) // _TEST_ROWS))
        distribution = family(tested)
        table = LookupTable.build(family, training, search, payoff, distribution)
        exact = check_bounded(search(distribution, payoff, {}, STANDARD))
        problem = search.problem(distribution, payoff, {})
        excess = problem.payoffs(exact) - problem.expected_utility(exact)[:, None]
        deviation = (np.abs(excess) * problem.weights).sum(axis=1).mean()

        copies = Parameters.concatenate([tested] * _COPIES)
        iqr = np.tile(np.ptp(distribution.interval(0.5), axis=1), _COPIES)
        copies.mean += iqr * np.linspace(-_JITTER, _JITTER, len(copies))
        jittered = search.problem(family(copies), payoff, {})
        block = RowBlock(slice(None), tested.mean, family, tested)
        for checks, regret in (False, _TABLE_TOLERANCE / 2), (True, _TABLE_TOLERANCE):
            rule = replace(self, table=table, checks=checks)
            both = np.c_[exact, rule.decide(block, Goal(payoff, {}, search.allowed))]
            searched, looked_up = jittered.objective(np.tile(both, (_COPIES, 1))).mean(
                axis=0
            )
            if looked_up >= searched - regret * deviation:
                return rule
        return self

    def decide(self, block: RowBlock, goal: Goal) -> Floats:
        """Return each row's action. Limits by row replace those that ``fit`` saw."""
        payoff, values, allowed = goal
        search = self.search.over(allowed) if allowed.by_row else self.search
        parameters, effort = block.parameters, QUICK if values else STANDARD
        actions, unanswered = np.empty(len(parameters)), np.arange(len(parameters))
        if table := self.table:
            actions = self._verified(table, *table.look_up(parameters), block, payoff)
            unanswered = self._unanswered(table, parameters, actions, search.allowed)
        for part, distribution in block.family.in_blocks(parameters.take(unanswered)):
            own = take_values(values, rows := unanswered[part])
            actions[rows] = search.take(rows)(distribution, payoff, own, effort)
        return search.allowed.nearest(check_bounded(actions))

    def expected_utility(self, block: RowBlock, goal: Goal, actions: Floats) -> Floats:
        """Return the expected utility of each row's action."""
        result = np.empty(len(actions))
        for rows, part in block.family.in_blocks(block.parameters):
            problem = self.search.problem(
                part, goal.payoff, take_values(goal.values, rows)
            )
            result[rows] = problem.expected_utility(actions[rows])
        return result

    def _unanswered(
        self,
        table: LookupTable,
        parameters: Parameters,
        actions: Floats,
        allowed: Allowed,
    ) -> Indices:
        """Return the rows that the table does not cover, or whose limits it breaks."""
        # The best action of a wider range is the best of any part that holds it.
        known = table.covers(parameters) & self.search.covers(allowed)
        return np.flatnonzero(~(known & (allowed.clip(actions) == actions)))

    def _verified(
        self,
        table: LookupTable,
        actions: Floats,
        multimodal: Mask,
        block: RowBlock,
        payoff: Payoff,
    ) -> Floats:
        """Where in doubt, compare the table's answers on the row's own distribution."""
        nearest, known = self.search.allowed.nearest, ~np.isnan(actions)
        if len(rows := np.flatnonzero((multimodal | self.checks) & known)):
            options = nearest(
                table.alternatives(block.parameters.take(rows), actions[rows])
            )
            differ = np.ptp(options, axis=1) > 0
            rows, options = rows[differ], options[differ]
            for part, distribution in block.family.in_blocks(
                block.parameters.take(rows)
            ):
                tried = options[part]
                utility = self.search.problem(distribution, payoff, {}).objective(tried)
                actions[rows[part]] = nearest_best(tried, utility, tried[:, :1])
        actions[known] = nearest(actions[known])
        return actions
