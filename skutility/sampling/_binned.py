"""What the samplers with a threshold share: thin the common bins, fill the rare."""

import warnings
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.random import RandomState

from skutility._input import (
    Floats,
    Indices,
    SparseTable,
    Table,
    categorical_mask,
    check_flag,
    check_number,
)
from skutility.relevance import curve_of
from skutility.sampling._base import BaseSampler
from skutility.sampling._bins import Bins, cut, members, new_counts
from skutility.sampling._columns import Column
from skutility.sampling._synthesis import NewRows, RareBin, concatenate

Strategy: TypeAlias = str | Mapping[str, float] | Sequence[float]


class BinnedSampler(BaseSampler):
    """A sampler that makes new rows within each rare bin."""

    threshold: float
    sampling_strategy: Strategy
    undersample: bool
    categorical_features: Any

    @abstractmethod
    def _check_parameters(self) -> None:
        """Check the parameters that only this sampler has."""

    @abstractmethod
    def _make_rows(
        self, rare: RareBin, sources: Indices, rng: RandomState
    ) -> list[NewRows]:
        """Make one new row from each source."""

    def _plan(self, X: Table, y: Floats) -> int:
        if isinstance(X, SparseTable):
            raise ValueError(
                f"{type(self).__name__} needs dense X, but got sparse data. If that "
                "comes from one-hot encoding, resample before encoding; otherwise use "
                ".toarray(), or WERCS, which accepts sparse input."
            )
        threshold = check_number(self.threshold, "threshold", 0, 1)
        undersample = check_flag(self.undersample, "undersample")
        categorical_mask(self.categorical_features, X)
        self._check_parameters()
        bins = cut(y, curve_of(self.relevance_), threshold)
        counts = new_counts(self.sampling_strategy, bins)
        if bins.is_rare.all() or not bins.is_rare.any():
            self._warn_of_one_kind(bins, y)
            counts = bins.counts.copy()
        if not undersample:
            counts = np.maximum(counts, bins.counts)
        for index in np.flatnonzero((bins.counts == 1) & (counts > 1)):
            warnings.warn(
                f"The rare bin at y = {bins.ranges[index, 0]:g} has only one row, so "
                f"its {counts[index] - 1} new row(s) are exact copies. Lower the "
                "threshold, or use a relevance that leaves this value out.",
                UserWarning,
                stacklevel=4,
            )
        self.bin_ranges_, self.bin_is_rare_, self.bin_counts_in_ = bins
        self.bin_counts_out_ = counts
        return int(counts.sum())

    def _warn_of_one_kind(self, bins: Bins, y: Floats) -> None:
        phi = curve_of(self.relevance_)(y)
        kind, rule = ("common", "below") if bins.is_rare[0] else ("rare", "at least")
        warnings.warn(
            f"There are no {kind} rows, so the data are left as they are: φ runs from "
            f"{phi.min():.3g} to {phi.max():.3g} over y and is never {rule} "
            f"threshold={self.threshold}. Change the threshold or the relevance.",
            UserWarning,
            stacklevel=5,
        )

    def _draw(
        self, X: Table, y: Floats, target: Table, rng: RandomState
    ) -> tuple[Indices, NewRows]:
        named = categorical_mask(self.categorical_features, X)
        columns = [Column(X, j, categorical) for j, categorical in enumerate(named)]
        columns.append(Column(target, 0))
        keep = np.ones(len(y), dtype=bool)
        parts = []
        bins = members(y, self.bin_ranges_)
        for rows, count in zip(bins, self.bin_counts_out_, strict=True):
            if count < len(rows):
                keep[rng.permutation(rows)[count:]] = False
            elif count > len(rows):
                # Every row is a source equally often, give or take one.
                sources = np.resize(rng.permutation(len(rows)), count - len(rows))
                if len(rows) == 1:
                    parts.append(NewRows.copies(rows[sources]))
                else:
                    parts += self._make_rows(RareBin(columns, rows), sources, rng)
        return np.flatnonzero(keep), concatenate(parts, columns)


class InterpolatingSampler(BinnedSampler):
    """A sampler whose new rows may have a second parent."""

    def _record(self, kept: Indices, new: NewRows) -> None:
        self.neighbor_indices_ = np.r_[kept, new.neighbors]
