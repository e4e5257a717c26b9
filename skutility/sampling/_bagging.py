"""REBAGG: the mean of models that each learn from a resampled bag."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import Tags, check_random_state, column_or_1d, get_tags
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from skutility._input import (
    Floats,
    as_target,
    check_integer,
    check_jobs,
    check_limit,
    check_number,
    feature_table,
    forget_fit,
    model_input,
    to_numpy,
)
from skutility._persistence import StorableEstimator
from skutility._wrapping import unfitted_copy
from skutility.sampling._bags import Bags
from skutility.sampling._base import BaseSampler
from skutility.sampling._limits import MAX_ESTIMATORS
from skutility.sampling._random import RandomSampler

# The shares of the paper's second variant.
_VARIED_SHARES = (1 / 3, 2 / 5, 1 / 2, 3 / 5, 2 / 3)
# Every library takes a seed that fits a signed 32-bit integer.
_SEEDS = np.iinfo(np.int32).max


class ResampledBaggingRegressor(MetaEstimatorMixin, RegressorMixin, StorableEstimator):
    """The mean of models, each fitted on a bag with a set share of rare rows (REBAGG).

    A bag is the resampled training set of one model, and has as many rows as the
    original. Its rare rows are divided among the sampler's rare bins in proportion to
    their sizes, and its common rows likewise. A rare bin that must grow keeps its rows,
    and the sampler makes the rest. The rows of any other bin are drawn with
    replacement.

    Read more in the :doc:`guide </resampling>`.

    Parameters
    ----------
    estimator : regressor, default=None
        The model that is cloned for each bag; None is ``DecisionTreeRegressor()``. It
        gets data frames as they are, so it may be a pipeline that encodes them.
    sampler : sampler of :mod:`skutility.sampling`, default=None
        Says which rows are rare, by its ``relevance`` and ``threshold``, and makes the
        new ones. None is ``RandomSampler()``, which repeats rows. ``rare_share``
        replaces its ``sampling_strategy`` and ``undersample``. :class:`WERCS` has no
        bins: each bag is then one draw from it, of the size that it gives, and
        ``rare_share`` is ignored.
    n_estimators : int, default=50
        The number of bags, at most 10,000.
    rare_share : float in (0, 1), list of such, or "varied", default=0.5
        The share of rare rows in a bag. From a list, each bag draws one at random;
        ``"varied"`` is the list 1/3, 2/5, 1/2, 3/5, 2/3.
    n_jobs : int, default=None
        How many bags are drawn and fitted at once; -1 uses all processors.
    random_state : int, RandomState instance or None, default=None
        Pass an int for the same result on every call, whatever ``n_jobs`` is. It
        replaces the seeds of the sampler and the estimator, so that the models differ.

    Attributes
    ----------
    estimators_ : list of regressors
        The fitted models.
    sampler_ : sampler
        The fitted sampler, with its ``relevance_`` and its bins.
    n_features_in_ : int
        Number of columns in ``X``.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns' names, if they are all strings.

    See Also
    --------
    skutility.sampling.SMOTER : A sampler that makes new rare rows for each bag.
    skutility.UtilityWeightedRegressor : Maximises utility without resampling.

    Notes
    -----
    A bag may lack an infrequent category, so let an encoder in ``estimator`` ignore
    unknown ones.

    References
    ----------
    Branco, P., Torgo, L. and Ribeiro, R. P. (2018). REBAGG: resampled bagging for
    imbalanced regression. *Proceedings of Machine Learning Research*, 94, 67–81.

    Examples
    --------
    Half of each bag is rare, so a model that predicts the mean lands halfway:

    >>> from sklearn.dummy import DummyRegressor
    >>> from skutility import ControlPointRelevance
    >>> from skutility.sampling import RandomSampler, ResampledBaggingRegressor
    >>> X, y = [[0]] * 10, [0] * 8 + [100] * 2
    >>> sampler = RandomSampler(ControlPointRelevance([(10, 0), (100, 1)]))
    >>> model = ResampledBaggingRegressor(DummyRegressor(), sampler=sampler)
    >>> model.fit(X, y).predict([[0]])
    array([50.])
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        sampler: BaseSampler | None = None,
        n_estimators: int = 50,
        rare_share: float | Sequence[float] | str = 0.5,
        n_jobs: int | None = None,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.sampler = sampler
        self.n_estimators = n_estimators
        self.rare_share = rare_share
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _parts(self) -> tuple[BaseEstimator, BaseSampler]:
        return (
            DecisionTreeRegressor() if self.estimator is None else self.estimator,
            RandomSampler() if self.sampler is None else self.sampler,
        )

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Draw the bags, and fit a model on each.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The features, in any form that both the sampler and the estimator take.
        y : array-like of shape (n_samples,)
            The target, matched with ``X`` by position.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        forget_fit(self)
        estimator, sampler = self._parts()
        _check_parts(estimator, sampler)
        n_estimators = check_integer(self.n_estimators, "n_estimators", 1)
        check_limit(n_estimators, "n_estimators", MAX_ESTIMATORS)
        shares = _check_shares(self.rare_share)
        n_jobs = check_jobs(self.n_jobs, n_estimators)
        rng = check_random_state(self.random_state)
        table, target = feature_table(model_input(X)), as_target(y)
        if to_numpy(y).ndim == 2:
            column_or_1d(target[:, None], warn=True)
        validate_data(self, table.data, skip_check_array=True)
        sampler = clone(sampler)
        bags = Bags(sampler, table, target)
        self.estimators_ = Parallel(n_jobs)(
            delayed(_fit_bag)(estimator, bags, shares, seed)
            for seed in rng.randint(_SEEDS, size=n_estimators)
        )
        self.sampler_ = sampler
        return self

    def predict(self, X: Any) -> Floats:
        """Return the mean of the models' predictions.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The features, with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.
        """
        check_is_fitted(self, "estimators_")
        table = feature_table(model_input(X))
        validate_data(self, table.data, skip_check_array=True, reset=False)
        total = np.zeros(table.n_rows)
        for model in self.estimators_:
            total += np.ravel(model.predict(table.data))
        return total / len(self.estimators_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimators_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        parts = self._parts()
        if all(isinstance(part, BaseEstimator) for part in parts):
            takes, samples = (get_tags(part).input_tags for part in parts)
            tags.input_tags.allow_nan = takes.allow_nan
            tags.input_tags.positive_only = takes.positive_only
            tags.input_tags.sparse = takes.sparse and samples.sparse
        return tags


def _check_parts(estimator: BaseEstimator, sampler: BaseSampler) -> None:
    methods = ("fit", "predict", "get_params")
    if isinstance(estimator, type) or not all(hasattr(estimator, m) for m in methods):
        raise ValueError(
            f"estimator must be a regressor such as Ridge(); got {estimator!r}."
        )
    if isinstance(estimator, BaseEstimator) and get_tags(estimator).input_tags.pairwise:
        raise ValueError(
            "estimator must take features, but takes a precomputed kernel or "
            "distances, whose columns would no longer match the rows of a bag."
        )
    if not isinstance(sampler, BaseSampler):
        raise ValueError(
            "sampler must be one of skutility's samplers, such as SMOTER(); got "
            f"{sampler!r}. A relevance goes into RandomSampler(relevance)."
        )


def _check_shares(given: float | Sequence[float] | str) -> Sequence[float]:
    if isinstance(given, str):
        shares = list(_VARIED_SHARES) if given == "varied" else []
    else:
        shares = list(given) if isinstance(given, Iterable) else [given]
    if not shares:
        raise ValueError(
            f"rare_share must be a number, a list of them or 'varied'; got {given!r}."
        )
    return [check_number(share, "rare_share", 0, 1, strict=True) for share in shares]


def _fit_bag(
    estimator: BaseEstimator, bags: Bags, shares: Sequence[float], seed: int
) -> BaseEstimator:
    rng = RandomState(seed)
    model = unfitted_copy(estimator)
    # Each gets a seed of its own, or the parts of an ensemble would be copies.
    for name in sorted(model.get_params()):
        if name.rpartition("__")[2] == "random_state":
            model.set_params(**{name: rng.randint(_SEEDS)})
    model.fit(*bags.draw(rng.choice(shares), rng))
    return model
