"""The score of a whole distribution, for scikit-learn's model selection."""

import copy
import inspect
from typing import Any

from skutility.metrics._crps import crps
from skutility.metrics._forecast import predicted_distribution
from skutility.metrics._row_scorer import RowScorer
from skutility.utility import RelevanceSource, relevance_curve


class DistributionScorer(RowScorer):
    """Hands the metric what ``predict_distribution`` gives."""

    def _takes(self, model: Any, name: str) -> bool:
        method = getattr(model, "predict_distribution", None)
        named = method is not None and name in inspect.signature(method).parameters
        return named or super()._takes(model, name)

    def _predict(self, estimator: Any, X: Any, params: dict[str, Any]) -> Any:
        return predicted_distribution(estimator, X, params)

    def __repr__(self) -> str:
        relevance = self.options["relevance"]
        return f"make_crps_scorer({'' if relevance is None else repr(relevance)})"


def make_crps_scorer(relevance: RelevanceSource | None = None) -> Any:
    """Make a scorer of distributions for ``GridSearchCV`` and its like.

    It scores any model with ``predict_distribution``, also as the last step of a
    pipeline, as the best estimator of a search, or frozen. Under metadata routing it
    requests ``exposure`` and ``censored`` by itself. It requests sample weights as
    scikit-learn's scorers do: before scikit-learn 1.10, you must call
    ``set_score_request(sample_weight=True)``.

    Read more in the :doc:`guide </distributions>`.

    Parameters
    ----------
    relevance : relevance transformer or Utility, default=None
        As in :func:`crps`. It is validated immediately, because a search turns an error
        in its scorer into NaN scores. The scorer keeps its own copy.

    Returns
    -------
    scorer : callable
        ``scorer(estimator, X, y)`` is the negative of :func:`crps`: higher is better.

    See Also
    --------
    skutility.crps : The metric, with its definition and references.
    skutility.make_utility_scorer : A scorer of point predictions.

    Examples
    --------
    >>> from skutility import ControlPointRelevance, make_crps_scorer
    >>> class Coin:
    ...     def predict_distribution(self, X):
    ...         return [[0, 4]] * len(X)
    >>> make_crps_scorer()(Coin(), [[0]], [1])
    -1.0
    >>> high = ControlPointRelevance([(1, 0), (3, 1)])
    >>> round(make_crps_scorer(high)(Coin(), [[0]], [1]), 9)
    -0.5
    """
    if relevance is not None:
        relevance_curve(relevance, "crps")
    options = {"relevance": copy.deepcopy(relevance)}
    return DistributionScorer(crps, -1, options, exposure=True)
