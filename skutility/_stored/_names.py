"""Answers to the names by which older pickles ask for their classes.

A pickle names a class by its module, and restores its fields without calling it. So
the names of these classes and of their fields never change.
"""

import sys
from types import ModuleType

from skutility._input import FeatureReader
from skutility._stored._beyond import Ends, NearOrFar
from skutility._stored._corrections import (
    ResidualTrees,
    ResidualTrend,
    Scaling,
    TypicalError,
)
from skutility._stored._decisions import Choice, Policy, Table
from skutility._stored._errors import LocalErrors, Walls
from skutility._stored._families import AtomShares, MonotoneFamily, ShapedFamily
from skutility._stored._format_1 import (
    _LeafMates,
    _Record,
    _Searching,
    _Strata,
    _Support,
    _Tabulated,
)
from skutility._stored._format_2 import Terrain
from skutility._stored._link import Calibration, Link
from skutility._stored._places import AtomModels, ExposureEffect, LightModels, Locator
from skutility._stored._repeats import Repeats
from skutility._stored._sources import ForecastSource, ResidualSource
from skutility._stored._updates import Change, ChangedSource, Drift

_FORMAT_1: dict[str, dict[str, type]] = {
    "decision._corrections": {"Scaling": Scaling, "TypicalError": TypicalError},
    "decision._leaves": {"LeafMates": _Record},
    "decision._residual_trees": {"ResidualTrees": ResidualTrees},
    "decision._residual_trend": {"ResidualTrend": ResidualTrend},
    "decision._support": {"Support": _Support},
    "decision._table": {"DecisionTable": _Record},
    "regressor._deciders": dict.fromkeys(
        ["ConstantTarget", "ForestDecider", "ResidualDecider"], _Record
    ),
    "regressor._features": {"FeatureReader": FeatureReader},
}
_FORMAT_2: dict[str, list[type]] = {
    "distribution._beyond": [Ends, NearOrFar],
    "distribution._corrections": [Scaling, TypicalError],
    "distribution._errors": [LocalErrors, Walls],
    "distribution._exposure": [ExposureEffect],
    "distribution._family": [AtomShares, MonotoneFamily, ShapedFamily],
    "distribution._held_out": [ForecastSource, ResidualSource],
    "distribution._link": [Calibration, Link],
    "distribution._places": [AtomModels, LightModels, Locator],
    "distribution._repeats": [Repeats],
    "distribution._trees": [ResidualTrees],
    "distribution._trend": [ResidualTrend],
    "decision._terrain": [Terrain],
    # What that release wrote when it stored a regressor of format 1 again.
    "regressor._stored": [
        _LeafMates,
        _Record,
        _Searching,
        _Strata,
        _Support,
        _Tabulated,
    ],
}
_FORMAT_3: dict[str, list[type]] = {
    "decision._cache": [Table],
    "decision._peaks": [Choice],
    "decision._policy": [Policy],
    "distribution._drift": [Change, ChangedSource, Drift],
}


def register_names() -> None:
    for name, named in _FORMAT_1.items():
        vars(_new_module(name)).update(named)
    for name, classes in (_FORMAT_2 | _FORMAT_3).items():
        module = _new_module(name)
        for cls in classes:
            setattr(module, cls.__name__, cls)
            # Stored again, it goes by the same name, so no pickle names this package.
            cls.__module__ = module.__name__


def _new_module(name: str) -> ModuleType:
    module = ModuleType(f"skutility.{name}")
    sys.modules[module.__name__] = module
    return module
