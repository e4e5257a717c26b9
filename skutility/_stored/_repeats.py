"""Rows whose features equal those of a training row, and whose y may do so too."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skutility._input import Floats, Indices
from skutility._persistence import storable
from skutility._stored._columns import OldFamily
from skutility.distribution import Distribution, unchecked


def _fingerprints(features: Floats) -> NDArray[np.uint64]:
    # Single precision hides rounding that depends on the size of a transformer's batch.
    with np.errstate(over="ignore"):
        rounded = np.nan_to_num(features.astype(np.float32), nan=np.inf) + np.float32(0)
    factors = np.random.PCG64(0).random_raw(features.shape[1]) | np.uint64(1)
    return rounded.view(np.uint32) @ factors


@storable
@dataclass(frozen=True)
class Repeats:
    """With probability ``chance`` a known row has its ``y`` again; else it is as new.

    A place ends with the row's number among the ``keys``, or -1 for a stranger.
    """

    strangers: OldFamily
    keys: NDArray[np.uint64]
    y: Floats
    chance: float

    def find(self, features: Floats) -> Indices:
        keys = _fingerprints(features)
        at = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, at, -1)

    def __call__(self, places: Floats) -> Distribution:
        new, at = self.strangers(places[:, :-1]), places[:, -1].astype(np.intp)
        again = np.where(at < 0, new.outcomes[:, -1], self.y[at])
        chance = self.chance * (at[:, None] >= 0)
        return unchecked(
            np.c_[new.outcomes, again], np.c_[(1 - chance) * new.weights, chance]
        )
