"""Fit someone else's estimator: nesting, seeds, folds, weights and parameters."""

from skutility._wrapping._folds import (
    MAX_FOLDS,
    Split,
    check_groups,
    find_originals,
    make_splits,
    splits_of,
    stratified_folds,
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
    relabelled,
    steps_ignore_target,
    tags_of,
    unfitted_copy,
)
from skutility._wrapping._old_releases import check_score_gets
from skutility._wrapping._outputs import stated_levels, states_variance
from skutility._wrapping._pretrained import pretrained_part, starting_model
from skutility._wrapping._query import Query, predict_with, rows_in
from skutility._wrapping._routing import consumes, plain_name, takes_weights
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
    "check_score_gets",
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
    "pretrained_part",
    "relabelled",
    "rows_in",
    "splits_of",
    "starting_model",
    "stated_levels",
    "states_variance",
    "steps_ignore_target",
    "stratified_folds",
    "tags_of",
    "takes_weights",
    "unfitted_copy",
]
