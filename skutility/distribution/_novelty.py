"""Rows past the end of a column, or in a category that training did not have."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import Floats, Indices, Mask
from skutility.distribution._evidence import Cases, gain, size_of, tamed

_Map = Callable[[Floats], Floats]

# The share of the cases that make up a column's end. What they taught has faded to 1/e
# at twice their width past it: soon after a last date, and slowly in a thin tail.
_END = 0.05
# The variance of a row far past an end is at least this much larger.
_DOUBT = 0.3
# Until this many cases have shown otherwise, a new category costs its whole effect.
_PRIOR_CASES = 20


@dataclass(frozen=True)
class Novelty:
    """Measures how far rows lie outside the training rows, and what that may cost.

    Each column has a low and a high one of the ``ends``, ``reaches`` and ``leans``. One
    reach past an end, the corrections have lost most of their lean: the share of them
    that was common to the cases at that end. Their usual ``size`` then adds to the
    spread of h(y), as do a column's ``drift`` per unit past an end, and the ``effect``
    of a kind of category if the row's is new. Such a row also loses the share of the
    corrections that lay between the known categories.
    """

    ends: Floats
    reaches: Floats
    leans: Floats
    size: float
    drift: Floats
    effect: Floats
    category_leans: Floats

    @classmethod
    def fit(cls, cases: Cases, rate: Floats, plain: _Map, h: _Map) -> Self:
        """Take the cases' corrected rates, the way to their plain ones, and h."""
        level, start, fitted = (
            h(cases.exposure * values)
            for values in (rate, plain(cases.forecast), plain(cases.fitted))
        )
        moved, n_columns = level - start, cases.features.shape[1]
        ends, reaches, leans = np.zeros((3, 2, n_columns))
        drift, lag = np.zeros(n_columns), np.zeros(len(level))
        folds = [cases.folds == fold for fold in np.unique(cases.folds)]
        for index, column in enumerate(np.asfortranarray(cases.features).T):
            known = np.isfinite(column)
            values = column[known]
            if not len(values) or not (span := np.ptp(values)):
                ends[:, index], reaches[:, index] = (-np.inf, np.inf), 1.0
                continue
            low, under, over, high = np.quantile(values, [0, _END, 1 - _END, 1])
            ends[:, index] = low, high
            reaches[:, index] = 2 * np.maximum([under - low, high - over], _END * span)
            for side, outer in enumerate([column <= under, column >= over]):
                common = moved[outer].mean() / (size_of(moved[outer]) or 1.0)
                leans[side, index] = common**2
            shares = (values - values.mean()) / span
            drift[index] = level[known] @ shares / (shares @ shares) / span
            for out in folds:
                if len(rest := column[known & ~out]):
                    own = column[known & out]
                    beyond = own - own.clip(rest.min(), rest.max())
                    lag[known & out] += drift[index] * beyond
        # Where a case lay past the ends of its fold, a model that follows trends says
        # the same with and without having seen it. Trees lag by the whole drift.
        drift *= gain(lag, fitted - start, cases.weights, np.arange(len(level)))
        errors = tamed(h(cases.y) - level)
        effect = _effects(cases.codes, folds, level, errors)
        size = size_of(moved)
        between = np.array([_between(moved, column) for column in cases.codes.T])
        return cls(
            ends, reaches, leans, size, drift, effect, (between / (size or 1)) ** 2
        )

    def __call__(
        self, features: Floats, codes: Indices, variance: Floats
    ) -> tuple[Floats, Floats]:
        """Return the share of each row's corrections that is kept, and added variance.

        ``variance`` is what each row would have if it were like the training rows.
        """
        kept = (1 - (codes < 0) * self.category_leans).prod(axis=1)
        added = (codes < 0) @ self.effect**2
        outside = (features < self.ends[0]) | (features > self.ends[1])
        if len(rows := np.flatnonzero(outside.any(axis=1))):
            values = np.nan_to_num(features[rows], posinf=1e300, neginf=-1e300)
            past = np.abs(values - values.clip(*self.ends)) * outside[rows]
            high = values > self.ends[1]
            reach = np.where(high, self.reaches[1], self.reaches[0])
            past = np.minimum(past, 1e4 * reach)
            faded = -np.expm1(-((past / reach) ** 2))
            leans = np.where(high, self.leans[1], self.leans[0])
            kept[rows] *= (1 - faded * leans).prod(axis=1)
            added[rows] += variance[rows] * faded.max(axis=1) * _DOUBT
            added[rows] += ((past * self.drift) ** 2).sum(axis=1)
        return kept, added


def _effects(
    codes: Indices, folds: list[Mask], level: Floats, errors: Floats
) -> Floats:
    """Return the deviation that a new category adds, for each kind of category.

    At most it is that between the known ones. Other features may make up for a part of
    it, as the cases show whose category was new to their fold.
    """
    effect = np.array([_between(level, column) for column in codes.T])
    feared = np.zeros(len(level))
    for column, size in zip(codes.T, effect, strict=True):
        for out in folds if len(folds) > 1 else []:
            feared[out] += size**2 * ~np.isin(column[out], column[~out])
    if not (count := np.count_nonzero(feared)):
        return effect
    shown = feared @ (errors**2 - np.mean(errors**2)) / (feared @ feared)
    share = (count * shown + _PRIOR_CASES) / (count + _PRIOR_CASES)
    return effect * np.clip(share, 0, 1) ** 0.5


def _between(values: Floats, labels: Indices) -> float:
    """Return the deviation between the labels' true means, as in a one-way ANOVA."""
    labels = np.unique(labels, return_inverse=True)[1]
    counts = np.bincount(labels)
    within = values - (np.bincount(labels, values) / counts)[labels]
    noise = within @ within / max(len(values) - len(counts), 1)
    return float(max(values.var() - noise, 0) ** 0.5)
