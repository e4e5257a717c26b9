"""A smooth model of where a forecast errs: ridge regression on simple terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import Floats, Indices, blocks
from skutility.distribution._corrections import (
    QUANTILE_ROWS,
    HeldOut,
    Scaling,
    TypicalError,
    trust,
)

# The time of a fit grows with the cube of the terms.
_MAX_TERMS, _MAX_BENDS = 400, 5
# Products of pairs are tried only with this many cases for each term.
_CASES_PER_TERM = 4
# Errors count up to this many typical ones, so that a few wild ones tilt no line.
_WILD = 4
_FOLDS = 5
# The rows whose terms fit the CPU's cache.
_BLOCK = 2000
_PENALTIES = np.geomspace(1, 1e5, 11)


@dataclass(frozen=True)
class ResidualTrend:
    """Moves a forecast by a broken line in each feature, and by products of pairs.

    Trees follow smooth trends in steps, so this is what they tend to leave behind.
    """

    typical: TypicalError
    scaling: Scaling
    bends: Floats
    products: bool
    coefficients: Floats

    @classmethod
    def fit(
        cls, cases: HeldOut, rng: np.random.RandomState
    ) -> tuple[Self, Floats] | None:
        """Return the model and each case's unseen centre; None if it is useless."""
        n_rows, n_columns = len(cases.y), cases.features.shape[1] + 1
        if not cases.can_teach or n_columns > _MAX_TERMS:
            return None
        typical, scaling = TypicalError.fit(cases), Scaling.fit(cases)
        table = _filled(scaling(cases.features, cases.forecast))
        n_bends = min(_MAX_BENDS, _MAX_TERMS // n_columns - 1)
        levels = (np.arange(n_bends) + 0.5) / max(n_bends, 1)
        bends = np.quantile(table[:: 1 + n_rows // QUANTILE_ROWS], levels, axis=0)
        n_terms = n_columns * (1 + n_bends) + n_columns * (n_columns + 1) // 2
        products = n_terms <= min(_MAX_TERMS, n_rows // _CASES_PER_TERM)

        error = typical(cases.forecast)
        relative = ((cases.y - cases.forecast) / error).clip(-_WILD, _WILD)
        folds = rng.permutation(cases.units.max() + 1)[cases.units] % _FOLDS
        terms = np.vstack(list(_terms(table, bends, products)))
        coefficients, unseen = _cross_fitted_ridge(
            terms, relative, cases.weights, folds
        )
        gain = trust(unseen, relative, cases.weights)
        if not gain:
            return None
        model = cls(typical, scaling, bends, products, gain * coefficients)
        return model, cases.forecast + gain * unseen * error

    def predict(self, features: Floats, forecast: Floats) -> Floats:
        """Return each row's centre."""
        relative = np.full(len(forecast), self.coefficients[-1])
        for rows in blocks(len(forecast), _BLOCK):
            table, used = _filled(self.scaling(features[rows], forecast[rows])), 0
            for group in _terms(table, self.bends, self.products):
                relative[rows] += self.coefficients[used : used + len(group)] @ group
                used += len(group)
        return forecast + relative * self.typical(forecast)


def _filled(table: Floats) -> Floats:
    table[np.isnan(table)] = 0.0
    return table


def _terms(table: Floats, bends: Floats, products: bool) -> Iterator[Floats]:
    """Yield groups of terms, one row for each term and one column for each case."""
    columns = table.T
    yield columns
    for bend in bends:
        yield np.maximum(columns - bend[:, None], 0.0)
    for index in range(len(columns) if products else 0):
        yield columns[index:] * (columns[index] / 2)


def _cross_fitted_ridge(
    terms: Floats, target: Floats, weights: Floats, folds: Indices
) -> tuple[Floats, Floats]:
    """Return coefficients, the intercept last, and out-of-fold predictions.

    One eigendecomposition per fold serves every penalty; ``RidgeCV`` would refit for
    each, or leave out single rows and so ignore which rows are related.
    """
    weights = weights / weights.mean()
    means = terms @ weights / len(weights)
    terms -= means[:, None]
    target = target - np.average(target, weights=weights)
    members = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    grams, moments = [], []
    for rows in members:
        root = np.sqrt(weights[rows])
        scaled = terms[:, rows] * root
        grams.append(scaled @ scaled.T)
        moments.append(scaled @ (target[rows] * root))
    all_gram, all_moment = sum(grams), sum(moments)
    paths, unseen = [], np.empty((len(target), len(_PENALTIES)))
    for rows, gram, moment in zip(members, grams, moments, strict=True):
        values, vectors = np.linalg.eigh(all_gram - gram)
        rotated = vectors.T @ (all_moment - moment)
        paths.append(vectors @ (rotated[:, None] / (values[:, None] + _PENALTIES)))
        unseen[rows] = terms[:, rows].T @ paths[-1]
    best = np.argmin(weights @ (unseen - target[:, None]) ** 2)
    coefficients = np.mean(paths, axis=0)[:, best]
    return np.r_[coefficients, -coefficients @ means], unseen[:, best]
