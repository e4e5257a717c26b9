"""The meta-estimator that makes any regressor earn more utility."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skutility._input import (
    Bounds,
    Floats,
    check_choice,
    forget_fit,
    warn,
    with_columns,
)
from skutility._wrapping import (
    Query,
    Training,
    check_score_gets,
    check_wrapper,
    consumes,
    rows_in,
)
from skutility.decision import Allowed, Choices, Goal, check_on_target
from skutility.metrics import check_censored_is_given, mean_utility, scored_rows
from skutility.regressor._decision_step import (
    DecisionStep,
    ForecastStep,
    fit_decision_step,
)
from skutility.regressor._distribution_methods import (
    DistributionMethods,
    has_distribution,
)
from skutility.regressor._distribution_regressor import DistributionRegressor
from skutility.regressor._limits import (
    ActionBounds,
    ActionLimits,
    checked_bounds,
    limit_names,
)
from skutility.regressor._method import METHODS, check_method
from skutility.regressor._settings import (
    check_auto_or_number,
    choose_max_regret,
    choose_weighting,
)
from skutility.regressor._weighting import fit_without_decision, with_utility_weights
from skutility.utility import (
    BaseUtility,
    RowValues,
    UtilityLike,
    fit_utility,
    names_per_row,
    payoff_of,
    row_values,
    training_values,
)


class UtilityWeightedRegressor(DistributionMethods):
    """Make any regressor predict the value of highest expected utility.

    It estimates the distribution of y for each row, and predicts the value that earns
    the most under it. This is called the decision step. Its predictions are decisions,
    and not unbiased estimates of y; ``distribution_.predict`` gives the mean.
    Optionally, relevant rows also get more weight when the wrapped model is fitted.

    ``score`` is mean utility, so ``cross_val_score`` and ``GridSearchCV`` optimise
    utility without a ``scoring`` argument.

    Read more in the :doc:`guide </regressor>`, and about :doc:`the method </method>`.

    Parameters
    ----------
    estimator : regressor
        The model to wrap; it gets X unconverted. It may be a pipeline or a search. A
        search runs once, on all rows, and the folds refit its best model.
    utility : utility, default=None
        The goal; None is ``Utility()``. A clone is fitted on the training target,
        unless it is wrapped in ``FrozenEstimator``. Do not tune it: each candidate
        would be scored by a different utility.
    weighting : "auto" or float in [0, 1], default="auto"
        λ in the row weight (1 − λ) + λ·φ(y). For a utility without φ, what an exact
        prediction gains over the median takes its place. A model that takes no weights
        is fitted on a seeded weighted resample. ``"auto"`` is 0 with a decision step,
        to which weights add nothing on average. With ``decision=None`` it is 0 or 0.5,
        whichever earns more on the folds of ``cv``, and 0 for a model that takes no
        weights.
    decision : {"auto", "residuals", "forecast", "forest", "native"} or None, \
default="auto"
        Where each row's distribution comes from: the ``method`` of
        :class:`DistributionRegressor`. ``"forecast"`` makes the prediction a function
        of the wrapped model's forecast alone. None is no decision step.
    max_regret : "auto" or float, default="auto"
        The most expected utility that one row may give up so that its prediction stays
        near the mean of its distribution. The decision step maximises expected utility
        minus ``max_regret`` · d² / (1 + d²), where d is the distance from the mean in
        standard deviations of y. 0 turns the penalty off, so a prediction may lie far
        from the mean for a negligible gain. ``"auto"`` is 0.005 · (``max_benefit`` +
        ``max_cost``) for a :class:`Utility`, and 0 for any other payoff, whose units
        only you know.
    bounds : (float or None, float or None), default=None
        The lowest and highest value of y; None leaves a side open. They limit the
        predictions too, unless ``action_bounds`` or a list of ``choices`` is given.
    action_bounds : (float, str or None, float, str or None), default=None
        The lowest and highest prediction, such as what a shelf holds; y may lie
        outside. A name stands for a value in each row: that keyword of ``fit``,
        ``predict`` and ``score``, or else that column of X. None or an infinite value
        leaves a side open. With ``decision=None``, the forecast is clipped.
    choices : "integer" or list of float, default=None
        The actions that exist; a list need not be in the units of y.
    cv : int, splitter, iterable of splits or None, default=3
        How rows are held out, as in :class:`DistributionRegressor`.
    n_jobs : int, default=None
        The number of inner fits that joblib runs at once.
    random_state : int, RandomState or None, default=None
        Seeds the resample, and every ``random_state`` of the wrapped model that is
        None. Nothing else depends on it.
    verbose : int, default=0
        1 reports each stage of ``fit``; more adds joblib's progress.

    Attributes
    ----------
    estimator_ : regressor
        The wrapped model, fitted on all rows.
    utility_ : utility
        The fitted utility.
    distribution_ : DistributionRegressor
        The fitted model of each row's distribution, if there is a decision step.
    weighting_ : float
        The λ that was used.
    max_regret_ : float
        The number that ``max_regret`` stands for.
    decision_ : str or None
        The decision step that was used. It is None also for a constant target, and for
        a table of mostly duplicate rows on which the wrapped model's own forecast earns
        more.
    correlation_ : float or None
        That of ``distribution_``: the correlation of errors within a group.
    drift_ : Bunch
        What ``update`` applies now, as in :class:`DistributionRegressor`.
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
    DistributionRegressor : The distributions alone, without a utility.
    UtilityRuleRegressor : A few readable rules that aim for the same utility.
    best_prediction : The decision step, for distributions that you already have.

    Notes
    -----
    With ``weighting=1``, a least-squares model minimises :func:`sera`. With
    ``decision=None``, ``weighting="auto"`` takes up to eight fits, and a wrapped search
    runs a second time if the weights win.

    Unless the payoff differs by row, ``fit`` tabulates the decisions, and ``predict``
    interpolates between them. Where the payoff jumps with the outcome, as a tolerance
    band does, the table may expect 1 to 2% less than ``best_prediction``.

    References
    ----------
    Torgo, L. and Ribeiro, R. P. (2007). Utility-based regression. *Knowledge Discovery
    in Databases: PKDD 2007*, 597–604.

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

    _step_: DecisionStep | None

    def __init__(
        self,
        estimator: Any,
        *,
        utility: UtilityLike | None = None,
        weighting: str | float = "auto",
        decision: str | None = "auto",
        max_regret: str | float = "auto",
        bounds: Bounds | None = None,
        action_bounds: ActionBounds | None = None,
        choices: Choices = None,
        cv: Any = 3,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.utility = utility
        self.weighting = weighting
        self.decision = decision
        self.max_regret = max_regret
        self.bounds = bounds
        self.action_bounds = action_bounds
        self.choices = choices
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
        exposure : array-like of shape (n_samples,), default=None
            The positive time or size over which each y arose. The wrapped model learns
            y per ``exposure_unit_``, with weights in proportion to the exposure, and
            decisions are in units of y. Validation rows, as in ``eval_set``, need their
            exposure as ``eval_exposure=``.
        censored : array-like of bool, of shape (n_samples,), default=None
            Where y is only known to be at least its value, as sales that met the stock
            are. All answers are for the true value. It takes several rounds of fits.
        **fit_params
            Each row's values for the utility and ``action_bounds``. Others go to the
            wrapped model's ``fit``, cut to each fold if they have one entry per row.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        forget_fit(self)
        self._check_params()
        limits = ActionLimits.of(self.choices, self.bounds, self.action_bounds)
        keywords = fit_params | {"exposure": exposure}
        allowed = limits.in_training_rows(X, keywords)
        params = self._params_for_model_fit(fit_params)
        training = Training.of(self, X, y, sample_weight, groups, exposure, params)
        checked_bounds(self.bounds, training.counted_y)
        distribution = self._unfitted_distribution()
        training = distribution._impute(training, censored)

        # The utility, and the row weights that follow from it.
        utility = fit_utility(self.utility, training.y, training.user_weights)
        goal = self._training_goal(utility, allowed, training, keywords)
        weighting = self._weighting_for(training.counted_y)
        training = with_utility_weights(training, goal, weighting)
        max_regret = choose_max_regret(self.max_regret, goal.payoff)

        if self.decision is None:
            is_auto = self.weighting == "auto"
            model, weighted = fit_without_decision(training, goal, is_auto, self.n_jobs)
            self._step_ = self.decision_ = self.correlation_ = None
            self.weighting_ = weighting if weighted else 0.0
        else:
            # The wrapped model, and each row's distribution around its forecast.
            out_of_fold = distribution._fit(training)
            model = distribution.estimator_
            # The decision.
            self._step_ = fit_decision_step(
                distribution, out_of_fold, training, goal, max_regret, limits
            )
            decides = not isinstance(self._step_, ForecastStep)
            self.decision_ = distribution.method_ if decides else None
            self.correlation_, self.weighting_ = distribution.correlation_, weighting
        self.utility_, self.max_regret_, self._limits_ = utility, max_regret, limits
        self._store_fit(model, training)
        return self

    def _check_params(self) -> None:
        check_wrapper(self)
        check_auto_or_number(self.weighting, "weighting", 0, 1)
        check_auto_or_number(self.max_regret, "max_regret", 0)
        check_choice(self.decision, "decision", (*METHODS, None))
        check_method(self.decision, self.estimator, "decision")

    def _unfitted_distribution(self) -> DistributionRegressor:
        shared = ("estimator", "bounds", "cv", "n_jobs", "random_state", "verbose")
        params = {name: getattr(self, name) for name in shared}
        return DistributionRegressor(method=self.decision or "auto", **params)

    def _training_goal(
        self,
        utility: BaseUtility,
        allowed: Allowed,
        training: Training,
        keywords: dict[str, Any],
    ) -> Goal:
        """Read the per-row prices, and try the payoff on the target."""
        payoff, X = payoff_of(utility), training.rows.X
        given = {name: keywords.get(name) for name in names_per_row(self.utility)}
        values = training_values(payoff, given, len(training.y), X)
        goal = Goal(payoff, values, allowed)
        named_limits = {name: name for name in limit_names(self.action_bounds)}
        check_score_gets({**payoff.per_row, **named_limits}, X)
        counted = goal.take(np.flatnonzero(training.case_weights))
        check_on_target(payoff, training.counted_y, counted.allowed, counted.values)
        return goal

    def _weighting_for(self, y: Floats) -> float:
        if np.ptp(y):
            return choose_weighting(self.weighting, self.estimator, bool(self.decision))
        warn(
            f"The target is constant ({len(y)} sample(s) of {y[0]:g}), so the wrapped "
            "model is used as it is."
        )
        return 0.0

    def _params_for_model_fit(self, params: dict[str, Any]) -> dict[str, Any]:
        """Drop per-row prices and limits, unless the wrapped model requests them."""
        own = [
            n for n in self._also_requested() if not consumes(self.estimator, "fit", n)
        ]
        return {name: value for name, value in params.items() if name not in own}

    def _params_for_model(self, params: dict[str, Any]) -> dict[str, Any]:
        """Drop per-row prices and limits from the keywords of ``predict``."""
        own = [
            *payoff_of(self.utility_).per_row,
            *limit_names(self._limits_.action_bounds),
        ]
        return {name: value for name, value in params.items() if name not in own}

    def _row_values(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> RowValues:
        """Read the payoff's per-row values from the keywords, or else from X."""
        payoff, keywords = payoff_of(self.utility_), params | {"exposure": exposure}
        given = {name: keywords.get(name) for name in payoff.per_row}
        by_name = all(isinstance(at, str | None) for at in payoff.per_row.values())
        table = X if by_name else with_columns(X, self._columns_)
        return row_values(payoff, given, rows_in(X), table) if given else {}

    def _query_and_goal(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> tuple[Query, Goal]:
        """Check new rows, and read their per-row prices and limits."""
        check_is_fitted(self)
        values = self._row_values(X, exposure, params)
        allowed = self._limits_.in_rows(X, params | {"exposure": exposure})
        query = self._query(X, exposure, self._params_for_model(params))
        return query, Goal(payoff_of(self.utility_), values, allowed)

    def predict(
        self, X: Any, *, exposure: ArrayLike | None = None, **params: Any
    ) -> Floats:
        """Predict the allowed value of highest expected utility for each row.

        Parameters
        ----------
        X : anything that the wrapped model accepts, with n_samples rows
            The features.
        exposure : float or array-like of shape (n_samples,), default=None
            Needed if ``fit`` got one.
        **params
            Each row's values for the utility and ``action_bounds``. Others go to the
            wrapped model's ``predict``.

        Returns
        -------
        ndarray of shape (n_samples,)
            The decisions. Up to a small numerical error, each gives up at most
            ``max_regret_``. Among equally good values, it is the one nearest the mean.
        """
        query, goal = self._query_and_goal(X, exposure, params)
        if self._step_ is None:
            return goal.allowed.nearest(query.forecast(self.estimator_))
        return self._step_.predict(query, goal)

    @available_if(has_distribution)
    def predict_utility(
        self, X: Any, *, exposure: ArrayLike | None = None, **params: Any
    ) -> Floats:
        """Return the utility that each prediction is expected to earn.

        As the best of several estimates, it is a little optimistic when data are few.

        Parameters
        ----------
        X, exposure, **params
            As in :meth:`predict`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The expected utility of ``predict(X)``.
        """
        query, goal = self._query_and_goal(X, exposure, params)
        return self._decision_step().predict_utility(query, goal)

    def _decision_step(self) -> DecisionStep:
        check_is_fitted(self)
        if self._step_ is None:
            raise NotFittedError(
                "This model was fitted with decision=None. Fit it again."
            )
        return self._step_

    @property
    def distribution_(self) -> DistributionRegressor:
        """The fitted model of each row's distribution."""
        return self._decision_step().distribution

    @property
    def drift_(self) -> Bunch:
        """The ``factor``, ``shift`` and ``spread`` that :meth:`update` applies now."""
        return self.distribution_.drift_

    def _model_and_query(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> tuple[DistributionRegressor, Query]:
        return self.distribution_._model_and_query(
            X, exposure, self._params_for_model(params)
        )

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        exposure: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        **params: Any,
    ) -> float:
        """Return the mean utility of the predictions, under ``utility_``.

        Parameters
        ----------
        X, exposure, **params
            As in :meth:`predict`.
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
            Higher is better. This is not R².
        """
        check_censored_is_given(self, censored)
        predictions = self.predict(X, exposure=exposure, **params)
        y, sample_weight, horizon = scored_rows(y, censored, sample_weight)
        values: dict[str, Any] = self._row_values(X, exposure, params)
        predictions, utility = np.minimum(predictions, horizon), self.utility_
        return float(
            mean_utility(
                y, predictions, utility=utility, sample_weight=sample_weight, **values
            )
        )

    def _forecasts(
        self, X: Any, exposure: ArrayLike | None = None, **params: Any
    ) -> tuple[Floats, Floats | None]:
        """Return the wrapped model's forecast, and the corrected one if any."""
        params = self._params_for_model(params)
        forecast = self._query(X, exposure, params).forecast(self.estimator_)
        if not hasattr(self, "distribution_"):
            return forecast, None
        return forecast, self.distribution_.predict(X, exposure=exposure, **params)

    def _also_requested(self) -> list[str]:
        return [*names_per_row(self.utility), *limit_names(self.action_bounds)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # scikit-learn's checks expect score to be R².
        tags.regressor_tags.poor_score = True
        return tags
