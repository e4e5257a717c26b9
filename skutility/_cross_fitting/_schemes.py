"""Choose how rows are held out, and collect the out-of-fold data of each scheme."""

from typing import Any, NamedTuple

import numpy as np

from skutility._cross_fitting._data import OutOfFoldData
from skutility._cross_fitting._features import NO_FEATURES, Features
from skutility._cross_fitting._fitter import CrossFitter


class FoldSchemes(NamedTuple):
    """The out-of-fold ``data`` of one fold scheme, or of two.

    With two, the first has shuffled folds, which imitate new rows from among the
    training rows. The second has blocked folds, which imitate a later time or a new
    site. ``is_ordered`` tells whether the order of the rows carries information.
    ``fold_models`` may be averaged with the final model.
    """

    data: list[OutOfFoldData]
    features: Features
    median_exposure: float
    fold_models: tuple[Any, ...]
    is_ordered: bool


def out_of_fold(
    fitter: CrossFitter, *, method: str, blocked: bool, corrections: bool
) -> FoldSchemes:
    """Forecast each training row with a model that was fitted without it.

    A forest's out-of-bag forecasts serve for the ``method`` "forest". With ``blocked``,
    autocorrelated rows are also held out in contiguous blocks (Roberts et al. 2017).
    Without ``corrections``, later steps will learn only the size of the errors.
    """
    training = fitter.training
    forecasts = [(method == "forest" and fitter.out_of_bag) or fitter.by_cv()]
    if blocked and (by_blocks := fitter.by_blocks(forecasts[0])):
        forecasts.append(by_blocks)
    is_ordered = len(forecasts) > 1 or not training.may_shuffle

    features = NO_FEATURES
    if method != "forecast":
        # A step that has learned from y, such as a target encoder, would leak it.
        readable = corrections and fitter.steps_ignore_target
        features = Features.fit(fitter.model, training, readable)
    if not features.reader:
        # Without features, no new row can be recognised as being like a training row.
        forecasts = forecasts[-1:]

    exposure = training.rows.exposure
    typical = 1.0 if exposure is None else float(np.median(exposure))
    data = [
        OutOfFoldData.of(scheme, fitter.model, training, features, typical)
        for scheme in forecasts
    ]
    if not corrections:
        data = [scheme._replace(trust=0.0) for scheme in data]
    return FoldSchemes(data, features, typical, forecasts[0].models, is_ordered)
