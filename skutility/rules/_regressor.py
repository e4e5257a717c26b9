"""The estimator whose whole model is a few if-then rules."""

import copy
import numbers
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import RegressorMixin
from sklearn.utils import estimator_html_repr
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.validation import check_is_fitted, validate_data

from skutility._input import (
    MAX_RULES,
    Bounds,
    Floats,
    Indices,
    Table,
    as_target,
    as_weights,
    check_integer,
    check_lengths,
    check_limit,
    forget_fit,
    warn,
)
from skutility._persistence import StorableEstimator
from skutility._wrapping import check_groups, check_score_gets, draw_seed
from skutility.decision import Allowed, Choices, check_on_target
from skutility.rules._actions import Outcomes
from skutility.rules._columns import dense_table, read_columns
from skutility.rules._folds import Folds
from skutility.rules._learning import learn_rules
from skutility.rules._rules import apply_rules
from skutility.rules._tree import Limits
from skutility.utility import (
    UtilityLike,
    fit_utility,
    names_per_row,
    payoff_of,
    row_values as values_for,
    take_values,
    training_values,
)

# No one reads a longer rule, and the tree's functions call themselves at each level.
_MAX_DEPTH = 32


class UtilityRuleRegressor(RegressorMixin, StorableEstimator):
    """A few if-then rules, whose conditions and predictions are chosen for utility.

    The rules are the leaves of one small tree, so each row meets exactly one of them.
    Their predictions are decisions, not unbiased forecasts. ``score`` is mean utility.

    X may be an array, or a pandas, polars or Arrow table with numbers, text,
    categories, booleans and missing values.

    Read more in the :doc:`guide </rules>`.

    Parameters
    ----------
    utility : utility, default=None
        The utility to maximise; None is ``Utility()``. A clone is fitted on the
        training target, unless it is wrapped in ``FrozenEstimator``.
    max_rules : int, default=12
        The maximum number of rules, at most 256.
    max_depth : int, default=None
        The maximum number of splits that lead to a rule, and so of conditions in it.
        None, or anything above 32, is 32.
    min_samples_leaf : int, default=5
        The minimum number of training rows that a rule covers. Every row of positive
        weight counts as one.
    action_bounds : (float or None, float or None), default=None
        The lowest and highest prediction; None leaves a side open. y may lie outside.
    choices : "integer" or list of float, default=None
        Restricts the predictions to whole numbers, or to the listed values, which need
        not be in the units of y.
    cv : int, splitter, iterable of splits or None, default=5
        How rows are held out to choose the number of rules. An integer gives shuffled
        folds, by group if ``fit`` gets ``groups``. None keeps all rules that raise the
        utility of the training rows, up to ``max_rules``.
    random_state : int, RandomState or None, default=None
        Seeds the folds, and the forest that averages utility over similar rows.

    Attributes
    ----------
    rules_ : tuple of rules
        It prints as :meth:`export_text`, and is a table in a notebook. Each rule has
        ``conditions``, a ``prediction``, and the ``n_rows`` and ``mean_utility`` of the
        training rows that it covers.
    utility_ : utility
        The fitted utility.
    n_features_in_ : int
        The number of columns seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if all are text.

    See Also
    --------
    skutility.plot.RuleDisplay : Draws the rules.
    skutility.UtilityWeightedRegressor : Usually earns more, but cannot be read as
        rules.

    Notes
    -----
    A rule treats each kind of column as follows:

    - Numbers get one range for each column: ``10 < rain <= 20``.
    - Text, categories and booleans get ``soil is clay`` or
      ``soil not in {clay, loam}``. The order of categories is not used.
    - An unseen category meets ``is not`` and ``not in``. So does one that had a single
      training row, or was not among the 126 most common.
    - Missing numbers get ``(rain > 20 or missing)`` or ``rain is missing``. If the
      training column had none, the last line of the text gives a typical value that is
      used in their place.
    - Missing categories form the category ``missing``.
    - Dates, durations and lists raise an error; convert them to numbers.

    The rules are found in four steps:

    1. Each training row's utility is computed for up to 64 candidate predictions.
    2. A random forest averages these utilities over similar rows, to estimate their
       expected values. With fewer than 2,500 rows, it is also evaluated on synthetic
       rows that mix the features of neighbours. The less noise there is, the more
       weight a row's own outcome keeps.
    3. A tree is grown to maximise that expected utility, pruned to its best subtree,
       and improved by trying other splits. Of more than 100 columns, it uses the 100
       that are most important in the forest.
    4. Steps 2 and 3 are cross-validated with ``cv``. If neither the rules nor the
       forest clearly beat a constant on the held-out rows, there is one rule. Otherwise
       the number of rules maximises held-out and expected utility together, with a
       penalty for each rule of 0.3% of the total gain. If some number of rules predicts
       the held-out utilities with a squared error 5% below the forest's, the number
       with the lowest such error is an upper limit.

    Noise still sometimes produces a rule. Another ``random_state`` can give other rules
    that earn about the same, so do not read them as causes.

    Examples
    --------
    >>> import numpy as np
    >>> from skutility import AsymmetricCost, UtilityRuleRegressor
    >>> X = np.arange(100.0).reshape(-1, 1)
    >>> y = np.where(X[:, 0] > 70, 8, 2)
    >>> model = UtilityRuleRegressor(utility=AsymmetricCost(under=3), random_state=0)
    >>> print(model.fit(X, y).export_text())
    0: if x0 <= 70 then predict 2  [71 rows, mean utility 0.00]
    1: if x0 > 70 then predict 8  [29 rows, mean utility 0.00]
    Where missing, take x0 as 40.
    """

    # Under metadata routing, neither may be left behind for want of a request.
    __metadata_request__fit = {"sample_weight": True, "groups": True}  # noqa: RUF012

    def __init__(
        self,
        *,
        utility: UtilityLike | None = None,
        max_rules: int = 12,
        max_depth: int | None = None,
        min_samples_leaf: int = 5,
        action_bounds: Bounds | None = None,
        choices: Choices = None,
        cv: Any = 5,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.utility = utility
        self.max_rules = max_rules
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.action_bounds = action_bounds
        self.choices = choices
        self.cv = cv
        self.random_state = random_state

    def _limits(self) -> Limits:
        """Check the parameters, and return those that limit the tree."""
        leaves, depth = check_integer(self.max_rules, "max_rules", 1), _MAX_DEPTH
        check_limit(leaves, "max_rules", MAX_RULES, "Try UtilityWeightedRegressor.")
        if self.max_depth is not None:
            depth = min(depth, check_integer(self.max_depth, "max_depth", 1))
        if isinstance(self.cv, numbers.Number | str):
            check_integer(self.cv, "cv, unless a splitter or None,", 2)
        leaf_rows = check_integer(self.min_samples_leaf, "min_samples_leaf", 1)
        return Limits(leaves, depth, leaf_rows)

    def _table(self, X: Any, reset: bool) -> Table:
        table = dense_table(X)
        names, known = table.names, getattr(self, "feature_names_in_", None)
        if known is not None and names == known.tolist():
            return table
        validate_data(self, table.data, reset=reset, skip_check_array=True)
        # Older releases of scikit-learn do not see the names of newer polars frames.
        if names is not None and all(isinstance(name, str) for name in names):
            if reset:
                self.feature_names_in_ = np.array(names, dtype=object)
            elif known is not None:
                raise ValueError(
                    "X must have the columns that fit got, in the same order: "
                    f"{known.tolist()}; got {names}."
                )
        return table

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **row_values: ArrayLike,
    ) -> Self:
        """Fit the utility, and learn the rules.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row's utility counts. A heavy row is still one observation.
        groups : array-like of shape (n_samples,), default=None
            Labels of related rows, which ``cv`` keeps together.
        **row_values : float or array-like of shape (n_samples,)
            Per-row values that the utility needs, such as prices, by name. Rules can
            use those that are columns of X, and average over the others.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        forget_fit(self)
        limits = self._limits()
        allowed = Allowed.of(self.choices).within(self.action_bounds, "action_bounds")
        table, target = self._table(X, reset=True), as_target(y)
        check_lengths(X=table.n_rows, y=len(target))
        given = as_weights(sample_weight, len(target))
        groups = None if groups is None else check_groups(groups, len(target))
        weights = np.ones(len(target)) if given is None else given / given.max()
        rows, seed = np.flatnonzero(weights), draw_seed(self.random_state)
        columns, counted = read_columns(table, rows), target[rows]

        utility = fit_utility(self.utility, target, given)
        payoff = payoff_of(utility)
        values = training_values(payoff, row_values, len(target), X)
        check_score_gets(payoff.per_row, X)
        check_on_target(payoff, counted, allowed, take_values(values, rows))
        if not np.ptp(counted):
            warn(f"The target is constant ({len(rows)} sample(s) of {counted[0]:g}).")
        outcomes = Outcomes(payoff, target, weights, values).reweighted(weights)
        folds = None
        if self.cv is not None and min(len(rows), limits.leaves) > 1:
            folds = Folds.of(self.cv, X, target, groups, columns, rows, seed)
        self.rules_ = learn_rules(columns, outcomes, allowed, limits, folds, seed)
        self.utility_ = utility
        return self

    def apply(self, X: Any) -> Indices:
        """Return the number of the rule that covers each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples,)
            Positions in ``rules_``.
        """
        check_is_fitted(self, "rules_")
        table = self._table(X, reset=False)
        return apply_rules(self.rules_, table, np.arange(table.n_rows))

    def predict(self, X: Any) -> Floats:
        """Return the prediction of the rule that covers each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples,)
            The decisions, exactly as they are printed.
        """
        covering = self.apply(X)
        return np.array([rule.prediction for rule in self.rules_])[covering]

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        **row_values: ArrayLike,
    ) -> float:
        """Return the mean utility of the predictions, under ``utility_``.

        Parameters
        ----------
        X, y, sample_weight, **row_values
            As in :meth:`fit`.

        Returns
        -------
        float
            Higher is better. This is not R².
        """
        predictions = self.predict(X)
        values = values_for(payoff_of(self.utility_), row_values, len(predictions), X)
        each = self.utility_(y, predictions, **values)
        return float(np.average(each, weights=as_weights(sample_weight, len(each))))

    def export_text(self) -> str:
        """Return the rules, one on each line, with their rows and mean utility.

        Nothing is rounded for print: these conditions and numbers are the model.

        Returns
        -------
        str
            The text. A last line may say which value is used in place of a missing
            number.
        """
        check_is_fitted(self, "rules_")
        return repr(self.rules_)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, show the rules below scikit-learn's diagram."""
        shown = {"text/plain": repr(self)}
        if get_config()["display"] == "diagram":
            rules = self.rules_._repr_html_() if hasattr(self, "rules_") else ""
            shown["text/html"] = estimator_html_repr(self) + rules
        return shown

    def get_metadata_routing(self) -> MetadataRequest:
        """Return the metadata that is requested, the utility's own values included.

        Returns
        -------
        MetadataRequest
            The routing information.
        """
        request = copy.deepcopy(super().get_metadata_routing())
        for name in names_per_row(self.utility):
            for method in request.fit, request.score:
                method.add_request(param=name, alias=True)
        return request

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rules_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        # scikit-learn's checks expect score to be R².
        tags.regressor_tags.poor_score = True
        return tags
