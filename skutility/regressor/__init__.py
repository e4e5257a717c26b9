"""The two meta-estimators, which put the other packages together.

Start with ``UtilityWeightedRegressor.fit`` in ``_utility_regressor``. It fits the
utility, a ``DistributionRegressor`` and a ``DecisionStep``. ``_method`` chooses where
the distribution comes from, and ``_censoring`` imputes censored values before that.
"""

from skutility.regressor._decision_step import DecisionStep, ForecastStep
from skutility.regressor._distribution_regressor import DistributionRegressor
from skutility.regressor._limits import ActionLimits
from skutility.regressor._method import ConstantModel, ParameterModel
from skutility.regressor._utility_regressor import UtilityWeightedRegressor

# Only these are public; the other names are for the readers of stored objects.
__all__ = ["DistributionRegressor", "UtilityWeightedRegressor"]
