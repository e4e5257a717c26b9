"""Text and tables for plain LaTeX, with no package."""

import re
from collections.abc import Hashable, Sequence

from skutility._input import as_text

_SPECIAL = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        # The default fonts have other signs in the places of these.
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\`{}",
        # At the start of a row, these would be read as options of the line break.
        "[": "{[}",
        "*": "{*}",
    }
)
_LIGATURES = re.compile(r"([-',])(?=\1)")


def escaped(name: Hashable) -> str:
    """Return a name so that LaTeX prints it letter for letter."""
    return _LIGATURES.sub(r"\1{}", as_text(name).translate(_SPECIAL))


def number(value: float, decimals: int, bold: bool = False) -> str:
    """Return a number with a true minus sign, or a dash for NaN."""
    if value != value:
        return "--"
    text = f"{value:z.{decimals}f}".replace("inf", r"\infty")
    return rf"$\mathbf{{{text}}}$" if bold else f"${text}$"


def tabular(*sections: Sequence[Sequence[str]]) -> str:
    """Return rows of LaTeX as a table, with a rule around each section."""
    lines = [rf"\begin{{tabular}}{{l{'r' * (len(sections[0][0]) - 1)}}}", r"\hline"]
    for rows in sections:
        lines += [*(" & ".join(row) + r" \\" for row in rows), r"\hline"]
    return "\n".join([*lines, r"\end{tabular}"]) + "\n"
