"""A forest's held-out forecasts: those of the trees that did not draw a row."""

from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.pipeline import Pipeline

from skutility._input import as_table, blocks, take_rows
from skutility._wrapping import Training, core_input, fitted_layers, has_sampler, layers
from skutility.distribution._cross_fit import Unseen

# An ordinary bootstrap leaves a row out of 37% of the trees. With far fewer, as under
# heavy weights or with copies, their mean is too poor a stand-in for the forest.
_MIN_SHARE_UNSEEN = 0.25


def is_forest(estimator: Any) -> bool:
    """Tell whether this is a forest, alone or at the end of plain pipelines."""
    *wrappers, core = layers(estimator)
    return (
        isinstance(core, RandomForestRegressor | ExtraTreesRegressor)
        and all(isinstance(layer, Pipeline) for layer in wrappers)
        and not has_sampler(estimator)
    )


def out_of_bag(model: Any, training: Training) -> Unseen | None:
    """Return the forecasts of the rows that some trees never saw; None if few."""
    forest, originals = fitted_layers(model)[-1], training.originals
    inputs = as_table(core_input(model, training.rows.X))
    unseen = np.empty((len(originals), len(forest.estimators_)), dtype=bool)
    for column, sample in zip(unseen.T, forest.estimators_samples_, strict=True):
        column[:] = (
            np.bincount(originals[sample], minlength=len(column))[originals] == 0
        )
    count = unseen.sum(axis=1)
    share = np.average(count, weights=training.case_weights) / unseen.shape[1]
    if share < _MIN_SHARE_UNSEEN:
        return None
    total = np.zeros(len(count))
    for part in blocks(len(count)):
        leaves = forest.apply(take_rows(inputs, part))
        for tree, leaf, out in zip(
            forest.estimators_, leaves.T, unseen[part].T, strict=True
        ):
            total[part] += tree.tree_.value.ravel()[leaf] * out
    if training.rows.exposure is not None:
        total *= training.rows.exposure
    rows = np.flatnonzero(count)
    units = originals[rows]
    return Unseen(rows, total[rows] / count[rows], units, units % 5)
