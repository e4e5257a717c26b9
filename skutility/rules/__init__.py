"""The readable model: a few if-then rules that are chosen for utility."""

from skutility.rules._regressor import UtilityRuleRegressor
from skutility.rules._rules import Rule as Rule

# Only this is public; the other name is for the plots.
__all__ = ["UtilityRuleRegressor"]
