"""Relevance functions: how much each value of the target matters, from 0 to 1."""

from skutility.relevance._area import antiderivative
from skutility.relevance._base import (
    BaseRelevance,
    ConstantTargetError,
    RelevanceLike,
    curve_of,
    warn_if_flat,
)
from skutility.relevance._boxplot import (
    BoxplotRelevance,
    fit_relevance,
)
from skutility.relevance._control_points import ControlPointRelevance
from skutility.relevance._curve import Curve, locate
from skutility.relevance._function import FunctionRelevance
from skutility.relevance._kde import KDERelevance
from skutility.relevance._sigmoid import SigmoidRelevance

# Only these are public; the other names are for the other packages.
__all__ = [
    "BaseRelevance",
    "BoxplotRelevance",
    "ControlPointRelevance",
    "FunctionRelevance",
    "KDERelevance",
    "SigmoidRelevance",
]
