"""The readable model: a few if-then rules that are chosen for utility."""

from skutility.rules._digits import written
from skutility.rules._regressor import UtilityRuleRegressor
from skutility.rules._rules import (
    Rule,
    missing_note,
    utility_texts,
)

# Only this is public; the other names are for the plots.
__all__ = ["UtilityRuleRegressor"]
