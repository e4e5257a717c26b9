"""Several models' predictions of one target, checked at the boundary."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from skutility._input import Floats, as_target, as_weights, check_lengths


class Predictions(NamedTuple):
    """Clean columns of equal length. Rows of weight zero are left out."""

    y_true: Floats
    by_model: dict[Hashable, Floats]
    weights: Floats | None


def check_predictions(
    y_true: ArrayLike, predictions: Any, sample_weight: ArrayLike | None
) -> Predictions:
    """Check a target and a mapping, or data frame, of predictions by name."""
    y = as_target(y_true, "y_true")
    weights = as_weights(sample_weight, len(y))
    rows = slice(None) if weights is None else weights > 0
    by_model = {}
    for name, values in _by_name(predictions).items():
        argument = f"predictions[{name!r}]"
        y_pred = as_target(values, argument)
        check_lengths(**{"y_true": len(y), argument: len(y_pred)})
        by_model[name] = y_pred[rows]
    return Predictions(y[rows], by_model, None if weights is None else weights[rows])


def _by_name(predictions: Any) -> Mapping[Hashable, Any]:
    if hasattr(predictions, "columns"):
        names = list(predictions.columns)
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(
                f"predictions must name each model once; {repeated[0]!r} is repeated."
            )
        predictions = {name: predictions[name] for name in names}
    if not isinstance(predictions, Mapping):
        raise ValueError(
            "predictions must map each model's name to its predictions, as in "
            "{'ridge': y_pred}, or be a data frame with a column for each model; got "
            f"{type(predictions).__name__}."
        )
    if not predictions:
        raise ValueError("predictions is empty: it must hold at least one model.")
    return predictions


@contextmanager
def naming(name: Hashable, kind: str = "model") -> Iterator[None]:
    """Add a model's or data set's name to an error, such as a user's function's."""
    try:
        yield
    except ValueError as error:
        # A subclass, NotFittedError for one, may be caught by its type.
        if type(error) is not ValueError:
            error.add_note(f"This happened for {kind} {name!r}.")
            raise
        raise ValueError(f"For {kind} {name!r}: {error}") from error
