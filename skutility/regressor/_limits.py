"""What the regressor may predict in each row, by its choices and its two bounds."""

import numbers
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from skutility._input import Floats, check_bounds, check_inside, find_column
from skutility._wrapping import rows_in
from skutility.decision import Allowed
from skutility.utility import check_per_row, refuse_scaled, row_limits

if TYPE_CHECKING:
    from skutility.regressor._regressor import UtilityWeightedRegressor

ActionBounds: TypeAlias = tuple[float | str | None, float | str | None]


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


def allowed_in_fit(
    regressor: "UtilityWeightedRegressor", X: Any, keywords: Mapping[str, Any]
) -> tuple[Allowed, ActionBounds | None, Allowed]:
    """Return what all rows share, any ``action_bounds``, and what each row allows."""
    shared, bounds = Allowed.of(regressor.choices), checked_bounds(regressor.bounds)
    if (limits := regressor.action_bounds) is None:
        if shared.listed is None:
            shared = shared.within(bounds, "bounds")
        return shared, None, shared
    shared = shared.within(_fixed_ends(limits), "action_bounds")
    limits, names = (limits[0], limits[1]), check_per_row(limit_names(limits))
    allowed = allowed_in_rows(shared, limits, X, keywords)
    for name in (name for name in names if keywords.get(name) is None):
        column = np.asarray(find_column(X, name), dtype=np.float64)
        # No scaler hands on an infinite value.
        if np.isfinite(column).all():
            refuse_scaled(column, X, "action_bounds", name, name)
    return shared, limits, allowed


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


def allowed_in_rows(
    shared: Allowed, limits: ActionBounds | None, X: Any, keywords: Mapping[str, Any]
) -> Allowed:
    """Return what is allowed in the rows of X."""
    if limits is None or not limit_names(limits):
        return shared
    ends = (_read(end, X, keywords) if isinstance(end, str) else end for end in limits)
    return shared.within(tuple(ends), f"action_bounds={limits!r}", rows_in(X))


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
