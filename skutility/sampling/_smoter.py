"""SMOTER: new rows between rare rows and their neighbours."""

from numpy.random import RandomState
from numpy.typing import ArrayLike

from skutility._input import Indices
from skutility.sampling._binned import InterpolatingSampler, Strategy
from skutility.sampling._synthesis import NewRows, RareBin
from skutility.utility import RelevanceSource


class SMOTER(InterpolatingSampler):
    """SMOTE for regression: interpolate between rare rows, and drop common ones.

    A new row lies at a random point between a rare row and one of its nearest
    neighbours in the same bin. Each of its categories comes from either parent, as
    does a 0/1 column or a whole one-hot group. Its target is the parents' mean,
    weighted by the inverse of its distance to each.

    The distance is Euclidean, with each number scaled by its range in the bin. A
    category that differs counts as 1, as does a value that only one row lacks. Columns
    that are neither numeric nor categorical, such as dates, do not count.

    Read more in the :doc:`guide </resampling>`.

    Parameters
    ----------
    relevance : relevance transformer or Utility, default=None
        Which values matter; None is ``BoxplotRelevance()``. ``fit`` learns a clone of
        it, unless it is wrapped in ``FrozenEstimator``.
    threshold : float in [0, 1], default=0.8
        A row is rare if φ(y) ≥ ``threshold``. The target's axis is cut into bins
        wherever φ crosses it.
    sampling_strategy : {"balance", "extreme"}, dict or list, default="balance"
        The bins' new sizes. A rare bin never shrinks, a common one never grows, and
        none is left empty.

        - ``"balance"``: equal sizes, with about as many rows in all as before.
        - ``"extreme"``: the same total, in inverse proportion to the old sizes.
        - Factors on the old sizes, such as ``{"rare": 3, "common": 0.5}``, or a list
          with one factor per bin, from low to high.
    undersample : bool, default=True
        Whether common bins are undersampled. With False every row is kept, and the rare
        bins gain as many rows as with True.
    k_neighbors : int, default=5
        How many of the nearest rows in its bin a row's neighbour is drawn from. In a
        bin too small for that, it is drawn from all the others. Otherwise it may be at
        most 1,000.
    categorical_features : array-like of int, str or bool, default=None
        Positions, names or a mask of columns that hold categories although they are
        numbers. Text, boolean, categorical and 0/1 columns always count as such.
    random_state : int, RandomState instance or None, default=None
        Pass an int for the same result on every call.

    Attributes
    ----------
    relevance_ : relevance transformer
        The fitted relevance.
    bin_ranges_ : ndarray of shape (n_bins, 2)
        The lowest and highest target in each bin, from low to high.
    bin_is_rare_ : ndarray of bool, shape (n_bins,)
        Whether each bin is rare.
    bin_counts_in_ : ndarray of shape (n_bins,)
        Each bin's number of rows before resampling.
    bin_counts_out_ : ndarray of shape (n_bins,)
        Each bin's number of rows after resampling.
    n_samples_out_ : int
        The number of rows in the result.
    sample_indices_ : ndarray of shape (n_samples_out,)
        For each row of the result, the position in ``X`` of the row that it is, or
        was made from. Set by ``fit_resample``.
    neighbor_indices_ : ndarray of shape (n_samples_out,)
        The position of each interpolated row's second parent; for any other row, the
        same as ``sample_indices_``. Set by ``fit_resample``.
    is_synthetic_ : ndarray of bool, shape (n_samples_out,)
        Whether each row of the result was added. Set by ``fit_resample``.
    n_features_in_ : int
        Number of columns in ``X``.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns' names, if they are all strings.

    See Also
    --------
    skutility.sampling.SMOGN : Interpolates only between rows that are close.
    skutility.sampling.WERCS : Copies rows, and needs no threshold.
    skutility.UtilityWeightedRegressor : Maximises utility without resampling.

    Notes
    -----
    **Bins.** The target's axis is cut wherever φ crosses ``threshold``, even where no
    data lie, and each interval that holds rows is a bin. New rows are made within one
    bin, so low and high extremes never mix. A rare bin keeps its rows, and each is the
    source of equally many new ones, give or take one. A common bin is undersampled at
    random. A rare bin of one row is filled with copies, with a warning. Without rare
    rows, or without common ones, the data come back unchanged, with a warning.

    **Sizes.** Two rare bins of 10 and 20 rows around a common one of 120 become 50, 50
    and 50 under ``"balance"``, and 95, 8 and 47, from low to high, under ``"extreme"``.
    If a rare bin would have to shrink or a common one to grow, it keeps its size, and
    the others divide the rest. In cross-validation, prefer a dict of factors to a list,
    since the number of bins can differ between folds.

    **Columns.** X must be dense. Names, dtypes and containers are kept; see
    :meth:`fit_resample`.

    - Integers and ``Decimal`` values are rounded, also in the target. Convert them to
      float to get fractions.
    - A column of Python objects is treated according to the values that it holds.
    - Categorical columns that depend on each other, such as a shop and its region, are
      taken together from one real row.
    - So are 0/1 columns that are never 1 in the same row. One-hot columns therefore
      stay valid, in any order and with a level dropped.
    - Where a parent's value is missing or infinite, the new row takes either parent's
      value. Dates, durations and lists are copied from the source row.

    **Time and memory.** Memory grows linearly with the data. The search for neighbours
    takes time in proportion to the square of a rare bin's size. With at most six
    columns, all numeric or binary and without missing numbers, a faster k-d tree is
    used.

    **Differences.** The default ``threshold`` is 0.8, where the authors' R package UBL
    has 0.5. The handling of integers, linked columns and missing values is this
    library's own.

    References
    ----------
    Torgo, L., Ribeiro, R. P., Pfahringer, B. and Branco, P. (2013). SMOTE for
    regression. *Progress in Artificial Intelligence, Lecture Notes in Computer
    Science*, 8154, 378–389.

    Examples
    --------
    >>> from skutility import ControlPointRelevance
    >>> from skutility.sampling import SMOTER
    >>> X = [[1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [20.0], [30.0]]
    >>> y = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 200.0, 300.0]
    >>> relevance = ControlPointRelevance([(10, 0), (100, 1)])
    >>> sampler = SMOTER(relevance, random_state=0)
    >>> X_new, y_new = sampler.fit_resample(X, y)
    >>> sampler.bin_counts_in_, sampler.bin_counts_out_
    (array([8, 2]), array([5, 5]))
    >>> y_new[sampler.is_synthetic_] / X_new[sampler.is_synthetic_, 0]
    array([10., 10., 10.])
    """

    def __init__(
        self,
        relevance: RelevanceSource | None = None,
        *,
        threshold: float = 0.8,
        sampling_strategy: Strategy = "balance",
        undersample: bool = True,
        k_neighbors: int = 5,
        categorical_features: ArrayLike | None = None,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.relevance = relevance
        self.threshold = threshold
        self.sampling_strategy = sampling_strategy
        self.undersample = undersample
        self.k_neighbors = k_neighbors
        self.categorical_features = categorical_features
        self.random_state = random_state

    def _make_rows(
        self, rare: RareBin, sources: Indices, rng: RandomState
    ) -> list[NewRows]:
        neighbors = rare.draw_neighbors(sources, self.k_neighbors, rng)
        return [rare.interpolate(sources, neighbors, rng)]
