"""Forecasts of training rows from models that did not see them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from skutility._input import Floats, Indices, check_jobs, warn
from skutility._wrapping import (
    FOLDS,
    MAX_FOLDS,
    Split,
    Training,
    splits_of,
)
from skutility.distribution._center import RIVAL_CASES
from skutility.distribution._evidence import Cases
from skutility.distribution._features import Features
from skutility.distribution._leakage import check_unseen
from skutility.distribution._order import RUNS, cut_runs, in_order

# More cases add only time.
_MAX_CASES = 50_000
# Where there is no rival forest, this many of the folds' models steady the forecast.
_AVERAGED = 2
# Fewer blocked folds than this leave out so many runs at once that their models err in
# other ways than the final one.
_BLOCKED_FOLDS = 5
# A fold's model may fail on held-out rows, as on a category that it never saw. Past the
# first share of them the user is told; past the second, the rest are not typical.
_SOME_LOST, _MOST_LOST = 0.1, 0.5
# With no other folds to turn to, this many rows still tell the size of the errors.
_FEWEST_LEFT = 30
_ADVICE = "If new categories are the cause, set the encoder's handle_unknown."


class Unseen(NamedTuple):
    """Training rows, the forecasts made without them, and their units and folds.

    ``models`` are those of the folds' that may be averaged with the final one.
    """

    rows: Indices
    forecast: Floats
    units: Indices
    folds: Indices
    models: tuple[Any, ...] = ()

    def cases(
        self, model: Any, training: Training, features: Features, exposure: Floats
    ) -> Cases:
        """Keep the rows that count, in order. Copies of a row become one case."""
        weights = training.case_weights[self.rows]
        kept = np.flatnonzero(weights)
        if len(kept) == 0:
            raise ValueError("cv held out no row with a positive sample_weight.")
        kept = np.sort(np.random.RandomState(0).permutation(kept)[:_MAX_CASES])
        keys = (training.originals + 1j * exposure)[self.rows[kept]]
        _, first, case = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.bincount(case, weights[kept])
        kept = kept[first]
        rows = self.rows[kept]
        query = training.rows.take(rows)
        fitted = query.forecast(model) / exposure[rows]
        # A fold that lacks a column's rare values may forecast absurdly far out. The
        # final model has seen them, so such errors tell nothing about its own.
        seen = np.r_[fitted, training.y[rows] / exposure[rows]]
        low, high = seen.min() - np.ptp(seen), seen.max() + np.ptp(seen)
        return Cases(
            *features.read(model, query, len(rows)),
            (self.forecast[kept] / exposure[rows]).clip(low, high),
            fitted,
            training.y[rows],
            exposure[rows],
            totals / totals.mean(),
            np.unique(self.units[kept], return_inverse=True)[1],
            self.folds[kept],
            rows,
            training.least[rows],
        )


class _Outcome(NamedTuple):
    """The held-out forecasts, the share of the rows that got none, and a reason."""

    unseen: Unseen
    lost: float
    error: Exception | None


@dataclass
class CrossFit:
    """Fits the wrapped model on folds and, unless ``model`` is given, on all rows.

    A hyperparameter search runs only on all rows, and the folds refit its winner.
    """

    training: Training
    model: Any
    n_jobs: int | None
    verbose: int
    report: Callable[[str], None]

    def by_cv(self) -> Unseen:
        """Hold out rows as ``cv`` says, as far as their models can forecast them."""
        training = self.training
        unseen, lost, error = self._split_as(training)
        check_unseen(self.model, training, unseen.rows, unseen.forecast)
        if error is None:
            return unseen
        told, instead = lost, "Its errors are measured on the other rows."
        if lost > _MOST_LOST and not training.shuffled:
            # A model that fails on new groups can only be asked about known ones.
            unseen, lost, _ = self._split_as(replace(training, groups=None, cv=FOLDS))
            instead = "Its errors are measured on shuffled folds, not by groups or cv."
        if lost > _MOST_LOST and len(unseen.rows) < _FEWEST_LEFT:
            error.add_note(f"Too few held-out rows could be forecast. {_ADVICE}")
            raise error
        if told > _SOME_LOST:
            warn(
                f"The wrapped model could not forecast {told:.0%} of the held-out rows "
                f"({type(error).__name__}: {str(error)[:200]}). {instead} {_ADVICE}"
            )
        return unseen

    def _split_as(self, training: Training) -> _Outcome:
        y, groups, originals = training.y, training.groups, training.originals
        splits = training.splits()
        units = np.arange(len(y)) if groups is None else groups
        if groups is None and not training.shuffled:
            # The user's own splitter suggests that neighbours in a fold are related.
            folds = np.full(len(y), -1)
            for fold, split in enumerate(splits):
                folds[split.test] = fold
            starts = np.diff(folds, prepend=0) != 0
            starts[:: -(-len(y) // RUNS)] = True
            units = np.cumsum(starts)
        many = len(y) > RIVAL_CASES and training.shuffled and not training.pairwise
        return self._run(splits, units[originals], _AVERAGED * many)

    def by_runs(self, shuffled: Unseen) -> Unseen | None:
        """Hold out whole runs of rows, if neighbours are alike in forecast or error."""
        if not (training := self.training).shuffled:
            return None
        order = np.argsort(shuffled.rows)
        order = order[training.case_weights[shuffled.rows[order]] > 0]
        forecast, y = shuffled.forecast[order], training.y[shuffled.rows[order]]
        if not (in_order(forecast) or in_order(y - forecast)):
            return None
        runs = cut_runs(training.rows.X, len(training.y))[training.originals]
        splits = splits_of(runs % np.clip(training.cv, _BLOCKED_FOLDS, MAX_FOLDS))
        if not splits:
            return None
        unseen, lost, _ = self._run(splits, runs)
        return None if lost > _MOST_LOST else unseen

    def _run(self, splits: list[Split], units: Indices, n_kept: int = 0) -> _Outcome:
        if self.model is None and self.training.searches:
            self.report("running the search on all rows")
            self.model = self.training.fit_all()
        jobs = [delayed(self.training.fit_all)()] if self.model is None else []
        also = "all rows and on " if jobs else ""
        self.report(f"fitting the model on {also}{len(splits)} fold(s)")
        fit_fold = delayed(self.training.after_search(self.model).fit_fold)
        jobs += [fit_fold(split, at < n_kept) for at, split in enumerate(splits)]
        n_jobs = check_jobs(self.n_jobs, len(jobs))
        found = Parallel(n_jobs, verbose=10 * (self.verbose > 1))(jobs)
        if self.model is None:
            self.model = found.pop(0)
        rows = np.concatenate([split.test for split in splits])
        folds = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        forecast = np.concatenate([fold.forecast for fold in found])
        if (lost := np.isnan(forecast)).any():
            # What the final model cannot forecast either is no fault of the folds.
            self.training.rows.take(rows[lost]).forecast(self.model)
        models = tuple(fold.model for fold in found if fold.model is not None)
        error = next((fold.error for fold in found if fold.error is not None), None)
        rows = rows[~lost]
        unseen = Unseen(rows, forecast[~lost], units[rows], folds[~lost], models)
        return _Outcome(unseen, float(lost.mean()), error)
