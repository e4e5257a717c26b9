"""Keep a utility's weights away from the scorer of a wrapped search."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline

from skutility._wrapping._nesting import fitted_layers, is_search, layers


class _Unweighted:
    """A scorer that takes weights, lest the search warn, and ignores them."""

    def __init__(self, search: Any) -> None:
        self.scoring = search.scoring
        self.scorer = check_scoring(search.estimator, search.scoring)

    def __call__(
        self, estimator: Any, X: Any, y: Any, sample_weight: Any = None
    ) -> Any:
        return self.scorer(estimator, X, y)


@contextmanager
def unweighted_scoring(model: Any) -> Iterator[None]:
    """Let the searches in a model score without weights while it is fitted.

    Without routing, a search hands ``sample_weight`` to its scorer too, where the
    weights of a utility would count the relevance a second time.
    """
    for layer in reversed(layers(model)):
        # Further out, the weights go by a longer name.
        if isinstance(layer, Pipeline):
            break
        if is_search(layer) and hasattr(layer, "scoring"):
            layer.scoring = _Unweighted(layer)
    yield
    for layer in (*layers(model), *fitted_layers(model)):
        if isinstance(stand_in := getattr(layer, "scoring", None), _Unweighted):
            layer.scoring = stand_in.scoring
            if hasattr(layer, "scorer_"):
                layer.scorer_ = stand_in.scorer
