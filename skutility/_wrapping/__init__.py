"""Fit someone else's estimator: nesting, seeds, folds, weights and parameters."""

from skutility._wrapping._folds import (
    MAX_FOLDS,
    Split,
    check_groups,
    find_first_copies,
    make_splits,
    splits_of,
    stratified_folds,
)
from skutility._wrapping._nesting import (
    draw_seed,
    early_steps,
    final_candidates,
    final_input,
    final_regressor,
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
