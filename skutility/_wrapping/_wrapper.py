"""What the estimators that wrap a regressor have in common."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
)
from sklearn.utils.validation import check_is_fitted

from skutility._wrapping._query import Query, make_query
from skutility._wrapping._routing import resolve_aliases
from skutility._wrapping._training import inherit_tags


class _DefaultRequests:
    """Adds an object's further requests to those of its class.

    In scikit-learn 1.6, a search asks this hook, and not ``get_metadata_routing``,
    what ``score`` takes.
    """

    def __set_name__(self, home: type, name: str) -> None:
        self.home, self.name = home, name

    def __get__(self, wrapper: "Wrapper | None", owner: Any) -> Any:
        inherited = getattr(super(self.home, owner), self.name)
        return inherited if wrapper is None else lambda: wrapper._extend(inherited())


class Wrapper(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """An estimator around ``estimator``, whose fitted clone is ``estimator_``."""

    estimator: Any
    estimator_: Any
    # The keywords that fit got for each row, and that predict must get too.
    _needed_: tuple[str, ...]

    # Under metadata routing, none may be left behind for want of a request.
    __metadata_request__fit = {"sample_weight": True, "groups": True, "exposure": True}  # noqa: RUF012
    __metadata_request__predict = {"exposure": True}  # noqa: RUF012
    __metadata_request__score = {"exposure": True}  # noqa: RUF012
    _get_default_requests = _DefaultRequests()

    def _query(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> Query:
        check_is_fitted(self)
        params = resolve_aliases(self, "predict", params)
        return make_query(X, exposure, params, self._needed_)

    def _also_requested(self) -> list[str]:
        """Name further metadata that fit, predict and score take."""
        return []

    def _extend(self, requests: MetadataRequest) -> MetadataRequest:
        for name in self._also_requested():
            for method in requests.fit, requests.predict, requests.score:
                method.add_request(param=name, alias=True)
        return requests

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
        own = self._extend(copy.deepcopy(super().get_metadata_routing()))
        mapping = MethodMapping().add(caller="fit", callee="fit")
        for caller in "predict", "score":
            mapping.add(caller=caller, callee="predict")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(own)
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def __sklearn_tags__(self) -> Any:
        return inherit_tags(super().__sklearn_tags__(), self.estimator)
