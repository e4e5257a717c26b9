"""A light forest that learns, from the features, where a model errs and how widely."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from skutility._input import Floats
from skutility.distribution._corrections import HeldOut, Scaling, TypicalError, trust

_MAX_CASES_PER_TREE = 10_000
# Errors count up to this many typical ones, so that a few wild ones choose no splits.
_WILD = 3
# Gives the root of an error's size the variance of the error, and so the same say.
_SIZE_FACTOR = 2.5
# With targets on a grid, rounding errors cannot decide between equally good splits.
_GRID = 64
# No row's spread is trusted to be under a sixteenth of the usual one.
_MIN_ROOT = 0.25
# More cases make steadier trees, so the pairs fall with their root, to spare predict.
_PAIRS_TIMES_ROOT, _MIN_PAIRS, _MAX_PAIRS = 1200, 6, 24
# Errors are mostly noise, so trees stay small; a split tries a third of the columns.
_MIN_LEAF, _MAX_LEAVES, _MAX_DEPTH, _MAX_TRIED = 4, 200, 12, 50


@dataclass(frozen=True)
class ResidualTrees:
    """Moves a forecast and scales its spread, row by row.

    The same trees predict both the relative error and the root of its size.
    """

    typical: TypicalError
    scaling: Scaling
    trees: list[DecisionTreeRegressor]
    shift_gain: float
    spread_gain: float
    spread_offset: float

    @classmethod
    def fit(
        cls, cases: HeldOut, rng: np.random.RandomState
    ) -> tuple[Self, Floats, Floats] | None:
        """Return the model and each case's unseen centre and spread, or None."""
        if not cases.can_teach:
            return None
        typical, scaling = TypicalError.fit(cases), Scaling.fit(cases)
        error, sizes, weights = typical(cases.forecast), cases.sizes, cases.weights
        relative = ((cases.y - cases.forecast) / error).clip(-_WILD, _WILD)
        targets = np.c_[relative, _SIZE_FACTOR * np.sqrt(sizes / error)]
        targets = np.round(targets * _GRID) / _GRID
        table = _for_trees(scaling(cases.features, cases.forecast))
        trees, unseen = _grow(table, targets, cases, rng)

        shift_gain = trust(unseen[:, 0], relative, weights)
        center = cases.forecast + shift_gain * unseen[:, 0] * error
        remaining = np.sqrt(np.minimum(np.abs(cases.y - center), sizes.max()) / error)
        spread_gain = trust(unseen[:, 1], remaining, weights)
        if not (shift_gain or spread_gain):
            return None
        # The factor on the spread is the square of a line that averages 1.
        spread_gain /= np.average(remaining, weights=weights)
        offset = float(1 - spread_gain * np.average(unseen[:, 1], weights=weights))
        model = cls(typical, scaling, trees, shift_gain, spread_gain, offset)
        return model, *model._adjust(cases.forecast, unseen)

    def predict(self, features: Floats, forecast: Floats) -> tuple[Floats, Floats]:
        """Return each row's centre, and the factor on its spread."""
        table = _for_trees(self.scaling(features, forecast))
        total = np.zeros((len(table), 2))
        for tree in self.trees:
            total += tree.predict(table, check_input=False)
        return self._adjust(forecast, total / len(self.trees))

    def _adjust(self, forecast: Floats, predicted: Floats) -> tuple[Floats, Floats]:
        shift = self.shift_gain * predicted[:, 0] * self.typical(forecast)
        root = self.spread_offset + self.spread_gain * predicted[:, 1]
        return forecast + shift, np.maximum(root, _MIN_ROOT) ** 2


def _for_trees(table: Floats) -> NDArray[np.float32]:
    return table.astype(np.float32, order="C")


def _grow(
    table: NDArray[np.float32],
    targets: Floats,
    cases: HeldOut,
    rng: np.random.RandomState,
) -> tuple[list[DecisionTreeRegressor], Floats]:
    """Grow pairs of trees on opposite halves, and predict each half from the other."""
    n_rows, n_columns = table.shape
    n_pairs = int(np.clip(_PAIRS_TIMES_ROOT / np.sqrt(n_rows), _MIN_PAIRS, _MAX_PAIRS))
    trees, unseen = [], np.zeros(targets.shape)
    for _ in range(n_pairs):
        half = rng.permutation(cases.units.max() + 1)[cases.units] % 2 == 0
        for seen in (half, ~half):
            rows = rng.permutation(np.flatnonzero(seen))[:_MAX_CASES_PER_TREE]
            tree = DecisionTreeRegressor(
                min_samples_leaf=max(_MIN_LEAF, len(rows) // _MAX_LEAVES),
                max_depth=_MAX_DEPTH,
                max_features=min(-(-n_columns // 3), _MAX_TRIED),
                random_state=rng.randint(2**31 - 1),
            )
            trees.append(tree.fit(table[rows], targets[rows], cases.weights[rows]))
            unseen[~seen] += tree.predict(table[~seen], check_input=False)
    return trees, unseen / n_pairs
