"""Resamplers: more rows where the target is relevant, and fewer elsewhere."""

from skutility._persistence import publish
from skutility.sampling._bagging import ResampledBaggingRegressor
from skutility.sampling._gaussian_noise import GaussianNoiseSampler
from skutility.sampling._random import RandomSampler
from skutility.sampling._smogn import SMOGN
from skutility.sampling._smoter import SMOTER
from skutility.sampling._wercs import WERCS

__all__ = [
    "SMOGN",
    "SMOTER",
    "WERCS",
    "GaussianNoiseSampler",
    "RandomSampler",
    "ResampledBaggingRegressor",
]

publish(__name__, __all__)
