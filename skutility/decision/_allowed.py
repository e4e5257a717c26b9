"""The actions that exist: within bounds, and whole numbers or values from a list."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import MAX_CHOICES, Floats, Indices, as_floats, check_limit
from skutility._persistence import storable
from skutility.utility import Limit, refuse_rows, row_limits

Choices: TypeAlias = Literal["integer"] | ArrayLike | None
RowBounds: TypeAlias = tuple[ArrayLike | None, ArrayLike | None]

# A list of up to this many choices is tried whole; a longer one is searched.
_SHORT_LIST = 256


@storable
@dataclass(frozen=True)
class Allowed:
    """Any value from ``low`` to ``high``, only ``whole`` ones, or those ``listed``.

    Both ends are numbers, or both have one for each row. A finite end is an action.
    """

    low: Limit = -np.inf
    high: Limit = np.inf
    whole: bool = False
    listed: Floats | None = None

    @classmethod
    def of(cls, choices: Any) -> Self:
        """Check the user's ``choices``."""
        if choices is None or (isinstance(choices, str) and choices == "integer"):
            return cls(whole=choices is not None)
        listed = _as_list(choices)
        return cls(listed[0], listed[-1], listed=listed)

    def within(self, bounds: Any, name: str, n_rows: int | None = None) -> Self:
        """Check and apply the user's limits; with ``n_rows``, they may be arrays."""
        limits = row_limits(bounds, name, n_rows)
        low, high = self.around(limits[0])[1], self.around(limits[1])[0]
        none = (low > limits[1]) | (high < limits[0])
        refuse_rows(none, f"None of the choices lies within {name}", *limits)
        if (listed := self.listed) is not None and not np.ndim(low):
            listed = listed[(low <= listed) & (listed <= high)]
        return replace(self, low=low, high=high, listed=listed)

    @property
    def by_row(self) -> bool:
        return np.ndim(self.low) > 0

    def take(self, rows: Indices | slice | int) -> Self:
        if not self.by_row:
            return self
        low, high = (np.asarray(end)[rows] for end in (self.low, self.high))
        return replace(self, low=low, high=high)

    @property
    def hull(self) -> Self:
        """The one range that holds those of all rows."""
        return replace(self, low=np.min(self.low), high=np.max(self.high))

    @property
    def discrete(self) -> bool:
        return self.whole or self.listed is not None

    @property
    def short_list(self) -> Floats | None:
        """All choices, if they are a short list."""
        short = self.listed is not None and len(self.listed) <= _SHORT_LIST
        return self.listed if short else None

    def clip(self, values: Limit) -> Floats:
        """Limit the values, whose first axis is that of the rows."""
        return np.transpose(values).clip(self.low, self.high).T

    def around(self, values: Limit) -> tuple[Floats, Floats]:
        """Return the nearest allowed values at or below, and at or above."""
        values = self.clip(values)
        if self.listed is not None:
            below = self.listed.searchsorted(values, side="right") - 1
            return self.listed[below], self.listed[self.listed.searchsorted(values)]
        if self.whole:
            # Adding 0 turns the -0.0 that is the ceiling of -0.4 into 0.
            return np.floor(values), np.ceil(values) + 0.0
        return values, values

    def nearest(self, values: Floats) -> Floats:
        below, above = self.around(values)
        return np.where(values - below <= above - values, below, above)


def _as_list(choices: Any) -> Floats:
    if isinstance(choices, str) or not hasattr(choices, "__len__"):
        raise ValueError(
            f"choices must be None, 'integer' or a list of numbers; got {choices!r}."
        )
    size = (
        (choices.stop - choices.start) // choices.step
        if isinstance(choices, range)
        else len(choices)
    )
    check_limit(size, "The length of choices", MAX_CHOICES, "Try choices='integer'.")
    if isinstance(choices, range):
        choices = choices.start + choices.step * np.arange(len(choices), dtype=float)
    values = as_floats([*choices] if isinstance(choices, set) else choices, "choices")
    if values.ndim != 1:
        raise ValueError(
            f"choices must be one list for all rows; got shape {values.shape}."
        )
    return np.unique(values)
