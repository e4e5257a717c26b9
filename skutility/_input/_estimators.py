"""The fitted state of an estimator that the user hands in."""

from typing import Any

from sklearn.frozen import FrozenEstimator


def unfreeze(estimator: Any) -> Any:
    """Return what a ``FrozenEstimator`` holds; anything else is returned as it is."""
    while isinstance(estimator, FrozenEstimator):
        estimator = estimator.estimator
    return estimator


def forget_fit(estimator: Any) -> None:
    """Remove what an earlier ``fit`` stored: the attributes that end in "_"."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)
