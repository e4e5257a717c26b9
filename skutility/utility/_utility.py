"""Utility as benefit minus cost, from a relevance and a loss."""

from collections.abc import Callable

from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from skutility._input import Cases, Floats, check_number
from skutility.relevance import Curve, RelevanceLike, curve_of, fit_relevance
from skutility.utility._base import BaseUtility
from skutility.utility._losses import make_loss
from skutility.utility._payoff import Surface


class Utility(BaseUtility):
    """What a prediction is worth: its benefit minus its cost.

    With the relevance φ, m = ``miss_weight``, B = ``max_benefit`` and
    C = ``max_cost``::

        benefit = φ(y) · B · (1 − L_B)
        cost    = (m·φ(y) + (1 − m)·φ(ŷ)) · C · L_C

    so utility lies between −C and B. Fit it on the training target, then call it on
    true and predicted values. It needs no ``fit`` if its relevance needs none.

    Read more in the :doc:`guide </concepts>`.

    Parameters
    ----------
    relevance : relevance transformer, default=None
        Which values matter; None is ``BoxplotRelevance()``. ``fit`` learns a clone of
        it, unless it is wrapped in ``FrozenEstimator``.
    loss : {"range", "bounded"} or callable, default="range"
        How an error becomes the losses L_B and L_C, both in [0, 1].

        - ``"range"`` (Torgo and Ribeiro 2007): max φ − min φ over the whole interval
          between y and ŷ. Where φ is constant, an error costs nothing.
        - ``"bounded"`` (Ribeiro 2011, the R package uba): the absolute error as a
          fraction of a distance that the shape of φ sets; see Notes. All larger errors
          count alike, so it does not suit a heavy tail.
        - A vectorised function ``loss(y_true, y_pred)`` with values in [0, 1], which
          serves as both losses.
    miss_weight : float in [0, 1], default=0.5
        Above 0.5, missing a relevant value costs more than a false alarm.
    max_benefit : float, default=1.0
        The benefit of predicting a fully relevant value exactly.
    max_cost : float, default=1.0
        The cost of the worst error.

    Attributes
    ----------
    relevance_ : relevance transformer
        The fitted relevance.

    See Also
    --------
    skutility.mean_utility : Scores predictions with a utility.
    skutility.UtilityWeightedRegressor : Makes predictions that maximise expected
        utility.
    skutility.CustomUtility : A utility from your own payoff function.

    Notes
    -----
    The bounded loss is L_B = min(1, abs(y − ŷ)/r_B) and L_C = min(1, abs(y − ŷ)/r_C),
    with these definitions:

    - The valleys (local minima) of φ cut the target's axis into *bumps*. A y exactly on
      a valley is in the bump to its right.
    - A bump's width is twice the distance from its peak to its nearer valley. An outer
      interval without a peak takes its neighbour's width.
    - r_B is the distance from y to its bump's valley on the side of ŷ, and r_C is the
      distance to the next bump's peak on that side. Neither exceeds the width of y's
      bump.
    - Consecutive control points of equal φ form one valley or peak, at the mean of
      their positions.
    - On a curve without control points (sigmoid, kernel density or function), a rise or
      fall of under 5% of the curve's height makes no bump. For ``KDERelevance``,
      neither does a dip that three rows could cause, so stray points do not split a
      tail.
    - On such a curve, the outermost valley or peak lies where φ first comes close to
      its final value: within 1% of the curve's height.

    The bounded loss refuses a relevance that is constant or has a jump, which leaves no
    width to measure by. If only the low tail is relevant, it is the mirror image of the
    loss for a high tail, whereas uba falls back to a tolerance that depends on the
    sample size.

    References
    ----------
    Torgo, L. and Ribeiro, R. P. (2007). Utility-based regression. *Knowledge Discovery
    in Databases: PKDD 2007*, 597–604.

    Ribeiro, R. P. (2011). *Utility-based Regression*. PhD thesis, University of Porto.

    Examples
    --------
    A hit, a miss and a false alarm:

    >>> from skutility import ControlPointRelevance, Utility
    >>> relevance = ControlPointRelevance([(0, 0), (10, 1)])
    >>> utility = Utility(relevance, miss_weight=0.75, max_benefit=2, max_cost=4)
    >>> utility([10, 10, 0], [10, 0, 10])
    array([ 2., -3., -1.])
    """

    def __init__(
        self,
        relevance: RelevanceLike | None = None,
        *,
        loss: str | Callable[[Floats, Floats], ArrayLike] = "range",
        miss_weight: float = 0.5,
        max_benefit: float = 1.0,
        max_cost: float = 1.0,
    ) -> None:
        self.relevance = relevance
        self.loss = loss
        self.miss_weight = miss_weight
        self.max_benefit = max_benefit
        self.max_cost = max_cost

    def learn(self, y: Floats, sample_weight: Floats | None) -> None:
        self._stakes()
        self.relevance_ = fit_relevance(self.relevance, y, sample_weight)

    def _curve(self, needed_by: str = "") -> Curve:
        relevance = getattr(self, "relevance_", self.relevance)
        if relevance is None:
            raise NotFittedError(
                "This Utility is not fitted yet. It learns which values matter from "
                "the training target: call fit(y_train) first."
            )
        return curve_of(relevance)

    def _stakes(self) -> tuple[float, float, float]:
        miss_weight = check_number(self.miss_weight, "miss_weight", 0, 1)
        max_benefit = check_number(self.max_benefit, "max_benefit", 0)
        max_cost = check_number(self.max_cost, "max_cost", 0)
        if max_benefit == max_cost == 0:
            raise ValueError("max_benefit and max_cost must not both be 0.")
        return miss_weight, max_benefit, max_cost

    def _payoff(self) -> Surface:
        curve = self._curve()
        return Surface(
            curve,
            make_loss(self.loss, curve),
            *self._stakes(),
            user_loss=callable(self.loss),
        )

    def benefit(self, y_true: ArrayLike, y_pred: ArrayLike) -> Floats:
        """Return the benefit of each prediction.

        Parameters
        ----------
        y_true, y_pred : array-like of shape (n_samples,)
            True and predicted values, matched by position.

        Returns
        -------
        ndarray of shape (n_samples,)
            Values from 0 to ``max_benefit``.
        """
        parts = self._payoff().parts
        return Cases(y_true, y_pred).each(lambda y, pred: parts(y, pred).benefit)

    def cost(self, y_true: ArrayLike, y_pred: ArrayLike) -> Floats:
        """Return the cost of each prediction.

        Parameters
        ----------
        y_true, y_pred : array-like of shape (n_samples,)
            True and predicted values, matched by position.

        Returns
        -------
        ndarray of shape (n_samples,)
            Values from 0 to ``max_cost``.
        """
        parts = self._payoff().parts
        return Cases(y_true, y_pred).each(lambda y, pred: parts(y, pred).cost)
