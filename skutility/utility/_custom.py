"""Utility from the user's own payoff function."""

from collections.abc import Callable, Mapping, Sequence

from numpy.typing import ArrayLike

from skutility._input import check_callable, check_flag
from skutility.utility._base import BaseUtility
from skutility.utility._payoff import Payoff, UserPayoff
from skutility.utility._rows import check_per_row


class CustomUtility(BaseUtility):
    """Utility given by your own payoff, in money for instance. It needs no ``fit``.

    It has no relevance and no split into benefit and cost, so metrics that need those
    refuse it.

    Read more in the :doc:`guide </money>`.

    Parameters
    ----------
    func : callable
        ``func(y_true, y_pred)`` gets two 1-D arrays of equal length, and returns the
        finite payoff of each case; higher is better. Each payoff must depend on its own
        case's values only, since the function is called on blocks of cases and on
        candidate predictions. To be pickled it must be defined at the top level of a
        module, not as a lambda.
    per_row : list of str or dict, default=None
        The names of further arguments that differ from row to row. With ``["price"]``
        the call is ``func(y_true, y_pred, price=...)``, and you give ``price=``
        wherever the utility is used. With ``{"price": "unit_price"}`` the regressor and
        the scorers read it from that column of X, a name or a position, unless a
        keyword gives it. The function gets them as floats.
    greater_is_better : bool, default=True
        If False, ``func`` returns a loss, and the utility is its negative.

    See Also
    --------
    skutility.AsymmetricCost : Ready-made costs for predicting too little and too much.
    skutility.InterpolatedUtility : A payoff from a table of values.
    skutility.UtilityWeightedRegressor : Makes predictions that maximise expected
        utility.

    Examples
    --------
    Goods sell for 5 and cost 2:

    >>> import numpy as np
    >>> from skutility import CustomUtility
    >>> def profit(demand, order):
    ...     return 5 * np.minimum(demand, order) - 2 * order
    >>> CustomUtility(profit)([10, 10, 10], [8, 10, 12])
    array([24., 30., 26.])

    Each product has its own price:

    >>> def profit(demand, order, price):
    ...     return price * np.minimum(demand, order) - 2 * order
    >>> CustomUtility(profit, per_row=["price"])([10, 10], [8, 8], price=[5, 3])
    array([24.,  8.])
    """

    # An object that was pickled without these parameters has their defaults.
    per_row: Sequence[str] | Mapping[str, str | int] | None = None
    greater_is_better: bool = True

    def __init__(
        self,
        func: Callable[..., ArrayLike],
        *,
        per_row: Sequence[str] | Mapping[str, str | int] | None = None,
        greater_is_better: bool = True,
    ) -> None:
        self.func = func
        self.per_row = per_row
        self.greater_is_better = greater_is_better

    def _payoff(self) -> Payoff:
        check_callable(self.func, "func")
        greater_is_better = check_flag(self.greater_is_better, "greater_is_better")
        return UserPayoff(self.func, check_per_row(self.per_row), greater_is_better)
