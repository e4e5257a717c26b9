"""SMOGN: interpolation between close rows, and noise around the others."""

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from skutility._input import Indices, Table, check_number
from skutility.sampling._binned import InterpolatingSampler, Strategy
from skutility.sampling._bins import Bins
from skutility.sampling._synthesis import NewRows, RareBin
from skutility.utility import RelevanceSource


class SMOGN(InterpolatingSampler):
    """SMOTER where a neighbour is close, and Gaussian noise where it is not.

    A rare row's safe distance is half its median distance to the other rows of its
    bin; in a bin of over 2,000 rows, to a random 2,000 of them. If the neighbour drawn
    is nearer than that, the new row is made as in :class:`SMOTER`. Otherwise it is made
    as in :class:`GaussianNoiseSampler`, with the smaller of ``perturbation`` and the
    safe distance as the size of the noise.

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
    perturbation : float, default=0.02
        The largest size of the noise, as a share of each column's standard deviation
        in the bin.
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
    skutility.sampling.SMOTER : Interpolation alone.
    skutility.sampling.GaussianNoiseSampler : Noise alone.
    skutility.sampling.ResampledBaggingRegressor : An ensemble over resampled training
        sets.

    Notes
    -----
    The notes of :class:`SMOTER` on bins, columns, time and memory apply here too.
    Sampling 2,000 rows for the median distance is an approximation of the published
    method. The authors' R package UBL has other defaults: a threshold of 0.5 and a
    perturbation of 0.01.

    References
    ----------
    Branco, P., Torgo, L. and Ribeiro, R. P. (2017). SMOGN: a pre-processing approach
    for imbalanced regression. *Proceedings of Machine Learning Research*, 74, 36–50.

    Examples
    --------
    >>> from skutility import ControlPointRelevance
    >>> from skutility.sampling import SMOGN
    >>> X = [[1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [20.0], [30.0]]
    >>> y = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 200.0, 300.0]
    >>> relevance = ControlPointRelevance([(10, 0), (100, 1)])
    >>> sampler = SMOGN(relevance, undersample=False, random_state=0)
    >>> X_new, y_new = sampler.fit_resample(X, y)
    >>> sampler.bin_counts_in_, sampler.bin_counts_out_
    (array([8, 2]), array([8, 5]))
    >>> y_new[:10].tolist() == y
    True
    """

    def __init__(
        self,
        relevance: RelevanceSource | None = None,
        *,
        threshold: float = 0.8,
        sampling_strategy: Strategy = "balance",
        undersample: bool = True,
        k_neighbors: int = 5,
        perturbation: float = 0.02,
        categorical_features: ArrayLike | None = None,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.relevance = relevance
        self.threshold = threshold
        self.sampling_strategy = sampling_strategy
        self.undersample = undersample
        self.k_neighbors = k_neighbors
        self.perturbation = perturbation
        self.categorical_features = categorical_features
        self.random_state = random_state

    def _check(self, X: Table, bins: Bins) -> None:
        super()._check(X, bins)
        check_number(self.perturbation, "perturbation", 0)

    def _make_rows(
        self, rare: RareBin, sources: Indices, rng: RandomState
    ) -> list[NewRows]:
        neighbors = rare.draw_neighbors(sources, self.k_neighbors, rng)
        safe_distance = rare.median_distance(sources, rng) / 2
        close = rare.distance(sources, neighbors) < safe_distance
        size = np.minimum(float(self.perturbation), safe_distance[~close])
        return [
            rare.interpolate(sources[close], neighbors[close], rng),
            rare.perturb(sources[~close], size, rng),
        ]
