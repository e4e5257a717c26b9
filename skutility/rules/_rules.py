"""Rules as users read them. These same objects make the predictions."""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from skutility._input import Indices, Mask, Table, as_text
from skutility._persistence import storable
from skutility.rules._columns import Labels, read_numbers
from skutility.rules._digits import written

_WORDS = frozenset(["and", "or", "not", "in", "is", "missing", "True", "False"])


@storable
@dataclass(frozen=True)
class InRange:
    """``low`` < x ≤ ``high``, with None for an open side; or x is ``missing``.

    A column that had no gaps in training has a ``stand_in``, as which they count.
    """

    feature: str
    position: int
    low: float | None
    high: float | None
    missing: bool
    stand_in: float | None = None

    read = staticmethod(read_numbers)

    def holds(self, values: Any) -> Mask:
        inside = ~np.isnan(values)
        # A float32 column is compared as such, or its 0.1 would lie above 0.1.
        with np.errstate(over="ignore"):
            if self.low is not None:
                inside &= values > values.dtype.type(self.low)
            if self.high is not None:
                inside &= values <= values.dtype.type(self.high)
        return inside | np.isnan(values) if self.missing else inside

    def __str__(self) -> str:
        name, low, high = as_text(self.feature), self.low, self.high
        if low is not None and low >= (math.inf if high is None else high):
            return f"{name} is missing"
        if high is None:
            text = (
                f"{name} is not missing" if low is None else f"{name} > {written(low)}"
            )
        else:
            text = f"{name} <= {written(high)}"
            text = text if low is None else f"{written(low)} < {text}"
        return (
            f"({text} or missing)" if self.missing and self.stand_in is None else text
        )


@storable
@dataclass(frozen=True)
class InSet:
    """x is one of ``categories`` or, if ``negated``, is not. None means missing."""

    feature: str
    position: int
    categories: tuple[Hashable, ...]
    negated: bool

    read = staticmethod(Labels.read)

    def holds(self, labels: Any) -> Mask:
        listed = set(self.categories)
        among = np.array([label in listed for label in labels.distinct])
        return among[labels.codes] != self.negated

    def __str__(self) -> str:
        name, texts = as_text(self.feature), [*map(_category, self.categories)]
        if len(texts) == 1:
            return f"{name} is {'not ' * self.negated}{texts[0]}"
        return f"{name} {'not ' * self.negated}in {{{', '.join(texts)}}}"


def _category(label: Hashable) -> str:
    """Return a category, in quotes if it could be taken for anything else."""
    if not isinstance(label, str):
        return "missing" if label is None else as_text(label)
    plain = re.fullmatch(r"[^\W\d][\w.-]*", label) and label not in _WORDS
    return as_text(label) if plain else str.__repr__(label)


Condition = InRange | InSet


@storable
@dataclass(frozen=True)
class Rule:
    """If all ``conditions`` hold, predict ``prediction``; and how training went."""

    conditions: tuple[Condition, ...]
    prediction: float
    n_rows: int
    mean_utility: float

    def __str__(self) -> str:
        when = " and ".join(map(str, self.conditions))
        then = f"predict {written(self.prediction)}"
        return f"if {when} then {then}" if when else f"always {then}"


@storable
class Rules(tuple[Rule, ...]):
    """Rules that cover every row once. They print as text, or as a notebook's table."""

    __slots__ = ()

    def __repr__(self) -> str:
        width, lines = len(str(len(self) - 1)), []
        for index, (rule, worth) in enumerate(
            zip(self, utility_texts(self), strict=True)
        ):
            rows = f"{rule.n_rows:,} row{'s' * (rule.n_rows != 1)}"
            lines.append(f"{index:{width}}: {rule}  [{rows}, mean utility {worth}]")
        return "\n".join([*lines, missing_note(self)]).rstrip("\n")

    def _repr_html_(self) -> str:
        names = ("Rule", "If", "Predict", "Rows", "Mean utility")
        table = [[("th", name) for name in names]]
        for index, (rule, worth) in enumerate(
            zip(self, utility_texts(self), strict=True)
        ):
            when = "<br>and ".join(escape(str(c)) for c in rule.conditions) or "always"
            cells = when, written(rule.prediction), f"{rule.n_rows:,}", worth
            table.append([("th", str(index)), *(("td", cell) for cell in cells)])
        head, *body = map(_html_row, table)
        # The classes keep a notebook from typesetting names such as "$x$".
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
            f"<p>{escape(missing_note(self))}</p></div>"
        )


def _html_row(cells: list[tuple[str, str]]) -> str:
    sides = ("right", "left", "right", "right", "right")
    parts = (
        f'<{tag} style="text-align: {side}">{html}</{tag}>'
        for (tag, html), side in zip(cells, sides, strict=True)
    )
    return f"<tr>{''.join(parts)}</tr>"


def utility_texts(rules: Sequence[Rule]) -> list[str]:
    """Format the mean utilities alike, with three digits of the largest."""
    values = [rule.mean_utility for rule in rules]
    largest = max(map(abs, values), default=0.0) or 1.0
    if not 1e-3 <= largest < 1e9:
        return [f"{value:.3g}" for value in values]
    decimals = max(0, 2 - math.floor(math.log10(largest)))
    return [f"{value:z,.{decimals}f}" for value in values]


def missing_note(rules: Sequence[Rule]) -> str:
    """Say what a gap counts as, in the columns whose conditions do not."""
    stand_ins = {
        c.position: f"{as_text(c.feature)} as {written(c.stand_in)}"
        for rule in rules
        for c in rule.conditions
        if isinstance(c, InRange) and c.stand_in is not None
    }
    listed = ", ".join(stand_ins[position] for position in sorted(stand_ins))
    return f"Where missing, take {listed}." if listed else ""


def apply_rules(rules: Sequence[Rule], table: Table, rows: Indices) -> Indices:
    """Return the position of the rule that covers each of these rows."""
    used = {c.position: c for rule in rules for c in rule.conditions}
    columns = {position: c.read(table, position, rows) for position, c in used.items()}
    found = np.zeros(len(rows), dtype=np.intp)
    for index, rule in enumerate(rules[1:], 1):
        met = [c.holds(columns[c.position]) for c in rule.conditions]
        found[np.logical_and.reduce(met)] = index
    return found
