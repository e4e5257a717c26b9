"""From a tree's splits between bins to conditions in the user's own terms."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from skutility._input import Indices, Mask
from skutility.rules._columns import CategoricalColumn, Column, NumericColumn
from skutility.rules._digits import shortest
from skutility.rules._rules import Condition, InRange, InSet
from skutility.rules._tree import MISSING, Bins, Node

# A missing value counts as the shortest number between these quantiles of its column.
_TYPICAL = (0.4, 0.6)


def leaf_conditions(
    node: Node,
    columns: list[Column],
    bins: Bins,
    rows: Indices,
    above: tuple[Condition, ...] = (),
) -> Iterator[tuple[Condition, ...]]:
    """Yield each leaf's conditions, one for a column. They part ``rows`` as it does."""
    if node.to_left is None:
        yield above
        return
    parts, column = node.parts(bins, rows), columns[node.feature]
    left, right = (part for _, part in parts)
    sides: tuple[Condition, Condition] = (
        _ranges(column, node.feature, node.to_left, left, right)
        if isinstance(column, NumericColumn)
        else _sets(column, node.feature, left, right)
    )
    for (child, part), new in zip(parts, sides, strict=True):
        merged = {condition.position: condition for condition in above}
        merged[new.position] = _both(merged.get(new.position), new)
        yield from leaf_conditions(child, columns, bins, part, (*merged.values(),))


def _ranges(
    column: NumericColumn, position: int, to_left: Mask, left: Indices, right: Indices
) -> tuple[InRange, InRange]:
    below, above = (
        v[~np.isnan(v)] for v in (column.values[left], column.values[right])
    )
    anything = InRange(column.name, position, None, None, missing=False)
    only_gaps = replace(anything, low=np.inf, missing=True)
    if not len(below) or not len(above):
        return (anything, only_gaps) if len(below) else (only_gaps, anything)
    edge = column.edges[to_left[: len(column.edges) + 1].sum() - 1]
    cut = shortest(below.max(), above.min(), edge)
    gaps_left, stand_in = bool(to_left[MISSING]), None
    if not np.isnan(column.values).any():
        low, high = np.quantile(column.values, _TYPICAL, method="nearest")
        stand_in = shortest(low, np.nextafter(high, type(high)(np.inf)), low)
        gaps_left = stand_in <= cut
    return (
        replace(anything, high=cut, missing=gaps_left, stand_in=stand_in),
        replace(anything, low=cut, missing=not gaps_left, stand_in=stand_in),
    )


def _sets(
    column: CategoricalColumn, position: int, left: Indices, right: Indices
) -> tuple[InSet, InSet]:
    """List the side with fewer categories; a new category belongs to the other."""

    def burden(rows: Indices) -> tuple[bool, int, bool, int]:
        codes = np.unique(column.codes[rows])
        # Categories that share a bin have no names; "is not False" reads badly.
        unnamed = codes[-1] == len(column.named)
        false = not unnamed and column.named[codes[0]] is False
        return unnamed, len(codes), false, len(rows)

    on_left = bool(burden(left) <= burden(right))
    labels = [
        column.named[c] for c in np.unique(column.codes[left if on_left else right])
    ]
    try:
        labels.sort(key=lambda label: (label is None, label))
    except TypeError:
        labels.sort(key=lambda label: (label is None, str(label)))
    listed = InSet(column.name, position, tuple(labels), negated=not on_left)
    return listed, replace(listed, negated=on_left)


def _both(old: Condition | None, new: Condition) -> Condition:
    """Return one condition that says what two on the same column do."""
    if isinstance(old, InRange) and isinstance(new, InRange):
        lows = [c.low for c in (old, new) if c.low is not None]
        highs = [c.high for c in (old, new) if c.high is not None]
        low, high = max(lows, default=None), min(highs, default=None)
        return replace(new, low=low, high=high, missing=old.missing and new.missing)
    if isinstance(old, InSet) and isinstance(new, InSet):
        if not new.negated:
            return new
        if old.negated:
            return replace(new, categories=old.categories + new.categories)
        kept = (label for label in old.categories if label not in new.categories)
        return replace(old, categories=tuple(kept))
    return new
