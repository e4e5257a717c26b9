"""Choose the training rows from which the correlation within groups is estimated."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from skutility._cross_fitting import CrossFitter
from skutility._input import Indices
from skutility._residual_model import ResidualFit
from skutility._wrapping import Query, Training
from skutility.distribution import RowBlock, fit_correlation

# Another package's distributions may be slow, so only so many rows are asked for. Many
# groups tell more than large ones, but each keeps at least the second number of rows.
_SAMPLED_ROWS, _ROWS_IN_GROUP = 10_000, 20


def out_of_fold_correlation(fit: ResidualFit, training: Training) -> float | None:
    """Estimate the correlation within groups from the out-of-fold distributions."""
    if training.groups is None:
        return None
    # Copies of a row are one entry of the data, but may lie in several groups.
    data = fit.data
    rows = np.flatnonzero((data.index_of_row >= 0) & (training.case_weights > 0))
    entry, weights = data.index_of_row[rows], training.case_weights[rows]
    # The data may be a sample, which is likelier to hold a row that has copies.
    weights = weights * data.weights[entry] / np.bincount(entry, weights)[entry]
    parts = (part for _, part in fit.model.family.in_blocks(fit.parameters))
    groups = training.groups[rows]
    return fit_correlation(parts, data.y, data.censored_at, entry, groups, weights)


def in_sample_correlation(
    predict: Callable[[Any, Query], Iterator[RowBlock]], fitter: CrossFitter
) -> float | None:
    """Estimate the correlation within groups from the final model's distributions."""
    if (training := fitter.training).groups is None:
        return None
    rows = np.flatnonzero(training.case_weights)
    if not len(rows := rows[_sample_within_groups(training.groups[rows])]):
        return None
    blocks = predict(fitter.model, training.rows.take(rows))
    parts = (block.family(block.parameters) for block in blocks)
    y, censored_at = training.y[rows], training.censored_at[rows]
    groups, weights = training.groups[rows], training.case_weights[rows]
    return fit_correlation(parts, y, censored_at, np.arange(len(y)), groups, weights)


def _sample_within_groups(labels: Any) -> Indices:
    """Choose rows at random, each with others of its group."""
    rng = np.random.default_rng(0)
    names, groups = np.unique(labels, return_inverse=True)
    groups = rng.permutation(len(names))[groups]
    rows = np.lexsort([rng.random(len(groups)), groups])
    groups, several = groups[rows], np.bincount(groups) > 1
    most = max(_SAMPLED_ROWS // max(several.sum(), 1), _ROWS_IN_GROUP)
    rank = np.arange(len(rows)) - groups.searchsorted(groups)
    return np.sort(rows[several[groups] & (rank < most)][:_SAMPLED_ROWS])
