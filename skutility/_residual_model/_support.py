"""Step 2: read from the training target which values y can take."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skutility._cross_fitting import OutOfFoldData
from skutility._input import Floats, Indices, Mask
from skutility._persistence import storable
from skutility._residual_model._box_cox import BoxCox
from skutility._statistics import (
    is_autocorrelated,
    is_nearly_sorted,
    root_mean_square,
    winsorise,
)
from skutility._wrapping import Training
from skutility.distribution import Lattice, OrdinalLattice, Support, keeps_sign

# A value is a point mass if this share of the rows equal it. At zero or at an end of
# the range, where point masses are common, the smaller share is enough.
_MASS_SHARE, _EXPECTED_MASS_SHARE = 0.05, 0.005
# This many rows may be equal by coincidence.
_CHANCE_TIES = 5
# On a lattice, a point mass is this many times as common as its neighbours suggest.
_INFLATION = 3


@storable
@dataclass(frozen=True)
class TargetSupport(Support):
    """A support, with what the later steps need to know about the target.

    ``low`` and ``high`` are the user's bounds, or ends of the range on which rows pile
    up. The point masses divide one probability by their ``mass_shares``. ``span`` is
    the range of y.
    """

    mass_shares: Floats
    span: float
    box_cox: BoxCox
    has_exposure: bool = False

    @classmethod
    def fit(
        cls,
        training: Training,
        schemes: list[OutOfFoldData],
        bounds: tuple[float, float],
    ) -> Self:
        """Find the lattice, the limits, the point masses and the Box–Cox transform."""
        # Copies of a row and imputed values would pass for point masses.
        copies = np.bincount(
            training.first_copy, training.case_weights, len(training.y)
        )
        is_exact = np.isnan(training.censored_at)
        y, data = training.y[(copies > 0) & is_exact], schemes[0]
        has_exposure = training.rows.exposure is not None
        is_sorted = _is_sorted_by_target(data)

        lattice = Lattice.of(np.unique(y))
        if not has_exposure:
            # Blocked folds show whether later rows bring new values.
            strictest = data if is_sorted else schemes[-1]
            ordinal = OrdinalLattice.found_in(y, strictest.y, strictest.folds, lattice)
            lattice = ordinal or lattice
        low, high = _limits(y, data, lattice, bounds, has_exposure, is_sorted)
        if not is_exact.all():
            # Values pile up under the point of censoring, which is no limit of y.
            high = bounds[1]
        low, high = lattice.inside(low, high) if lattice else (low, high)
        masses, counts = _point_masses(y, data, lattice)
        span = float(np.ptp(y))
        return cls(
            low=low,
            high=high,
            lattice=lattice,
            point_masses=masses,
            mass_shares=counts / counts.sum(),
            span=span,
            box_cox=BoxCox.fit(y, data)
            if keeps_sign(y, *bounds)
            else BoxCox(1.0, span),
            has_exposure=has_exposure,
        )

    def with_hurdle(self, y: Floats) -> Self | None:
        """Return the same with a point mass on a limit at 0, if many rows are 0."""
        zeros, others = np.count_nonzero(y == 0), np.isin(y, self.point_masses).sum()
        fewest = max(_MASS_SHARE * len(y), _CHANCE_TIES)
        many = fewest < zeros < len(y) - others - _CHANCE_TIES
        if not (many and 0 in (self.low, self.high)):
            return None
        if self.lattice:
            values, counts = np.unique(y, return_counts=True)
            positions = self.lattice.position(values)
            if not _are_inflated(positions[values == 0], positions, counts):
                return None
        masses = np.r_[0.0, self.point_masses]
        shares = np.r_[zeros, others * self.mass_shares] / (zeros + others)
        return replace(self, point_masses=masses, mass_shares=shares)

    @property
    def has_limit(self) -> bool:
        return self.low > -np.inf or self.high < np.inf

    @property
    def mean_limits(self) -> tuple[float, float]:
        """The limits of a mean: those of y, and 0 under a root or a logarithm."""
        if self.box_cox.power == 1:
            return self.low, self.high
        if self.box_cox.unit > 0:
            return max(self.low, 0), self.high
        return self.low, min(self.high, 0)

    @property
    def mean_of_masses(self) -> float:
        return float(self.point_masses @ self.mass_shares)

    def mean_off_masses(self, mean: Floats, mass_probability: Floats) -> Floats:
        """Return the mean of the outcomes that are no point mass."""
        return (mean - mass_probability * self.mean_of_masses) / (1 - mass_probability)

    def cap_mass_probability(self, probability: Floats, mean: Floats) -> Floats:
        """Lower the point masses' probability until other values can give this mean."""
        (low, high), masses = self.mean_limits, self.mean_of_masses
        gap = np.abs(mean - masses)
        to_limit = np.where(mean > masses, high - masses, masses - low)
        most = 0.999 * (1 - gap / np.minimum(to_limit, self.span + gap).clip(1e-300))
        return np.minimum(probability, most).clip(0)


def _limits(
    y: Floats,
    data: OutOfFoldData,
    lattice: Lattice | None,
    bounds: tuple[float, float],
    has_exposure: bool,
    is_sorted: bool,
) -> list[float]:
    """Return the user's bounds, or in their place the ends at which y clearly stops."""
    limits, one_sign = list(bounds), keeps_sign(y, *bounds)
    error = root_mean_square(winsorise(data.y - data.forecast * data.exposure))
    counts = np.unique(y, return_counts=True)[1]
    share = _EXPECTED_MASS_SHARE if isinstance(lattice, OrdinalLattice) else _MASS_SHARE
    for side, end, inwards in (0, y.min(), 1), (1, y.max(), -1):
        rows = np.flatnonzero(y == end)
        step = abs(lattice.moved(np.array([end]), inwards)[0] - end) if lattice else 0
        # If the end were no limit, and errors were logistic, this share of its rows
        # would have passed it by a step or more.
        passing = np.exp(-1.8 * step / max(error, step / 99)) if lattice else 1
        by_chance = max(
            _CHANCE_TIES, _EXPECTED_MASS_SHARE * len(y), 2 * np.median(counts) * passing
        )
        # A trend ends on a common value too, but has it only in its last rows.
        recurs = len(counts) == 2 or is_sorted or np.ptp(rows) > len(y) / 2
        is_common = recurs and len(rows) > max(_CHANCE_TIES, share * len(y))
        piles_up = is_common or len(rows) * passing > by_chance
        # A total has no limit but zero, since it grows with the exposure.
        if (piles_up or one_sign) if end == 0 else (piles_up and not has_exposure):
            limits[side] = end
        elif one_sign and 0 < inwards * end < 1.5 * step:
            # Ratings and counts that start at 1 do not go past 0 either.
            limits[side] = (max, min)[side](limits[side], 0.0)
    return limits


def _point_masses(
    y: Floats, data: OutOfFoldData, lattice: Lattice | None
) -> tuple[Floats, Indices]:
    """Return the common values inside the range of y, and their numbers of rows."""
    values, counts = np.unique(y, return_counts=True)
    share = np.where(values == 0, _EXPECTED_MASS_SHARE, _MASS_SHARE)
    common = counts > np.maximum(share * len(y), _CHANCE_TIES)
    common[[0, -1]] = False
    if lattice:
        positions = lattice.position(values)
        common[common] = _are_inflated(positions[common], positions, counts)
    # The error distribution needs some other rows to learn from.
    if np.count_nonzero(~np.isin(data.y, values[common])) < 2:
        common[:] = False
    return values[common], counts[common]


def _are_inflated(tested: Floats, positions: Floats, counts: Indices) -> Mask:
    """Tell which lattice positions are far more common than their neighbours imply."""

    def count(steps: int) -> Floats:
        at = positions.searchsorted(tested + steps - 0.5).clip(0, len(positions) - 1)
        return counts[at] * (np.abs(positions[at] - tested - steps) < 0.5) + 1

    # Counts that fall off steeply, as a rare event's do, are continued geometrically.
    implied = [count(s) * np.maximum(1, count(s) / count(2 * s)) for s in (-1, 1)]
    return count(0) > _INFLATION * np.maximum(*implied)


def _is_sorted_by_target(data: OutOfFoldData) -> bool:
    """Tell a table that was sorted by y from a series in which y rises or falls.

    In a series, the forecasts follow the order among rows with equal y too.
    """
    if not is_nearly_sorted(data.y):
        return False
    tie = np.unique(data.y, return_inverse=True)[1]
    tie_means = np.bincount(tie, data.forecast) / np.bincount(tie)
    return not is_autocorrelated(data.forecast - tie_means[tie])
