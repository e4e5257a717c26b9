"""A result that prints as a report, and shows as tables in a notebook."""

import textwrap
from abc import ABC, abstractmethod
from html import escape
from typing import Any


class Page(ABC):
    """A title, tables and sentences, all given as plain text."""

    @abstractmethod
    def _title(self) -> str:
        """Return the first line."""

    @abstractmethod
    def _tables(self) -> list[list[list[str]]]:
        """Return each table as rows of text, the first of which is its header."""

    @abstractmethod
    def _sentences(self) -> list[str]:
        """Return the paragraphs below the tables."""

    def __repr__(self) -> str:
        sentences = "\n".join(
            textwrap.fill(sentence, 79, break_long_words=False, break_on_hyphens=False)
            for sentence in self._sentences()
        )
        parts = [self._title(), *map(_as_lines, self._tables()), sentences]
        return "\n\n".join(parts).rstrip()

    def _repr_html_(self) -> str:
        # The classes keep a notebook from typesetting names such as "$x$".
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p>{escape(self._title())}</p>"
            + "".join(map(_as_html, self._tables()))
            + "".join(f"<p>{escape(sentence)}</p>" for sentence in self._sentences())
            + "</div>"
        )


def import_pandas() -> Any:
    """Return pandas, which only ``to_frame`` needs."""
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError(
            "to_frame needs pandas: pip install pandas. The same numbers are in the "
            "attribute scores."
        ) from error
    return pd


def _as_lines(table: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
        for name, *cells in table
    )


def _as_html(table: list[list[str]]) -> str:
    header, *rows = ([escape(cell) for cell in row] for row in table)
    head = "".join(f'<th scope="col">{cell}</th>' for cell in header)
    body = "".join(
        f'<tr><th scope="row">{name}</th>'
        + "".join(f'<td style="text-align: right">{cell}</td>' for cell in cells)
        + "</tr>"
        for name, *cells in rows
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
