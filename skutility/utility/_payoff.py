"""What metrics, decisions and plots see of a utility: a function of clean arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skutility._input import Floats
from skutility.relevance import Curve
from skutility.utility._losses import Loss


class Payoff(ABC):
    """U(y, ŷ), for clean arrays that broadcast against each other."""

    # The user's own code may be undefined for values that the target cannot take.
    calls_user_code: bool

    @abstractmethod
    def __call__(self, y: Floats, pred: Floats) -> Floats:
        """Return the utility of predicting ``pred`` when the truth is ``y``."""

    @property
    @abstractmethod
    def knots(self) -> Floats:
        """Predictions at which the utility may have a corner, and so a maximum."""


@dataclass(frozen=True)
class PlainPayoff(Payoff):
    """A payoff that has no relevance, and no split into benefit and cost."""

    func: Callable[[Floats, Floats], Floats]
    calls_user_code: bool
    corners: Floats = field(default_factory=lambda: np.empty(0))

    def __call__(self, y: Floats, pred: Floats) -> Floats:
        return self.func(y, pred)

    @property
    def knots(self) -> Floats:
        return self.corners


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
    calls_user_code: bool

    def parts(self, y: Floats, pred: Floats) -> Parts:
        phi_true, phi_pred = self.curve(y), self.curve(pred)
        benefit_loss, cost_loss = self.loss(y, pred, phi_true, phi_pred)
        m, most = self.miss_weight, self.max_cost
        benefit = 1 - benefit_loss
        benefit *= phi_true if self.max_benefit == 1 else phi_true * self.max_benefit
        cost = (m * most) * phi_true + ((1 - m) * most) * phi_pred
        cost *= cost_loss
        return Parts(phi_true, phi_pred, benefit, cost)

    def __call__(self, y: Floats, pred: Floats) -> Floats:
        return self.parts(y, pred).utility

    @property
    def knots(self) -> Floats:
        return self.curve.knots
