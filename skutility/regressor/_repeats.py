"""Trust the forecast on a catalogue, whose new rows repeat the training rows."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from skutility._input import Floats
from skutility._wrapping import Training
from skutility.decision import Allowed
from skutility.distribution import ConstantSource, Located
from skutility.metrics import mean_utility
from skutility.utility import RowValues, payoff_of, take_values

if TYPE_CHECKING:
    from skutility.regressor._regressor import UtilityWeightedRegressor


def trusted(
    regressor: "UtilityWeightedRegressor",
    forecast: Floats,
    values: RowValues,
    allowed: Allowed,
) -> Floats:
    """Return the forecast or, past ``action_bounds``, what is best if it comes true."""
    actions, policy = allowed.nearest(forecast), regressor._policy_
    rows = np.flatnonzero(actions != forecast)
    if policy and regressor._limits_ and len(rows):
        actions[rows] = replace(policy, table=None).decide(
            ConstantSource.family,
            Located(slice(None), forecast[rows], forecast[rows, None]),
            payoff_of(regressor.utility_),
            take_values(values, rows),
            allowed.take(rows),
        )
    return actions


def loses_on_repeats(
    regressor: "UtilityWeightedRegressor",
    training: Training,
    values: RowValues,
    allowed: Allowed,
) -> bool:
    """Tell whether decisions, which take all rows for new, harm a catalogue."""
    rows, policy = training.catalogue, regressor._policy_
    if not len(rows) or policy is None or allowed.discrete:
        return False
    utility, source, allowed = (
        regressor.utility_,
        regressor._source_,
        allowed.take(rows),
    )
    own: dict[str, Any] = take_values(values, rows)
    located = next(source.locate(regressor.estimator_, training.rows.take(rows)))
    decided = policy.decide(source.family, located, payoff_of(utility), own, allowed)
    ours, plain = (
        mean_utility(training.y[rows], actions, utility=utility, **own)
        for actions in (decided, trusted(regressor, located.forecast, own, allowed))
    )
    return bool(ours < plain)
