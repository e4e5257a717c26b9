"""Fit the wrapped model on all rows and on folds, in parallel."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from skutility._cross_fitting._blocks import cut_into_blocks, fill_missing
from skutility._cross_fitting._data import FoldForecasts
from skutility._cross_fitting._leakage import check_no_leakage
from skutility._cross_fitting._out_of_bag import out_of_bag_forecasts
from skutility._input import FeatureReader, Indices, check_jobs, warn
from skutility._statistics import is_autocorrelated
from skutility._wrapping import (
    FOLDS,
    MAX_FOLDS,
    Split,
    Training,
    splits_of,
    steps_ignore_target,
)

# Past this many rows, stacking with a forest no longer helps. Instead, this many fold
# models are kept, so that their average can lower the variance of the forecast.
MANY_ROWS, _AVERAGED_MODELS = 10_000, 2
# Blocks are long, so that few rows lie beside a cut, yet enough for a standard error.
_N_BLOCKS = 15
# Fewer blocked folds leave out so many blocks at once that their models err in other
# ways than the final one.
_MIN_BLOCKED_FOLDS = 5
# A fold's model may fail on held-out rows, as on a category that it never saw. Past the
# first share of them the user is told; past the second, the rest are not typical.
_SOME_FAILED, _MOST_FAILED = 0.1, 0.5
# With no other folds to turn to, this many rows still tell the size of the errors.
_MIN_ROWS_LEFT = 30
_ADVICE = "If new categories are the cause, set the encoder's handle_unknown."


class _Attempt(NamedTuple):
    """Out-of-fold forecasts, the share of rows that got none, and the first error."""

    forecasts: FoldForecasts
    failed: float
    error: Exception | None


@dataclass
class CrossFitter:
    """Makes each fit of the wrapped model once, when it is first needed.

    A hyperparameter search runs only on all rows, and the folds refit its best model.
    """

    training: Training
    n_jobs: int | None
    verbose: int = 0
    report: Callable[[str], None] = lambda message: None
    _model: Any = field(default=None, init=False)

    @property
    def model(self) -> Any:
        """The wrapped model, fitted on all rows."""
        if self._model is None:
            task = (
                "running the search"
                if self.training.has_search
                else "fitting the model"
            )
            self.report(f"{task} on all rows")
            self._model = self.training.fit_all()
        return self._model

    @cached_property
    def steps_ignore_target(self) -> bool:
        """Whether a pipeline's transformers do not learn from y."""
        return steps_ignore_target(self.model, self.training.rows.X, self.training.y)

    @cached_property
    def out_of_bag(self) -> FoldForecasts | None:
        """A forest's out-of-bag forecasts, if they are really out of sample."""
        if not self.steps_ignore_target or self.training.groups is not None:
            return None
        return out_of_bag_forecasts(self.model, self.training)

    def by_cv(self) -> FoldForecasts:
        """Hold out rows as ``cv`` says, as far as their models can forecast them."""
        training = self.training
        forecasts, failed, error = self._split_as(training)
        check_no_leakage(self.model, training, forecasts.rows, forecasts.forecast)
        if error is None:
            return forecasts
        first_failed, instead = failed, "Its errors are measured on the other rows."
        if failed > _MOST_FAILED and not training.may_shuffle:
            # A model that fails on new groups can only be asked about known ones.
            shuffled = replace(training, groups=None, cv=FOLDS)
            forecasts, failed, _ = self._split_as(shuffled)
            instead = "Its errors are measured on shuffled folds, not by groups or cv."
        if failed > _MOST_FAILED and len(forecasts.rows) < _MIN_ROWS_LEFT:
            error.add_note(f"Too few held-out rows could be forecast. {_ADVICE}")
            raise error
        if first_failed > _SOME_FAILED:
            warn(
                f"The wrapped model could not forecast {first_failed:.0%} of the "
                f"held-out rows ({type(error).__name__}: {str(error)[:200]}). "
                f"{instead} {_ADVICE}"
            )
        return forecasts

    def by_blocks(self, shuffled: FoldForecasts) -> FoldForecasts | None:
        """Hold out blocks of rows, if the forecasts or errors are autocorrelated."""
        if not (training := self.training).may_shuffle:
            return None
        order = np.argsort(shuffled.rows)
        order = order[training.case_weights[shuffled.rows[order]] > 0]
        forecast, y = shuffled.forecast[order], training.y[shuffled.rows[order]]
        if not (is_autocorrelated(forecast) or is_autocorrelated(y - forecast)):
            return None
        reader = FeatureReader.fit(X := training.rows.X)
        table = (
            fill_missing(reader.read(X)) if reader else np.empty((len(training.y), 0))
        )
        block = cut_into_blocks(table, _N_BLOCKS)[training.first_copy]
        n_folds = np.clip(training.cv, _MIN_BLOCKED_FOLDS, MAX_FOLDS)
        if not (splits := splits_of(block % n_folds)):
            return None
        forecasts, failed, _ = self._fit_folds(splits, block)
        return None if failed > _MOST_FAILED else forecasts

    def _split_as(self, training: Training) -> _Attempt:
        n_rows, groups, splits = len(training.y), training.groups, training.splits()
        clusters = np.arange(n_rows) if groups is None else groups
        if groups is None and not training.may_shuffle:
            # The user's own splitter suggests that neighbours in a fold are related.
            folds = np.full(n_rows, -1)
            for fold, split in enumerate(splits):
                folds[split.test] = fold
            starts = np.diff(folds, prepend=0) != 0
            starts[:: -(-n_rows // _N_BLOCKS)] = True
            clusters = np.cumsum(starts)
        many = n_rows > MANY_ROWS and training.may_shuffle and not training.pairwise
        n_kept = _AVERAGED_MODELS if many else 0
        return self._fit_folds(splits, clusters[training.first_copy], n_kept)

    def _fit_folds(
        self, splits: list[Split], clusters: Indices, n_kept: int = 0
    ) -> _Attempt:
        training = self.training
        if training.has_search:
            training = training.after_search(self.model)
        # The fit on all rows runs beside those on the folds, unless it is done.
        jobs = [delayed(training.fit_all)()] if self._model is None else []
        also = "all rows and on " if jobs else ""
        self.report(f"fitting the model on {also}{len(splits)} fold(s)")
        fit_fold = delayed(training.fit_fold)
        jobs += [fit_fold(split, at < n_kept) for at, split in enumerate(splits)]
        n_jobs = check_jobs(self.n_jobs, len(jobs))
        fits = Parallel(n_jobs, verbose=10 * (self.verbose > 1))(jobs)
        if self._model is None:
            self._model = fits.pop(0)

        rows = np.concatenate([split.test for split in splits])
        folds = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        forecast = np.concatenate([fit.forecast for fit in fits])
        if (failed := np.isnan(forecast)).any():
            # If the final model fails on these rows too, its error is the one to show.
            training.rows.take(rows[failed]).forecast(self.model)
        models = tuple(fit.model for fit in fits if fit.model is not None)
        error = next((fit.error for fit in fits if fit.error is not None), None)
        rows, forecast, folds = rows[~failed], forecast[~failed], folds[~failed]
        forecasts = FoldForecasts(rows, forecast, clusters[rows], folds, models)
        return _Attempt(forecasts, float(failed.mean()), error)
