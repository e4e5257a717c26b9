"""Follow a number that jumps now and then, by Bayesian online change-point detection.

The method is that of Adams and MacKay (2007), for normal observations. Each *story*
says when the number last jumped, and has a normal belief about its value since. The
first story says that it is 0, as at the start.
"""

from dataclasses import dataclass, field

import numpy as np

from skutility._input import Floats

# The chance of a jump for each independent observation, and the share of jumps that go
# back to 0.
_HAZARD, _BACK = 5e-4, 0.1
# The stories that are kept, and the independent observations between two new ones.
_STORIES, _APART = 64, 2.0
# The observations that are kept to judge their dependence, and how often that is done.
_MEMORY, _EVERY = 4096, 16
# Blocks are compared if there are this many of them. With fewer, one jump would pass
# for dependence.
_BLOCKS = 8
# The share of a squared distance that is added to a belief's variance.
_DOUBT = 0.5
# The median square of a standard normal.
_MEDIAN_SQUARE = 0.455


@dataclass
class Changes:
    """The stories' chances and beliefs, and the ``recent`` observations.

    The largest of the ``swings`` is the number of observations that make one that is
    independent. ``waited`` counts such since the newest story began.
    """

    swings: Floats
    chances: Floats = field(default_factory=lambda: np.eye(1, _STORIES)[0])
    means: Floats = field(default_factory=lambda: np.zeros(_STORIES))
    variances: Floats = field(default_factory=lambda: np.zeros(_STORIES))
    recent: Floats = field(default_factory=lambda: np.zeros((2, _MEMORY)))
    n_seen: int = 0
    waited: float = _APART

    @property
    def value(self) -> float:
        return float(self.chances @ self.means)

    def observe(self, start: float, score: float, worth: float, unit: float) -> None:
        """Take in a ``score`` whose mean is ``worth`` × (value − ``start``) / ``unit``.

        Its variance is ``worth``, which is 1 for a full observation. A jump is expected
        to be about a unit.
        """
        precision, pull = worth / unit / unit, score / unit
        self.recent[:, self.n_seen % _MEMORY] = precision, pull + precision * start
        self.n_seen += 1
        if not self.n_seen % _EVERY:
            in_order = np.roll(self.recent, -self.n_seen, axis=1)[:, -self.n_seen :]
            found = swings_of(*in_order)
            self.swings = np.r_[found, self.swings[len(found) :]]
        dependence = self.swings.max(initial=1)
        if self.waited >= _APART:
            self._begin_story(unit)
        self.waited += worth / dependence
        precision, pull = precision / dependence, pull / dependence
        offsets, shrink = self.means - start, 1 + self.variances * precision
        surprise = pull - precision * offsets
        self.variances /= shrink
        self.means += self.variances * surprise
        logs = offsets * (pull + surprise) + self.variances * surprise**2
        with np.errstate(divide="ignore"):
            logs = np.log(self.chances) + (logs - np.log(shrink)) / 2
        self.chances = np.exp(logs - logs.max())
        self.chances /= self.chances.sum()

    def doubt(self, distance: float) -> None:
        """Trust past scores less, since they were taken this far from the value."""
        self.variances[1:] += _DOUBT * distance**2

    def _begin_story(self, unit: float) -> None:
        """Put a jump from today's value in place of the least likely story."""
        at, hazard = 1 + self.chances[1:].argmin(), _HAZARD * self.waited
        self.means[at], self.variances[at] = self.value, unit * unit
        self.chances[at], self.waited = hazard, 0.0
        self.chances[0] += _BACK * hazard


def swings_of(precision: Floats, pull: Floats) -> Floats:
    """Return how many times more the means of blocks swing than chance would have it.

    An observation is ``pull`` / ``precision``. This is their Allan variance, for blocks
    of 4, 8, 16 and so on. It is taken by the median, to which a jump adds little.
    """
    totals, found = np.pad(np.cumsum([precision, pull], axis=1), ((0, 0), (1, 0))), []
    for length in 2 ** np.arange(2, (len(pull) // _BLOCKS).bit_length()):
        precisions, sums = totals[:, length:] - totals[:, :-length]
        variances = 1 / precisions[length:] + 1 / precisions[:-length]
        means = sums / precisions
        squares = (means[length:] - means[:-length]) ** 2 / variances
        found.append(np.median(squares[:: length // 4]) / _MEDIAN_SQUARE)
    return np.array(found)
