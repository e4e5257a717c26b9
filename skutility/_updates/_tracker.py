"""Follow the level and the spread of new outcomes, for distributions of any origin."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats, Mask
from skutility._persistence import storable
from skutility._statistics import SerialDependence
from skutility._updates._adjustment import AdjustedFamily, Adjustment, row_means
from skutility._updates._smoother import Batch, Smoother
from skutility.distribution import (
    Distribution,
    Parameters,
    RowBlock,
    Support,
    mean_deviation,
)

# A long call is cut into at most this many batches, so that its latest rows count most.
# The limit on a batch's rows bounds the memory.
_MAX_BATCHES, _MAX_BATCH_ROWS = 32, 10_000
# The least standard deviation of a row, as a share of that of y. The variance of the
# indicator "is not a point mass" has the same floor.
_MIN_DEVIATION = 0.01
# An outcome past a row's outermost quantile counts as that quantile, unless most rows
# err as far: then it may lie this many times as far out as the median row does.
_OUTLIER_RATIO = 2
# Such a distance is capped, so that its square stays finite.
_MAX_DISTANCE = 1e6
# One error counts as at most this many times the expected one in the spread.
_MAX_ERROR_RATIO = 5


class _Observed(NamedTuple):
    """What each y may have been: one value, or a censored row's possible outcomes."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, y: Floats, censored: Mask, current: Distribution) -> Self:
        if not censored.any():
            return cls(y[:, None], np.ones((len(y), 1)))
        weights = current.weights * (
            censored[:, None] & (current.outcomes >= y[:, None])
        )
        return cls(np.c_[current.outcomes, y], np.c_[weights, ~weights.any(axis=1)])


@storable
@dataclass(frozen=True)
class Tracker:
    """Three smoothers, whose corrections make up an ``Adjustment``.

    ``level`` follows the mean, by a shift and, if y has one sign, by a factor.
    ``probability`` follows the share of outcomes that are no point mass.
    They work in multiples of ``unit``, the training target's standard deviation.
    ``period_rows`` is the most rows that one update or a typical group has brought.
    ``median_distance`` is how far out the latest batch lay, as a share of the way to
    the outermost quantiles.
    """

    support: Support
    unit: float
    dependence: SerialDependence
    level: Smoother
    probability: Smoother
    spread: Smoother
    period_rows: int = 0
    median_distance: float = 0.0

    @classmethod
    def start(cls, support: Support, unit: float, dependence: SerialDependence) -> Self:
        level = Smoother.start(2 if support.has_one_sign else 1)
        return cls(
            support, unit, dependence, level, Smoother.start(1), Smoother.start(1)
        )

    def adjustment(self) -> Adjustment:
        """Return what is applied to new rows now."""
        smoothers = self.level, self.spread, self.probability
        return self._adjustment(*(smoother.correction() for smoother in smoothers))

    def adjust(self, block: RowBlock, exposure: Floats) -> RowBlock:
        """Return the rows with the current adjustment applied."""
        if (adjustment := self.adjustment()) == Adjustment():
            return block
        return RowBlock(
            block.rows,
            adjustment.mean(block.forecast, exposure, self.support),
            AdjustedFamily(block.family, adjustment, self.support),
            Parameters(**vars(block.parameters), exposure=exposure),
        )

    def _adjustment(
        self, level: Floats, spread: Floats, probability: Floats
    ) -> Adjustment:
        return Adjustment(
            factor=float(1 + level[0]) if self.support.has_one_sign else 1.0,
            shift=float(level[-1] * self.unit),
            spread=float(1 + spread[0]),
            probability=float(1 + probability[0]),
        )

    def batches(self, n_rows: int) -> list[slice]:
        """Cut a call into batches, none of which is shorter than a period."""
        size = max(
            self.dependence.autocorrelation_time,
            self.period_rows,
            n_rows / _MAX_BATCHES,
        )
        count = max(int(n_rows / size), -(-n_rows // _MAX_BATCH_ROWS))
        edges = np.arange(count + 1) * n_rows // count
        return list(map(slice, edges[:-1], edges[1:]))

    def after(
        self, fitted: Distribution, exposure: Floats, y: Floats, censored: Mask
    ) -> Self:
        """Return the state after a batch, whose distributions are not yet adjusted."""
        current = self.adjustment().apply(fitted, exposure, self.support)
        y, median_distance = self._winsorised(y, fitted, current)
        observed = _Observed.of(y, censored, current)
        new = replace(
            self,
            level=self._level_after(fitted, exposure, observed),
            probability=self._probability_after(fitted, observed),
            median_distance=median_distance,
        )
        # The spread is that around a level which had not seen these rows.
        level = self.level.lagged_correction(new.level)
        probability = self.probability.lagged_correction(new.probability)
        issued = self._adjustment(level, np.zeros(1), probability)
        levelled = issued.apply(fitted, exposure, self.support)
        return replace(new, spread=self._spread_after(levelled, observed))

    def _winsorised(
        self, y: Floats, fitted: Distribution, current: Distribution
    ) -> tuple[Floats, float]:
        """Limit the pull of a few outliers; also return the median distance."""
        mean = fitted.mean()
        ends = np.c_[fitted.outcomes[:, [0, -1]], current.outcomes[:, [0, -1]]]
        reach = np.abs(ends - mean[:, None]).max(axis=1)
        reach += mean_deviation(fitted) + _MIN_DEVIATION * self.unit
        distances = np.abs(y - mean).clip(max=_MAX_DISTANCE * reach) / reach
        usual = np.quantile(np.r_[distances, self.median_distance], 0.5, method="lower")
        reach *= max(1, _OUTLIER_RATIO * usual)
        y = y.clip(mean - reach, mean + reach).clip(self.support.low, self.support.high)
        return y, float(np.median(distances))

    def _level_after(
        self, fitted: Distribution, exposure: Floats, observed: _Observed
    ) -> Smoother:
        mean = fitted.mean()[:, None]
        errors = row_means((observed.values - mean) / self.unit, observed.weights)
        variance = row_means(
            ((fitted.outcomes - mean) / self.unit) ** 2, fitted.weights
        )
        regressors = [mean[:, 0] / self.unit] if self.support.has_one_sign else []
        batch = Batch(
            errors[:, 0],
            np.array([*regressors, exposure]),
            variance=variance[:, 0] + _MIN_DEVIATION**2,
        )
        return self.level.after(batch, self.dependence)

    def _probability_after(self, fitted: Distribution, observed: _Observed) -> Smoother:
        if not len(masses := self.support.point_masses):
            return self.probability
        expected = row_means(~np.isin(fitted.outcomes, masses), fitted.weights)[:, 0]
        actual = row_means(~np.isin(observed.values, masses), observed.weights)[:, 0]
        variance = expected * (1 - expected) + _MIN_DEVIATION
        batch = Batch(actual - expected, expected[None], variance)
        return self.probability.after(batch, self.dependence)

    def _spread_after(self, levelled: Distribution, observed: _Observed) -> Smoother:
        """Compare absolute errors with the expected ones, apart from point masses."""
        masses = self.support.point_masses
        stated = levelled.weights * ~np.isin(levelled.outcomes, masses)
        seen = observed.weights * ~np.isin(observed.values, masses)
        mean = row_means(levelled.outcomes, stated)
        expected = row_means(np.abs(levelled.outcomes - mean), stated)[:, 0]
        actual = row_means(np.abs(observed.values - mean), seen)[:, 0]
        rows = (expected > 0) & seen.any(axis=1)
        if not rows.any():
            return self.spread
        most = _MAX_ERROR_RATIO * max(self.adjustment().spread, 1)
        ratios = actual[rows].clip(max=most * expected[rows]) / expected[rows]
        ones = np.ones(len(ratios))
        batch = Batch(ratios - 1, ones[None], variance=ones)
        return self.spread.after(batch, self.dependence)
