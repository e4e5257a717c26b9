"""Cross-validation that spreads a continuous target evenly over the folds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state

from skutility._input import (
    Floats,
    Indices,
    as_target,
    check_flag,
    check_integer,
    check_limit,
    warn,
)
from skutility._wrapping import stratified_folds

# scikit-learn's searches hold the rows of all folds at once.
MAX_REPEATS = 10_000


class TargetSplitter(BaseCrossValidator):
    """What the splitters that read the target share."""

    n_splits: int

    def _target(self, X: Any, y: ArrayLike | None) -> Floats:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} needs the target: call split(X, y); y is None."
            )
        target = as_target(y)
        check_consistent_length(X, target)
        if self.n_splits > len(target):
            raise ValueError(
                f"Cannot have number of splits n_splits={self.n_splits} greater than "
                f"the number of samples: n_samples={len(target)}."
            )
        return target

    def _ignore(self, groups: Any) -> None:
        if groups is not None:
            warn(
                f"The groups parameter is ignored by {type(self).__name__}: the rows "
                "of a group may end up in different folds. TargetStratifiedGroupKFold "
                "keeps them together.",
            )

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds.

        Parameters
        ----------
        X, y, groups : object
            Ignored; they are there for scikit-learn's interface.

        Returns
        -------
        int
            ``n_splits``.
        """
        return self.n_splits


class TargetStratifiedKFold(TargetSplitter):
    """K-fold cross-validation in which every fold gets its share of rare values.

    The rows are sorted by the target and assigned to the folds in turn, so there are no
    bins to choose. Between any two test folds, these counts differ by at most one: all
    rows; the rows with any one tied value; and the m highest, or m lowest, values for
    any m up to half of the rows.

    The folds interleave the rows even without shuffling, so this splitter is not
    for time series or grouped rows.

    Read more in the :doc:`guide </comparing>`.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds, at least 2.
    shuffle : bool, default=False
        Whether each run of ``n_splits`` sorted rows goes to the folds in random order.
        Tied rows are shuffled too.
    random_state : int, RandomState instance or None, default=None
        Seeds the shuffling. Pass an int for the same folds at every call.

    See Also
    --------
    skutility.RepeatedTargetStratifiedKFold : Repeats it with different shuffles.
    skutility.TargetStratifiedGroupKFold : Keeps groups whole.

    Examples
    --------
    Each fold gets one of the three large values:

    >>> import numpy as np
    >>> from skutility.model_selection import TargetStratifiedKFold
    >>> y = np.array([0, 0, 0, 1, 2, 3, 70, 80, 90])
    >>> for _, test in TargetStratifiedKFold(3).split(np.zeros((9, 1)), y):
    ...     print(y[test])
    [ 0  3 70]
    [ 0  2 80]
    [ 0  1 90]
    """

    def __init__(
        self, n_splits: int = 5, *, shuffle: bool = False, random_state: Any = None
    ) -> None:
        # Like scikit-learn's splitters, and unlike estimators, it checks at once.
        self.n_splits = check_integer(n_splits, "n_splits", 2)
        self.shuffle = check_flag(shuffle, "shuffle")
        if random_state is not None and not shuffle:
            raise ValueError(
                "random_state has no effect while shuffle is False. Leave it at None, "
                "or set shuffle=True."
            )
        self.random_state = random_state

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: Any = None
    ) -> Iterator[tuple[Indices, Indices]]:
        """Return the training and test rows of each fold.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Only its length is used.
        y : array-like of shape (n_samples,)
            The target to spread over the folds. It is required.
        groups : None
            Ignored, with a warning; it is there for scikit-learn's interface.

        Returns
        -------
        iterator of (ndarray, ndarray)
            The positions of the training rows and of the test rows, ascending.
        """
        target = self._target(X, y)
        self._ignore(groups)
        rng = check_random_state(self.random_state) if self.shuffle else None
        return splits_of(stratified_folds(target, self.n_splits, rng), self.n_splits)


class RepeatedTargetStratifiedKFold(TargetSplitter):
    """:class:`TargetStratifiedKFold`, repeated with another shuffle each time.

    Read more in the :doc:`guide </comparing>`.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds in each repeat, at least 2.
    n_repeats : int, default=10
        Number of repeats, from 1 to 10,000.
    random_state : int, RandomState instance or None, default=None
        Seeds the shuffling. Pass an int for the same folds at every call.

    See Also
    --------
    skutility.TargetStratifiedKFold : A single repeat.
    skutility.compare_estimators : Takes it as ``cv``.

    Examples
    --------
    >>> import numpy as np
    >>> from skutility.model_selection import RepeatedTargetStratifiedKFold
    >>> y = np.array([0, 1, 2, 3, 80, 90])
    >>> cv = RepeatedTargetStratifiedKFold(2, 3, random_state=0)
    >>> [int(np.sum(y[test] > 50)) for _, test in cv.split(np.zeros((6, 1)), y)]
    [1, 1, 1, 1, 1, 1]
    """

    def __init__(
        self, n_splits: int = 5, n_repeats: int = 10, random_state: Any = None
    ) -> None:
        self.n_splits = check_integer(n_splits, "n_splits", 2)
        self.n_repeats = check_integer(n_repeats, "n_repeats", 1)
        check_limit(self.n_repeats, "n_repeats", MAX_REPEATS)
        self.random_state = random_state

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: Any = None
    ) -> Iterator[tuple[Indices, Indices]]:
        """Return the training and test rows of each fold, one repeat after another.

        Parameters
        ----------
        X, y, groups : object
            As for :meth:`TargetStratifiedKFold.split`.

        Returns
        -------
        iterator of (ndarray, ndarray)
            The positions of the training rows and of the test rows, ascending.
        """
        target = self._target(X, y)
        self._ignore(groups)
        rng = check_random_state(self.random_state)
        return (
            split
            for _ in range(self.n_repeats)
            for split in splits_of(
                stratified_folds(target, self.n_splits, rng), self.n_splits
            )
        )

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return ``n_splits`` times ``n_repeats``; the arguments are ignored."""
        return self.n_splits * self.n_repeats


def splits_of(folds: Indices, n_folds: int) -> Iterator[tuple[Indices, Indices]]:
    """Turn each row's fold into each fold's training and test rows."""
    for fold in range(n_folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
