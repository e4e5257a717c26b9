"""The table from which the residual model learns."""

import numbers
from typing import Any, NamedTuple, Self

import numpy as np

from skutility._cross_fitting._features import Features
from skutility._input import Floats, Indices
from skutility._statistics import root_mean_square
from skutility._wrapping import MAX_FOLDS, Training

# Fewer rows cannot show a pattern in their errors, and more would add only time.
_MIN_ROWS, _MAX_ROWS = 50, 50_000
# A splitter's models are taken to be fitted on this share of the rows.
_SPLITTER_SHARE = 2 / 3
# Trust falls from 1 to 0 as the out-of-fold forecasts' spread rises through these
# multiples of the spread of y, or of the final model's forecasts if that is larger.
_EXCESS_SPREAD = (1.1, 1.25)


class FoldForecasts(NamedTuple):
    """Training ``rows``, and the forecasts of models that were fitted without them.

    Rows with one label in ``clusters`` may be related, and ``folds`` tells which were
    held out together. ``models`` are the fold models that were kept.
    """

    rows: Indices
    forecast: Floats
    clusters: Indices
    folds: Indices
    models: tuple[Any, ...] = ()


class OutOfFoldData(NamedTuple):
    """The distinct held-out rows, in their original order.

    Attributes
    ----------
    features, categories
        What ``Features.read`` returns.
    forecast, in_sample_forecast
        The forecast of a fold's model, and that of the final model. Both are rates:
        they hold for an ``exposure`` of 1, which here is the median training exposure.
    censored_at
        The recorded value where ``y`` is imputed, and NaN elsewhere.
    weights
        Their mean is 1. Copies of a row are one entry, with the sum of their weights.
    clusters, folds
        As in ``FoldForecasts``. Standard errors are clustered on the former.
    index_of_row
        Each training row's entry, or −1 if it has none.
    trust
        A factor from 0 to 1 on all corrections.
    """

    features: Floats
    categories: Indices
    forecast: Floats
    in_sample_forecast: Floats
    y: Floats
    censored_at: Floats
    exposure: Floats
    weights: Floats
    clusters: Indices
    folds: Indices
    index_of_row: Indices
    trust: float = 1.0

    @classmethod
    def of(
        cls,
        held_out: FoldForecasts,
        model: Any,
        training: Training,
        features: Features,
        median_exposure: float,
    ) -> Self:
        n_rows = len(training.y)
        exposure = training.rows.exposure_of(slice(None), n_rows) / median_exposure
        # Copies of a row share a label if they have the same exposure too.
        labels = np.unique(training.first_copy + 1j * exposure, return_inverse=True)[1]
        kept, weights = _distinct(
            labels[held_out.rows], training.case_weights[held_out.rows]
        )
        rows, index_of_label = held_out.rows[kept], np.full(n_rows, -1)
        index_of_label[labels[rows]] = np.arange(len(rows))

        query, y, exposure = training.rows.take(rows), training.y[rows], exposure[rows]
        table, categories = features.read(model, query, len(rows))
        in_sample = query.forecast(model) / exposure
        # A fold that lacks a column's rare values may forecast absurdly far out. The
        # final model has seen them, so such errors tell nothing about its own.
        seen = np.r_[in_sample, y / exposure]
        low, high = seen.min() - np.ptp(seen), seen.max() + np.ptp(seen)
        data = cls(
            features=table,
            categories=categories,
            forecast=(held_out.forecast[kept] / exposure).clip(low, high),
            in_sample_forecast=in_sample,
            y=y,
            censored_at=training.censored_at[rows],
            exposure=exposure,
            weights=weights / weights.mean(),
            clusters=np.unique(held_out.clusters[kept], return_inverse=True)[1],
            folds=held_out.folds[kept],
            index_of_row=index_of_label[labels],
        )
        share = _SPLITTER_SHARE
        if isinstance(training.cv, numbers.Integral):
            share = 1 - 1 / min(int(training.cv), MAX_FOLDS)
        return data._replace(trust=_trust_in_fold_models(data, share))

    @property
    def can_show_patterns(self) -> bool:
        return len(self.y) >= _MIN_ROWS and bool(np.ptp(self.clusters))

    def rates(self) -> tuple[Floats, Floats]:
        """Return y / exposure, and its weights."""
        weights = self.weights * self.exposure
        return self.y / self.exposure, weights / weights.mean()


def _distinct(labels: Indices, weights: Floats) -> tuple[Indices, Floats]:
    """Sample rows that have a weight; return one for each label, and its weight."""
    kept = np.flatnonzero(weights)
    if len(kept) == 0:
        raise ValueError("cv held out no row with a positive sample_weight.")
    kept = np.sort(np.random.RandomState(0).permutation(kept)[:_MAX_ROWS])
    _, first, index = np.unique(labels[kept], return_index=True, return_inverse=True)
    return kept[first], np.bincount(index, weights[kept]).astype(np.float64)


def _trust_in_fold_models(data: OutOfFoldData, training_share: float) -> float:
    """Tell how far the fold models' errors stand for those of the final model.

    With hardly more rows than columns, fold models overfit far more than the final one.
    That shows in forecasts that scatter more than y does. It is certain if a fold has
    fewer rows than columns, and only the final model has more.
    """
    n_rows, n_columns = data.features.shape
    if n_rows * training_share <= n_columns < n_rows:
        return 0.0
    forecast = data.forecast.clip(*np.quantile(data.forecast, [0.01, 0.99]))
    out_of_fold, *others = (
        root_mean_square(values - values.mean())
        for values in (forecast, data.y / data.exposure, data.in_sample_forecast)
    )
    return float(np.interp(out_of_fold / (max(others) or 1.0), _EXCESS_SPREAD, [1, 0]))
