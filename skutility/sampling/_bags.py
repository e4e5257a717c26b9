"""Draw training sets of the data's own size, with a given share of rare rows."""

from typing import Any

import numpy as np
from numpy.random import RandomState

from skutility._input import Floats, Indices, Table, target_table
from skutility.sampling._base import BaseSampler
from skutility.sampling._binned import BinnedSampler
from skutility.sampling._bins import members
from skutility.sampling._synthesis import NewRows, assemble, concatenate


class Bags:
    """The source of an ensemble's bags. It fits the sampler, once for all of them."""

    def __init__(self, sampler: BaseSampler, X: Table, y: Floats) -> None:
        self._sampler, self._X, self._y = sampler, X, y
        self._target, _ = target_table(y)
        if isinstance(sampler, BinnedSampler):
            # Each bag has sizes of its own, so the sampler is to plan no change.
            sampler.set_params(sampling_strategy={"rare": 1}).fit(X.data, y)
            self._bins = members(y, sampler.bin_ranges_)
            self._columns = sampler._columns(X, self._target)
        else:
            sampler.fit(X.data, y)

    def draw(self, rare_share: float, rng: RandomState) -> tuple[Any, Floats]:
        """Return a bag: X in the user's container, and y."""
        if isinstance(self._sampler, BinnedSampler):
            rows = self._draw_bins(self._sampler, rare_share, rng)
        else:
            rows = self._sampler._draw(self._X, self._y, self._target, rng)
        X, y = assemble(self._X, self._target, *rows)
        return X, y[:, 0]

    def _draw_bins(
        self, sampler: BinnedSampler, rare_share: float, rng: RandomState
    ) -> tuple[Indices, NewRows]:
        sizes = sampler.bin_counts_in_
        is_rare = sampler.bin_is_rare_
        counts = sizes.copy()
        if is_rare.any() and not is_rare.all():
            n_rare = round(rare_share * sizes.sum())
            counts[is_rare] = _divide(n_rare, sizes[is_rare])
            counts[~is_rare] = _divide(sizes.sum() - n_rare, sizes[~is_rare])
        kept, parts = [], []
        for rows, rare, count in zip(self._bins, is_rare, counts, strict=True):
            if rare and count > len(rows):
                kept.append(rows)
                parts += sampler._fill(self._columns, rows, count, rng)
            else:
                # With replacement, bags differ even where a bin keeps its size.
                kept.append(rng.choice(rows, count))
        return np.sort(np.concatenate(kept)), concatenate(parts, self._columns)


def _divide(total: int, sizes: Indices) -> Indices:
    """Split a number in proportion to the sizes, with nothing lost to rounding."""
    ends = np.rint(total * sizes.cumsum() / sizes.sum()).astype(np.intp)
    return np.diff(ends, prepend=0)
