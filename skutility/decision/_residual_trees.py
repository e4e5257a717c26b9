"""A light forest that learns, from the features, where a model errs and how widely."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from skutility._validation import Floats, Indices
from skutility.decision._distribution import nearest_cases

# Fewer held-out cases than this cannot show a pattern in their errors.
MIN_CASES = 50
_MAX_CASES_PER_TREE = 10_000


@dataclass(frozen=True)
class ResidualTrees:
    """Corrects a forecast's centre, and scales its spread, row by row.

    The trees predict two things at once: the residual and the root of its size, both
    relative to the typical error at that forecast. Each prediction is then trusted
    only as far as it held up on cases that its trees did not see.
    """

    trees: list[DecisionTreeRegressor]
    forecasts: Floats
    typical_errors: Floats
    origin: Floats
    scale: Floats
    shift_gain: float
    spread_gain: float
    spread_offset: float

    @classmethod
    def fit(
        cls,
        features: Floats,
        forecast: Floats,
        y: Floats,
        weights: Floats,
        units: Indices,
        rng: np.random.RandomState,
    ) -> tuple[Self, Floats, Floats] | None:
        """Return the model and each case's unseen centre and spread; None if useless.

        Cases with the same ``units`` label are never used to judge one another.
        """
        residual = y - forecast
        # A few wild forecasts must not set the scale for their neighbours.
        size = np.minimum(np.abs(residual), np.quantile(np.abs(residual), 0.99))
        if not size.any() or units.max() < 1:
            return None
        nodes, errors = _typical_errors(forecast, size, weights)
        typical = np.interp(forecast, nodes, errors)
        relative = (residual / typical).clip(-3, 3)
        targets = np.c_[relative, 2.5 * np.sqrt(size / typical)]
        table = np.c_[features, forecast]
        origin, scale = _robust_scaling(table)
        trees, unseen = _grow(
            _scaled(table, origin, scale), targets, weights, units, rng
        )

        shift_gain = _trust(unseen[:, 0], relative, weights)
        center = forecast + shift_gain * unseen[:, 0] * typical
        remaining = np.sqrt(np.minimum(np.abs(y - center), size.max()) / typical)
        spread_gain = _trust(unseen[:, 1], remaining, weights)
        if not (shift_gain or spread_gain):
            return None
        # The factor on the spread is the square of a line that averages 1.
        spread_gain /= np.average(remaining, weights=weights)
        offset = float(1 - spread_gain * np.average(unseen[:, 1], weights=weights))
        model = cls(
            trees, nodes, errors, origin, scale, shift_gain, spread_gain, offset
        )
        return model, *model._adjust(forecast, unseen)

    def predict(self, features: Floats, forecast: Floats) -> tuple[Floats, Floats]:
        """Return each row's centre, and the factor on its spread."""
        table = _scaled(np.c_[features, forecast], self.origin, self.scale)
        total = np.zeros((len(table), 2))
        for tree in self.trees:
            total += _predict(tree, table)
        return self._adjust(forecast, total / len(self.trees))

    def _adjust(self, forecast: Floats, predicted: Floats) -> tuple[Floats, Floats]:
        typical = np.interp(forecast, self.forecasts, self.typical_errors)
        root = self.spread_offset + self.spread_gain * predicted[:, 1]
        return (
            forecast + self.shift_gain * predicted[:, 0] * typical,
            np.maximum(root, 0.25) ** 2,
        )


def _typical_errors(
    forecast: Floats, size: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    order = np.argsort(forecast, kind="stable")
    forecast, size, weights = forecast[order], size[order], weights[order]
    nodes = np.unique(np.quantile(forecast, np.linspace(0, 1, 48)))
    windows = (nearest_cases(forecast, node, weights) for node in nodes)
    errors = [np.average(size[cases], weights=kernel) for cases, kernel in windows]
    return nodes, np.maximum(errors, 1e-3 * size.mean())


def _robust_scaling(table: Floats) -> tuple[Floats, Floats]:
    """Find an origin and a scale at which the trees' float32 can tell values apart."""
    origin, scale = np.zeros(table.shape[1]), np.ones(table.shape[1])
    for index, column in enumerate(table[:: 1 + len(table) // 2000].T):
        distinct = np.unique(column[np.isfinite(column)])
        if len(distinct):
            low, origin[index], high = np.quantile(distinct, [0.25, 0.5, 0.75])
            scale[index] = high - low or 1.0
    return origin, scale


def _scaled(table: Floats, origin: Floats, scale: Floats) -> NDArray[np.float32]:
    return ((table - origin) / scale).clip(-1e30, 1e30).astype(np.float32, order="C")


def _predict(tree: DecisionTreeRegressor, table: NDArray[np.float32]) -> Floats:
    return tree.predict(table, check_input=False)


def _grow(
    table: NDArray[np.float32],
    targets: Floats,
    weights: Floats,
    units: Indices,
    rng: np.random.RandomState,
) -> tuple[list[DecisionTreeRegressor], Floats]:
    """Grow pairs of trees on opposite halves, and predict each half from the other."""
    n_rows, n_columns = table.shape
    n_pairs = int(np.clip(2000 / np.sqrt(n_rows), 8, 32))
    trees, unseen = [], np.zeros(targets.shape)
    for _ in range(n_pairs):
        half = rng.permutation(units.max() + 1)[units] % 2 == 0
        for seen in (half, ~half):
            rows = rng.permutation(np.flatnonzero(seen))[:_MAX_CASES_PER_TREE]
            tree = DecisionTreeRegressor(
                min_samples_leaf=max(4, len(rows) // 200),
                max_depth=12,
                max_features=min(-(-n_columns // 3), 50),
                random_state=rng.randint(2**31 - 1),
            )
            trees.append(tree.fit(table[rows], targets[rows], weights[rows]))
            unseen[~seen] += _predict(tree, table[~seen])
    return trees, unseen / n_pairs


def _trust(predicted: Floats, actual: Floats, weights: Floats) -> float:
    """Return the slope of actual on predicted, shrunk by its doubt; 0 if in doubt."""
    (spread, shared), (_, total) = np.cov(predicted, actual, aweights=weights, ddof=0)
    if shared <= 1e-12:
        return 0.0
    explained = shared**2 / (spread * total)
    n_effective = weights.sum() ** 2 / (weights**2).sum()
    doubt = (1 - explained) / (explained * n_effective)  # 1/t² of the slope
    return float(min(shared / spread, 1.25) * (1 - doubt)) if doubt < 0.5 else 0.0
