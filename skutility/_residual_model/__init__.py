"""Learn each row's distribution from the wrapped model's out-of-fold errors.

Start with ``fit_residual_model`` in ``_algorithm``. Its five steps are in the package
``_cross_fitting`` and in the files ``_support``, ``_mean``, ``_scale`` and ``_errors``.
``ResidualModel`` in ``_model`` applies the result to new rows. This package knows
nothing of utility, of updates, or of other libraries' distributions.
"""

from skutility._residual_model._algorithm import ResidualFit, fit_residual_model
from skutility._residual_model._blend import BlendWeight
from skutility._residual_model._box_cox import BoxCox
from skutility._residual_model._extrapolation import Extrapolation
from skutility._residual_model._learners import PairedTrees, SplineRidge, Standardiser
from skutility._residual_model._mean import MeanModel
from skutility._residual_model._mean_range import MeanRange
from skutility._residual_model._model import ResidualModel
from skutility._residual_model._pilot_scale import CategoryScales, PilotScale
from skutility._residual_model._point_mass import PointMassModel
from skutility._residual_model._residuals import Shrinkage
from skutility._residual_model._scale import ScaleModel, ScaleRegression, TreeScale
from skutility._residual_model._scheme_model import SchemeModel
from skutility._residual_model._shrinkage import shrunk_slope
from skutility._residual_model._stages import (
    CalibrationStage,
    RidgeStage,
    StackingStage,
    Stage,
    TargetForest,
    TreeStage,
)
from skutility._residual_model._support import TargetSupport
from skutility._residual_model._transformation import TransformationModel
