"""Try the decisions on a catalogue, whose new rows repeat the training rows."""

from typing import TYPE_CHECKING, Any

from skutility._wrapping import Training
from skutility.metrics import mean_utility
from skutility.utility import RowValues, payoff_of, take_values

if TYPE_CHECKING:
    from skutility.regressor._regressor import UtilityWeightedRegressor


def loses_on_repeats(
    regressor: "UtilityWeightedRegressor", training: Training, values: RowValues
) -> bool:
    """Tell whether decisions, which take all rows for new, harm a catalogue."""
    rows, policy, allowed = training.catalogue, regressor._policy_, regressor._allowed_
    if not len(rows) or policy is None or allowed.discrete:
        return False
    utility, source = regressor.utility_, regressor._source_
    own: dict[str, Any] = take_values(values, rows)
    located = next(source.locate(regressor.estimator_, training.rows.take(rows)))
    decided = policy.decide(source.family, located, payoff_of(utility), own)
    ours, plain = (
        mean_utility(training.y[rows], actions, utility=utility, **own)
        for actions in (decided, allowed.nearest(located.forecast))
    )
    return bool(ours < plain)
