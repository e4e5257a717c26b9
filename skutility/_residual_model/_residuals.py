"""Out-of-fold residuals, and how much of a correction they justify."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from skutility._cross_fitting import OutOfFoldData
from skutility._input import Floats
from skutility._persistence import storable
from skutility._residual_model._estimate import MeanEstimate
from skutility._residual_model._shrinkage import shrunk_slope
from skutility._statistics import root_mean_square, winsorise

# Huber's cut-off, in standard deviations. From so many rows on, its bias matters more
# than noise, and the cut-off grows with the root of their number.
_HUBER_CUTOFF, _HUBER_ROWS = 1.5, 2000


@storable
class Shrinkage(NamedTuple):
    """Two shrunk ``slopes`` for a learner's predictions, once ``offset`` is removed.

    The first slope is for rows with far smaller errors than usual, and the second for
    the others. With one slope, a correction that suits the small series of a panel
    harms the large ones, or else the small ones stay uncorrected.
    """

    slopes: Floats
    offset: float = 0.0

    def __bool__(self) -> bool:
        return bool(self.slopes.any())

    def __call__(self, predicted: Floats, scale: Floats) -> Floats:
        return np.interp(scale, [0, 1], self.slopes) * (predicted - self.offset * scale)


class Residuals:
    """The residuals around an estimate, over their expected size and winsorised.

    ``of_rate`` are those of y / exposure, and have the weights ``weights``. ``of_y``
    are those of y itself. Both have been divided by each row's pilot ``scale``, and by
    ``unit``, which makes their root mean square 1.
    """

    def __init__(self, data: OutOfFoldData, estimate: MeanEstimate) -> None:
        rate, self.weights = data.rates()
        self.data, self.scale = data, np.exp(estimate.pilot_log_scale)
        self.expected_size = self.scale * estimate.range.box_cox.error_size(
            estimate.mean
        )
        self.n_off_limits = np.count_nonzero(~np.isin(rate, estimate.range.limits))
        root = np.sqrt(data.exposure)
        pearson = winsorise(root * (rate - estimate.mean) / self.expected_size) / root
        self.unit = root_mean_square(pearson, self.weights) or 1.0
        self.of_rate = pearson / self.unit
        self.of_y = self.of_rate * root

    @cached_property
    def robust(self) -> Floats:
        """``of_rate`` cut off as by Huber's loss, and rescaled to its former slope."""
        cutoff = _HUBER_CUTOFF * max(self.n_off_limits / _HUBER_ROWS, 1) ** 0.5
        cut = self.of_y.clip(-cutoff, cutoff) / np.sqrt(self.data.exposure)
        cut -= np.average(cut, weights=self.weights)
        weighted = self.weights * cut
        return cut * (weighted @ self.of_rate / (weighted @ cut or 1.0))

    def slope(
        self, predicted: Floats, target: Floats, by: Floats | float = 1.0
    ) -> float:
        """Return the shrunk slope of a robust ``target`` on its predictions.

        It goes no further than the full residuals confirm. All three are first
        multiplied ``by`` each row's factor.
        """
        predicted, target, full = predicted * by, target * by, self.of_rate * by
        slope = shrunk_slope(predicted, target, self.weights, self.data.clusters)
        if not slope:
            return 0.0
        weighted = self.weights * predicted
        confirmed = float(weighted @ full / (weighted @ target))
        return self.data.trust * slope * min(max(confirmed, 0.0), 1.0)

    def slopes(self, predicted: Floats) -> Floats:
        """Return the slopes with and without the pilot's inverse-variance weights."""
        factors = 1.0, self.scale
        return np.array([self.slope(predicted, self.robust, by) for by in factors])

    def shrinkage(self, predicted: Floats) -> Shrinkage:
        """Shrink predictions of ``robust``, and centre them so that the total stays."""
        offset = float(np.average(predicted, weights=self.weights * self.expected_size))
        return Shrinkage(self.unit * self.slopes(predicted - offset), offset)

    def error_reduction(self, correction: Floats) -> float:
        """Return how much adding these Pearson residuals lowers the squared error."""
        added = correction / self.scale / self.unit
        return float(self.weights @ (added * (2 * self.of_rate - added)))
