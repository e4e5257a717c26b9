"""Metrics, curves and scorers. None of them fits a relevance on ``y_true``."""

from skutility._persistence import publish
from skutility.metrics._alarms import alarm_table
from skutility.metrics._censoring import check_censored_is_given, scored_rows
from skutility.metrics._crps import crps
from skutility.metrics._crps_scorer import DistributionScorer, make_crps_scorer
from skutility.metrics._errors import (
    relevance_weighted_mae,
    relevance_weighted_rmse,
    ser_curve,
    sera,
)
from skutility.metrics._events import utility_fbeta, utility_precision, utility_recall
from skutility.metrics._forecast import predicted_distribution
from skutility.metrics._options import check_options
from skutility.metrics._ranking import (
    utility_pr_auc,
    utility_pr_curve,
    utility_roc_auc,
    utility_roc_curve,
)
from skutility.metrics._row_scorer import RowScorer
from skutility.metrics._scorer import make_utility_scorer
from skutility.metrics._skill import (
    best_constant_for,
    utility_skill,
)
from skutility.metrics._tolerance import (
    tolerance_fbeta,
    tolerance_precision,
    tolerance_recall,
)
from skutility.metrics._totals import (
    mean_utility,
    normalized_utility,
    total_benefit,
    total_cost,
    total_utility,
    utility_ratio,
)

# Only these are public; the other names are for the other packages.
__all__ = [
    "alarm_table",
    "crps",
    "make_crps_scorer",
    "make_utility_scorer",
    "mean_utility",
    "normalized_utility",
    "relevance_weighted_mae",
    "relevance_weighted_rmse",
    "ser_curve",
    "sera",
    "tolerance_fbeta",
    "tolerance_precision",
    "tolerance_recall",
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
    "utility_skill",
]

# A fitted search holds its scorer.
publish(__name__, ["DistributionScorer", "RowScorer"])
