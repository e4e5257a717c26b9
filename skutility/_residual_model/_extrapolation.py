"""Allow for rows beyond a column's training range, or in a category that is new."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility._persistence import storable
from skutility._residual_model._mean import MeanFit
from skutility._residual_model._shrinkage import shrunk_slope
from skutility._residual_model._transformation import TransformationModel
from skutility._statistics import root_mean_square, winsorise

# Beyond a column's training range, corrections decay to 1/e over twice the width of its
# outer 5%. That is soon after a last date, and slowly in a thin tail.
_OUTER_SHARE = 0.05
# Far beyond the range, a row's variance grows by at least this share.
_ADDED_VARIANCE = 0.3
# A new category is assumed to add the whole variance between categories. That prior
# counts as this many rows.
_PRIOR_ROWS = 20


@storable
@dataclass(frozen=True)
class Extrapolation:
    """Decays the corrections outside the training rows, and adds variance there.

    Sizes are on the transformed scale of y. The first three arrays have the shape
    (2, n_columns), for the low and the high end.

    Attributes
    ----------
    ends, decay_lengths
        The training range, and the distance past it at which the decay is 1/e.
    decaying_shares
        The share of the corrections that decays: what the rows at that end had in
        common.
    correction_size
        The root mean square of the corrections. What decays becomes variance instead.
    missed_trend
        The error for each unit past an end, of a model that follows no trend.
    category_deviation, category_shares
        For each categorical variable, the standard deviation that a new category adds,
        and the share of the corrections that it loses.
    """

    ends: Floats
    decay_lengths: Floats
    decaying_shares: Floats
    correction_size: float
    missed_trend: Floats
    category_deviation: Floats
    category_shares: Floats

    @classmethod
    def fit(cls, mean: MeanFit, rate: Floats, family: TransformationModel) -> Self:
        """Learn from the out-of-fold data of ``mean``, whose final rates are given."""
        data, clip = mean.data, mean.model.range.clip
        corrected, forecast, in_sample = (
            family.transform(data.exposure * values)
            for values in (rate, clip(data.forecast), clip(data.in_sample_forecast))
        )
        corrections, n_columns = corrected - forecast, data.features.shape[1]
        ends, lengths, shares = np.zeros((3, 2, n_columns))
        trend, trend_past_fold = np.zeros(n_columns), np.zeros(len(rate))
        folds = [data.folds == fold for fold in np.unique(data.folds)]
        for index, column in enumerate(np.asfortranarray(data.features).T):
            known = np.isfinite(column)
            values = column[known]
            if not len(values) or not (span := np.ptp(values)):
                ends[:, index], lengths[:, index] = (-np.inf, np.inf), 1.0
                continue
            levels = 0, _OUTER_SHARE, 1 - _OUTER_SHARE, 1
            low, lower, upper, high = np.quantile(values, levels)
            ends[:, index] = low, high
            widths = np.maximum([lower - low, high - upper], _OUTER_SHARE * span)
            lengths[:, index] = 2 * widths
            for side, outer in enumerate([column <= lower, column >= upper]):
                size = root_mean_square(corrections[outer]) or 1.0
                shares[side, index] = (corrections[outer].mean() / size) ** 2
            centred = (values - values.mean()) / span
            trend[index] = corrected[known] @ centred / (centred @ centred) / span
            for out in folds:
                if len(rest := column[known & ~out]):
                    own = column[known & out]
                    beyond = own - own.clip(rest.min(), rest.max())
                    trend_past_fold[known & out] += trend[index] * beyond
        # For a row beyond its fold's range, a model that follows trends forecasts the
        # same with and without having seen it. Trees miss the whole trend.
        rows = np.arange(len(rate))
        trend *= shrunk_slope(trend_past_fold, in_sample - forecast, data.weights, rows)

        errors = winsorise(family.transform(data.y) - corrected)
        size = root_mean_square(corrections)
        between = np.array([_between(corrections, c) for c in data.categories.T])
        return cls(
            ends=ends,
            decay_lengths=lengths,
            decaying_shares=shares,
            correction_size=size,
            missed_trend=trend,
            category_deviation=_category_deviation(
                data.categories, folds, corrected, errors
            ),
            category_shares=(between / (size or 1)) ** 2,
        )

    def predict(
        self, features: Floats, categories: Indices, variance: Floats
    ) -> tuple[Floats, Floats]:
        """Return the share of each row's corrections that is kept, and added variance.

        ``variance`` is what each row would have if it were like the training rows.
        """
        is_new = categories < 0
        kept = (1 - is_new * self.category_shares).prod(axis=1)
        added = is_new @ self.category_deviation**2
        outside = (features < self.ends[0]) | (features > self.ends[1])
        if len(rows := np.flatnonzero(outside.any(axis=1))):
            values = np.nan_to_num(features[rows], posinf=1e300, neginf=-1e300)
            beyond = np.abs(values - values.clip(*self.ends)) * outside[rows]
            is_high = values > self.ends[1]
            length = np.where(is_high, self.decay_lengths[1], self.decay_lengths[0])
            share = np.where(is_high, self.decaying_shares[1], self.decaying_shares[0])
            beyond = np.minimum(beyond, 1e4 * length)
            decayed = -np.expm1(-((beyond / length) ** 2))
            kept[rows] *= (1 - decayed * share).prod(axis=1)
            added[rows] += variance[rows] * decayed.max(axis=1) * _ADDED_VARIANCE
            added[rows] += ((beyond * self.missed_trend) ** 2).sum(axis=1)
        return kept, added


def _category_deviation(
    categories: Indices, folds: list[Mask], mean: Floats, errors: Floats
) -> Floats:
    """Return the standard deviation that a new category adds, for each variable.

    At most it is that between the known categories. Other features may make up for a
    part of it, which shows in the rows whose category was new to their fold.
    """
    deviations = np.array([_between(mean, column) for column in categories.T])
    at_most = np.zeros(len(mean))
    for column, deviation in zip(categories.T, deviations, strict=True):
        for out in folds if len(folds) > 1 else []:
            at_most[out] += deviation**2 * ~np.isin(column[out], column[~out])
    if not (count := np.count_nonzero(at_most)):
        return deviations
    observed = at_most @ (errors**2 - np.mean(errors**2)) / (at_most @ at_most)
    share = (count * observed + _PRIOR_ROWS) / (count + _PRIOR_ROWS)
    return deviations * np.clip(share, 0, 1) ** 0.5


def _between(values: Floats, labels: Indices) -> float:
    """Return the deviation between the labels' true means, as in a one-way ANOVA."""
    labels = np.unique(labels, return_inverse=True)[1]
    counts = np.bincount(labels)
    within = values - (np.bincount(labels, values) / counts)[labels]
    noise = within @ within / max(len(values) - len(counts), 1)
    return float(max(values.var() - noise, 0) ** 0.5)
