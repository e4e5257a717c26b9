"""Numbers, names and ranges as a reader wants to see them."""

import math
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby, pairwise

from skutility._input import as_text
from skutility.model_selection._ranges import BestRange


def listed(names: Iterable[Hashable], singular: str, plural: str) -> str:
    """Return "a is" or "a, b and c are", with the given verbs."""
    *others, last = map(as_text, names)
    if others:
        return f"{', '.join(others)} and {last} {plural}"
    return f"{last} {singular}"


def aligned(values: Sequence[float]) -> list[str]:
    """Format numbers alike, with the decimals that show four digits of the largest."""
    largest = max(map(abs, values)) or 1.0
    if not 1e-3 <= largest < 1e9:
        return [f"{value:.4g}" for value in values]
    decimals = max(0, 3 - math.floor(math.log10(largest)))
    return [f"{value:,.{decimals}f}" for value in values]


def conditions(ranges: Sequence[BestRange]) -> list[tuple[list[Hashable], str]]:
    """Return the models of each range, with "below 2", "from 2 to 3" and so on.

    The words are empty if there is only one range.
    """
    groups = [list(tied) for _, tied in groupby(ranges, key=lambda best: best.low)]
    names = [[best.name for best in tied] for tied in groups]
    if len(groups) == 1:
        return [(names[0], "")]
    # As few digits as keep the ends of all ranges apart.
    ends = [*(tied[0].low for tied in groups), ranges[-1].high]
    for digits in range(2, 18):
        rounded = [float(f"{end:.{digits}g}") for end in ends]
        if len(set(rounded)) == len(ends):
            break
    cuts = [repr(end).removesuffix(".0") for end in rounded[1:-1]]
    between = [f"from {a} to {b}" for a, b in pairwise(cuts)]
    words = [f"below {cuts[0]}", *between, f"above {cuts[-1]}"]
    return list(zip(names, words, strict=True))


def ranges_sentence(
    ranges: Sequence[BestRange], parameter: str, unit: str, always: str
) -> str:
    """Say which model is best while ``parameter`` is in which range."""
    (names, words), *rest = conditions(ranges)
    subject = listed(names, "is best", "are best")
    if not rest:
        return f"{subject} {always}."
    clauses = [f"{subject} while {parameter} is {words}{unit}"]
    clauses += [f"{listed(names, 'is', 'are')} best {words}" for names, words in rest]
    return "; ".join(clauses) + "."


def counted(number: int, noun: str) -> str:
    """Return "1 case" or "2,000 cases"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
