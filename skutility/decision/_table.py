"""Decisions worked out in advance, for a grid of forecasts and spreads."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skutility._input import Floats, Indices
from skutility.decision._distribution import nearest_cases, quantiles, strata
from skutility.decision._search import Choice
from skutility.decision._support import FARTHEST, Support
from skutility.utility import Payoff


@dataclass(frozen=True)
class DecisionTable:
    """The best prediction when y = centre + spread × a residual of similar cases.

    ``best``, ``value``, ``tied_from``, ``tied_to`` and ``blur`` have one row per centre
    and one column per spread. Decisions further apart than ``blur`` lie on different
    peaks of the expected utility, and the values between them may be poor.
    """

    centers: Floats
    spreads: Floats
    best: Floats
    value: Floats
    tied_from: Floats
    tied_to: Floats
    blur: Floats

    @classmethod
    def build(
        cls,
        center: Floats,
        spread: Floats,
        y: Floats,
        weights: Floats,
        payoff: Payoff,
        support: Support,
    ) -> Self:
        """Tabulate from held-out cases, each with its estimated centre and spread."""
        order = np.argsort(center, kind="stable")
        residuals = ((y - center) / spread)[order]
        center, weights = center[order], weights[order]
        centers = _center_nodes(center, support.highest - support.lowest)
        low, high = np.quantile(spread, [0.005, 0.995])
        spreads = np.geomspace(
            low, high, 1 + min(10, int(np.ceil(5 * np.log(high / low))))
        )

        levels, masses = strata(96 if len(y) > 500 else 64)
        shapes = np.empty((len(centers), 1, len(levels)))
        for node, at in enumerate(centers.clip(center[0], center[-1])):
            cases, kernel = nearest_cases(center, at, weights)
            shapes[node] = quantiles(residuals[cases], kernel, levels)
        outcomes = centers[:, None, None] + spreads[:, None] * shapes
        anchors = np.repeat(centers, len(spreads))
        choice = support.choose(
            outcomes.reshape(len(anchors), -1), masses, payoff, anchors
        )
        lower, upper = np.searchsorted(levels, [0.25, 0.75])
        iqr = outcomes[..., upper] - outcomes[..., lower]
        best, value, tied_from, tied_to = (a.reshape(iqr.shape) for a in choice)
        # Along one peak, neighbours differ by noise and by the step in their spread.
        blur = iqr / 8 + np.abs(best - centers[:, None]) / 3
        return cls(centers, spreads, best, value, tied_from, tied_to, blur)

    def look_up(
        self, center: Floats, spread: Floats, forecast: Floats
    ) -> tuple[Floats, Floats]:
        """Return decisions and their expected utility; ties go towards ``forecast``."""
        (below, above), along = _bracket(self.centers, center)
        (narrower, wider), across = _bracket(self.spreads, spread)
        corners = np.array(
            [
                i * len(self.spreads) + j
                for i in (below, above)
                for j in (narrower, wider)
            ]
        )
        shares = np.array(
            [a * b for a in (1 - along, along) for b in (1 - across, across)]
        )
        stored = Choice(self.best, self.value, self.tied_from, self.tied_to)
        best, value, tied_from, tied_to = (table.take(corners) for table in stored)

        nearest = np.where(along > 0.5, above, below) * len(self.spreads)
        nearest += np.where(across > 0.5, wider, narrower)
        step = best - self.best.take(nearest)
        width = self.centers[above] - self.centers[below]
        same_peak = shares * (np.abs(step) <= self.blur.take(nearest) + 2 * width)
        decision = self.best.take(nearest) + (same_peak * step).sum(0) / same_peak.sum(
            0
        )
        decision += center - center.clip(self.centers[0], self.centers[-1])

        low, high = tied_from.max(axis=0), tied_to.min(axis=0)
        decision = np.where(low < high, forecast.clip(low, high), decision)
        return decision, (shares * value).sum(axis=0)


def _center_nodes(center: Floats, span: float) -> Floats:
    """Cover the sorted held-out centres closely, and go on far beyond both ends."""
    count = int(np.clip(3 * np.sqrt(len(center)), 32, 192))
    inside = np.r_[
        np.quantile(center, np.linspace(0, 1, count)),
        np.linspace(center[0], center[-1], count // 2),
    ]
    beyond = span * np.r_[np.geomspace(0.02, 2, 9), 5, 30, FARTHEST]
    return np.unique(np.r_[center[0] - beyond, inside, center[-1] + beyond])


def _bracket(nodes: Floats, values: Floats) -> tuple[tuple[Indices, Indices], Floats]:
    """Return the nodes around each value, and its share of the way between them."""
    place = np.interp(values, nodes, np.arange(len(nodes)))
    below = place.astype(np.intp)
    return (below, np.minimum(below + 1, len(nodes) - 1)), place - below
