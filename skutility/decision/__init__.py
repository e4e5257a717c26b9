"""From the distribution of y to the prediction of highest expected utility."""

from skutility.decision._allocate import allocate
from skutility.decision._allowed import Allowed as Allowed, Choices as Choices
from skutility.decision._best import best_prediction, expected_utility
from skutility.decision._lookup import LookupTable as LookupTable
from skutility.decision._maximise import (
    best_constant as best_constant,
    maximise as maximise,
)
from skutility.decision._open_ends import (
    check_bounded as check_bounded,
    may_peak_anywhere as may_peak_anywhere,
)
from skutility.decision._penalty import Penalty as Penalty
from skutility.decision._probes import check_on_target as check_on_target
from skutility.decision._rule import DecisionRule as DecisionRule
from skutility.decision._search import (
    QUICK as QUICK,
    STEADY as STEADY,
    Effort as Effort,
    Search as Search,
)
from skutility.decision._stakes import Stakes as Stakes, spaced as spaced
from skutility.decision._ties import TIE as TIE, choose as choose

# Only these are public; the other names are for the other rooms.
__all__ = ["allocate", "best_prediction", "expected_utility"]
