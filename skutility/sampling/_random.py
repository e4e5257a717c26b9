"""Random over- and undersampling."""

from numpy.random import RandomState
from sklearn.utils import Tags

from skutility.sampling._binned import BinnedSampler, Strategy
from skutility.utility import RelevanceSource


class RandomSampler(BinnedSampler):
    """Repeat rare rows, and drop common ones at random.

    The rows of a rare bin are repeated equally often, give or take one. No value is
    altered, so ``X`` may also be sparse. For undersampling alone, pass a strategy such
    as ``{"common": 0.5}``; for oversampling alone, ``undersample=False``.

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
        repeats. Set by ``fit_resample``.
    is_synthetic_ : ndarray of bool, shape (n_samples_out,)
        Whether each row of the result is a repeat. Set by ``fit_resample``.
    n_features_in_ : int
        Number of columns in ``X``.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns' names, if they are all strings.

    See Also
    --------
    skutility.sampling.WERCS : Copies rows in proportion to their relevance.
    skutility.sampling.SMOTER : Makes new rows by interpolation.

    Notes
    -----
    The notes of :class:`SMOTER` on bins and their sizes apply here too, except that a
    bin of one row gives no warning. The paper's random oversampling and undersampling
    are combined in this one class.

    References
    ----------
    Branco, P., Torgo, L. and Ribeiro, R. P. (2019). Pre-processing approaches for
    imbalanced distributions in regression. *Neurocomputing*, 343, 76–99.

    Examples
    --------
    >>> from skutility import ControlPointRelevance
    >>> from skutility.sampling import RandomSampler
    >>> X = [[1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [20.0], [30.0]]
    >>> y = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 200.0, 300.0]
    >>> relevance = ControlPointRelevance([(10, 0), (100, 1)])
    >>> sampler = RandomSampler(relevance, sampling_strategy={"rare": 2, "common": 0.5})
    >>> X_new, y_new = sampler.fit_resample(X, y)
    >>> len(y_new), sorted(y_new[y_new > 100].tolist())
    (8, [200.0, 200.0, 300.0, 300.0])
    """

    def __init__(
        self,
        relevance: RelevanceSource | None = None,
        *,
        threshold: float = 0.8,
        sampling_strategy: Strategy = "balance",
        undersample: bool = True,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.relevance = relevance
        self.threshold = threshold
        self.sampling_strategy = sampling_strategy
        self.undersample = undersample
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
