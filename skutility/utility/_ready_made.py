"""The payoffs that come up most often."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skutility._input import Floats, check_choice, check_number
from skutility.utility._base import BaseUtility
from skutility.utility._payoff import Payoff, PerRow
from skutility.utility._rows import check_per_row


@dataclass(frozen=True)
class _ParametricPayoff(Payoff):
    """A payoff whose parameters are numbers, or names of a row's own values."""

    amounts: dict[str, float | str]

    @property
    def per_row(self) -> PerRow:
        return {name: name for name in self.amounts.values() if isinstance(name, str)}

    def _values(self, row: dict[str, Floats]) -> list[Any]:
        return [row[s] if isinstance(s, str) else s for s in self.amounts.values()]


def _check_amounts(low: float = -np.inf, **given: Any) -> dict[str, float | str]:
    check_per_row([value for value in given.values() if isinstance(value, str)])
    advice = ", unless the name of a row's own value,"
    return {
        name: value
        if isinstance(value, str)
        else check_number(value, name + advice, low)
        for name, value in given.items()
    }


@dataclass(frozen=True)
class _Asymmetric(_ParametricPayoff):
    power: float

    def _costs(self, row: dict[str, Floats]) -> list[Any]:
        for name, values in row.items():
            if values.min() < 0:
                raise ValueError(
                    f"{name} is a cost, and must not be negative; got {values.min():g}."
                )
        return self._values(row)

    def __call__(self, y: Floats, pred: Floats, **row: Floats) -> Floats:
        under, over = self._costs(row)
        error = pred - y
        cost = np.where(error < 0, under, over)
        return 0.0 - cost * np.abs(error) ** self.power

    def best_level(self, **row: Floats) -> Floats | None:
        if self.power != 1:
            return None
        under, over = self._costs(row)
        free = under + over == 0
        return np.atleast_1d((under + free) / (under + over + 2 * free))


class AsymmetricCost(BaseUtility):
    """A cost for each unit short and for each unit over. It needs no ``fit``.

    The utility is −under·(y − ŷ)^power where ŷ < y, and −over·(ŷ − y)^power elsewhere.
    With ``power=1`` this is the newsvendor's cost, and the best prediction is the
    quantile at the level under / (under + over).

    Parameters
    ----------
    under, over : float or str, default=1
        The two costs, at least 0. Text names a value that each row has of its own: a
        keyword, or else that column of the X that a regressor or a scorer gets.
    power : float, default=1
        Above 1, large errors cost more than in proportion.

    Examples
    --------
    >>> from skutility import AsymmetricCost
    >>> AsymmetricCost(under=15, over=5)([10, 10], [8, 12])
    array([-30., -10.])
    >>> AsymmetricCost(under="margin")([10, 10], [8, 8], margin=[1, 4])
    array([-2., -8.])
    """

    def __init__(
        self, under: float | str = 1, over: float | str = 1, *, power: float = 1
    ) -> None:
        self.under = under
        self.over = over
        self.power = power

    def _payoff(self) -> Payoff:
        amounts = _check_amounts(0, under=self.under, over=self.over)
        if not any(amounts.values()):
            raise ValueError("under and over must not both be 0.")
        return _Asymmetric(amounts, check_number(self.power, "power", 0, strict=True))


@dataclass(frozen=True)
class _Alarm(_ParametricPayoff):
    sign: float

    def __call__(self, y: Floats, pred: Floats, **row: Floats) -> Floats:
        limit, hit, miss, false_alarm = self._values(row)
        event, alarm = (self.sign * value >= self.sign * limit for value in (y, pred))
        return np.where(
            event, np.where(alarm, hit, miss), np.where(alarm, false_alarm, 0.0)
        )

    def own_knots(self, **row: Floats) -> list[Floats]:
        limit = self._values(row)[0]
        # Far enough from the limit to be told from it in float32.
        return [limit, limit - self.sign * 1e-6 * np.where(limit, np.abs(limit), 1.0)]


class AlarmUtility(BaseUtility):
    """The worth of an alarm, ŷ ≥ limit, for the event y ≥ limit. It needs no ``fit``.

    A quiet case, with neither, is worth 0.

    Parameters
    ----------
    limit : float or str
        The value at which an event, and an alarm, begins.
    hit, miss, false_alarm : float or str, default=0, -1, -1
        What each is worth, so a loss is negative. Here and in ``limit``, text names a
        value that each row has of its own: a keyword, or else that column of the X that
        a regressor or a scorer gets.
    extremes : {"high", "low"}, default="high"
        With ``"low"``, the event is y ≤ limit and the alarm is ŷ ≤ limit.

    Examples
    --------
    A hit, a miss, a false alarm and a quiet day:

    >>> from skutility import AlarmUtility
    >>> AlarmUtility(100, hit=2, miss=-20)([120, 120, 50, 50], [100, 90, 100, 90])
    array([  2., -20.,  -1.,   0.])
    """

    def __init__(
        self,
        limit: float | str,
        *,
        hit: float | str = 0,
        miss: float | str = -1,
        false_alarm: float | str = -1,
        extremes: str = "high",
    ) -> None:
        self.limit = limit
        self.hit = hit
        self.miss = miss
        self.false_alarm = false_alarm
        self.extremes = extremes

    def _payoff(self) -> Payoff:
        check_choice(self.extremes, "extremes", ("high", "low"))
        amounts = _check_amounts(
            limit=self.limit, hit=self.hit, miss=self.miss, false_alarm=self.false_alarm
        )
        return _Alarm(amounts, 1.0 if self.extremes == "high" else -1.0)
