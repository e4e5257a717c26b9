"""Write and read today's format for stored estimators.

An estimator's private parts are pickled as plain data, so a pickle names only public
classes. ``_plain_data`` converts them, and ``_estimator`` adds the format's number.
The readers of older formats are in ``_stored``.
"""

from skutility._persistence._estimator import (
    State,
    StorableEstimator,
    publish,
    register_migration,
)
from skutility._persistence._plain_data import storable
