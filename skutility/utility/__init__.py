"""Utilities: what predicting ŷ is worth when the truth is y."""

from skutility.utility._custom import CustomUtility
from skutility.utility._interpolated import InterpolatedUtility
from skutility.utility._utility import Utility

__all__ = ["CustomUtility", "InterpolatedUtility", "Utility"]
