"""From the distribution of y to the prediction of highest expected utility."""

from skutility.decision._allocate import allocate
from skutility.decision._allowed import Allowed as Allowed, Choices as Choices
from skutility.decision._best import best_prediction, expected_utility
from skutility.decision._cache import Table as Table
from skutility.decision._maximise import best_constant as best_constant
from skutility.decision._peaks import Choice as Choice
from skutility.decision._policy import Policy as Policy
from skutility.decision._probes import check_on_target as check_on_target
from skutility.decision._search import (
    Effort as Effort,
    Search as Search,
)
from skutility.decision._stakes import spaced as spaced

# Only these are public; the other names are for the other rooms.
__all__ = ["allocate", "best_prediction", "expected_utility"]
