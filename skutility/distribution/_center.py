"""A row's mean: the model's forecast, and the corrections that the cases support."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skutility._input import Floats, Indices
from skutility.distribution._baseline import Baseline
from skutility.distribution._evidence import Cases, gain, size_of, tamed
from skutility.distribution._judging import Correction, Errors, Offer
from skutility.distribution._learners import (
    MAX_TERMS,
    CategorySizes,
    Columns,
    Forest,
    SplineRidge,
    pairs_for,
)

# With more cases than this, a rival forest adds nothing to the residual models.
RIVAL_CASES = 10_000
# With fewer, the size of the errors is too unsure to weigh the cases by it.
_WEIGHING_CASES = 5000


@dataclass(frozen=True)
class _Rival:
    """A forest that has learned y itself, in standard scores, for stacking."""

    forest: Forest
    mean: float
    deviation: float
    low: float
    high: float

    @classmethod
    def fit(cls, table: Floats, errors: Errors, n_pairs: int) -> tuple[Self, Floats]:
        weights, center = errors.weights, errors.center
        mean = float(np.average(errors.rate, weights=weights))
        deviation = size_of(errors.rate - mean) or 1.0
        target = tamed(errors.rate - mean)[:, None] / deviation
        forest, unseen = Forest.fit(
            table[:, :-1], target, weights, errors.units, n_pairs
        )
        return cls(forest, mean, deviation, center.min(), center.max()), unseen

    def way(self, found: Floats, center: Floats, base: Baseline) -> Floats:
        """Return the Pearson residuals that lead to what the forest has found."""
        # Trees follow no trend, so they say nothing of the way beyond the range seen.
        inside = center.clip(self.low, self.high)
        own = self.mean + self.deviation * found[:, 0]
        return (own - inside) / base.usual_error(inside)


@dataclass(frozen=True)
class _FromFeatures:
    """The corrections that read the features, and the latest centre.

    Errors are measured in the ``sizes`` of their categories, times ``smooth_sizes``.
    The ``steps`` are a ridge regression and a rival, the more useful one first. The
    ``trees`` follow. They also predict the logarithm of the errors' size, which counts
    by ``spread_gain``, and ``sizes_left`` tell the rest of it.
    """

    sizes: CategorySizes
    columns: Columns
    smooth_sizes: SplineRidge | None
    steps: list[Correction]
    trees: Correction | None
    spread_gain: float
    sizes_left: CategorySizes

    @classmethod
    def fit(cls, cases: Cases, errors: Errors) -> tuple[Self, Floats]:
        """Correct the cases' centres; return the model and their scores of spread."""
        weights, units = errors.weights, cases.units
        sizes, log_size = CategorySizes.fit(cases, errors.pearson)
        errors.measure(np.exp(log_size))
        table = _table(cases.features, sizes, log_size, errors.center)
        columns, n_pairs = Columns.fit(table), pairs_for(len(table))
        table, smooth = columns(table), None
        # On a limit the size of an error tells only of the centre.
        if errors.n_free >= max(_WEIGHING_CASES, 0.9 * len(table)):
            smooth, found = _smooth_sizes(table, errors.pearson, cases)
            log_size = log_size + found
            errors.measure(np.exp(log_size))

        def latest() -> Floats:
            table[:, -1] = columns(errors.center, -1)
            return table

        def by_ridge() -> Offer:
            found = SplineRidge.fit(latest(), errors.robust, weights, units)
            return errors.offer(*found)

        def by_rival() -> Offer:
            way = rival.way(unseen, errors.center, errors.base)
            return errors.offer_way(rival, way)

        untried = [by_ridge] if table.shape[1] <= MAX_TERMS else []
        if len(table) <= RIVAL_CASES:
            n_pairs //= 2
            rival, unseen = _Rival.fit(table, errors, n_pairs)
            untried.append(by_rival)
        steps = []
        while untried:
            offers = [make() for make in untried]
            best = max(range(len(offers)), key=lambda index: offers[index].worth)
            if not offers[best].correction:
                break
            steps.append(errors.take(offers[best]))
            del untried[best]

        def log_sizes() -> Floats:
            _, own = CategorySizes.fit(cases, errors.pearson)
            return _log_size(errors.pearson * np.exp(-own))

        targets = np.c_[errors.robust, log_sizes()]
        forest, found = Forest.fit(latest(), targets, weights, units, n_pairs)
        trees = errors.take(errors.offer(forest, found[:, 0]))
        errors.measure(np.ones(len(table)))
        model = cls(sizes, columns, smooth, steps, trees, 0.0, sizes)
        return model, np.array([log_size, found[:, 1]])

    def with_spread(
        self, cases: Cases, errors: Errors, found: Floats
    ) -> tuple[Self, Floats]:
        """Learn the rest of the errors' size, around the final centres."""
        log_size, by_trees = found
        errors.measure(np.exp(log_size))
        _, own = CategorySizes.fit(cases, errors.pearson)
        target = _log_size(errors.pearson * np.exp(-own))
        spread_gain = gain(by_trees, target, cases.weights, cases.units)
        spread = spread_gain * by_trees
        sizes_left, left = CategorySizes.fit(cases, errors.pearson * np.exp(-spread))
        kept = self.trees if self.trees or spread_gain else None
        model = replace(
            self, trees=kept, spread_gain=spread_gain, sizes_left=sizes_left
        )
        return model, log_size + spread + left

    def predict(
        self, features: Floats, codes: Indices, center: Floats, base: Baseline
    ) -> tuple[Floats, Floats]:
        log_size = self.sizes.predict(codes)
        table = self.columns(_table(features, self.sizes, log_size, center))
        if self.smooth_sizes:
            log_size += self.smooth_sizes.predict(table)
        size, spread = np.exp(log_size), log_size + self.sizes_left.predict(codes)
        for step in self.steps:
            if isinstance(rival := step.learner, _Rival):
                found = rival.way(rival.forest.predict(table[:, :-1]), center, base)
            else:
                found = step.learner.predict(table) * size
            center = base.moved(center, step.scaled(found, size))
            table[:, -1] = self.columns(center, -1)
        if self.trees is not None:
            found, log_spread = self.trees.learner.predict(table).T
            center = base.moved(center, self.trees.scaled(found * size, size))
            spread += self.spread_gain * log_spread
        return center, spread


@dataclass(frozen=True)
class Center:
    """The baseline, then the corrections from the features, then a calibration curve.

    The ``curve`` has a row of centres, and a row of what they become. Last, the Pearson
    residual ``level`` is added to every row, so that limits do not inflate the total.
    """

    base: Baseline
    from_features: _FromFeatures | None = None
    curve: Floats | None = None
    level: float = 0.0

    @classmethod
    def fit(
        cls, cases: Cases, base: Baseline, trust: float = 1.0
    ) -> tuple[Self, Floats, Floats]:
        """Return the model, and each case's unseen centre and score of its spread.

        ``trust`` is a factor on all corrections.
        """
        errors, from_features = Errors(cases, base, trust), None
        spread, curve = np.zeros(len(cases.y)), None
        if cases.can_teach:
            if cases.features.shape[1]:
                from_features, spread = _FromFeatures.fit(cases, errors)
            curve = errors.try_curve(alone=from_features is None)
        model = cls(base, from_features, curve, base.level_for(cases, errors.center))
        errors.center = model._levelled(errors.center)
        if from_features:
            from_features, spread = from_features.with_spread(cases, errors, spread)
        return replace(model, from_features=from_features), errors.center, spread

    def _levelled(self, center: Floats) -> Floats:
        level = np.full(len(center), self.level)
        return self.base.moved(center, level) if self.level else center

    def predict(
        self, features: Floats, codes: Indices, forecast: Floats
    ) -> tuple[Floats, Floats]:
        """Return each row's centre, and a score that rises with its errors' size."""
        center, spread = self.base(forecast), np.zeros(len(forecast))
        if model := self.from_features:
            center, spread = model.predict(features, codes, center, self.base)
        if self.curve is not None:
            inside = center.clip(self.curve[0, 0], self.curve[0, -1])
            center = np.interp(inside, *self.curve) + (center - inside)
        return self._levelled(center), spread


def _table(
    features: Floats, sizes: CategorySizes, log_size: Floats, center: Floats
) -> Floats:
    """Add the centre as a column and, if it differs, the size of the category."""
    differ = any(logs.any() for logs in sizes.logs)
    return np.vstack([features.T, *[log_size] * differ, center]).T


def _smooth_sizes(
    table: Floats, errors: Floats, cases: Cases
) -> tuple[SplineRidge | None, Floats]:
    """Regress the logarithm of the errors' size on each column, as far as supported."""
    if table.shape[1] > MAX_TERMS:
        return None, np.zeros(len(table))
    target, weights = _log_size(errors), cases.weights
    ridge, unseen = SplineRidge.fit(table, target, weights, cases.units, pairs=False)
    factor = gain(unseen, target, weights, cases.units)
    scaled = replace(ridge, coefficients=factor * ridge.coefficients)
    return scaled if factor else None, factor * unseen


def _log_size(errors: Floats) -> Floats:
    """Return the logarithm of the errors' size, centred; the smallest count alike."""
    sizes = np.abs(errors)
    logs = np.log(sizes + np.quantile(sizes, 0.2) + 1e-3)
    return logs - logs.mean()
