"""Relevance from the user's own function."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from skutility._input import Floats, as_floats, check_callable
from skutility.relevance._base import GivenRelevance, warn_if_flat
from skutility.relevance._curve import Curve
from skutility.relevance._function_curve import FunctionCurve


class FunctionRelevance(GivenRelevance):
    """Relevance given by any vectorised function.

    The losses of ``Utility`` need the function's local minima and maxima. They are
    found by scanning 16,385 evenly spaced values and refining each to machine
    precision, so a spike narrower than one step of the scan can be missed.

    Read more in the :doc:`guide </relevance>`.

    Parameters
    ----------
    func : callable
        Maps a 1-D array of target values to as many values in [0, 1]. To be pickled
        it must be defined at the top level of a module, not as a lambda.
    domain : (float, float), default=None
        The interval to scan. ``func`` is called only inside it, φ is constant outside,
        and nothing needs fitting. With None, ``func`` applies everywhere, and the scan
        covers the target seen in ``fit`` and, more coarsely, a thousand times its range
        on either side; ``transform`` alone still works without ``fit``.

    Attributes
    ----------
    n_features_in_ : int
        Number of columns seen in ``fit``.

    See Also
    --------
    skutility.ControlPointRelevance : A relevance through a few points.
    skutility.BaseRelevance : Extend it for a formula that learns from the target.

    Examples
    --------
    >>> from skutility import FunctionRelevance
    >>> relevance = FunctionRelevance(lambda y: y / 200, domain=(0, 200))
    >>> relevance.transform([-5, 50, 900])
    array([0.  , 0.25, 1.  ])
    """

    def __init__(
        self,
        func: Callable[[Floats], ArrayLike],
        *,
        domain: tuple[float, float] | None = None,
    ) -> None:
        self.func = func
        self.domain = domain

    def _given_curve(self) -> FunctionCurve:
        check_callable(self.func, "func")
        if self.domain is None:
            return FunctionCurve(self.func, None, clipped=False)
        domain = as_floats(self.domain, "domain").copy()
        if domain.shape != (2,) or domain[0] >= domain[1]:
            raise ValueError(
                f"domain must be (low, high) with low < high; got {self.domain!r}."
            )
        return FunctionCurve(self.func, domain, clipped=True)

    def _fit_column(
        self, y: Floats, weights: Floats | None
    ) -> tuple[Curve, dict[str, Any]]:
        curve = self._given_curve()
        domain = curve.landmarks
        y = y if weights is None else y[weights > 0]
        if domain is None:
            curve = FunctionCurve.over(self.func, y)
        warn_if_flat(curve, y, domain)
        return curve, {}
