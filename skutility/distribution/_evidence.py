"""Held-out cases, and the one rule for what they support."""

from typing import NamedTuple

import numpy as np

from skutility._input import Floats, Indices

# An effect counts for nothing until it is this many standard errors from 0.
_THRESHOLD = 1.5
# Models fitted on a part of the cases predict timidly, so a slope may pass 1 a little.
_MAX_SLOPE = 1.25
# Fewer cases cannot show a pattern in their errors.
_MIN_CASES = 50


class Cases(NamedTuple):
    """Training rows, with forecasts from models that did not see them.

    ``codes`` numbers their categories. ``fitted`` is the forecast of the final model,
    which did see them; both are for an ``exposure`` of 1, the typical one. Cases with
    one label in ``units`` may be related: they are one piece of evidence, and never
    judge one another. ``folds`` tells which cases were held out together. ``rows``
    are their positions in the training data, and ``least`` is as in ``Training``.
    """

    features: Floats
    codes: Indices
    forecast: Floats
    fitted: Floats
    y: Floats
    exposure: Floats
    weights: Floats
    units: Indices
    folds: Indices
    rows: Indices
    least: Floats

    @property
    def can_teach(self) -> bool:
        return len(self.y) >= _MIN_CASES and bool(np.ptp(self.units))

    def rates(self) -> tuple[Floats, Floats]:
        """Return y / exposure, and its weights."""
        weights = self.weights * self.exposure
        return self.y / self.exposure, weights / weights.mean()


def support(effects: Floats, units: Indices, least_variance: float = 0.0) -> float:
    """Return the share of the summed effects that is not chance; 0 if in doubt.

    This is the positive-part James–Stein factor, with a standard error that is
    clustered on the units. One wild case alone is one standard error, so it proves
    nothing.
    """
    sums = np.bincount(units, effects)[np.bincount(units) > 0]
    if len(sums) < 3 or (total := sums.sum()) <= 0:
        return 0.0
    variance = max(len(sums) * sums.var(ddof=1), least_variance)
    return float(max(1 - _THRESHOLD**2 * variance / total / total, 0))


def gain(predicted: Floats, actual: Floats, weights: Floats, units: Indices) -> float:
    """Return the factor on a correction: its slope on unseen cases, as supported."""
    effects, squares = weights * predicted * actual, weights @ predicted**2
    # Where events are rare, cases without one agree by chance, and seem to be sure.
    pooled = float(squares * np.mean(weights * actual**2))
    share = support(effects, units, pooled)
    return share and share * float(min(effects.sum() / squares, _MAX_SLOPE))


def tamed(errors: Floats) -> Floats:
    """Let no error count for more than twice the third largest."""
    limit = 2 * np.sort(np.abs(errors))[-3:][0]
    return errors.clip(-limit, limit) if limit else errors


def size_of(values: Floats, weights: Floats | None = None) -> float:
    """Return the root mean square, also of values whose squares would overflow."""
    unit = np.abs(values).max() or 1.0
    return float(unit * np.sqrt(np.average((values / unit) ** 2, weights=weights)))
