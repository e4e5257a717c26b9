"""Distributions that the wrapped model gives by itself, such as NGBoost's.

Start with ``NativeModel`` in ``_model``. ``_adapters`` has one function for each way in
which other libraries offer a distribution.
"""

from skutility._native._adapters import check_native, has_own_distribution
from skutility._native._model import (
    NativeModel,
    RateSpread,
    is_readable,
    serial_dependence,
)
