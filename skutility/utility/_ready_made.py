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
    With ``power=1`` this is the newsvendor's cost (Arrow et al. 1951), a multiple of
    the pinball loss (Koenker and Bassett 1978), and the best prediction is the quantile
    at the level under / (under + over).

    Read more in the :doc:`guide </money>`.

    Parameters
    ----------
    under, over : float or str, default=1
        The cost per unit of predicting too little and too much, each at least 0. A
        string names a cost that differs by row. Pass it as a keyword of that name;
        otherwise a regressor or a scorer reads that column of X.
    power : float, default=1
        Above 1, large errors cost more than in proportion.

    See Also
    --------
    skutility.utility_skill : Scores a pure cost against a baseline.
    skutility.CustomUtility : Any other payoff function.
    skutility.allocate : Chooses predictions under a shared budget.

    References
    ----------
    Arrow, K. J., Harris, T. and Marschak, J. (1951). Optimal inventory policy.
    *Econometrica*, 19, 250–272.

    Koenker, R. and Bassett, G. (1978). Regression quantiles. *Econometrica*, 46, 33–50.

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
    """The payoff of an alarm, ŷ ≥ limit, for the event y ≥ limit. It needs no ``fit``.

    A case with neither alarm nor event is worth 0. This generalises the cost-loss model
    (Murphy 1977): if protection costs C and an unprotected event loses L, pass
    ``hit=-C``, ``false_alarm=-C`` and ``miss=-L``. An alarm then pays when the event's
    probability exceeds C/L.

    Read more in the :doc:`guide </operation>`.

    Parameters
    ----------
    limit : float or str
        The value at which an event, and an alarm, begins.
    hit, miss, false_alarm : float or str, default=0, -1, -1
        The payoff of each outcome, so a loss is negative. Here and in ``limit``, a
        string names a value that differs by row. Pass it as a keyword of that name;
        otherwise a regressor or a scorer reads that column of X.
    extremes : {"high", "low"}, default="high"
        With ``"low"``, the event is y ≤ limit and the alarm is ŷ ≤ limit.

    See Also
    --------
    skutility.alarm_table : Counts hits, misses and false alarms.
    skutility.plot.ReliabilityDisplay : Checks the predicted probabilities of the event.

    References
    ----------
    Murphy, A. H. (1977). The value of climatological, categorical and probabilistic
    forecasts in the cost-loss ratio situation. *Monthly Weather Review*, 105, 803–816.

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
