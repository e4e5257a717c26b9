"""Expected utility: a payoff, averaged over each row's outcomes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from skutility._input import BLOCK_SIZE, Floats, Indices, blocks
from skutility.decision._penalty import Penalty
from skutility.distribution import Distribution, unchecked
from skutility.utility import Payoff, RowValues, take_values

# The relative error of a weighted sum of outcomes.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class DecisionProblem:
    """Some rows' outcomes, their payoff, and its per-row ``values``, such as prices.

    A ``penalty`` counts in ``objective``, which the search maximises, and not in
    ``expected_utility``, which is reported.
    """

    outcomes: Floats
    weights: Floats
    payoff: Payoff
    values: RowValues
    penalty: Penalty | None = None

    @classmethod
    def of(
        cls,
        distribution: Distribution,
        payoff: Payoff,
        values: RowValues,
        domain: tuple[float, float] = (-np.inf, np.inf),
        penalty: Penalty | None = None,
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
        columns = take_values(values, (slice(None), None))
        return cls(outcomes, weights, payoff, columns, penalty)

    def take(self, rows: Indices | slice) -> "DecisionProblem":
        own = take_values(self.values, rows)
        outcomes, weights = self.outcomes[rows], self.weights[rows]
        return replace(self, outcomes=outcomes, weights=weights, values=own)

    def thinned(self, most: int) -> "DecisionProblem":
        """Let quantiles stand for the outcomes, if there are more than ``most``."""
        if self.outcomes.shape[1] <= most:
            return self
        levels = (np.arange(most) + 0.5) / most
        few = unchecked(self.outcomes, self.weights).quantile(levels)
        return replace(self, outcomes=few, weights=np.full(few.shape, 1 / most))

    @cached_property
    def mean(self) -> Floats:
        total = np.einsum("rm,rm->r", self.outcomes, self.weights)
        return self.snapped(total[:, None])[:, 0]

    @cached_property
    def mean_deviation(self) -> Floats:
        """Each row's mean deviation, or the size of its one outcome."""
        gaps = np.abs(self.outcomes - self.mean[:, None])
        total = np.einsum("rm,rm->r", gaps, self.weights)
        return np.where(total > 0, total, np.abs(self.mean))

    def snapped(self, values: Floats) -> Floats:
        """Replace each row's value by an outcome that it equals but for rounding."""
        at = np.abs(self.outcomes - values).argmin(axis=1)[:, None]
        nearest = np.take_along_axis(self.outcomes, at, axis=1)
        return np.where(
            np.abs(nearest - values) <= _ROUNDING * np.abs(values), nearest, values
        )

    def objective(self, actions: Floats, which: Indices | None = None) -> Floats:
        """Return the penalised expected utility of actions; −inf where undefined."""
        result = np.zeros(actions.shape)
        per_call = max(1, BLOCK_SIZE // actions.shape[1])
        n_outcomes = self.outcomes.shape[1]
        with np.errstate(all="ignore"):
            for part in blocks(len(actions), per_call, n_outcomes):
                rows = part if which is None else which[part]
                own = take_values(self.values, (rows, None))
                for columns in blocks(n_outcomes, per_call):
                    outcomes = self.outcomes[rows, None, columns]
                    table = self.payoff.trial(outcomes, actions[part, :, None], **own)
                    result[part] += np.einsum(
                        "rcm,rm->rc", table, self.weights[rows, columns]
                    )
            if self.penalty:
                mean = self.mean if which is None else self.mean[which]
                result -= self.penalty(actions - mean[:, None])
        result[~np.isfinite(result)] = -np.inf
        return result

    def objective_of_rows(self, row: Indices, action: Floats) -> Floats:
        """Like ``objective``, for pairs of a row and an action, sorted by row."""
        counts, result = np.bincount(row), np.empty(len(row))
        for count in np.unique(counts[counts > 0]):
            which, at = np.flatnonzero(counts == count), counts[row] == count
            result[at] = self.objective(action[at].reshape(-1, count), which).ravel()
        return result

    def payoffs(self, action: Floats) -> Floats:
        """Return the payoff of each row's action for every outcome; it must exist."""
        with np.errstate(all="ignore"):
            return self.payoff(self.outcomes, action[:, None], **self.values)

    def expected_utility(self, action: Floats) -> Floats:
        return np.einsum("rm,rm->r", self.payoffs(action), self.weights)

    def check_defined(self, actions: Floats, utility: Floats) -> None:
        """If no action of a row has a finite utility, let the payoff raise for it."""
        if np.isinf(utility.max(axis=1)).any():
            self.payoffs(actions[np.arange(len(actions)), utility.argmax(axis=1)])
            raise ValueError(
                "The expected utility overflows for every action in a row."
            )


def evenly_spaced(values: Floats, count: int) -> Floats:
    """Pick at most so many along the last axis, evenly from the first to the last."""
    positions = np.linspace(0, values.shape[-1] - 1, min(count, values.shape[-1]))
    return values[..., positions.round().astype(np.intp)]
