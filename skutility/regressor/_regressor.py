"""The meta-estimator."""

import copy
import numbers
import time
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    MetaEstimatorMixin,
    RegressorMixin,
    clone,
)
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from skutility._input import (
    Floats,
    as_target,
    as_weights,
    check_lengths,
    forget_fit,
)
from skutility.metrics import mean_utility
from skutility.regressor._deciders import (
    ConstantTarget,
    ForestDecider,
    ResidualDecider,
    can_average,
)
from skutility.regressor._rows import count_rows
from skutility.regressor._settings import (
    check_params,
    choose_decision,
    choose_weighting,
    fit_utility,
    seeded,
)
from skutility.regressor._training import (
    Training,
    check_groups,
    forecast_of,
    make_splits,
)
from skutility.regressor._weighting import (
    consumes,
    routing_enabled,
    row_weights,
)
from skutility.utility import Payoff, UtilityLike, payoff_of


def _has_decision(regressor: "UtilityWeightedRegressor") -> bool:
    if getattr(regressor, "decision", None) is None:
        raise AttributeError("predict_utility needs the decision step; it is None.")
    return True


class UtilityWeightedRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Make any regressor predict the value of highest expected utility.

    It has two levers. *Weighting* makes relevant rows count more when the wrapped model
    is fitted. The *decision step* estimates the distribution of y for each row, and
    predicts the value that earns the most under it. Its predictions are decisions, not
    unbiased forecasts; ``estimator_.predict`` gives the forecast.

    ``score`` is mean utility, so ``cross_val_score`` and ``GridSearchCV`` optimise
    utility without a ``scoring`` argument.

    Parameters
    ----------
    estimator : regressor
        The model to wrap; it may be a pipeline or a search. It gets X untouched.
    utility : Utility, CustomUtility or InterpolatedUtility, default=None
        The goal; None is ``Utility()``. A clone is fitted on the training target,
        unless it is wrapped in ``FrozenEstimator``. Do not tune it: each candidate
        would be measured by its own yardstick.
    weighting : "auto" or float in [0, 1], default="auto"
        λ in the row weight (1 − λ) + λ·φ(y). For a utility without φ, what an exact
        prediction gains over the median takes its place. A model that takes no weights
        is fitted on a seeded weighted resample. ``"auto"`` is 0 with a decision step,
        to which weights add nothing on average. With ``decision=None`` it is 0.5, but
        0 for a model that takes no weights and for ``HistGradientBoostingRegressor``,
        which they slow down several times.
    decision : {"auto", "residuals", "forecast", "forest"} or None, default="auto"
        Where each row's distribution comes from.

        - ``"residuals"``: the errors made on held-out rows with a similar forecast,
          moved and scaled where light models can predict them from the features. If
          the wrapped model is unstable, its fold models are averaged too.
        - ``"forecast"``: the same errors as they are, so that the prediction is a
          function of the wrapped model's forecast alone.
        - ``"forest"``: the training rows that share its leaves. It is for random
          forests and extra trees, also at the end of a pipeline, and needs one fit.
        - ``"auto"``: ``"forest"`` for a forest with ``bootstrap=True``, unless
          ``groups``, a splitter or a transformer that learns from y calls for true
          held-out rows; otherwise ``"residuals"``.
        - None: no decision step.
    cv : int, splitter or iterable of splits, default=5
        How rows are held out. An integer gives shuffled folds, by group if ``fit`` gets
        ``groups``; from 50,000 ungrouped rows on, only one of them is used.
    n_jobs : int, default=None
        The number of inner fits that joblib runs at once.
    random_state : int, RandomState or None, default=None
        Seeds the folds, the resample, the light models, and every ``random_state`` of
        the wrapped model that is None.
    verbose : int, default=0
        1 reports each stage of ``fit``; more adds joblib's progress.

    Attributes
    ----------
    estimator_ : regressor
        The wrapped model, fitted on all rows.
    utility_ : Utility, CustomUtility or InterpolatedUtility
        The fitted utility.
    weighting_ : float
        The λ that was used.
    decision_ : str or None
        The decision step that was used.
    n_features_in_ : int
        The wrapped model's, if it has one.
    feature_names_in_ : ndarray of shape (n_features,)
        The wrapped model's, if it has them.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from skutility import BoxplotRelevance, Utility, UtilityWeightedRegressor
    >>> from skutility import mean_utility
    >>> X, y = load_diabetes(return_X_y=True)
    >>> utility = Utility(BoxplotRelevance(extremes="high"))
    >>> model = UtilityWeightedRegressor(Ridge(), utility=utility, random_state=0)
    >>> model = model.fit(X[:300], y[:300])
    >>> forecast = model.estimator_.predict(X[300:])
    >>> plain = mean_utility(y[300:], forecast, utility=model.utility_)
    >>> model.score(X[300:], y[300:]) > plain
    True
    """

    # Under metadata routing, neither may be left behind for want of a request.
    __metadata_request__fit = {"sample_weight": True, "groups": True}  # noqa: RUF012

    def __init__(
        self,
        estimator: Any,
        *,
        utility: UtilityLike | None = None,
        weighting: str | float = "auto",
        decision: str | None = "auto",
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.utility = utility
        self.weighting = weighting
        self.decision = decision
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
        **fit_params: Any,
    ) -> Self:
        """Fit the utility, the wrapped model and the decision step.

        Parameters
        ----------
        X : anything that the wrapped model accepts, with n_samples rows
            The features.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts in the relevance, the wrapped model's final
            regressor and the decision step.
        groups : array-like of shape (n_samples,), default=None
            Labels of related rows, which ``cv`` keeps together. A wrapped search that
            splits by group gets them too.
        **fit_params
            Passed to the wrapped model's ``fit``. Those with one entry per row are cut
            to each fold.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        forget_fit(self)
        check_params(self)
        target = as_target(y)
        n_rows = count_rows(X)
        if n_rows is None:
            raise ValueError(f"X must have one row per sample; got {type(X).__name__}.")
        check_lengths(X=n_rows, y=len(target))
        user_weights = as_weights(sample_weight, n_rows)
        if groups is not None:
            groups = check_groups(groups, n_rows)

        utility = fit_utility(self.utility, target, user_weights)
        payoff = payoff_of(utility)
        counted = target if user_weights is None else target[user_weights > 0]
        constant = counted.min() == counted.max()
        if constant:
            warnings.warn(
                f"The target is constant ({len(counted)} sample(s) of {counted[0]:g}), "
                "so the wrapped model is used as it is.",
                UserWarning,
                stacklevel=2,
            )
        decision = None if constant else choose_decision(self, groups)
        weighting = 0.0 if constant else choose_weighting(self, decision)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        training = Training(
            clone(self.estimator)
            if self.random_state is None
            else seeded(self.estimator, seed),
            X,
            target,
            row_weights(target, payoff, weighting, user_weights),
            user_weights,
            groups,
            self._resolve_aliases(fit_params),
            seed,
        )
        training.check_resampling()
        model, decider = self._train(training, payoff, decision)
        self._decider_ = ConstantTarget(float(counted[0])) if constant else decider
        self.utility_, self.weighting_, self.decision_ = utility, weighting, decision
        self.estimator_ = model
        return self

    def _train(
        self, training: Training, payoff: Payoff, decision: str | None
    ) -> tuple[Any, Any]:
        started = time.perf_counter()

        def report(message: str) -> None:
            if self.verbose:
                elapsed = time.perf_counter() - started
                print(f"[{type(self).__name__} {elapsed:6.1f}s] {message}", flush=True)

        splits = []
        if decision in ("residuals", "forecast"):
            splits = make_splits(
                self.cv, training.X, training.y, training.groups, training.seed
            )
        average = decision == "residuals" and can_average(splits, training)
        report(f"fitting the model on all rows and on {len(splits)} fold(s)")
        model, *folds = Parallel(self.n_jobs, verbose=10 * (self.verbose > 1))(
            [
                delayed(training.fit_all)(),
                *(delayed(training.fit_fold)(split, average) for split in splits),
            ]
        )
        decider: Any = None
        if decision is not None:
            report(f"preparing the {decision!r} decision step")
        if decision == "forest":
            decider = ForestDecider.fit(model, training, payoff)
        elif decision is not None:
            decider = ResidualDecider.fit(
                model,
                training,
                payoff,
                splits,
                folds,
                use_features=decision == "residuals",
                shuffled=isinstance(self.cv, numbers.Integral),
            )
        report("done")
        return model, decider

    def _resolve_aliases(self, params: dict[str, Any]) -> dict[str, Any]:
        """Route what the wrapped model has requested, and pass the rest on as is."""
        if not (params and routing_enabled()):
            return params
        requested = {
            k: v for k, v in params.items() if consumes(self.estimator, "fit", k)
        }
        routed = process_routing(self, "fit", **requested).estimator.fit
        return {k: v for k, v in params.items() if k not in requested} | dict(routed)

    def predict(self, X: Any) -> Floats:
        """Predict the value of highest expected utility for each row.

        Parameters
        ----------
        X : anything that the wrapped model accepts, with n_samples rows
            The features.

        Returns
        -------
        ndarray of shape (n_samples,)
            The decisions. Among equally good values, the one nearest the wrapped
            model's forecast.
        """
        check_is_fitted(self)
        if self._decider_ is None:
            return forecast_of(self.estimator_, X)
        return self._decider_.decide(self.estimator_, X, payoff_of(self.utility_))[0]

    @available_if(_has_decision)
    def predict_utility(self, X: Any) -> Floats:
        """Return the utility that each prediction is expected to earn.

        It needs the decision step. As the best of several estimates, it is a little
        optimistic when data are few.

        Parameters
        ----------
        X : anything that the wrapped model accepts, with n_samples rows
            The features.

        Returns
        -------
        ndarray of shape (n_samples,)
            The expected utility of ``predict(X)``.
        """
        check_is_fitted(self)
        if self._decider_ is None:
            raise NotFittedError(
                "This model was fitted with decision=None; fit it again."
            )
        return self._decider_.decide(self.estimator_, X, payoff_of(self.utility_))[1]

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the mean utility of the predictions, under ``utility_``.

        Parameters
        ----------
        X : anything that the wrapped model accepts, with n_samples rows
            The features.
        y : array-like of shape (n_samples,)
            The true values.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each case counts.

        Returns
        -------
        float
            Higher is better. This is not R².
        """
        predictions = self.predict(X)
        return mean_utility(
            y, predictions, utility=self.utility_, sample_weight=sample_weight
        )

    @property
    def n_features_in_(self) -> int:
        """The number of features that the wrapped model saw."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the features that the wrapped model saw."""
        return self.estimator_.feature_names_in_

    def get_metadata_routing(self) -> MetadataRouter:
        """Return how metadata reaches this object and the wrapped model.

        Returns
        -------
        MetadataRouter
            The routing information.
        """
        mapping = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            wrapped = get_tags(self.estimator)
            tags.input_tags = copy.copy(wrapped.input_tags)
            tags.target_tags.positive_only = wrapped.target_tags.positive_only
            tags.non_deterministic = wrapped.non_deterministic
        # scikit-learn's checks expect score to be R².
        tags.regressor_tags.poor_score = True
        return tags
