"""Splitting data and comparing models when a few rare values matter."""

from skutility.model_selection._compare import compare_predictions
from skutility.model_selection._ranges import (
    BestRange,
    cost_ratio_ranges,
    miss_weight_ranges,
)
from skutility.model_selection._report import PredictionComparison
from skutility.model_selection._split import TargetStratifiedKFold

__all__ = [
    "BestRange",
    "PredictionComparison",
    "TargetStratifiedKFold",
    "compare_predictions",
    "cost_ratio_ranges",
    "miss_weight_ranges",
]
