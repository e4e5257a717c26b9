"""Give distributions another mean and spread, within the values that y can take."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Mask
from skutility.distribution import Distribution, Family, Parameters, Support, unchecked

# If y has one sign, a shift takes no mean below this share of the fitted one.
_MIN_SHARE_LEFT = 0.1


class Adjustment(NamedTuple):
    """A row's mean becomes ``factor`` · mean + ``shift`` · exposure.

    The point masses stay where they are. The probability of all other outcomes is
    multiplied by ``probability``, and their spread by ``spread``. If y has one sign,
    that is the spread of their logarithms.
    """

    factor: float = 1.0
    shift: float = 0.0
    spread: float = 1.0
    probability: float = 1.0

    def mean(self, mean: Floats, exposure: Floats, support: Support) -> Floats:
        scaled, shift = self.factor * mean, self.shift * exposure
        if support.has_one_sign:
            most = max(self.factor - _MIN_SHARE_LEFT, 0) * np.abs(mean)
            towards_zero = np.sign(shift) == -np.sign(mean)
            shift = np.where(towards_zero, shift.clip(-most, most), shift)
        return (scaled + shift).clip(support.low, support.high)

    def apply(
        self, fitted: Distribution, exposure: Floats, support: Support
    ) -> Distribution:
        mean = self.mean(fitted.mean(), exposure, support)[:, None]
        outcomes = fitted.outcomes.clip(support.low, support.high)
        movable = ~np.isin(outcomes, support.point_masses)
        weights = self._weights(
            outcomes, fitted.weights, movable, mean, exposure, support
        )
        # The movable outcomes alone must make up the new mean.
        free = weights * movable
        old = row_means(outcomes, free)
        new = old + _ratio(mean - _row_sums(weights * outcomes), _row_sums(free), 0)
        new = new.clip(support.low, support.high)
        if support.has_one_sign:
            # A power widens without passing 0. Powers of at most 1 cannot overflow.
            size = np.abs(outcomes)
            shape = _ratio(size, size.max(axis=1, keepdims=True), 1) ** self.spread
            moved = new * _ratio(shape, row_means(shape, free), 1)
        else:
            moved = new + self.spread * (outcomes - old)
        moved = np.where(movable, _within_limits(moved, free, new, support), outcomes)
        if support.lattice:
            moved, weights = support.lattice.round_preserving_mean(moved, weights)
        return unchecked(moved.clip(support.low, support.high), weights)

    def _weights(
        self,
        outcomes: Floats,
        weights: Floats,
        movable: Mask,
        mean: Floats,
        exposure: Floats,
        support: Support,
    ) -> Floats:
        """Move probability between the point masses and the other outcomes."""
        if movable.all():
            return weights
        old, rest = _row_sums(weights * movable), _row_sums(weights * ~movable)
        # The other outcomes need enough probability to reach the mean within limits.
        fixed = row_means(outcomes, weights * ~movable)
        headroom = np.where(mean > fixed, support.high, support.low) - fixed
        if support.has_one_sign and self.probability > 0:
            # A shift makes an unlikely outcome likelier, instead of ever larger.
            size = (
                self.factor / self.probability * row_means(outcomes, weights * movable)
            )
            size = np.abs(size - fixed) + np.abs(self.shift * exposure)[:, None]
            headroom = headroom.clip(-size, size)
        new = np.maximum(self.probability * old, _ratio(mean - fixed, headroom, 0))
        new = np.where((old > 0) & (rest > 0), new.clip(max=1), old)
        factors = _ratio(new, old, 1), _ratio((1 - new).clip(0), rest, 1)
        return weights * np.where(movable, *factors)


@dataclass(frozen=True)
class AdjustedFamily(Family):
    """A row's parameters are those of the ``fitted`` family, and its ``exposure``."""

    fitted: Family
    adjustment: Adjustment
    support: Support

    def __call__(self, parameters: Parameters) -> Distribution:
        fitted = self.fitted(parameters)
        return self.adjustment.apply(fitted, parameters.exposure, self.support)


def _within_limits(
    outcomes: Floats, weights: Floats, mean: Floats, support: Support
) -> Floats:
    """Cut outcomes off at the limits, and draw them to the limit to keep the mean."""
    cut = outcomes.clip(support.low, support.high)
    lost = row_means(outcomes - cut, weights)
    limit = np.where(lost > 0, support.high, np.where(lost < 0, support.low, 0))
    return cut + _ratio(lost, limit - mean + lost, 0).clip(0, 1) * (limit - cut)


def row_means(values: Floats | Mask, weights: Floats) -> Floats:
    """Return each row's weighted mean as a column, and 0 where it has no weight."""
    return _ratio(_row_sums(weights * values), _row_sums(weights), 0)


def _row_sums(values: Floats) -> Floats:
    return values.sum(axis=1, keepdims=True)


def _ratio(part: Floats, whole: Floats, default: float) -> Floats:
    result = np.full(np.broadcast_shapes(part.shape, whole.shape), float(default))
    return np.divide(part, whole, out=result, where=whole != 0)
