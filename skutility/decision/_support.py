"""The values that a target can take, as far as its data and its payoff tell."""

from typing import NamedTuple, Self

import numpy as np

from skutility._input import Floats
from skutility.decision._search import Choice, search
from skutility.utility import Payoff

# How far beyond the target, in multiples of its range, decisions are worked out.
FARTHEST = 1000.0


class Support(NamedTuple):
    """The target's range, and the floor and ceiling that outcomes never pass."""

    lowest: float
    highest: float
    floor: float
    ceiling: float

    @classmethod
    def of(cls, y: Floats, payoff: Payoff) -> Self:
        """Find the limits; without evidence of one, outcomes may go anywhere.

        An end of the range is a limit if many rows sit exactly on it. The user's own
        payoff adds limits where it is undefined, and near zero for a target that is
        never negative: a formula for demand or relative error means nothing beyond.
        """
        many = max(3, 0.05 * len(y))
        lowest, highest = float(y.min()), float(y.max())
        floor = lowest if np.count_nonzero(y == lowest) >= many else -np.inf
        ceiling = highest if np.count_nonzero(y == highest) >= many else np.inf
        if payoff.calls_user_code:
            span = highest - lowest
            steps = span * np.geomspace(1e-3, 2 * FARTHEST, 60)
            if 0 <= lowest < 0.1 * span:
                floor = lowest
            elif not _is_defined(payoff, lowest - steps, lowest):
                nearer_zero = lowest * np.geomspace(0.01, 1, 20)
                usable = lowest > 0 and _is_defined(payoff, nearer_zero, lowest)
                floor = max(floor, nearer_zero[0] if usable else lowest)
            if not _is_defined(payoff, highest + steps, highest):
                ceiling = highest
        return cls(lowest, highest, floor, ceiling)

    def choose(
        self, outcomes: Floats, masses: Floats, payoff: Payoff, anchor: Floats
    ) -> Choice:
        """Search for each row's best prediction, keeping within the limits."""
        # Knots that are many lie close together, and the search's zoom finds the rest.
        knots = payoff.knots[:: 1 + len(payoff.knots) // 48]
        if payoff.calls_user_code:
            anchor, knots = (a.clip(self.floor, self.ceiling) for a in (anchor, knots))
        landmarks = np.union1d(knots, np.linspace(self.lowest, self.highest, 5))
        outcomes = outcomes.clip(self.floor, self.ceiling)
        return search(outcomes, masses, payoff, anchor, landmarks)


def _is_defined(payoff: Payoff, trials: Floats, known: float) -> bool:
    """Tell whether the payoff accepts the trials as outcomes and as predictions."""
    values = np.r_[trials, known]
    try:
        with np.errstate(all="ignore"):
            payoff(values[:, None], values[None, :])
    except (ValueError, ArithmeticError, IndexError):
        return False
    return True
