"""Try corrections on the held-out cases, one after another."""

from typing import Any, NamedTuple

import numpy as np

from skutility._input import Floats
from skutility.distribution._baseline import Baseline
from skutility.distribution._evidence import Cases, gain, size_of, tamed
from skutility.distribution._learners import SplineRidge

# The residual models learn errors up to this many typical ones, as in Huber's loss.
# From so many cases on, its bias matters more than noise, and it grows with their root.
_HUBER, _HUBER_CASES = 1.5, 2000


class Correction(NamedTuple):
    """A learner whose predictions count by ``gains``, once ``level`` is taken off.

    The first gain is for rows with far smaller errors than usual, and the second for
    the usual ones, so that what helps the former cannot harm the latter.
    """

    learner: Any
    gains: Floats
    level: float = 0.0

    def __bool__(self) -> bool:
        return bool(self.gains.any())

    def scaled(self, found: Floats, size: Floats) -> Floats:
        return np.interp(size, [0, 1], self.gains) * (found - self.level * size)


class Offer(NamedTuple):
    """A correction, what it adds to the cases, and the squared error it saves."""

    correction: Correction
    errors: Floats
    worth: float


class Errors:
    """The cases' unseen centres and their errors, while corrections are tried in turn.

    ``scaled`` are the Pearson residuals of y / exposure, over their expected ``size``
    and then over ``unit``. ``pearson`` are those of y itself. ``n_free`` cases lie on
    no limit.
    """

    def __init__(self, cases: Cases, base: Baseline, trust: float) -> None:
        self.base, self.trust, self.units = base, trust, cases.units
        self.rate, self.weights = cases.rates()
        self.root, self.center = np.sqrt(cases.exposure), base(cases.forecast)
        self.n_free = np.count_nonzero(~np.isin(self.rate, base.limits))
        self.measure(np.ones(len(self.rate)))

    def measure(self, size: Floats) -> None:
        self.size, self.usual = size, size * self.base.usual_error(self.center)
        found = tamed(self.root * (self.rate - self.center) / self.usual) / self.root
        self.unit = size_of(found, self.weights) or 1.0
        self.scaled = found / self.unit
        self.pearson = self.scaled * self.root

    @property
    def robust(self) -> Floats:
        """The errors cut off as by Huber's loss, and rescaled to their former slope."""
        limit = _HUBER * max(self.n_free / _HUBER_CASES, 1) ** 0.5
        cut = self.pearson.clip(-limit, limit) / self.root
        cut -= np.average(cut, weights=self.weights)
        weighted = self.weights * cut
        return cut * (weighted @ self.scaled / (weighted @ cut or 1.0))

    def _gain(self, unseen: Floats, robust: Floats, full: Floats) -> float:
        """Judge on the robust errors, and go no further than the full ones bear out."""
        if not (found := gain(unseen, robust, self.weights, self.units)):
            return 0.0
        weighted = self.weights * unseen
        share = float(weighted @ full / (weighted @ robust))
        return self.trust * found * min(max(share, 0.0), 1.0)

    def _gains(self, unseen: Floats) -> Floats:
        parts = np.array([unseen, self.robust, self.scaled])
        return np.array([self._gain(*parts), self._gain(*(parts * self.size))])

    def _priced(self, correction: Correction, found: Floats) -> Offer:
        errors = correction.scaled(found, self.size)
        added = errors / self.size / self.unit
        worth = self.weights @ (added * (2 * self.scaled - added))
        return Offer(correction, errors, float(worth))

    def offer(self, learner: Any, unseen: Floats) -> Offer:
        """Judge predicted errors, less the level that would change the total."""
        level = float(np.average(unseen, weights=self.weights * self.usual))
        gains = self.unit * self._gains(unseen - level)
        return self._priced(Correction(learner, gains, level), unseen * self.size)

    def offer_way(self, learner: Any, way: Floats) -> Offer:
        """Judge how much of the way to other centres is supported."""
        gains = np.minimum(self._gains(way / self.size / self.unit), 1)
        return self._priced(Correction(learner, gains), way)

    def take(self, offer: Offer) -> Correction:
        self.center = self.base.moved(self.center, offer.errors)
        self.measure(self.size)
        return offer.correction

    def try_curve(self, alone: bool) -> Floats | None:
        """Regress the errors on the centre's rank, stretched at both ends."""
        ranks = np.quantile(self.center, np.linspace(0, 1, 33), method="nearest")
        knots, weights = np.unique(ranks), self.weights
        scores = np.sinh(np.linspace(-1.4, 1.4, 33))[ranks.searchsorted(knots)]
        column = np.interp(self.center, knots, scores)[:, None]
        # The curve sets the level, to which the largest errors matter most. If it is
        # alone, it must also find the bends, which the robust errors show sooner.
        target = self.scaled
        if alone:
            target = self.robust + np.average(target, weights=weights)
        ridge, unseen = SplineRidge.fit(column, target, weights, self.units)
        factor = self.unit * self._gain(unseen, target, self.scaled)
        if not factor:
            return None
        self.center = self.base.moved(self.center, factor * unseen)
        values = self.base.moved(knots, factor * ridge.predict(scores[:, None]))
        values, limits = np.maximum.accumulate(values), self.base.limits
        # Past the knots, the curve returns to the diagonal at the limits.
        low, high = min(knots[0], values[0]), max(knots[-1], values[-1])
        ends = limits[(limits < low) | (limits > high)]
        curve = np.array([np.r_[knots, ends], np.r_[values, ends]])
        return curve[:, curve[0].argsort()]
