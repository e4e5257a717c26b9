"""What the regressor may predict in each row, by its choices and its two bounds."""

import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from skutility._input import Floats, check_bounds, check_inside, find_column
from skutility._persistence import storable
from skutility._wrapping import rows_in
from skutility.decision import Allowed, Choices
from skutility.utility import check_per_row, refuse_scaled, row_limits

ActionBounds: TypeAlias = tuple[float | str | None, float | str | None]


@storable
class ActionLimits(NamedTuple):
    """What is allowed in all rows, and ``action_bounds``, whose ends may be names."""

    shared: Allowed
    action_bounds: ActionBounds | None

    @classmethod
    def of(cls, choices: Choices, bounds: Any, action_bounds: Any) -> Self:
        """Check these three parameters of the regressor."""
        shared, bounds = Allowed.of(choices), checked_bounds(bounds)
        if action_bounds is None:
            is_list = shared.listed is not None
            return cls(shared if is_list else shared.within(bounds, "bounds"), None)
        shared = shared.within(_fixed_ends(action_bounds), "action_bounds")
        check_per_row(limit_names(action_bounds))
        return cls(shared, (action_bounds[0], action_bounds[1]))

    def in_rows(self, X: Any, keywords: Mapping[str, Any]) -> Allowed:
        """Return what is allowed in each row of X."""
        if (bounds := self.action_bounds) is None or not limit_names(bounds):
            return self.shared
        ends = (
            _read(end, X, keywords) if isinstance(end, str) else end for end in bounds
        )
        return self.shared.within(tuple(ends), f"action_bounds={bounds!r}", rows_in(X))

    def in_training_rows(self, X: Any, keywords: Mapping[str, Any]) -> Allowed:
        """Like ``in_rows``, but refuse a column that an earlier step has scaled."""
        allowed = self.in_rows(X, keywords)
        for name in limit_names(self.action_bounds):
            if keywords.get(name) is None:
                column = np.asarray(find_column(X, name), dtype=np.float64)
                # No scaler passes on an infinite value.
                if np.isfinite(column).all():
                    refuse_scaled(column, X, "action_bounds", name, name)
        return allowed


def limit_names(action_bounds: Any) -> list[str]:
    """Name the ends that have a value in each row; the parameter may be unchecked."""
    ends = action_bounds if isinstance(action_bounds, tuple | list) else ()
    return [end for end in ends if isinstance(end, str)]


def checked_bounds(bounds: Any, y: Floats | None = None) -> tuple[float, float]:
    """Return the range of y; a faulty one was often meant for the predictions."""
    try:
        ends = check_bounds(row_limits(bounds, "bounds", None))
        if y is not None:
            check_inside(y, ends)
    except ValueError as error:
        raise ValueError(
            f"{error} To limit the predictions alone, use action_bounds."
        ) from None
    return ends


def _fixed_ends(limits: Any) -> Any:
    """Leave the sides open that are named."""
    if not isinstance(limits, tuple | list):
        return limits
    for side, end in zip(("low", "high"), limits, strict=False):
        if not isinstance(end, numbers.Real | str | None):
            raise ValueError(
                f"The {side} end of action_bounds must be a number, None or a name; "
                f"got {type(end).__name__}. For a limit in each row, name a column of "
                "X or a keyword, as in action_bounds=(0, 'shelf')."
            )
    return [None if isinstance(end, str) else end for end in limits]


def _read(name: str, X: Any, keywords: Mapping[str, Any]) -> Any:
    """Return the keyword of this name, or else that column of X."""
    given = keywords.get(name)
    if given is None and (given := find_column(X, name)) is None:
        raise ValueError(
            f"action_bounds reads {name} from column {name!r} of X, which has no such "
            f"column, or several. Add it, or pass {name}= by keyword, which in a "
            "search or a cross-validation takes metadata routing. If an earlier step "
            "of a pipeline changes X, wrap the whole pipeline."
        )
    # One number stands for every row, in place of the limits that fit saw.
    single = np.isscalar(given) or getattr(given, "shape", None) == ()
    return np.full(rows_in(X), given) if single else given
