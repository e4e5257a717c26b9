"""The import hook that answers to the modules which older pickles name."""

from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from skutility._input import FeatureReader
from skutility._native import RateSpread
from skutility._residual_model import BoxCox, PairedTrees, SplineRidge, Standardiser
from skutility._stored import _format_1
from skutility._stored._beyond import Ends, NearOrFar
from skutility._stored._corrections import (
    ResidualTrees,
    ResidualTrend,
    Scaling,
    TypicalError,
)
from skutility._stored._decisions import Choice, Policy, TableWithTies
from skutility._stored._errors import LocalErrors, Walls
from skutility._stored._families import AtomShares, MonotoneFamily, ShapedFamily
from skutility._stored._link import Calibration, Link
from skutility._stored._places import AtomModels, ExposureEffect, LightModels, Locator
from skutility._stored._records import records, tuple_record
from skutility._stored._repeats import Repeats
from skutility._stored._sources import ForecastSource, ResidualSource
from skutility.distribution import Lattice
from skutility.regressor import DistributionRegressor, UtilityWeightedRegressor


def _same_names(*classes: type) -> dict[str, type]:
    return {cls.__name__: cls for cls in classes}


# Each module that is gone, with the classes that stand for those that it had.
OLD_MODULES: dict[str, dict[str, type]] = {
    # From format 1 on.
    "decision._corrections": _same_names(Scaling, TypicalError),
    "decision._leaves": {"LeafMates": _format_1.LeafOutcomes},
    "decision._residual_trees": _same_names(ResidualTrees),
    "decision._residual_trend": _same_names(ResidualTrend),
    "decision._support": {"Support": _format_1._Support},
    "decision._table": records("DecisionTable"),
    "regressor._deciders": records(
        "ConstantTarget", "ForestDecider", "ResidualDecider"
    ),
    "regressor._features": _same_names(FeatureReader),
    "regressor._regressor": _same_names(UtilityWeightedRegressor),
    # From format 2 on.
    "decision._cache": {"Table": TableWithTies},
    "decision._peaks": _same_names(Choice),
    "decision._policy": _same_names(Policy),
    "decision._terrain": tuple_record("Terrain", "fixed offsets slopes concave bumpy"),
    "distribution._beyond": _same_names(Ends, NearOrFar),
    "distribution._corrections": _same_names(Scaling, TypicalError),
    "distribution._errors": _same_names(LocalErrors, Walls),
    "distribution._exposure": _same_names(ExposureEffect),
    "distribution._family": _same_names(AtomShares, MonotoneFamily, ShapedFamily),
    "distribution._held_out": _same_names(ForecastSource, ResidualSource),
    "distribution._link": _same_names(Calibration, Link),
    "distribution._native": records("NativeSource") | {"_RateSpread": RateSpread},
    "distribution._places": _same_names(AtomModels, LightModels, Locator),
    "distribution._regressor": _same_names(DistributionRegressor),
    "distribution._repeats": _same_names(Repeats),
    "distribution._shape": records("Shape") | {"Grid": Lattice, "Scale": BoxCox},
    "distribution._source": records("ConstantSource")
    | tuple_record("Chart", "axes sample"),
    "distribution._trees": _same_names(ResidualTrees),
    "distribution._trend": _same_names(ResidualTrend),
    # What formats 2 and 3 wrote when they stored a regressor of format 1 again.
    "regressor._stored": {
        "_LeafMates": _format_1._LeafMates,
        "_Record": _format_1.LeafOutcomes,
        "_Searching": _format_1._Searching,
        "_Strata": _format_1._Strata,
        "_Support": _format_1._Support,
        "_Tabulated": _format_1._Tabulated,
    },
    # Format 3.
    "_input._stamp": records("Stamp"),
    "distribution._baseline": records("Baseline"),
    "distribution._center": records("Center", "_FromFeatures", "_Rival"),
    "distribution._drift": records("Drift"),
    "distribution._estimate": records("Estimate"),
    "distribution._features": records("Features"),
    "distribution._judging": tuple_record("Correction", "learner gains level"),
    "distribution._law": records("Law"),
    "distribution._learners": records("CategorySizes")
    | {"Columns": Standardiser, "Forest": PairedTrees, "SplineRidge": SplineRidge},
    "distribution._novelty": records("Novelty"),
    "distribution._order": records("Familiarity"),
    "distribution._views": tuple_record(
        "View", "center chance usual_chance exposures knots spread"
    ),
}


class OldModuleFinder:
    """Finds and loads those modules, when a pickle asks for one."""

    @classmethod
    def find_spec(
        cls, name: str, path: Any = None, target: Any = None
    ) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        is_ours = package == "skutility" and module in OLD_MODULES
        return ModuleSpec(name, cls) if is_ours else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """Let Python create an empty module."""

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        vars(module).update(OLD_MODULES[module.__name__.partition(".")[2]])
