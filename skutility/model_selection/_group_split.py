"""Cross-validation that keeps groups whole, and still spreads the rare values."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import Floats, Indices, check_integer, check_limit
from skutility.model_selection._groups import group_codes
from skutility.model_selection._split import TargetSplitter, splits_of

# Every group is tried in every fold.
MAX_GROUP_SPLITS = 1_000


class TargetStratifiedGroupKFold(TargetSplitter):
    """K-fold cross-validation that keeps groups whole and shares out rare values.

    The target is cut into bins that get finer towards both tails. Groups are assigned
    greedily, starting with those that hold the largest shares of the bins. Each goes to
    the fold that so far has the fewest rows in the group's bins. Even folds are not
    guaranteed: one group may hold all the rare values.

    Read more in the :doc:`guide </comparing>`.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds, from 2 to 1,000, and at most the number of groups.

    See Also
    --------
    skutility.TargetStratifiedKFold : For rows that are independent.

    Examples
    --------
    The two rivers that flood go to different folds:

    >>> import numpy as np
    >>> from skutility.model_selection import TargetStratifiedGroupKFold
    >>> y = np.array([1, 90, 2, 3, 1, 80, 2, 3])
    >>> river = np.array(list("aabbccdd"))
    >>> for _, test in TargetStratifiedGroupKFold(2).split(np.zeros((8, 1)), y, river):
    ...     print(river[test], y[test])
    ['a' 'a' 'd' 'd'] [ 1 90  2  3]
    ['b' 'b' 'c' 'c'] [ 2  3  1 80]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, n_splits: int = 5) -> None:
        self.n_splits = check_integer(n_splits, "n_splits", 2)
        advice = "For a fold for each group, use LeaveOneGroupOut."
        check_limit(self.n_splits, "n_splits", MAX_GROUP_SPLITS, advice)

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[tuple[Indices, Indices]]:
        """Return the training and test rows of each fold.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Only its length is used.
        y : array-like of shape (n_samples,)
            The target to spread over the folds. It is required.
        groups : array-like of shape (n_samples,)
            Each row's label: a number, text or a date. It is required.

        Returns
        -------
        iterator of (ndarray, ndarray)
            The positions of the training rows and of the test rows, ascending.
        """
        target = self._target(X, y)
        if groups is None:
            raise ValueError(
                "TargetStratifiedGroupKFold needs each row's group: call "
                "split(X, y, groups); groups is None."
            )
        codes = group_codes(groups, len(target))
        if self.n_splits > codes.max() + 1:
            raise ValueError(
                f"Cannot have number of splits n_splits={self.n_splits} greater than "
                f"the number of groups: {codes.max() + 1}."
            )
        folds = _place(_profiles(target, codes, self.n_splits), self.n_splits)
        return splits_of(folds[codes], self.n_splits)


def _profiles(y: Floats, groups: Indices, n_folds: int) -> Floats:
    """Return each group's rows in each bin, and in all, on the scale of chi-square."""
    ordered, n_groups = np.sort(y), groups.max() + 1
    # The outermost bins have a row for each fold, and the next ones twice as many.
    depths = n_folds * 2 ** np.arange((len(y) // (2 * n_folds)).bit_length())
    # Tied values share a bin. Rare ones next to a heap of ties must not vanish in it.
    edges = np.unique(np.r_[ordered[depths], ordered[-1 - depths]])
    tied = ordered.searchsorted(edges, "right") - ordered.searchsorted(edges)
    above = np.nextafter(edges, np.inf)
    low = edges < ordered[len(y) // 2]
    cuts = np.unique(
        np.r_[np.where(low, edges, above), edges[tied > 1], above[tied > 1]]
    )
    _, bins = np.unique(cuts.searchsorted(y, "right"), return_inverse=True)
    counts = np.zeros((n_groups, bins.max() + 2))
    np.add.at(counts, (groups, bins), 1)
    counts[:, -1] = np.bincount(groups)
    counts /= np.sqrt(counts.sum(axis=0))
    return counts


def _place(profiles: Floats, n_folds: int) -> Indices:
    """Return each group's fold, chosen to add least to the folds' sum of squares."""
    loads = np.zeros((n_folds, profiles.shape[1]))
    folds = np.empty(len(profiles), dtype=np.intp)
    for group in np.argsort(-np.einsum("ij,ij->i", profiles, profiles), kind="stable"):
        # Only an empty fold scores 0, so none stays empty.
        fold = folds[group] = (loads @ profiles[group]).argmin()
        loads[fold] += profiles[group]
    return folds
