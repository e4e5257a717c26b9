"""Splitting data and comparing models when a few rare values matter."""

from skutility.model_selection._compare import compare_predictions
from skutility.model_selection._group_split import TargetStratifiedGroupKFold
from skutility.model_selection._predictions import (
    check_predictions,
    naming,
)
from skutility.model_selection._ranges import (
    BestRange,
    Lines,
    best_ranges,
    cost_ratio_lines,
    cost_ratio_ranges,
    miss_weight_lines,
    miss_weight_ranges,
)
from skutility.model_selection._report import PredictionComparison
from skutility.model_selection._significance import alike_runs
from skutility.model_selection._split import (
    RepeatedTargetStratifiedKFold,
    TargetStratifiedKFold,
)
from skutility.model_selection._study import compare_estimators
from skutility.model_selection._study_report import EstimatorComparison
from skutility.model_selection._wording import (
    aligned,
    conditions,
)

# Only these are public; the other names are for the other packages.
__all__ = [
    "BestRange",
    "EstimatorComparison",
    "PredictionComparison",
    "RepeatedTargetStratifiedKFold",
    "TargetStratifiedGroupKFold",
    "TargetStratifiedKFold",
    "compare_estimators",
    "compare_predictions",
    "cost_ratio_ranges",
    "miss_weight_ranges",
]
