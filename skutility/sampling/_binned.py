"""What the samplers with a threshold share: thin the common bins, fill the rare."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from skutility._input import (
    Floats,
    Indices,
    SparseTable,
    Table,
    categorical_mask,
    check_flag,
    check_integer,
    check_number,
    warn,
)
from skutility.relevance import curve_of
from skutility.sampling._base import BaseSampler
from skutility.sampling._bins import Bins, cut, members, new_counts
from skutility.sampling._columns import Column, read_columns
from skutility.sampling._limits import check_neighbors
from skutility.sampling._synthesis import NewRows, RareBin, concatenate

Strategy: TypeAlias = str | Mapping[str, float] | Sequence[float]


class BinnedSampler(BaseSampler):
    """A sampler that gives each bin a new size. It fills a bin by repeating rows."""

    threshold: float
    sampling_strategy: Strategy
    undersample: bool

    def _plan(self, X: Table, y: Floats) -> int:
        threshold = check_number(self.threshold, "threshold", 0, 1)
        undersample = check_flag(self.undersample, "undersample")
        bins = cut(y, curve_of(self.relevance_), threshold)
        self._check(X, bins)
        counts = new_counts(self.sampling_strategy, bins, X)
        if bins.is_rare.all() or not bins.is_rare.any():
            self._warn_of_one_kind(bins, y)
            counts = bins.counts.copy()
        if not undersample:
            counts = np.maximum(counts, bins.counts)
        self._warn_of_copies(bins, counts)
        self.bin_ranges_, self.bin_is_rare_, self.bin_counts_in_ = bins
        self.bin_counts_out_ = counts
        return int(counts.sum())

    def _check(self, X: Table, bins: Bins) -> None:
        """Check what only this sampler asks of its parameters and its data."""

    def _warn_of_copies(self, bins: Bins, counts: Indices) -> None:
        """Warn of bins that get copies where the user expects new values."""

    def _warn_of_one_kind(self, bins: Bins, y: Floats) -> None:
        phi = curve_of(self.relevance_)(y)
        kind, rule = ("common", "below") if bins.is_rare[0] else ("rare", "at least")
        warn(
            f"There are no {kind} rows, so the data are left as they are: φ runs from "
            f"{phi.min():.3g} to {phi.max():.3g} over y and is never {rule} "
            f"threshold={self.threshold}. Change the threshold or the relevance.",
        )

    def _columns(self, X: Table, target: Table) -> list[Column]:
        """Return the columns in which new rows may differ from their sources."""
        return []

    def _fill(
        self, columns: list[Column], rows: Indices, count: int, rng: RandomState
    ) -> list[NewRows]:
        """Make the rows that bring a bin up to ``count``."""
        # Every row is a source equally often, give or take one.
        sources = np.resize(rng.permutation(len(rows)), count - len(rows))
        return self._rows_from(columns, rows, sources, rng)

    def _rows_from(
        self, columns: list[Column], rows: Indices, sources: Indices, rng: RandomState
    ) -> list[NewRows]:
        """Make one new row from each source, counted within the bin."""
        return [NewRows.copies(rows[sources])]

    def _draw(
        self, X: Table, y: Floats, target: Table, rng: RandomState
    ) -> tuple[Indices, NewRows]:
        columns = self._columns(X, target)
        keep = np.ones(len(y), dtype=bool)
        parts = []
        bins = members(y, self.bin_ranges_)
        for rows, count in zip(bins, self.bin_counts_out_, strict=True):
            if count < len(rows):
                keep[rng.permutation(rows)[count:]] = False
            elif count > len(rows):
                parts += self._fill(columns, rows, count, rng)
        return np.flatnonzero(keep), concatenate(parts, columns)


class SynthesizingSampler(BinnedSampler):
    """A sampler that fills a bin with rows of new values."""

    categorical_features: ArrayLike | None

    @abstractmethod
    def _make_rows(
        self, rare: RareBin, sources: Indices, rng: RandomState
    ) -> list[NewRows]:
        """Make one new row from each source."""

    def _check(self, X: Table, bins: Bins) -> None:
        if isinstance(X, SparseTable):
            raise ValueError(
                f"{type(self).__name__} needs dense X, but got sparse data. If that "
                "comes from one-hot encoding, resample before encoding; otherwise use "
                ".toarray(), or RandomSampler or WERCS, which accept sparse input."
            )
        categorical_mask(self.categorical_features, X)

    def _warn_of_copies(self, bins: Bins, counts: Indices) -> None:
        for index in np.flatnonzero((bins.counts == 1) & (counts > 1)):
            warn(
                f"The rare bin at y = {bins.ranges[index, 0]:g} has only one row, so "
                f"its {counts[index] - 1} new row(s) are exact copies. Lower the "
                "threshold, or use a relevance that leaves this value out.",
            )

    def _columns(self, X: Table, target: Table) -> list[Column]:
        return read_columns(X, categorical_mask(self.categorical_features, X), target)

    def _rows_from(
        self, columns: list[Column], rows: Indices, sources: Indices, rng: RandomState
    ) -> list[NewRows]:
        if len(rows) == 1:
            return super()._rows_from(columns, rows, sources, rng)
        return self._make_rows(RareBin(columns, rows), sources, rng)


class InterpolatingSampler(SynthesizingSampler):
    """A sampler whose new rows may have a second parent."""

    k_neighbors: int

    def _check(self, X: Table, bins: Bins) -> None:
        super()._check(X, bins)
        k = check_integer(self.k_neighbors, "k_neighbors", 1)
        check_neighbors(k, int(bins.counts[bins.is_rare].max(initial=0)))

    def _record(self, kept: Indices, new: NewRows) -> None:
        self.neighbor_indices_ = np.r_[kept, new.neighbors]
