"""What all utilities share, and the way from a user's object to its payoff."""

from abc import ABCMeta, abstractmethod
from typing import Self, TypeAlias

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skutility._input import Cases, Floats, as_target, as_weights, unfreeze
from skutility.relevance import BaseRelevance, Curve, curve_of
from skutility.utility._payoff import Payoff, Surface


class BaseUtility(BaseEstimator, metaclass=ABCMeta):
    """An estimator that is fitted on a target and called on (y_true, y_pred)."""

    @abstractmethod
    def _payoff(self) -> Payoff:
        """Check the parameters, and return the function that they define."""

    def _fit(self, y: Floats, weights: Floats | None) -> None:
        """Learn from a clean target; most utilities have nothing to learn."""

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
            Whole numbers count as repeated rows. Other weights are relative.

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
        self._fit(target, as_weights(sample_weight, len(target)))
        self._payoff()
        return self

    def __call__(self, y_true: ArrayLike, y_pred: ArrayLike) -> Floats:
        """Return the utility of each prediction.

        Parameters
        ----------
        y_true, y_pred : array-like of shape (n_samples,)
            True and predicted values, matched by position.

        Returns
        -------
        ndarray of shape (n_samples,)
            The utility of each case; higher is better.
        """
        return Cases(y_true, y_pred).each(self._payoff())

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
        "total_utility, mean_utility or utility_ratio."
    )


def check_utility(utility: UtilityLike) -> BaseUtility:
    """Return the utility, unfrozen, or say what was passed instead."""
    utility = unfreeze(utility)
    if not isinstance(utility, BaseUtility):
        advice = (
            "A relevance goes into Utility(relevance)."
            if isinstance(utility, BaseRelevance)
            else "A plain function goes into CustomUtility(func)."
        )
        raise ValueError(
            "utility must be a Utility, CustomUtility or InterpolatedUtility; got "
            f"{utility!r}. {advice}"
        )
    return utility


def payoff_of(utility: UtilityLike) -> Payoff:
    """Return the payoff of any utility that is fitted or needs no data."""
    return check_utility(utility)._payoff()


def surface_of(utility: UtilityLike, needed_by: str) -> Surface:
    """Return the payoff of a utility that must have a relevance, benefit and cost."""
    payoff = payoff_of(utility)
    if not isinstance(payoff, Surface):
        raise ValueError(_refusal(unfreeze(utility), needed_by))
    return payoff


def relevance_curve(source: RelevanceSource, needed_by: str) -> Curve:
    """Return the curve of a relevance, or of the relevance inside a utility."""
    source = unfreeze(source)
    return (
        source._curve(needed_by)
        if isinstance(source, BaseUtility)
        else curve_of(source)
    )
