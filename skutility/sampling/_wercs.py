"""WERCS: copy and remove rows with probabilities that follow the relevance."""

from typing import Any

import numpy as np
from numpy.random import RandomState

from skutility._input import Floats, Indices, Table, check_number, warn
from skutility.relevance import curve_of
from skutility.sampling._base import BaseSampler
from skutility.sampling._limits import check_result_size
from skutility.sampling._synthesis import NewRows
from skutility.utility import RelevanceSource


class WERCS(BaseSampler):
    """Add copies of relevant rows and remove irrelevant ones, with no threshold.

    The weighted relevance-based combination strategy draws copies in proportion to the
    relevance φ(y), with replacement, and rows to remove in proportion to 1 − φ(y),
    without replacement. Both draws are from the original rows. No value is altered, so
    ``X`` may also be sparse.

    Read more in the :doc:`guide </resampling>`.

    Parameters
    ----------
    relevance : relevance transformer or Utility, default=None
        Which values matter; None is ``BoxplotRelevance()``. ``fit`` learns a clone of
        it, unless it is wrapped in ``FrozenEstimator``.
    oversample_fraction : float, default=0.5
        The number of copies to add, as a share of the number of rows; it may exceed 1.
    undersample_fraction : float in [0, 1], default=0.5
        The share of rows to remove. A row with φ = 1 is never removed; if that leaves
        too few to choose from, fewer are removed, with a warning.
    random_state : int, RandomState instance or None, default=None
        Pass an int for the same result on every call.

    Attributes
    ----------
    relevance_ : relevance transformer
        The fitted relevance.
    n_samples_out_ : int
        The number of rows in the result.
    sample_indices_ : ndarray of shape (n_samples_out,)
        For each row of the result, the position in ``X`` of the row that it is, or
        was made from. Set by ``fit_resample``.
    is_synthetic_ : ndarray of bool, shape (n_samples_out,)
        Whether each row of the result is an added copy. Set by ``fit_resample``.
    n_features_in_ : int
        Number of columns in ``X``.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns' names, if they are all strings.

    See Also
    --------
    skutility.sampling.RandomSampler : Copies and drops rows by a threshold on the
        relevance.
    skutility.sampling.SMOTER : Makes new rows by interpolation.

    Notes
    -----
    If φ is 0 for every row, the data come back unchanged, with a warning.

    References
    ----------
    Branco, P., Torgo, L. and Ribeiro, R. P. (2019). Pre-processing approaches for
    imbalanced distributions in regression. *Neurocomputing*, 343, 76–99.

    Examples
    --------
    >>> from skutility import ControlPointRelevance
    >>> from skutility.sampling import WERCS
    >>> X = [[1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [20.0], [30.0]]
    >>> y = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 200.0, 300.0]
    >>> relevance = ControlPointRelevance([(10, 0), (100, 1)])
    >>> X_new, y_new = WERCS(relevance, random_state=0).fit_resample(X, y)
    >>> len(y_new), int((y_new > 100).sum())
    (10, 7)
    """

    def __init__(
        self,
        relevance: RelevanceSource | None = None,
        *,
        oversample_fraction: float = 0.5,
        undersample_fraction: float = 0.5,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.relevance = relevance
        self.oversample_fraction = oversample_fraction
        self.undersample_fraction = undersample_fraction
        self.random_state = random_state

    def _plan(self, X: Table, y: Floats) -> int:
        over = check_number(self.oversample_fraction, "oversample_fraction", 0)
        under = check_number(self.undersample_fraction, "undersample_fraction", 0, 1)
        check_result_size((1 + over - under) * len(y), X, "oversample_fraction")
        phi = curve_of(self.relevance_)(y)
        n_added, n_removed = round(over * len(y)), round(under * len(y))
        n_removable = int(np.count_nonzero(phi < 1))
        if not phi.any():
            warn(
                "There are no relevant rows, so the data are left as they are: φ is 0 "
                f"for every y, from {y.min():g} to {y.max():g}. Change the relevance.",
            )
            n_added = n_removed = 0
        elif n_removable < n_removed:
            warn(
                f"undersample_fraction={under:g} asks to remove {n_removed} rows, but "
                f"only {n_removable} have φ < 1, and only those are removed.",
            )
            n_removed = n_removable
        if n_removed == len(y) and not n_added:
            raise ValueError(
                f"undersample_fraction={under:g} removes all {len(y)} rows and "
                f"oversample_fraction={over:g} adds none, so nothing would be left."
            )
        self._n_added_, self._n_removed_ = n_added, n_removed
        return len(y) + n_added - n_removed

    def _draw(
        self, X: Table, y: Floats, target: Table, rng: RandomState
    ) -> tuple[Indices, NewRows]:
        phi = curve_of(self.relevance_)(y)
        copies = _draw_rows(phi, self._n_added_, rng, replace=True)
        removed = _draw_rows(1 - phi, self._n_removed_, rng, replace=False)
        return np.delete(np.arange(len(y)), removed), NewRows.copies(copies)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _draw_rows(
    weights: Floats, count: int, rng: RandomState, *, replace: bool
) -> Indices:
    if count == 0:
        return np.empty(0, dtype=np.intp)
    chances = weights / weights.sum()
    return rng.choice(len(weights), count, replace=replace, p=chances).astype(np.intp)
