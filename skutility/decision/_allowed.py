"""The actions that exist: within bounds, and whole numbers or values from a list."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from skutility._input import MAX_CHOICES, Floats, as_floats, check_bounds, check_limit

Choices: TypeAlias = Literal["integer"] | ArrayLike | None

# A list of up to this many choices is tried whole; a longer one is searched.
SHORT_LIST = 256


@dataclass(frozen=True)
class Allowed:
    """Any value from ``low`` to ``high``, only ``whole`` ones, or those ``listed``."""

    low: float = -np.inf
    high: float = np.inf
    whole: bool = False
    listed: Floats | None = None

    @classmethod
    def of(cls, choices: Any, bounds: Any) -> Self:
        """Check the user's ``choices`` and ``bounds``."""
        low, high = check_bounds(bounds)
        if choices is None:
            return cls(low, high)
        if isinstance(choices, str) and choices == "integer":
            allowed = cls(np.ceil(low), np.floor(high), whole=True)
            if allowed.low <= allowed.high:
                return allowed
        else:
            listed = _as_list(choices)
            listed = listed[(low <= listed) & (listed <= high)]
            if len(listed):
                return cls(listed[0], listed[-1], listed=listed)
        raise ValueError(f"None of the choices lies within bounds={bounds!r}.")

    @property
    def discrete(self) -> bool:
        return self.whole or self.listed is not None

    @property
    def few(self) -> Floats | None:
        """All choices, if they are a short list."""
        short = self.listed is not None and len(self.listed) <= SHORT_LIST
        return self.listed if short else None

    def around(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the nearest allowed values at or below, and at or above."""
        values = values.clip(self.low, self.high)
        if self.listed is not None:
            below = self.listed.searchsorted(values, side="right") - 1
            return self.listed[below], self.listed[self.listed.searchsorted(values)]
        # Adding 0 turns the -0.0 that is the ceiling of -0.4 into 0.
        return (
            (np.floor(values), np.ceil(values) + 0.0)
            if self.whole
            else (values, values)
        )

    def nearest(self, values: Floats) -> Floats:
        below, above = self.around(values)
        return np.where(values - below <= above - values, below, above)

    def beside(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the next choice on either side of each choice."""
        return (
            self.around(np.nextafter(values, -np.inf))[0],
            self.around(np.nextafter(values, np.inf))[1],
        )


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
