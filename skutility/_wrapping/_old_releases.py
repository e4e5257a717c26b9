"""Two faults of scikit-learn 1.6 and 1.7 that would silently spoil a result."""

import traceback
from collections.abc import Mapping
from typing import Any

import sklearn
from sklearn.linear_model import BayesianRidge

from skutility._input import Floats, find_column
from skutility._wrapping._nesting import final_candidates
from skutility._wrapping._routing import routing_enabled


def weights_for(estimator: Any, weights: Floats | None) -> Floats | None:
    """Rescale the weights to a mean of 1 for the ``BayesianRidge`` of 1.6.

    It divides weighted squared errors by the number of rows, so its intervals would
    grow with the scale of the weights.
    """
    if weights is None or not sklearn.__version__.startswith("1.6"):
        return weights
    finals = final_candidates(estimator)
    affected = any(isinstance(final, BayesianRidge) for final in finals)
    return weights / weights.mean() if affected else weights


def check_score_gets(columns: Mapping[str, str | int | None], X: Any) -> None:
    """Refuse a fit in a cross-validation that will not pass its keywords on to score.

    ``columns`` maps each keyword to the column of X that may stand in for it, or None.

    Before 1.8, ``scoring=None`` does not see the requests of a pipeline's last step,
    nor those that depend on an estimator's parameters. An error in ``score`` would only
    become NaN, and a search would still pick a winner, so ``fit`` must raise it. Only
    the calling frame shows the scorer; these releases no longer change.
    """
    if not (sklearn.__version__.startswith(("1.6", "1.7")) and routing_enabled()):
        return
    frames = (frame for frame, _ in traceback.walk_stack(None))
    caller = next((f for f in frames if f.f_code.co_name == "_fit_and_score"), None)
    if caller is None or "score_params" not in (given := caller.f_locals):
        return
    scorers = getattr(given["scorer"], "_scorers", {"": given["scorer"]}).values()
    if not any(type(scorer).__name__ == "_PassthroughScorer" for scorer in scorers):
        return
    for name, column in columns.items():
        in_X = column is not None and find_column(X, column) is not None
        if not in_X and name not in given["score_params"]:
            raise ValueError(
                f"With scoring=None, scikit-learn {sklearn.__version__} does not pass "
                f"{name} on to score, so every score would be NaN. Upgrade to "
                "scikit-learn 1.8, or pass a scorer that requests it, such as "
                "make_utility_scorer(utility, exposure=True)"
                f".set_score_request({name}=True)."
            )
