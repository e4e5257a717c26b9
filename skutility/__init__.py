"""Utility-based regression for scikit-learn."""

from skutility.decision import best_prediction
from skutility.metrics import (
    make_utility_scorer,
    mean_utility,
    normalized_utility,
    relevance_weighted_mae,
    relevance_weighted_rmse,
    ser_curve,
    sera,
    total_benefit,
    total_cost,
    total_utility,
    utility_fbeta,
    utility_pr_auc,
    utility_pr_curve,
    utility_precision,
    utility_ratio,
    utility_recall,
    utility_roc_auc,
    utility_roc_curve,
)
from skutility.model_selection import (
    BestRange,
    PredictionComparison,
    TargetStratifiedKFold,
    compare_predictions,
    cost_ratio_ranges,
    miss_weight_ranges,
)
from skutility.regressor import UtilityWeightedRegressor
from skutility.relevance import (
    BoxplotRelevance,
    ControlPointRelevance,
    FunctionRelevance,
    KDERelevance,
    SigmoidRelevance,
)
from skutility.utility import CustomUtility, InterpolatedUtility, Utility

__version__ = "0.1.0"

__all__ = [
    "BestRange",
    "BoxplotRelevance",
    "ControlPointRelevance",
    "CustomUtility",
    "FunctionRelevance",
    "InterpolatedUtility",
    "KDERelevance",
    "PredictionComparison",
    "SigmoidRelevance",
    "TargetStratifiedKFold",
    "Utility",
    "UtilityWeightedRegressor",
    "best_prediction",
    "compare_predictions",
    "cost_ratio_ranges",
    "make_utility_scorer",
    "mean_utility",
    "miss_weight_ranges",
    "normalized_utility",
    "relevance_weighted_mae",
    "relevance_weighted_rmse",
    "ser_curve",
    "sera",
    "total_benefit",
    "total_cost",
    "total_utility",
    "utility_fbeta",
    "utility_pr_auc",
    "utility_pr_curve",
    "utility_precision",
    "utility_ratio",
    "utility_recall",
    "utility_roc_auc",
    "utility_roc_curve",
]
