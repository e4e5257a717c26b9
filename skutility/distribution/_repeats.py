"""Rows that come again, as the products of a catalogue do.

Held-out errors are those of rows that are new to the model. Where equal features have
always had an equal y, a row that is no stranger deserves a far narrower distribution.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from skutility._input import Floats, Indices
from skutility.distribution._distribution import Distribution, unchecked
from skutility.distribution._source import Family

# Added to the pairs that disagree, so that a few agreeing ones prove nothing: with no
# failure seen, three is the most that is plausible.
_DOUBT = 3
# The most pairs that are judged.
_MAX_PAIRS = 2000


def _fingerprints(features: Floats) -> NDArray[np.uint64]:
    # Single precision hides rounding that depends on the size of a transformer's batch.
    with np.errstate(over="ignore"):
        rounded = np.nan_to_num(features.astype(np.float32), nan=np.inf) + np.float32(0)
    factors = np.random.PCG64(0).random_raw(features.shape[1]) | np.uint64(1)
    return rounded.view(np.uint32) @ factors


@dataclass(frozen=True)
class Repeats(Family):
    """With probability ``chance`` a known row has its ``y`` again; else it is as new.

    A place ends with the row's number among the ``keys``, or -1 for a stranger.
    """

    strangers: Family
    keys: NDArray[np.uint64]
    y: Floats
    chance: float

    @classmethod
    def fit(
        cls,
        strangers: Family,
        features: Floats,
        places: Floats,
        y: Floats,
        copies: Indices,
    ) -> Self | None:
        """Return None unless equal features mostly meant an equal y, beyond luck."""
        keys = _fingerprints(features)
        order = np.argsort(keys, kind="stable")
        order = order.repeat(copies[order])
        keys, y, places = keys[order], y[order], places[order]
        starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
        firsts = starts[np.diff(starts, append=len(y)) > 1][:_MAX_PAIRS]
        if len(firsts) <= _DOUBT:
            return None
        found = strangers(places[firsts])
        by_luck = (found.weights * (found.outcomes != y[firsts, None])).sum()
        seen = np.count_nonzero(y[firsts] != y[firsts + 1]) + _DOUBT
        if 2 * seen > by_luck:
            return None
        steady = starts[
            np.minimum.reduceat(y, starts) == np.maximum.reduceat(y, starts)
        ]
        if not len(steady):
            return None
        return cls(strangers, keys[steady], y[steady], float(1 - seen / by_luck))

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
