"""Out-of-fold predictions of the wrapped model, and the features that it reads.

This is the first step of the residual model, known as cross-fitting (Chernozhukov et
al. 2018). Start with ``out_of_fold`` in ``_schemes``. ``_fitter`` fits the folds, and
``_data`` holds their result.
"""

from skutility._cross_fitting._blocks import cut_into_blocks, fill_missing, step_sizes
from skutility._cross_fitting._data import OutOfFoldData
from skutility._cross_fitting._features import Features
from skutility._cross_fitting._fitter import MANY_ROWS, CrossFitter
from skutility._cross_fitting._out_of_bag import is_forest
from skutility._cross_fitting._schemes import FoldSchemes, out_of_fold
