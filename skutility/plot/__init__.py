"""Displays in the manner of scikit-learn's. Drawing one needs matplotlib."""

from skutility.plot._cost_ratio import CostRatioDisplay
from skutility.plot._coverage import CoverageDisplay
from skutility.plot._decision import DecisionDisplay
from skutility.plot._mean_ranks import RankDisplay
from skutility.plot._ranking import UtilityCurveDisplay
from skutility.plot._relevance import RelevanceDisplay
from skutility.plot._reliability import ReliabilityDisplay
from skutility.plot._rules import RuleDisplay
from skutility.plot._ser import SERCurveDisplay
from skutility.plot._surface import UtilitySurfaceDisplay

__all__ = [
    "CostRatioDisplay",
    "CoverageDisplay",
    "DecisionDisplay",
    "RankDisplay",
    "RelevanceDisplay",
    "ReliabilityDisplay",
    "RuleDisplay",
    "SERCurveDisplay",
    "UtilityCurveDisplay",
    "UtilitySurfaceDisplay",
]
