"""What metrics, decisions and plots see of a utility: a function of clean arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from skutility._input import Floats, check_returned, label_of, try_user_function
from skutility.relevance import Curve
from skutility.utility._losses import Loss

_ROLE = "utility function"
# The names of a row's own values, each with the column of X that holds it, or None.
PerRow: TypeAlias = Mapping[str, str | int | None]


class Payoff(ABC):
    """U(y, ŷ), for clean arrays that broadcast against each other.

    A row's own values come by keyword, and broadcast too.
    """

    @abstractmethod
    def __call__(self, y: Floats, pred: Floats, **row: Floats) -> Floats:
        """Return the utility of predicting ``pred`` when the truth is ``y``."""

    def trial(self, y: Floats, pred: Floats, **row: Floats) -> Floats:
        """Return the same for values that a search made up; it need not be finite."""
        return self(y, pred, **row)

    @property
    def calls_user_code(self) -> bool:
        """Whether it may jump, or be undefined for values that y cannot take."""
        return False

    @property
    def per_row(self) -> PerRow:
        return {}

    @property
    def knots(self) -> Floats:
        """Predictions at which the utility may have a corner, and so a maximum."""
        return np.empty(0)

    def own_knots(self, **row: Floats) -> list[Floats]:
        """Return predictions on both sides of each jump, which may differ by row."""
        return []

    def best_level(self, **row: Floats) -> Floats | None:
        """Return the level of the quantile that is the best prediction, if one is."""
        return None


@dataclass(frozen=True)
class PlainPayoff(Payoff):
    """A payoff that has no relevance, and no split into benefit and cost."""

    func: Callable[[Floats, Floats], Floats]
    corners: Floats

    def __call__(self, y: Floats, pred: Floats, **row: Floats) -> Floats:
        return self.func(y, pred)

    @property
    def knots(self) -> Floats:
        return self.corners


@dataclass(frozen=True)
class UserPayoff(Payoff):
    """The user's own function; a loss unless ``greater_is_better``."""

    func: Callable[..., Any]
    names: PerRow = field(default_factory=dict)
    greater_is_better: bool = True

    def __call__(self, y: Floats, pred: Floats, **row: Floats) -> Floats:
        values = try_user_function(self.func, _ROLE, y, pred, **row)
        check_returned(values, label_of(self.func, _ROLE), (y, pred, *row.values()))
        return values if self.greater_is_better else 0.0 - values

    def trial(self, y: Floats, pred: Floats, **row: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = try_user_function(self.func, _ROLE, y, pred, **row)
        return values if self.greater_is_better else -values

    @property
    def calls_user_code(self) -> bool:
        return True

    @property
    def per_row(self) -> PerRow:
        return self.names


class Parts(NamedTuple):
    """Everything that a ``Surface`` knows about each case."""

    phi_true: Floats
    phi_pred: Floats
    benefit: Floats
    cost: Floats

    @property
    def utility(self) -> Floats:
        return self.benefit - self.cost


@dataclass(frozen=True)
class Surface(Payoff):
    """Benefit minus cost, from a relevance curve and a loss."""

    curve: Curve
    loss: Loss
    miss_weight: float
    max_benefit: float
    max_cost: float
    user_loss: bool

    @property
    def calls_user_code(self) -> bool:
        return self.user_loss or self.curve.calls_user_code

    def parts(self, y: Floats, pred: Floats) -> Parts:
        phi_true, phi_pred = self.curve(y), self.curve(pred)
        benefit_loss, cost_loss = self.loss(y, pred, phi_true, phi_pred)
        m, most = self.miss_weight, self.max_cost
        benefit = 1 - benefit_loss
        benefit *= phi_true if self.max_benefit == 1 else phi_true * self.max_benefit
        cost = (m * most) * phi_true + ((1 - m) * most) * phi_pred
        cost *= cost_loss
        return Parts(phi_true, phi_pred, benefit, cost)

    def __call__(self, y: Floats, pred: Floats, **row: Floats) -> Floats:
        return self.parts(y, pred).utility

    @property
    def knots(self) -> Floats:
        return self.curve.knots
