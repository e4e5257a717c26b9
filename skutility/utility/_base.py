"""What all utilities share, and the way from a user's object to its payoff."""

from typing import Self, TypeAlias

from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skutility._input import Floats, as_target, as_weights, forget_fit, unfreeze
from skutility._persistence import StorableEstimator
from skutility.relevance import BaseRelevance, Curve, curve_of
from skutility.utility._payoff import Payoff, Surface, UserPayoff
from skutility.utility._rows import cases_for


class BaseUtility(StorableEstimator):
    """The base of all utilities: fitted on a target, and called on (y_true, y_pred).

    Use it as a type, or extend it when a utility has parameters or learns from the
    training target. A subclass writes :meth:`formula`, and :meth:`learn` if it learns.

    Read more in the :doc:`guide </money>`.

    See Also
    --------
    skutility.CustomUtility : A payoff function, without a subclass.
    skutility.Utility : Benefit minus cost, from a relevance.

    Examples
    --------
    >>> import numpy as np
    >>> from skutility import BaseUtility
    >>> class ScaledError(BaseUtility):
    ...     def learn(self, y, sample_weight):
    ...         self.scale_ = np.ptp(y)
    ...
    ...     def formula(self, y_true, y_pred):
    ...         return -np.abs(y_true - y_pred) / self.scale_
    >>> ScaledError().fit([0, 10])([5], [7])
    array([-0.2])
    """

    def formula(self, y_true: Floats, y_pred: Floats) -> ArrayLike:
        """Compute each case's utility. A subclass writes it; users call the object.

        Parameters
        ----------
        y_true, y_pred : ndarray of shape (n_cases,)
            Validated values. They include candidates that the search for the best
            prediction tries, which may lie outside the training range.

        Returns
        -------
        array-like of shape (n_cases,)
            Finite values; higher is better.
        """
        if type(self)._payoff is BaseUtility._payoff:
            raise NotImplementedError(f"{type(self).__name__} must define formula.")
        return self(y_true, y_pred)

    def learn(self, y: Floats, sample_weight: Floats | None) -> None:
        """Set attributes that end in "_" from the target. Users call :meth:`fit`.

        Parameters
        ----------
        y : ndarray of shape (n_samples,)
            The validated training target.
        sample_weight : ndarray of shape (n_samples,) or None
            Its weights.
        """

    def _payoff(self) -> Payoff:
        """Check the parameters, and return the function that they define."""
        learns = type(self).learn is not BaseUtility.learn
        if learns and not any(name.endswith("_") for name in vars(self)):
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet: call "
                "fit(y_train) first."
            )
        return UserPayoff(self.formula)

    def _curve(self, needed_by: str) -> Curve:
        raise ValueError(_refusal(self, needed_by))

    def fit(
        self, y: ArrayLike, _: None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Check the parameters, and learn the relevance if there is one to learn.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            The training target.
        _ : None
            Must stay None. It is there because scikit-learn calls ``fit`` with two
            arguments.
        sample_weight : array-like of shape (n_samples,), default=None
            If all weights are whole numbers, they count as repeated rows. Otherwise
            only their ratios matter.

        Returns
        -------
        self : object
            The fitted utility.
        """
        if _ is not None:
            raise ValueError(
                f"{type(self).__name__}.fit takes the target alone, fit(y_train), "
                "but got two arrays. Was it fitted on X? Weights go by keyword."
            )
        target = as_target(y)
        forget_fit(self)
        self.learn(target, as_weights(sample_weight, len(target)))
        self._payoff()
        return self

    def __call__(
        self, y_true: ArrayLike, y_pred: ArrayLike, **row_values: ArrayLike
    ) -> Floats:
        """Return the utility of each prediction.

        Parameters
        ----------
        y_true, y_pred : array-like of shape (n_samples,)
            True and predicted values, matched by position.
        **row_values : float or array-like of shape (n_samples,)
            Per-row values that the utility needs, such as prices, by name.

        Returns
        -------
        ndarray of shape (n_samples,)
            The utility of each case; higher is better.
        """
        payoff = self._payoff()
        return cases_for(payoff, y_true, y_pred, None, row_values).each(payoff)

    def __sklearn_is_fitted__(self) -> bool:
        try:
            self._payoff()
        except NotFittedError:
            return False
        return True


UtilityLike: TypeAlias = BaseUtility | FrozenEstimator
# A utility stands for the relevance inside it.
RelevanceSource: TypeAlias = BaseRelevance | UtilityLike


def _refusal(utility: BaseUtility, needed_by: str) -> str:
    return (
        f"{needed_by} needs a relevance φ, or a utility's split into benefit and cost, "
        f"and a {type(utility).__name__} has neither. Pass a Utility, or measure with "
        "total_utility, mean_utility, utility_ratio or utility_skill."
    )


def check_utility(utility: object) -> BaseUtility:
    """Return the utility, unfrozen, or say what was passed instead."""
    utility = unfreeze(utility)
    if not isinstance(utility, BaseUtility):
        advice = (
            "A relevance goes into Utility(relevance)."
            if isinstance(utility, BaseRelevance)
            else "A plain function goes into CustomUtility(func)."
        )
        raise ValueError(
            "utility must be a Utility, CustomUtility or another BaseUtility; got "
            f"{utility!r}. {advice}"
        )
    return utility


def payoff_of(utility: object) -> Payoff:
    """Return the payoff of any utility that is fitted or needs no data."""
    return check_utility(utility)._payoff()


def surface_of(utility: object, needed_by: str) -> Surface:
    """Return the payoff of a utility that must have a relevance, benefit and cost."""
    payoff = payoff_of(utility)
    if not isinstance(payoff, Surface):
        raise ValueError(_refusal(unfreeze(utility), needed_by))
    return payoff


def relevance_curve(source: object, needed_by: str) -> Curve:
    """Return the curve of a relevance, or of the relevance inside a utility."""
    source = unfreeze(source)
    return (
        source._curve(needed_by)
        if isinstance(source, BaseUtility)
        else curve_of(source)
    )
