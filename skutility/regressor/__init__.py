"""The meta-estimator that makes any regressor earn more utility."""

from skutility.regressor._regressor import UtilityWeightedRegressor

__all__ = ["UtilityWeightedRegressor"]
