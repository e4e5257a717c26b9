"""A rule model as a table whose predictions are drawn."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skutility._wrapping import fitted_layers
from skutility.plot._canvas import COLORS, axes, label
from skutility.rules import (
    Rule,
    UtilityRuleRegressor,
    missing_note,
    utility_texts,
    written,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Heights are counted in lines of text; each rule gets some space around its own.
_LINE_INCHES, _PADDING = 0.16, 0.8
# The headings, ticks and label around the rows.
_FRAME_INCHES = 0.8
_WIDTH_INCHES, _LINE_LETTERS = 7.4, 46


class RuleDisplay:
    """Each rule's conditions beside its prediction, rows and mean utility.

    Make one with :meth:`from_estimator`. The highest prediction is at the top, and each
    rule keeps the number that ``apply`` gives it.

    Read more in the :doc:`guide </rules>`.

    Parameters
    ----------
    rules : sequence of rules
        The ``rules_`` of a :class:`~skutility.UtilityRuleRegressor`, or some of them.

    Attributes
    ----------
    points_ : matplotlib Line2D
        The predictions, from the top down.
    labels_ : list of matplotlib Text
        The conditions, in the same order.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skutility.UtilityRuleRegressor : Learns the rules, and exports them as text.

    Notes
    -----
    Column names and categories are shown literally, never as mathematical text.

    Examples
    --------
    >>> from skutility import AsymmetricCost, UtilityRuleRegressor
    >>> from skutility.plot import RuleDisplay
    >>> X, y = [[day] for day in range(40)], [2] * 31 + [8] * 9
    >>> model = UtilityRuleRegressor(utility=AsymmetricCost(), random_state=0).fit(X, y)
    >>> [text.get_text() for text in RuleDisplay.from_estimator(model).labels_]
    ['x0 > 30', 'x0 <= 30']
    """

    def __init__(self, *, rules: Sequence[Rule]) -> None:
        self.rules = rules

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw the stored rules.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure of the height that the rules need.
            The text stands beside the axes, so use ``layout="constrained"``.

        Returns
        -------
        display : RuleDisplay
            The display, which holds the values and the artists.
        """
        rules = self.rules
        if not (isinstance(rules, Sequence) and rules) or not all(
            isinstance(rule, Rule) for rule in rules
        ):
            raise ValueError(
                f"rules must be the rules_ of a UtilityRuleRegressor; got {rules!r}."
            )
        self.ax_ = axes(ax)
        self.figure_ = self.ax_.figure
        order = sorted(range(len(rules)), key=lambda index: -rules[index].prediction)
        lines = [_lines(rules[index]) for index in order]
        ends = np.cumsum([0] + [len(own) + _PADDING for own in lines])
        middles, worths = (ends[:-1] + ends[1:]) / 2, utility_texts(rules)
        note = textwrap.wrap(missing_note(rules), _LINE_LETTERS)
        if ax is None:
            height = _FRAME_INCHES + _LINE_INCHES * (ends[-1] + max(len(note) - 2, 0))
            self.figure_.set_size_inches(_WIDTH_INCHES, height)
        values = [rules[index].prediction for index in order]
        (self.points_,) = self.ax_.plot(values, middles, "o", color=COLORS[0])
        self.ax_.margins(x=0.1)
        self.ax_.set(ylim=(ends[-1], 0), yticks=[], xlabel="Prediction")
        self.ax_.spines[["left", "right", "top"]].set_visible(False)
        self.ax_.grid(axis="x", color="0.9")
        for end in ends[:-1]:
            self.ax_.axhline(end, color="0.8", linewidth=0.6)
        self.labels_ = self._left("If", ["\n".join(own) for own in lines], middles)
        self._write(
            "\n".join(map(label, note)),
            0,
            ends[-1],
            -6,
            "right",
            va="top",
            color="0.35",
        )
        columns = {
            "Predict": [written(value) for value in values],
            "Rows": [f"{rules[index].n_rows:,}" for index in order],
            "Mean utility": [worths[index] for index in order],
            "Rule": [str(index) for index in order],
        }
        self._right(columns, middles)
        return self

    def _write(
        self, text: str, side: int, height: float, points: float, ha: str, **style: Any
    ) -> Any:
        """Put text beside the axes, at some points' distance from one ``side``."""
        return self.ax_.annotate(
            text,
            (side, height),
            xycoords=("axes fraction", "data"),
            xytext=(points, {"bottom": 3, "top": -4}.get(style.get("va", ""), 0)),
            textcoords="offset points",
            ha=ha,
            fontsize="small",
            annotation_clip=False,
            **{"va": "center"} | style,
        )

    def _left(self, heading: str, texts: list[str], heights: Any) -> list[Any]:
        self._write(heading, 0, 0, -6, "right", va="bottom", fontweight="bold")
        pairs = zip(texts, heights, strict=True)
        return [self._write(text, 0, height, -6, "right") for text, height in pairs]

    def _right(self, columns: dict[str, list[str]], heights: Any) -> None:
        from matplotlib.font_manager import FontProperties

        # No digit is wider than this, so the columns need no measuring.
        letter, edge = 0.65 * FontProperties(size="small").get_size_in_points(), 0.0
        for heading, texts in columns.items():
            edge += letter * (2 + max(map(len, [heading, *texts])))
            self._write(heading, 1, 0, edge, "right", va="bottom", fontweight="bold")
            for text, height in zip(texts, heights, strict=True):
                self._write(text, 1, height, edge, "right")

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: "Axes | None" = None) -> Self:
        """Draw a fitted model's rules.

        Parameters
        ----------
        estimator : UtilityRuleRegressor
            It may be the end of a pipeline, or the best model of a search.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.

        Returns
        -------
        display : RuleDisplay
            The display, which holds the values and the artists.
        """
        check_is_fitted(estimator)
        model = fitted_layers(estimator, same_units=True)[-1]
        if not isinstance(model, UtilityRuleRegressor):
            raise ValueError(
                f"estimator must be a UtilityRuleRegressor; got {type(model).__name__}."
            )
        return cls(rules=model.rules_).plot(ax)


def _lines(rule: Rule) -> list[str]:
    """Wrap a rule's conditions, breaking between them wherever one fits on a line."""
    first, *others = [*map(str, rule.conditions)] or ["always"]
    lines: list[str] = []
    for part in first, *(f"and {text}" for text in others):
        if lines and len(lines[-1]) + len(part) < _LINE_LETTERS:
            lines[-1] += f" {part}"
        else:
            lines += textwrap.wrap(part, _LINE_LETTERS, break_on_hyphens=False)
    return [*map(label, lines)]
