"""The decision step, which joins each row's distribution to a decision rule."""

from dataclasses import dataclass, replace

import numpy as np

from skutility._input import Floats
from skutility._persistence import storable
from skutility._statistics import root_mean_square
from skutility._updates import AdjustedFamily
from skutility._wrapping import Query, Training
from skutility.decision import DecisionRule, Goal, Penalty
from skutility.distribution import CERTAIN, Parameters, RowBlock
from skutility.regressor._distribution_regressor import DistributionRegressor
from skutility.regressor._duplicates import forecast_earns_more
from skutility.regressor._limits import ActionLimits


@storable
@dataclass(frozen=True)
class DecisionStep:
    """Predicts the action of highest expected utility."""

    distribution: DistributionRegressor
    rule: DecisionRule

    def predict(self, query: Query, goal: Goal) -> Floats:
        blocks = self.distribution._blocks(query)
        return np.concatenate([self._decide(b, goal.take(b.rows)) for b in blocks])

    def predict_utility(self, query: Query, goal: Goal) -> Floats:
        results = []
        for block in self.distribution._blocks(query):
            own = goal.take(block.rows)
            results.append(
                self.rule.expected_utility(block, own, self._decide(block, own))
            )
        return np.concatenate(results)

    def _decide(self, block: RowBlock, goal: Goal) -> Floats:
        # The table holds the decisions for the distributions before any update.
        is_updated = isinstance(block.family, AdjustedFamily)
        rule = replace(self.rule, table=None) if is_updated else self.rule
        return rule.decide(block, goal)


@storable
@dataclass(frozen=True)
class ForecastStep(DecisionStep):
    """Predicts the wrapped model's forecast, where decisions would do no good.

    A list of choices still needs a decision, since it may not be in the units of y.
    """

    has_action_bounds: bool

    def _decide(self, block: RowBlock, goal: Goal) -> Floats:
        if goal.allowed.discrete:
            return super()._decide(block, goal)
        actions = goal.allowed.nearest(block.forecast)
        rows = np.flatnonzero(actions != block.forecast)
        if self.has_action_bounds and len(rows):
            # The nearest limit may not be the best action, if the forecast comes true.
            forecast = block.forecast[rows]
            certain = RowBlock(
                slice(None), forecast, CERTAIN, Parameters(mean=forecast)
            )
            actions[rows] = replace(self.rule, table=None).decide(
                certain, goal.take(rows)
            )
        return actions


def fit_decision_step(
    distribution: DistributionRegressor,
    out_of_fold: RowBlock | None,
    training: Training,
    goal: Goal,
    max_regret: float,
    limits: ActionLimits,
) -> DecisionStep:
    """Plan the search, and tabulate it for distributions like the out-of-fold ones."""
    rows, y = np.flatnonzero(training.case_weights), training.counted_y
    weights = training.case_weights[rows]
    std = root_mean_square(y - np.average(y, weights=weights), weights)
    penalty = Penalty(max_regret, std) if max_regret and std else None
    rule = DecisionRule.fit(goal.take(rows), y, penalty)
    if out_of_fold:
        rule = rule.with_table(goal, out_of_fold.family, out_of_fold.parameters)

    step = DecisionStep(distribution, rule)
    fallback = ForecastStep(distribution, rule, limits.action_bounds is not None)
    if not np.ptp(y) or forecast_earns_more(
        step.predict, fallback.predict, training, goal
    ):
        return fallback
    return step
