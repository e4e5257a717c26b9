"""A scorer that passes on values for each row: prices, exposure and censoring."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.utils.metadata_routing import MetadataRequest

from skutility._input import as_mask, count_rows
from skutility._wrapping import consumes, fitted_layers, predict_with
from skutility.distribution import Distribution
from skutility.metrics._censoring import check_censored_is_given, scored_rows
from skutility.utility import Payoff, payoff_of, row_value


@dataclass(repr=False, eq=False)
class RowScorer:
    """Hands a row's own values to the metric, and to a ``predict`` that asks for them.

    What ``make_scorer`` returns can do neither: it shows the metric no X, and calls
    ``predict`` with X alone. Nor can it tell that a model needs ``censored``.
    """

    metric: Callable[..., float]
    sign: int
    options: dict[str, Any]
    exposure: bool
    requests: dict[str, Any] = field(default_factory=dict)

    def _payoffs(self) -> list[Payoff]:
        given = self.options.get("utility", [])
        return [
            payoff_of(u)
            for u in (given if isinstance(given, list | tuple) else [given])
        ]

    def _row_values(
        self, estimator: Any, X: Any, given: dict[str, Any]
    ) -> dict[str, Any]:
        """Return each value as it was given, or else from each target's column of X."""
        payoffs, n_rows, values = self._payoffs(), count_rows(X) or 0, {}
        for name in {name for payoff in payoffs for name in payoff.per_row}:
            values[name] = given.get(name)
            if values[name] is None:
                _refuse_bins(estimator, X, name)
                owner = next(p for p in payoffs if name in p.per_row)
                columns = (
                    (p if name in p.per_row else owner).per_row[name] for p in payoffs
                )
                values[name] = np.column_stack(
                    [row_value(name, None, c, n_rows, X) for c in columns]
                )
        return values

    def _takes(self, model: Any, name: str) -> bool:
        return _asks(model, name)

    def _predict(self, estimator: Any, X: Any, params: dict[str, Any]) -> Any:
        return predict_with(estimator, X, params)

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y_true: Any,
        sample_weight: Any = None,
        *,
        censored: Any = None,
        **given: Any,
    ) -> float:
        check_censored_is_given(estimator, censored)
        final = fitted_layers(estimator, same_units=True)[-1]
        asked = {k: v for k, v in given.items() if self._takes(final, k)}
        y_pred = self._predict(estimator, X, asked)
        values = self._row_values(estimator, X, given)
        if as_mask(censored, "censored", count_rows(y_true) or 0).any():
            y_true, sample_weight, _ = rows = scored_rows(
                y_true, censored, sample_weight
            )
            cut = isinstance(y_pred, Distribution)
            y_pred = rows.cut_off(y_pred) if cut else np.minimum(y_pred, rows.horizon)
        score = self.metric(
            y_true, y_pred, sample_weight=sample_weight, **self.options, **values
        )
        return self.sign * score

    def __repr__(self) -> str:
        return f"make_utility_scorer({self.metric.__name__})"

    def _accept_sample_weight(self) -> bool:
        # Private in scikit-learn, but a search with several scorers and weights calls
        # it on each, and fails without it.
        return True

    def set_score_request(self, **requests: Any) -> Self:
        """Say what to ask for under metadata routing, as on scikit-learn's scorers."""
        self.requests |= requests
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        names = [name for payoff in self._payoffs() for name in payoff.per_row]
        wanted = dict.fromkeys(
            [*names, "censored"] + ["exposure"] * self.exposure, True
        )
        # From 1.10 on, scikit-learn's own scorers request weights unless told not to.
        weights = get_config().get("enable_metadata_auto_requests") or None
        requests = wanted | {"sample_weight": weights} | self.requests
        for name, alias in requests.items():
            request.score.add_request(param=name, alias=alias)
        return request


def _refuse_bins(model: Any, X: Any, name: str) -> None:
    stops = isinstance(model, HistGradientBoostingRegressor) and callable(model.scoring)
    if stops and isinstance(X, np.ndarray) and X.dtype == np.uint8:
        raise ValueError(
            f"The utility needs {name} for each row, but early stopping in histogram "
            "boosting shows its scorer only the bins of X. Use scoring='loss' there, "
            "or choose max_iter in a search with this scorer."
        )


def _asks(model: Any, name: str) -> bool:
    return hasattr(model, "get_metadata_routing") and consumes(model, "predict", name)
