"""The meta-estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skutility._input import Bounds, Floats, forget_fit, warn, with_columns
from skutility._wrapping import Query, Training, check_score_gets, consumes, rows_in
from skutility.decision import Choices, DecisionRule, check_on_target
from skutility.distribution import (
    DistributionRegressor,
    Forecaster,
    check_censored_is_given,
    has_distribution,
    scored_rows,
)
from skutility.metrics import mean_utility
from skutility.regressor._limits import (
    ActionBounds,
    allowed_in_fit,
    allowed_in_rows,
    checked_bounds,
    limit_names,
)
from skutility.regressor._repeats import loses_on_repeats, trusted
from skutility.regressor._settings import (
    check_params,
    choose_max_regret,
    choose_weighting,
    penalty_for,
)
from skutility.regressor._weighting import fit_weighted_if_better, row_weights
from skutility.utility import (
    RowValues,
    UtilityLike,
    fit_utility,
    names_per_row,
    payoff_of,
    row_values,
    take_values,
    training_values,
)


class UtilityWeightedRegressor(Forecaster):
    """Make any regressor predict the value of highest expected utility.

    It has two levers. *Weighting* makes relevant rows count more when the wrapped model
    is fitted. The *decision step* estimates the distribution of y for each row, and
    predicts the value that earns the most under it. Its predictions are decisions, not
    unbiased forecasts; ``distribution_.predict`` gives the forecast.

    ``score`` is mean utility, so ``cross_val_score`` and ``GridSearchCV`` optimise
    utility without a ``scoring`` argument.

    Parameters
    ----------
    estimator : regressor
        The model to wrap; it gets X unconverted. It may be a pipeline or a search. A
        search runs once, on all rows, and the folds refit its winner.
    utility : utility, default=None
        The goal; None is ``Utility()``. A clone is fitted on the training target,
        unless it is wrapped in ``FrozenEstimator``. Do not tune it: each candidate
        would be measured by its own yardstick.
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
        standard deviations of y. 0 gives the exact maximiser, which may lie far from
        the mean for a negligible gain. ``"auto"`` is 0.005 · (``max_benefit`` +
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
        a catalogue on which the wrapped model's own forecast earns more.
    correlation_ : float or None
        That of ``distribution_``: how far rows of one group err together.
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
        check_params(self)
        given = fit_params | {"exposure": exposure}
        shared_allowed, limits, allowed = allowed_in_fit(self, X, given)
        names, asked = names_per_row(self.utility), self._also_requested()
        ours = [name for name in asked if not consumes(self.estimator, "fit", name)]
        params = {k: v for k, v in fit_params.items() if k not in ours}
        training = Training.of(self, X, y, sample_weight, groups, exposure, params)
        checked_bounds(self.bounds, training.counted)
        shared = ("bounds", "cv", "n_jobs", "random_state", "verbose")
        distribution = DistributionRegressor(
            self.estimator,
            method=self.decision or "auto",
            **{name: getattr(self, name) for name in shared},
        )
        training = distribution._completed(training, censored)
        target, counted = training.y, training.counted

        utility = fit_utility(self.utility, target, training.user_weights)
        payoff = payoff_of(utility)
        values = training_values(
            payoff, {k: given.get(k) for k in names}, len(target), X
        )
        check_score_gets({**payoff.per_row, **{n: n for n in limit_names(limits)}}, X)
        kept = take_values(values, rows := np.flatnonzero(training.case_weights))
        check_on_target(payoff, counted, allowed.take(rows), kept)
        if constant := not np.ptp(counted):
            warn(
                f"The target is constant ({len(counted)} sample(s) of {counted[0]:g}), "
                "so the wrapped model is used as it is.",
            )
        weighting = 0.0 if constant else choose_weighting(self)
        weights = row_weights(target, payoff, weighting, training.user_weights, values)
        training = replace(training, weights=weights)
        max_regret = choose_max_regret(self.max_regret, payoff)

        if self.decision is None:
            training.check_weights()
            self._policy_ = self.decision_ = self.correlation_ = None
            if weighting and self.weighting == "auto":
                model, better = fit_weighted_if_better(
                    training, payoff, values, allowed, self.n_jobs
                )
                weighting *= better
            else:
                model = training.fit_all()
        else:
            distribution._fit(training)
            penalty = penalty_for(max_regret, counted, training.case_weights[rows])
            source = self._source_ = distribution._source_
            self._policy_ = DecisionRule.fit(
                source, payoff, allowed.take(rows), counted, kept, penalty
            )
            self.correlation_ = distribution.correlation_
            self.decision_ = None if constant else distribution.method_
            model, self._distribution_ = distribution.estimator_, distribution
        self.utility_, self.weighting_ = utility, weighting
        self.max_regret_ = max_regret
        self._allowed_, self._limits_ = shared_allowed, limits
        self._keep(model, training)
        if self.decision_ and loses_on_repeats(self, training, values, allowed):
            self.decision_ = None
            warn(
                "Most training rows are exact repeats, as in a catalogue. On such rows "
                "the wrapped model's forecast earns more than decisions do, so it is "
                "used as it is. If new rows will be no repeats, drop the copies.",
            )
        return self

    def _row_values(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> RowValues:
        payoff, given = payoff_of(self.utility_), params | {"exposure": exposure}
        own = {name: given.get(name) for name in payoff.per_row}
        if not all(isinstance(at, str | None) for at in payoff.per_row.values()):
            X = with_columns(X, self._columns_)
        return row_values(payoff, own, rows_in(X), X) if own else {}

    def _for_model(self, params: dict[str, Any]) -> dict[str, Any]:
        own = [*payoff_of(self.utility_).per_row, *limit_names(self._limits_)]
        return {name: value for name, value in params.items() if name not in own}

    def _decide(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any], expect: bool
    ) -> Floats:
        """Return the decisions or, with ``expect``, their expected utility."""
        check_is_fitted(self)
        values = self._row_values(X, exposure, params)
        given = params | {"exposure": exposure}
        allowed = allowed_in_rows(self._allowed_, self._limits_, X, given)
        query = self._query(X, exposure, self._for_model(params))
        policy, payoff = self._policy_, payoff_of(self.utility_)
        if policy is None:
            if expect:
                raise NotFittedError(
                    "This model was fitted with decision=None; fit it again."
                )
            return allowed.nearest(query.forecast(self.estimator_))
        source, results = self._source_, []
        # What format 1 stored has a source, but no distribution to update.
        if hasattr(self, "_distribution_"):
            source = self._distribution_._current_source
        if source.family is not self._source_.family:
            # The table holds the decisions for the distributions as they were fitted.
            policy = replace(policy, table=None)
        for located in source.locate(self.estimator_, query):
            own, here = take_values(values, located.rows), allowed.take(located.rows)
            if self.decision_ is None and not here.discrete:
                actions = trusted(self, located.forecast, own, here)
            else:
                actions = policy.decide(source.family, located, payoff, own, here)
            if expect:
                actions = policy.expect(source.family, located, payoff, own, actions)
            results.append(actions)
        return np.concatenate(results)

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
            The decisions, which give up at most ``max_regret_``. Among equally good
            values, the one nearest the mean of the row's distribution.
        """
        return self._decide(X, exposure, params, expect=False)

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
        return self._decide(X, exposure, params, expect=True)

    @property
    def distribution_(self) -> DistributionRegressor:
        """The fitted model of each row's distribution."""
        check_is_fitted(self)
        if not hasattr(self, "_distribution_"):
            raise NotFittedError(
                "This model holds no distribution: it was fitted with decision=None, "
                "or stored by a release that kept none. Fit it again."
            )
        return self._distribution_

    @property
    def drift_(self) -> Bunch:
        """The ``factor``, ``shift`` and ``spread`` that :meth:`update` applies now."""
        return self.distribution_.drift_

    def _asked(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> tuple[DistributionRegressor, Query]:
        return self.distribution_._asked(X, exposure, self._for_model(params))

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
        return float(
            mean_utility(
                y,
                np.minimum(predictions, horizon),
                utility=self.utility_,
                sample_weight=sample_weight,
                **values,
            )
        )

    def _forecasts(
        self, X: Any, exposure: ArrayLike | None = None, **params: Any
    ) -> tuple[Floats, Floats | None]:
        """Return the wrapped model's forecast, and the corrected one if any."""
        params = self._for_model(params)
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
