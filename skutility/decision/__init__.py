"""From the distribution of y to the action of highest expected utility.

Start with ``Search`` in ``_search``, which lists the steps of the optimisation. A
fitted model decides through ``DecisionRule`` in ``_rule``, which caches the search's
answers in a ``LookupTable``. It does not know how a distribution was estimated.
"""

from skutility.decision._allocate import allocate
from skutility.decision._allowed import Allowed, Choices
from skutility.decision._best import best_prediction, expected_utility
from skutility.decision._lookup import LookupTable
from skutility.decision._maximise import best_constant, maximise
from skutility.decision._open_ends import check_bounded, may_peak_anywhere
from skutility.decision._penalty import Penalty
from skutility.decision._probes import check_on_target
from skutility.decision._problem import DecisionProblem, evenly_spaced
from skutility.decision._rule import DecisionRule, Goal
from skutility.decision._search import QUICK, STANDARD, Effort, Search
from skutility.decision._ties import TIE, choose

# Only these are public; the other names are for the other packages.
__all__ = ["allocate", "best_prediction", "expected_utility"]
