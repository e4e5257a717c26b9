"""Relevance functions: how much each value of the target matters, from 0 to 1."""

from skutility.relevance._boxplot import BoxplotRelevance
from skutility.relevance._control_points import ControlPointRelevance
from skutility.relevance._function import FunctionRelevance
from skutility.relevance._kde import KDERelevance
from skutility.relevance._sigmoid import SigmoidRelevance

__all__ = [
    "BoxplotRelevance",
    "ControlPointRelevance",
    "FunctionRelevance",
    "KDERelevance",
    "SigmoidRelevance",
]
