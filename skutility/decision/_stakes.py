"""Expected utility: a payoff, averaged over each row's outcomes."""

from typing import NamedTuple, Self

import numpy as np

from skutility._input import BLOCK_SIZE, Floats, Indices, Mask, blocks
from skutility.distribution import Distribution
from skutility.utility import Payoff, RowValues, take_values

# The relative error of a weighted sum of outcomes.
_ROUNDING = 1e-14


class Stakes(NamedTuple):
    """Some rows' outcomes and own values, and the payoff that prices them."""

    outcomes: Floats
    weights: Floats
    payoff: Payoff
    values: RowValues

    @classmethod
    def of(
        cls,
        distribution: Distribution,
        payoff: Payoff,
        values: RowValues,
        domain: tuple[float, float] = (-np.inf, np.inf),
    ) -> Self:
        outcomes, weights = distribution.outcomes, distribution.weights
        if not weights.all():
            # An impossible outcome, such as padding, must not widen the search or fail.
            possible = np.where(weights > 0, outcomes, -np.inf)
            outcomes = np.maximum(
                np.maximum.accumulate(possible, axis=1), distribution.quantile([0])
            )
        if np.isfinite(domain).any():
            outcomes = outcomes.clip(*domain)
        return cls(outcomes, weights, payoff, take_values(values, (slice(None), None)))

    def take(self, rows: Indices | Mask) -> "Stakes":
        own = take_values(self.values, rows)
        return Stakes(self.outcomes[rows], self.weights[rows], self.payoff, own)

    @property
    def mean(self) -> Floats:
        total = np.einsum("rm,rm->r", self.outcomes, self.weights)
        return self.snapped(total[:, None])[:, 0]

    def snapped(self, values: Floats) -> Floats:
        """Replace each row's value by an outcome that it equals but for rounding."""
        at = np.abs(self.outcomes - values).argmin(axis=1)[:, None]
        nearest = np.take_along_axis(self.outcomes, at, axis=1)
        return np.where(
            np.abs(nearest - values) <= _ROUNDING * np.abs(values), nearest, values
        )

    def expected(self, actions: Floats) -> Floats:
        """Return the worth of each row's actions; −inf where there is none."""
        result = np.zeros(actions.shape)
        per_call = max(1, BLOCK_SIZE // actions.shape[1])
        n_outcomes = self.outcomes.shape[1]
        with np.errstate(all="ignore"):
            for rows in blocks(len(actions), per_call, n_outcomes):
                own = take_values(self.values, (rows, None))
                for columns in blocks(n_outcomes, per_call):
                    outcomes = self.outcomes[rows, None, columns]
                    table = self.payoff.trial(outcomes, actions[rows, :, None], **own)
                    result[rows] += np.einsum(
                        "rcm,rm->rc", table, self.weights[rows, columns]
                    )
        result[~np.isfinite(result)] = -np.inf
        return result

    def each(self, action: Floats) -> Floats:
        """Return the payoff of each row's action for every outcome; it must exist."""
        with np.errstate(all="ignore"):
            return self.payoff(self.outcomes, action[:, None], **self.values)

    def worth(self, action: Floats) -> Floats:
        return np.einsum("rm,rm->r", self.each(action), self.weights)

    def check_defined(self, actions: Floats, worth: Floats) -> None:
        """Let the payoff name its fault if some row has no action with a value."""
        if np.isinf(worth.max(axis=1)).any():
            self.each(
                np.take_along_axis(actions, worth.argmax(axis=1)[:, None], 1)[:, 0]
            )
            raise ValueError(
                "The expected utility overflows for every action in a row."
            )
