"""What is passed from one stage of the mean to the next."""

from typing import NamedTuple

from skutility._input import Floats, Indices
from skutility._residual_model._learners import Standardiser
from skutility._residual_model._mean_range import MeanRange


class Predictors(NamedTuple):
    """The standardised table that the learners read. Its last column is the mean."""

    table: Floats
    standardiser: Standardiser


class MeanEstimate(NamedTuple):
    """Some rows' means after the stages so far. While fitting, they are out of fold.

    ``pilot_log_scale`` is the first guess at the relative size of each row's error.
    The trees predict what it leaves, as ``tree_log_scale``, for the scale model.
    """

    mean: Floats
    range: MeanRange
    categories: Indices
    pilot_log_scale: Floats
    predictors: Predictors | None = None
    tree_log_scale: Floats | None = None

    def corrected(self, residuals: Floats) -> "MeanEstimate":
        """Return the estimate after adding these Pearson residuals."""
        return self._replace(mean=self.range.add_residuals(self.mean, residuals))

    def table(self) -> Floats:
        """Return the predictors, after writing this mean into their last column.

        All stages share the array, so it is valid only until the next call.
        """
        assert self.predictors
        table, standardiser = self.predictors
        table[:, -1] = standardiser(self.mean, -1)
        return table
