"""The curve of a user's own function, whose turning points must be searched for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from skutility._input import Floats, call_user_function
from skutility._persistence import storable
from skutility.relevance._curve import Curve, level_runs

_SCAN_POINTS = 16_385


@storable
@dataclass(frozen=True, eq=False)
class FunctionCurve(Curve):
    """A function whose turning points are found by a scan, then refined.

    ``landmarks`` span the stretch to scan. If ``clipped``, φ is constant outside it;
    if not, the scan goes on outwards in ever longer steps.
    """

    func: Callable[[Floats], ArrayLike]
    landmarks: Floats | None
    clipped: bool

    @classmethod
    def over(cls, func: Callable[[Floats], ArrayLike], y: Floats) -> Self:
        """Return a curve whose scan follows a target."""
        # With a heavy tail an even scan is coarse just where most values are.
        distinct = np.unique(y)
        shares = np.linspace(0, 1, 1025)
        landmarks = np.interp(shares, np.linspace(0, 1, len(distinct)), distinct)
        return cls(func, landmarks, clipped=False)

    def __call__(self, y: Floats) -> Floats:
        if self.clipped and self.landmarks is not None:
            y = y.clip(self.landmarks[0], self.landmarks[-1])
        # Far out, formulas such as 1/(1 + exp(-y)) overflow on their way to the right
        # value. Results are checked, so NumPy's warnings add nothing.
        with np.errstate(all="ignore"):
            return call_user_function(
                self.func, "relevance function", y, unit_range=True
            )

    @property
    def calls_user_code(self) -> bool:
        return not self.clipped

    @property
    def resolution(self) -> float:
        return 0.0 if self.landmarks is None else 1e-14 * np.abs(self.landmarks).max()

    @cached_property
    def outline(self) -> Floats:
        if self.landmarks is None:
            raise NotFittedError(
                "This FunctionRelevance must know where its turning points are: "
                "give it domain=(low, high), or call fit(y_train) on it or on the "
                "Utility that holds it."
            )
        low, high = self.landmarks[[0, -1]]
        grid = np.union1d(np.linspace(low, high, _SCAN_POINTS), self.landmarks)
        if not self.clipped:
            steps = (high - low or abs(high) or 1.0) * np.geomspace(1e-4, 1e3, 4000)
            grid = np.r_[
                self._valid(low - steps)[::-1], grid, self._valid(high + steps)
            ]
        # Rounding errors on a level stretch are no turning points.
        values = self(grid).round(14)
        first, last = level_runs(values)
        inner, sign = first[1:-1], np.sign(np.diff(values[first]))[:-1]
        turns = self._refine(grid[inner - 1], grid[inner], grid[last[1:-1] + 1], sign)
        return np.union1d(grid[np.r_[first, last]], turns)

    def breaks(self, low: float, high: float) -> Floats:
        if self.landmarks is None:
            return np.linspace(low, high, _SCAN_POINTS)
        return super().breaks(low, high)

    def _valid(self, path: Floats) -> Floats:
        """Cut a path away from the data where the function stops working.

        The user has made no promise about these values, so a failure is no error.
        """
        while len(path):
            try:
                self(path)
                break
            except (ValueError, ArithmeticError, IndexError):
                path = path[: len(path) * 9 // 10]
        return path

    def _refine(
        self, left: Floats, best: Floats, right: Floats, sign: Floats
    ) -> Floats:
        """Zoom in on each maximum of sign × φ, keeping the best point so far."""
        rows = np.arange(len(best))
        for _ in range(18 if len(best) else 0):
            grid = np.c_[
                np.linspace(left, best, 9, axis=1)[:, :-1],
                np.linspace(best, right, 9, axis=1),
            ]
            top = np.argmax((sign[:, None] * self(grid))[:, 1:-1], axis=1) + 1
            left, best, right = (grid[rows, top + shift] for shift in (-1, 0, 1))
        return best
