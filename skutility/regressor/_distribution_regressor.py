"""The meta-estimator that gives any regressor a distribution."""

import time
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from skutility._cross_fitting import CrossFitter
from skutility._input import (
    Bounds,
    Floats,
    Mask,
    check_bounds,
    check_choice,
    check_inside,
    forget_fit,
)
from skutility._updates import Adjustment
from skutility._wrapping import Query, Training, check_wrapper
from skutility.distribution import Distribution, RowBlock
from skutility.metrics import check_censored_is_given, scored_rows
from skutility.regressor._censoring import impute_censored
from skutility.regressor._distribution_methods import DistributionMethods
from skutility.regressor._method import METHODS, check_method, choose_method, fit_method
from skutility.regressor._updating import start_tracker, update_tracker


class DistributionRegressor(DistributionMethods):
    """Give any regressor a distribution of y for each row.

    It learns from the wrapped model's out-of-fold errors, and corrects the forecast
    only as far as those justify. The distributions respect the target: counts stay
    whole, a value that many rows share has a probability of its own, and errors that
    grow with the size of y do so in the intervals too.

    Read more in the :doc:`guide </distributions>` and :doc:`the method </method>`.

    Parameters
    ----------
    estimator : regressor
        The model to wrap; it gets X unconverted. It may be a pipeline or a search. A
        search runs once, on all rows, and the folds refit its best model.
    method : {"auto", "residuals", "forecast", "forest", "native"}, default="auto"
        Where the distribution comes from.

        - ``"residuals"``: the out-of-fold errors, and what the features tell about
          their sign and size.
        - ``"forecast"``: the same without the features. No quantile falls when the
          forecast rises.
        - ``"forest"``: like ``"residuals"``, from the out-of-bag forecasts of a random
          forest or extra trees. It uses ``cv`` instead if too few rows are out of bag,
          if ``fit`` gets ``groups``, or if an earlier step learns from y.
        - ``"native"``: the model's own, from ``predict_distribution``,
          ``predict(return_std=True)``, ``predict(quantiles=)``, ``pred_dist``,
          ``predict_quantiles``, or a booster's variance or several quantiles. It needs
          one fit, and is not checked on held-out rows.
        - ``"auto"``: ``"native"`` for a model with ``predict_distribution``,
          ``"forecast"`` for one with monotone constraints, ``"forest"`` for a forest
          whose out-of-bag forecasts can be used, and otherwise ``"residuals"``.
    bounds : (float or None, float or None), default=None
        The lowest and highest value that y can take; None leaves a side open.
    cv : int, splitter, iterable of splits or None, default=3
        How rows are held out. An integer gives that many folds, at most 10, and None
        gives 5. They are stratified by y, or keep ``groups`` together. Without groups,
        rows in time order or in order of site are also held out in 5 to 10 blocked
        folds. From 50,000 ungrouped rows on, only as many folds are fitted as hold out
        10,000 rows. A splitter's folds are merged into 10 if more partition the rows.
    n_jobs : int, default=None
        The number of inner fits that joblib runs at once.
    random_state : int, RandomState or None, default=None
        Seeds every ``random_state`` of the wrapped model that is None, and the resample
        for one that takes no weights. Nothing else depends on it.
    verbose : int, default=0
        1 reports each stage of ``fit``; more adds joblib's progress.

    Attributes
    ----------
    estimator_ : regressor
        The wrapped model, fitted on all rows.
    method_ : str
        The method that was chosen. A constant target needs none of them.
    correction_ : float
        The share of the wrapped model's held-out squared error that the corrections
        removed; 0 if none was applied.
    correlation_ : float or None
        The correlation of errors within a group, from 0 to 1. It is None unless ``fit``
        got ``groups``, at least two of them with several rows.
    drift_ : Bunch
        What ``update`` applies now. A row's mean is ``factor`` times the fitted one,
        plus ``shift`` for each unit of exposure. Its spread is ``spread`` times as
        wide; for a target of one sign, that is relative to the mean.
    exposure_unit_ : float
        The exposure for which ``estimator_`` forecasts: the mean training exposure. It
        is 1 without an exposure, and if a frozen or continued model, an offset or a
        CatBoost ``Pool`` holds rates in your own unit.
    n_features_in_ : int
        The wrapped model's, if it has one.
    feature_names_in_ : ndarray of shape (n_features,)
        The wrapped model's, if it has them.

    See Also
    --------
    UtilityWeightedRegressor : Turns these distributions into decisions.
    Distribution : What ``predict_distribution`` returns.
    crps : Scores a distribution against the true values.

    Notes
    -----
    The corrections read the columns that the final regressor was free to use. They skip
    a precomputed kernel, the output of a step that learns from y, text with over 1,000
    labels, and all but the 256 fullest columns of a sparse X. With fewer than 50
    held-out rows, nothing is corrected.

    A fold's model may fail on held-out rows, as on a category that it never saw. Those
    rows are left out, with a warning if they are over 10%.

    References
    ----------
    Hothorn, T., Möst, L. and Bühlmann, P. (2018). Most likely transformations.
    *Scandinavian Journal of Statistics*, 45, 110–134.

    Buckley, J. and James, I. (1979). Linear regression with censored data.
    *Biometrika*, 66, 429–436.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from skutility import DistributionRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = DistributionRegressor(Ridge(), random_state=0).fit(X[:300], y[:300])
    >>> low, high = model.predict_interval(X[300:], coverage=0.9).T
    >>> print(((low <= y[300:]) & (y[300:] <= high)).mean().round(1))
    0.9
    """

    def __init__(
        self,
        estimator: Any,
        *,
        method: str = "auto",
        bounds: Bounds | None = None,
        cv: Any = 3,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.bounds = bounds
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        exposure: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """Fit the wrapped model, and learn the distribution of its errors.

        Parameters
        ----------
        X : anything that the wrapped model accepts, with n_samples rows
            The features.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts.
        groups : array-like of shape (n_samples,), default=None
            Labels of related rows, which ``cv`` keeps together.
        exposure : array-like of shape (n_samples,), default=None
            The positive time or size over which each y arose. The wrapped model learns
            y per ``exposure_unit_``, with weights in proportion to the exposure.
            Validation rows, as in ``eval_set``, need theirs as ``eval_exposure=``.
        censored : array-like of bool, of shape (n_samples,), default=None
            Where y is only known to be at least its value, as sales that met the stock
            are. All answers are for the true value. It takes several rounds of fits.
        **fit_params
            Passed to the wrapped model's ``fit``. Those with one entry per row are cut
            to each fold.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        forget_fit(self)
        check_wrapper(self)
        check_choice(self.method, "method", METHODS)
        check_method(self.method, self.estimator, "method")
        training = Training.of(self, X, y, sample_weight, groups, exposure, fit_params)
        self._fit(self._impute(training, censored))
        return self

    def _impute(self, training: Training, censored: ArrayLike | None) -> Training:
        """Check the target, and put a likely value in place of each censored one."""
        check_inside(training.counted_y, bounds := check_bounds(self.bounds))
        return impute_censored(
            training, censored, bounds, self.n_jobs, self._reporter()
        )

    def _fit(self, training: Training) -> RowBlock | None:
        """Fit on checked rows; return their out-of-fold distributions, if any."""
        training.check_weights()
        bounds = check_bounds(self.bounds)
        fitter = CrossFitter(training, self.n_jobs, self.verbose, self._reporter())
        method = choose_method(self.method, fitter)
        fit = fit_method(method, fitter, bounds)

        self._store_fit(fitter.model, training)
        self.method_, self._parameter_model_ = method, fit.model
        self.correction_, self.correlation_ = fit.correction, fit.correlation
        self._tracker_ = start_tracker(fit, training, bounds)
        fitter.report("done")
        return fit.out_of_fold

    def _reporter(self) -> Callable[[str], None]:
        started = time.perf_counter()

        def report(message: str) -> None:
            if self.verbose:
                elapsed = time.perf_counter() - started
                print(f"[{type(self).__name__} {elapsed:6.1f}s] {message}", flush=True)

        return report

    def _model_and_query(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> tuple[Self, Query]:
        return self, self._query(X, exposure, params)

    def _blocks(self, query: Query) -> Iterator[RowBlock]:
        """Yield the parameters of the rows' distributions, after all updates."""
        for block in self._parameter_model_.predict(self.estimator_, query):
            exposure = query.exposure_of(block.rows, len(block.forecast))
            yield self._tracker_.adjust(block, exposure) if self._tracker_ else block

    def _distributions(self, query: Query) -> Iterator[Distribution]:
        for block in self._blocks(query):
            yield from block.distributions()

    def _update(self, query: Query, y: Floats, censored: Mask) -> None:
        if self._tracker_ is None:
            raise NotFittedError(
                "This model cannot be updated: its target was constant, or it was "
                "stored by an older release. Fit it again."
            )
        check_inside(y, check_bounds(self.bounds))
        self._tracker_ = update_tracker(
            self._tracker_, self._parameter_model_, self.estimator_, query, y, censored
        )

    @property
    def drift_(self) -> Bunch:
        """The ``factor``, ``shift`` and ``spread`` that :meth:`update` applies now."""
        check_is_fitted(self)
        now = self._tracker_.adjustment() if self._tracker_ else Adjustment()
        shift = now.shift / self.exposure_unit_
        return Bunch(factor=now.factor, shift=shift, spread=now.spread)

    def predict(
        self, X: Any, *, exposure: ArrayLike | None = None, **params: Any
    ) -> Floats:
        """Predict the mean of each row's distribution.

        Parameters
        ----------
        X : anything that the wrapped model accepts, with n_samples rows
            The features.
        exposure : float or array-like of shape (n_samples,), default=None
            Needed if ``fit`` got one.
        **params
            Passed to the wrapped model's ``predict``.

        Returns
        -------
        ndarray of shape (n_samples,)
            The corrected forecast.
        """
        blocks = self._blocks(self._query(X, exposure, params))
        return np.concatenate([block.family.mean(block.parameters) for block in blocks])

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        censored: ArrayLike | None = None,
        **params: Any,
    ) -> float:
        """Return R² of the mean; ``crps`` measures the whole distribution.

        Parameters
        ----------
        X, **params
            As in :meth:`predict`, ``exposure`` included.
        y : array-like of shape (n_samples,)
            The true values.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each case counts.
        censored : array-like of bool, or False, default=None
            Where y is only known to be at least its value, as in :func:`crps`. A model
            that was fitted with it needs it; False says that all rows are exact.

        Returns
        -------
        float
            Higher is better.
        """
        check_censored_is_given(self, censored)
        rows = scored_rows(y, censored, sample_weight)
        if rows.horizon == np.inf:
            mean = self.predict(X, **params)
        else:
            mean = rows.cut_off(self.predict_distribution(X, **params)).mean()
        return float(r2_score(rows.y, mean, sample_weight=rows.weights))
