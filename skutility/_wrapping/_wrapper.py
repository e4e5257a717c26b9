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

from skutility._input import names_of, own_copy, with_columns
from skutility._persistence import StorableEstimator
from skutility._wrapping._nesting import early_steps, fitted_layers
from skutility._wrapping._query import Query, make_query, predict_with
from skutility._wrapping._routing import resolve_aliases
from skutility._wrapping._training import Training, inherit_tags


class Wrapper(MetaEstimatorMixin, RegressorMixin, StorableEstimator):
    """An estimator around ``estimator``, whose fitted clone is ``estimator_``."""

    estimator: Any
    estimator_: Any
    # The keywords that fit got for each row, and that predict must get too.
    _needed_: tuple[str, ...]
    # The names of the columns that fit got, if any.
    _columns_: list[str]
    # Whether any training row was censored.
    _censored_: bool

    # Under metadata routing, these are requested by default.
    __metadata_request__fit = dict.fromkeys(
        ["sample_weight", "groups", "exposure", "eval_exposure", "censored"], True
    )
    __metadata_request__predict = {"exposure": True}  # noqa: RUF012
    __metadata_request__score = {"exposure": True, "censored": True}  # noqa: RUF012

    def _store_fit(self, model: Any, training: Training) -> None:
        """Store the fitted model, and what new rows must be like."""
        self.estimator_, self._needed_ = model, training.required_keywords
        self._columns_ = names_of(training.rows.X)
        self.exposure_unit_ = training.exposure_unit
        self._censored_ = not np.isnan(training.censored_at).all()

    def _query(
        self, X: Any, exposure: ArrayLike | None, params: dict[str, Any]
    ) -> Query:
        check_is_fitted(self)
        params = resolve_aliases(self, "predict", params)
        query = make_query(X, exposure, params, self._needed_, self.exposure_unit_)
        if (ordered := with_columns(X, self._columns_)) is not X:
            # Let the wrapped model raise its own error about feature names first.
            first = query.take(slice(1))
            predict_with(self.estimator_, own_copy(first.X), first.params)
        return query._replace(X=ordered)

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

    @feature_names_in_.setter
    def feature_names_in_(self, names: np.ndarray | None) -> None:
        # shap sets them to None on a copy, to which it then gives arrays.
        for layer in fitted_layers(self.estimator_):
            for part in (layer, *early_steps(layer)[:1]):
                if isinstance(part, Wrapper) or "feature_names_in_" in vars(part):
                    part.feature_names_in_ = names
            if early_steps(layer):
                break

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
