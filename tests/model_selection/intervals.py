"""The bootstrap interval of a difference."""

import numpy as np

from skutility import CustomUtility
from skutility.model_selection import compare_predictions

# Each case earns its prediction, so a test can state the differences directly.
AS_PREDICTED = CustomUtility(lambda y, pred: pred)


def interval(first, second, **options):
    predictions = {"first": first, "second": second}
    result = compare_predictions(
        0 * first, predictions, utility=AS_PREDICTED, **options
    )
    row = result.scores["second"]
    return np.array([row["difference_low"], row["difference_high"]])
