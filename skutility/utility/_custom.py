"""Utility from the user's own payoff function."""

from collections.abc import Callable
from functools import partial

from numpy.typing import ArrayLike

from skutility._input import Floats, call_user_function, check_callable
from skutility.utility._base import BaseUtility
from skutility.utility._payoff import Payoff, PlainPayoff


class CustomUtility(BaseUtility):
    """Utility given by your own payoff, in money for instance. It needs no ``fit``.

    It has no relevance and no split into benefit and cost, so metrics that need those
    refuse it.

    Parameters
    ----------
    func : callable
        ``func(y_true, y_pred)`` gets two 1-D arrays of equal length, and returns the
        finite payoff of each case; higher is better. Each payoff must depend on its
        own pair of values only, since the function is called on blocks of cases and on
        trial predictions. To be pickled it must be defined at the top level of a
        module, not as a lambda.

    Examples
    --------
    Goods sell for 5 and cost 2:

    >>> import numpy as np
    >>> from skutility import CustomUtility
    >>> def profit(demand, order):
    ...     return 5 * np.minimum(demand, order) - 2 * order
    >>> CustomUtility(profit)([10, 10, 10], [8, 10, 12])
    array([24., 30., 26.])
    """

    def __init__(self, func: Callable[[Floats, Floats], ArrayLike]) -> None:
        self.func = func

    def _payoff(self) -> Payoff:
        check_callable(self.func, "func")
        return PlainPayoff(
            partial(call_user_function, self.func, "utility function"),
            calls_user_code=True,
        )
