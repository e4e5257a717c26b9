"""What the estimators that wrap a regressor have in common."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MetaEstimatorMixin, RegressorMixin
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
)
from sklearn.utils.validation import check_is_fitted

from skutility._input import StampedEstimator
from skutility._wrapping._query import Query, make_query
from skutility._wrapping._routing import resolve_aliases
from skutility._wrapping._training import inherit_tags


class Wrapper(MetaEstimatorMixin, RegressorMixin, StampedEstimator):
    """An estimator around ``estimator``, whose fitted clone is ``estimator_``."""

    estimator: Any
    estimator_: Any
    # The keywords that fit got for each row, and that predict must get too.
    _needed_: tuple[str, ...]

    # Under metadata routing, none may be left behind for want of a request.
    __metadata_request__fit = dict.fromkeys(
        ["sample_weight", "groups", "exposure", "eval_exposure"], True
    )  # noqa: RUF012
    __metadata_request__predict = {"exposure": True}  # noqa: RUF012
    __metadata_request__score = {"exposure": True}  # noqa: RUF012

    def _query(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> Query:
        check_is_fitted(self)
        params = resolve_aliases(self, "predict", params)
        return make_query(X, exposure, params, self._needed_)

    def _also_requested(self) -> list[str]:
        """Name further metadata that fit, predict and score take."""
        return []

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
        own = copy.deepcopy(super().get_metadata_routing())
        for name in self._also_requested():
            for method in own.fit, own.predict, own.score:
                method.add_request(param=name, alias=True)
        mapping = MethodMapping().add(caller="fit", callee="fit")
        for caller in "predict", "score":
            mapping.add(caller=caller, callee="predict")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(own)
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def __sklearn_tags__(self) -> Any:
        return inherit_tags(super().__sklearn_tags__(), self.estimator)
