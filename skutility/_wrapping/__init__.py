"""Fit someone else's estimator: nesting, seeds, folds, weights and parameters."""

from skutility._wrapping._folds import (
    MAX_FOLDS,
    Split,
    check_groups,
    find_originals,
    make_splits,
    splits_of,
)
from skutility._wrapping._nesting import (
    core_input,
    draw_seed,
    early_steps,
    final_candidates,
    final_core,
    fitted_layers,
    has_sampler,
    layers,
    nested,
    steps_ignore_target,
)
from skutility._wrapping._query import Query, predict_with, rows_in
from skutility._wrapping._routing import consumes, plain_name, takes_weights
from skutility._wrapping._seen import check_unseen
from skutility._wrapping._training import FOLDS, Training, check_wrapper
from skutility._wrapping._wrapper import Wrapper

__all__ = [
    "FOLDS",
    "MAX_FOLDS",
    "Query",
    "Split",
    "Training",
    "Wrapper",
    "check_groups",
    "check_unseen",
    "check_wrapper",
    "consumes",
    "core_input",
    "draw_seed",
    "early_steps",
    "final_candidates",
    "final_core",
    "find_originals",
    "fitted_layers",
    "has_sampler",
    "layers",
    "make_splits",
    "nested",
    "plain_name",
    "predict_with",
    "rows_in",
    "splits_of",
    "steps_ignore_target",
    "takes_weights",
]
