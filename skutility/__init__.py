"""Utility-based regression for scikit-learn."""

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
    "BoxplotRelevance",
    "ControlPointRelevance",
    "CustomUtility",
    "FunctionRelevance",
    "InterpolatedUtility",
    "KDERelevance",
    "SigmoidRelevance",
    "Utility",
    "make_utility_scorer",
    "mean_utility",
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
