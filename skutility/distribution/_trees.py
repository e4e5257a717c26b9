"""A light forest that learns, from the features, where a model errs and how widely."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from skutility._input import Floats
from skutility.distribution._corrections import HeldOut, Scaling, TypicalError, trust

_MAX_CASES_PER_TREE = 10_000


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
        relative = ((cases.y - cases.forecast) / error).clip(-3, 3)
        # The factor gives both targets about the same variance, and so the same say.
        targets = np.c_[relative, 2.5 * np.sqrt(sizes / error)]
        # On a coarse grid, rounding errors cannot decide between equally good splits.
        targets = np.round(targets * 64) / 64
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
        return forecast + shift, np.maximum(root, 0.25) ** 2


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
    # More cases make steadier trees, so fewer are needed and predict stays cheap.
    n_pairs = int(np.clip(1200 / np.sqrt(n_rows), 6, 24))
    trees, unseen = [], np.zeros(targets.shape)
    for _ in range(n_pairs):
        half = rng.permutation(cases.units.max() + 1)[cases.units] % 2 == 0
        for seen in (half, ~half):
            rows = rng.permutation(np.flatnonzero(seen))[:_MAX_CASES_PER_TREE]
            tree = DecisionTreeRegressor(
                min_samples_leaf=max(4, len(rows) // 200),
                max_depth=12,
                max_features=min(-(-n_columns // 3), 50),
                random_state=rng.randint(2**31 - 1),
            )
            trees.append(tree.fit(table[rows], targets[rows], cases.weights[rows]))
            unseen[~seen] += tree.predict(table[~seen], check_input=False)
    return trees, unseen / n_pairs
