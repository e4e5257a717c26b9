"""The decision steps: from a fitted model and X to predictions and their utility."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.pipeline import Pipeline

from skutility._input import Cases, Floats, Indices, blocks
from skutility.decision._corrections import MAX_CASES, HeldOut
from skutility.decision._leaves import LeafMates, out_of_bag
from skutility.decision._residual_trees import ResidualTrees
from skutility.decision._residual_trend import ResidualTrend
from skutility.decision._support import Support
from skutility.decision._table import DecisionTable
from skutility.regressor._features import FeatureReader, as_table
from skutility.regressor._nesting import (
    core_input,
    early_steps,
    layers,
    learns_from_target,
    nested,
    path_to_core,
    resamples,
)
from skutility.regressor._rows import take_rows
from skutility.regressor._training import Split, Training, forecast_of
from skutility.utility import Payoff


@dataclass(frozen=True)
class ConstantTarget:
    """No decision: the target had one value, so nothing is known about errors."""

    value: float

    def decide(self, model: Any, X: Any, payoff: Payoff) -> tuple[Floats, Floats]:
        forecast = forecast_of(model, X)
        return forecast, Cases(np.full(len(forecast), self.value), forecast).each(
            payoff
        )


def is_forest(estimator: Any) -> bool:
    """Tell whether this is a forest, alone or at the end of plain pipelines."""
    *wrappers, core = layers(estimator)
    return isinstance(core, RandomForestRegressor | ExtraTreesRegressor) and all(
        isinstance(layer, Pipeline) and not any(map(resamples, early_steps(layer)))
        for layer in wrappers
    )


@dataclass(frozen=True)
class ForestDecider:
    """Decides from the training cases that share a row's leaves."""

    mates: LeafMates
    reader: FeatureReader | None
    trend: ResidualTrend | None

    @classmethod
    def fit(cls, model: Any, training: Training, payoff: Payoff) -> Self:
        forest, y, weights = path_to_core(model)[1], training.y, _case_weights(training)
        inputs = as_table(core_input(model, training.X))
        leaves = forest.apply(inputs)
        unseen = out_of_bag(forest, leaves) if forest.bootstrap else None
        rng, reader, trend = np.random.RandomState(training.seed), None, None
        rows = _usable(weights, rng)
        if unseen is not None and _features_in_view(model, training):
            sample = take_rows(inputs, rows)
            reader = FeatureReader.fit(sample)
        if unseen is not None and reader:
            units = _units(rows, training.groups, shuffled=True)
            features = reader.read(sample)
            cases = HeldOut(features, unseen[rows], y[rows], weights[rows], units)
            if found := ResidualTrend.fit(cases, rng):
                trend, center = found
                if len(rows) < len(y):  # Rows outside the sample need correcting too.
                    for part in blocks(len(y)):
                        features = reader.read(take_rows(inputs, part))
                        unseen[part] = trend.predict(features, unseen[part])
                unseen[rows] = center
        support = Support.of(y[weights > 0], payoff)
        mates = LeafMates.fit(forest, leaves, unseen, y, weights, support)
        return cls(mates, reader if trend else None, trend)

    def decide(self, model: Any, X: Any, payoff: Payoff) -> tuple[Floats, Floats]:
        forest, inputs = path_to_core(model)[1], core_input(model, X)
        forecast, table = forecast_of(forest, inputs), as_table(inputs)
        best, value = np.empty((2, len(forecast)))
        for rows in blocks(len(forecast), 1_000_000 // len(forest.estimators_)):
            part, center = take_rows(table, rows), forecast[rows]
            if self.reader and self.trend:
                center = self.trend.predict(self.reader.read(part), center)
            best[rows], value[rows] = self.mates.decide(
                forest.apply(part), center, forecast[rows], payoff
            )
        return best, value


def can_average(splits: list[Split], training: Training) -> bool:
    """Tell whether the folds' models are peers: a few, each blind to its own share."""
    n_rows = len(training.y)
    return (
        2 < len(splits) <= 10
        and not training.pairwise
        and all(len(train) + len(test) == n_rows for train, test in splits)
        and sum(len(test) for _, test in splits) == n_rows
    )


@dataclass(frozen=True)
class ResidualDecider:
    """Decides from the errors that the model made on held-out rows like this one."""

    table: DecisionTable
    fold_models: list[Any]
    reader: FeatureReader | None
    trend: ResidualTrend | None
    trees: ResidualTrees | None

    @classmethod
    def fit(
        cls,
        model: Any,
        training: Training,
        payoff: Payoff,
        splits: list[Split],
        folds: list[tuple[Any, Floats]],
        *,
        use_features: bool,
        shuffled: bool,
    ) -> Self:
        rng, all_weights = np.random.RandomState(training.seed), _case_weights(training)
        rows = np.concatenate([split.test for split in splits])
        usable = _usable(all_weights[rows], rng)
        rows, center = rows[usable], np.concatenate([f for _, f in folds])[usable]
        y, weights = training.y[rows], all_weights[rows]

        fold_models = [fold_model for fold_model, _ in folds if fold_model is not None]
        if fold_models and not _unstable(model, training, rows, center):
            fold_models = []

        reader, trend, trees, spread = None, None, None, np.ones(len(rows))
        if use_features and _features_in_view(model, training):
            inputs = core_input(model, take_rows(training.X, rows))
            reader = FeatureReader.fit(inputs)
        if reader:
            units = _units(rows, training.groups, shuffled)
            cases = HeldOut(reader.read(inputs), center, y, weights, units)
            if found_trend := ResidualTrend.fit(cases, rng):
                trend, center = found_trend
            if found_trees := ResidualTrees.fit(cases._replace(forecast=center), rng):
                trees, center, spread = found_trees
        support = Support.of(training.y[all_weights > 0], payoff)
        table = DecisionTable.build(center, spread, y, weights, payoff, support)
        return cls(table, fold_models, reader if trend or trees else None, trend, trees)

    def decide(self, model: Any, X: Any, payoff: Payoff) -> tuple[Floats, Floats]:
        forecast = forecast_of(model, X)
        average = sum((forecast_of(fold, X) for fold in self.fold_models), forecast)
        average = average / (1 + len(self.fold_models))
        inputs = None if self.reader is None else as_table(core_input(model, X))
        best, value = np.empty((2, len(forecast)))
        for rows in blocks(len(forecast)):
            center, spread = average[rows], np.ones(len(average[rows]))
            if self.reader:
                features = self.reader.read(take_rows(inputs, rows))
            if self.trend:
                center = self.trend.predict(features, center)
            if self.trees:
                center, spread = self.trees.predict(features, center)
            best[rows], value[rows] = self.table.look_up(center, spread, forecast[rows])
        return best, value


def _usable(weights: Floats, rng: np.random.RandomState) -> Indices:
    """Return the positions of the cases that count, or of a sample if they are many."""
    usable = np.flatnonzero(weights)
    if len(usable) == 0:
        raise ValueError("cv held out no row with a positive sample_weight.")
    if len(usable) > MAX_CASES:
        return np.sort(rng.choice(usable, MAX_CASES, replace=False))
    return usable


def _case_weights(training: Training) -> Floats:
    """Return the user's weights alone: utility weights would distort probabilities."""
    weights = training.user_weights
    return np.ones(len(training.y)) if weights is None else weights / weights.max()


def _unstable(model: Any, training: Training, rows: Indices, unseen: Floats) -> bool:
    """Tell whether forecasts move enough with the data for averaging to pay."""
    sample = slice(None, None, 1 + len(rows) // 2000)
    rows, unseen = rows[sample], unseen[sample]
    seen = forecast_of(model, take_rows(training.X, rows))
    return bool(
        np.abs(seen - unseen).mean() > 0.2 * np.abs(training.y[rows] - unseen).mean()
    )


def _features_in_view(model: Any, training: Training) -> bool:
    """Tell whether the final regressor's features can be seen, and are free of y.

    Columns that a pipeline drops must stay unread, so a core that hides transformers
    of its own is left alone.
    """
    steps, core = path_to_core(model)
    hidden = any(
        isinstance(p, Pipeline) or hasattr(p, "transform") for p in nested(core)
    )
    return not (training.pairwise or hidden or any(map(learns_from_target, steps)))


def _units(rows: Indices, groups: Any, shuffled: bool) -> Indices:
    """Label the held-out cases so that those which may be related share a label."""
    if groups is not None:
        labels = groups[rows]
    elif shuffled:
        labels = rows
    else:
        # The user's own splitter suggests that neighbouring rows are related.
        labels = rows * 20 // (rows.max() + 1)
    return np.unique(labels, return_inverse=True)[1]
