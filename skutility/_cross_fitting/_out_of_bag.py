"""A forest's out-of-bag forecasts: those of the trees that did not draw a row."""

from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.pipeline import Pipeline

from skutility._cross_fitting._data import FoldForecasts
from skutility._input import as_table, blocks, take_rows
from skutility._wrapping import (
    FOLDS,
    Training,
    final_input,
    fitted_layers,
    has_sampler,
    layers,
)

# An ordinary bootstrap leaves a row out of 37% of the trees. With far fewer, as under
# heavy weights or with copies, their mean is too poor a stand-in for the forest.
_MIN_SHARE_OUT = 0.25


def is_forest(estimator: Any) -> bool:
    """Tell whether this is a forest, alone or at the end of plain pipelines."""
    *wrappers, final = layers(estimator)
    return (
        isinstance(final, RandomForestRegressor | ExtraTreesRegressor)
        and all(isinstance(layer, Pipeline) for layer in wrappers)
        and not has_sampler(estimator)
    )


def out_of_bag_forecasts(model: Any, training: Training) -> FoldForecasts | None:
    """Return the forecasts of the rows that some trees never saw; None if few."""
    forest, first_copy = fitted_layers(model)[-1], training.first_copy
    inputs = as_table(final_input(model, training.rows.X))
    is_out = np.empty((len(first_copy), len(forest.estimators_)), dtype=bool)
    for column, sample in zip(is_out.T, forest.estimators_samples_, strict=True):
        draws = np.bincount(first_copy[sample], minlength=len(column))
        column[:] = draws[first_copy] == 0
    count = is_out.sum(axis=1)
    share = np.average(count, weights=training.case_weights) / is_out.shape[1]
    if share < _MIN_SHARE_OUT:
        return None
    total = np.zeros(len(count))
    for part in blocks(len(count)):
        leaves = forest.apply(take_rows(inputs, part))
        for tree, leaf, out in zip(
            forest.estimators_, leaves.T, is_out[part].T, strict=True
        ):
            total[part] += tree.tree_.value.ravel()[leaf] * out
    if training.rows.exposure is not None:
        total *= training.rows.exposure
    rows = np.flatnonzero(count)
    clusters = first_copy[rows]
    # Out-of-bag rows have no folds, so later steps get arbitrary ones.
    return FoldForecasts(rows, total[rows] / count[rows], clusters, clusters % FOLDS)
